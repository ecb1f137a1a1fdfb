// Package stores opens the store that a setting names, and tries it out.
package stores

import (
	"context"
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
	"github.com/q3mvd/mvd/storage/s3"
)

// Open returns the store at location: a folder, or s3://BUCKET/PREFIX. It makes no request, so an
// unreachable store opens too; [Check] tries it out. shared says that other nodes write to it too.
func Open(ctx context.Context, location string, shared bool) (storage.Store, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case strings.HasPrefix(location, "s3:"): // also with a slash missing, which must not make a folder
		return asStore(openBucket(ctx, location, shared))
	case !isURL:
		return asStore(local.New(location))
	default:
		// The rest of a URL may hold a password.
		return nil, fmt.Errorf("storage: %s:// is not supported: give a folder or s3://BUCKET/PREFIX", scheme)
	}
}

func openBucket(ctx context.Context, location string, shared bool) (*s3.Store, error) {
	bucket, err := s3.New(ctx, location)
	if err != nil {
		return nil, err
	}
	writers := s3.OneWriter
	if shared {
		writers = s3.ManyWriters
	}
	bucket.SetWriters(writers)
	return bucket, nil
}

// asStore keeps a nil pointer from becoming a store that is not nil.
func asStore(s storage.Store, err error) (storage.Store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}
