package storage

import (
	"fmt"
	"strings"
)

const (
	maxKey     = 768 // leaves room for a prefix within S3's 1,024 bytes
	maxSegment = 255 // the longest file name
)

// CheckKey returns an [ErrInvalidKey] error unless key works in every backend.
//
// A key is up to 768 bytes: segments of 1 to 255 bytes, joined by "/". A segment is made of ASCII
// letters, digits and "-_.~=+@,!()", and neither begins nor ends with a dot. Keys that differ only
// in letter case collide on some disks, and Windows refuses segments such as "CON".
func CheckKey(key string) error {
	if len(key) > maxKey {
		return fmt.Errorf("%w %.40q...: longer than %d bytes", ErrInvalidKey, key, maxKey)
	}
	for segment := range strings.SplitSeq(key, "/") {
		switch {
		case segment == "" || len(segment) > maxSegment:
			return fmt.Errorf("%w %q: a segment must have 1 to %d bytes", ErrInvalidKey, key, maxSegment)
		case segment[0] == '.' || segment[len(segment)-1] == '.':
			return fmt.Errorf("%w %q: a segment begins or ends with a dot", ErrInvalidKey, key)
		}
		for _, c := range segment {
			if !allowedInKey(c) {
				return fmt.Errorf("%w %q: %q is not allowed", ErrInvalidKey, key, c)
			}
		}
	}
	return nil
}

func allowedInKey(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		strings.ContainsRune("-_.~=+@,!()", c)
}
