// Package storage is a small store of named objects that never change once written.
//
// An object appears whole or not at all, and is never replaced. The backends are
// [github.com/q3mvd/mvd/storage/local] and [github.com/q3mvd/mvd/storage/s3]; the suite in
// [github.com/q3mvd/mvd/storage/storetest] checks that they, or any other, keep this contract.
package storage

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"
)

var (
	// ErrExists means that the key is taken.
	ErrExists = errors.New("object already exists")
	// ErrNotFound means that no object has the key.
	ErrNotFound = errors.New("object not found")
	// ErrInvalidKey means that the key fails [CheckKey].
	ErrInvalidKey = errors.New("invalid key")
	// ErrUnavailable means that the store did not answer, or answered that it is in trouble.
	// Nothing points to a wrong setting, and the same call may work later.
	ErrUnavailable = errors.New("store unavailable")
)

// ToEnd is the length that asks Get for the rest of the object.
const ToEnd = -1

// Object describes a stored object.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
}

// Store holds objects by key. Its methods are safe for concurrent use.
//
// A key must not also be a folder of another key ("a" and "a/b"): some stores refuse the second.
type Store interface {
	// Put publishes the size bytes of body under key, and returns nil only when the store durably
	// holds exactly those bytes. If body fails, or holds more or fewer bytes, nothing is published.
	//
	// A taken key gives ErrExists, also to the loser of a race. After a lost reply the object
	// may be there although Put failed, even with ErrExists. [Ensure] handles that case.
	Put(ctx context.Context, key string, body io.Reader, size int64) error

	// Get reads up to length bytes from offset, or all of them with [ToEnd]. A range that passes
	// the end of the object is cut short, to nothing if need be. The caller closes the reader.
	Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error)

	// Stat describes an object.
	Stat(ctx context.Context, key string) (Object, error)

	// Delete removes an object. It is not an error if there is none.
	Delete(ctx context.Context, key string) error

	// List yields the objects whose keys begin with prefix, in byte order of their keys.
	// An error is the last thing yielded. Objects may be deleted along the way.
	List(ctx context.Context, prefix string) iter.Seq2[Object, error]

	// Check tries the store out, leaving nothing behind. An error that is not ErrUnavailable
	// names what the operator must put right.
	Check(ctx context.Context) error
}

// Presigner is a [Store] from which objects can be downloaded directly.
type Presigner interface {
	// Presign returns a URL from which anyone can fetch the object until expiry has passed.
	// Browsers save it as filename, unless that is empty.
	Presign(ctx context.Context, key string, expiry time.Duration, filename string) (string, error)
}
