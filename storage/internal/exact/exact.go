// Package exact holds the checks on arguments that every backend must make alike.
package exact

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/q3mvd/mvd/storage"
)

// Copy copies the next n bytes of body to w, or fails.
func Copy(ctx context.Context, w io.Writer, body io.Reader, n int64) error {
	if n < 0 {
		return fmt.Errorf("negative size %d", n)
	}
	copied, err := io.Copy(w, cancellable{ctx, io.LimitReader(body, n)})
	if err == nil && copied < n {
		return fmt.Errorf("body is shorter than its stated size: %w", io.ErrUnexpectedEOF)
	}
	return err
}

// End fails unless body has nothing left. It also returns the error of a body that
// verifies its content when it reaches its end.
func End(body io.Reader) error {
	n, err := io.CopyN(io.Discard, body, 1)
	if n > 0 {
		return errors.New("body is longer than its stated size")
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Range checks the arguments of a Get.
func Range(offset, length int64) error {
	if offset < 0 || length < storage.ToEnd {
		return fmt.Errorf("invalid range: offset %d, length %d", offset, length)
	}
	return nil
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
