// Package stores opens the store that a setting names.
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
// unreachable store opens too; [storage.Store.Check] tries it out.
func Open(ctx context.Context, location string) (storage.Store, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case strings.HasPrefix(location, "s3:"): // also with a slash missing, which must not make a folder
		return asStore(s3.New(ctx, location))
	case !isURL:
		return asStore(local.New(location))
	default:
		// The rest of a URL may hold a password.
		return nil, fmt.Errorf("storage: %s:// is not supported: give a folder or s3://BUCKET/PREFIX", scheme)
	}
}

// asStore keeps a nil pointer from becoming a store that is not nil.
func asStore(s storage.Store, err error) (storage.Store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}
