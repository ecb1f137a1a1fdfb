package match

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// Slug returns up to 40 letters and digits of text, using only those that are safe on every file system and
// store. A hyphen replaces whatever lies between them.
func Slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	slug := strings.Join(words, "-")
	return strings.TrimSuffix(slug[:min(len(slug), 40)], "-")
}

// newKey makes a key that people can recognise.
func newKey(id string) string {
	slug := cmp.Or(Slug(id), "match")
	var unique [8]byte
	_, _ = rand.Read(unique[:]) // never fails
	return slug + "-" + hex.EncodeToString(unique[:])
}

// StorePrefix begins the key of every match's file and manifest in the store.
const StorePrefix = "matches/"

// Folder is the prefix of every object in the store that belongs to the match with this key.
func Folder(key string) string { return StorePrefix + key + "/" }

// FileKey returns a recording's key in the store.
func (m *Match) FileKey(number int) string { return Folder(m.Key) + strconv.Itoa(number) + ".mvd" }

// CompactKey returns the key of a recording's compact file.
func (m *Match) CompactKey(number int) string { return m.FileKey(number) + "z" }

// OriginalName begins the name of an [Original] in its match's folder. Its format follows.
const OriginalName = "original."

// OriginalKey returns the key in the store of the match's [Original], which it must have.
func (m *Match) OriginalKey() string { return Folder(m.Key) + OriginalName + m.Original.Format }

// ManifestKey returns the key of the current revision's manifest. One match's keys sort by revision.
func (m *Match) ManifestKey() string {
	return fmt.Sprintf("%s%06d.json", ManifestPrefix(m.Key), m.Revision)
}

// ManifestPrefix begins the key of each manifest of the match with this key.
func ManifestPrefix(key string) string { return Folder(key) + "manifest-" }
