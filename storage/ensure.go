package storage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
)

// Ensure is a Put that can be repeated. It returns nil once the store holds the first size bytes
// of body under key, whether this call wrote them or an earlier one whose reply was lost.
// It returns [ErrExists] only if the key holds other bytes.
func Ensure(ctx context.Context, s Store, key string, body io.ReaderAt, size int64) error {
	if err := s.Put(ctx, key, io.NewSectionReader(body, 0, size), size); !errors.Is(err, ErrExists) {
		return err
	}
	// One byte more than expected is enough to tell a longer object.
	stored, err := s.Get(ctx, key, 0, size+1)
	if err != nil {
		return err
	}
	defer stored.Close()

	got, want := sha256.New(), sha256.New()
	if _, err := io.Copy(got, stored); err != nil {
		return fmt.Errorf("compare %s: %w", key, err)
	}
	if _, err := io.CopyN(want, io.NewSectionReader(body, 0, size), size); err != nil {
		return fmt.Errorf("compare %s: read body: %w", key, err)
	}
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		return fmt.Errorf("put %s: %w with other content", key, ErrExists)
	}
	return nil
}
