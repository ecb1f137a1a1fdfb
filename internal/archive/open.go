package archive

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

var (
	// ErrRemoved says that a match went away while its file was being read.
	ErrRemoved = errors.New("has just been deleted or cancelled")
	// ErrWrongSize says that the store's file is not the one that was stored.
	ErrWrongSize = errors.New("the stored file is damaged")
)

// Matches is the catalog.
type Matches interface {
	MatchByKey(ctx context.Context, key string) (*match.Match, error)
}

// Files opens stored recordings. Nothing else does.
type Files struct {
	Matches Matches
	Store   storage.Store
	// Decoders is shared by the compact files that are opened. With nil, each has its own.
	Decoders *Decoders
}

// Files returns the opener of the archive's recordings.
func (a *Archive) Files() Files { return Files{Matches: a.Catalog, Store: a.Store} }

// File is an open recording. Its errors tell a deleted match, a lost file and a failing store apart.
type File struct {
	*io.SectionReader
	io.Closer
}

// Open opens a recording's file, and checks its size if the match knows that. ctx covers all its reads.
// It gives the bytes of the .mvd, also when the store has only the compact file.
func (f Files) Open(ctx context.Context, m *match.Match, r *match.Recording) (File, error) {
	if !r.Stored {
		return f.open(ctx, m, m.FileKey(r.Number), unknownSize)
	}
	return f.openStored(ctx, m, r)
}

// OpenOriginal opens the demo that a match was imported from, which it must have.
func (f Files) OpenOriginal(ctx context.Context, m *match.Match) (File, error) {
	return f.open(ctx, m, m.OriginalKey(), m.Original.Size)
}

const unknownSize = -1

func (f Files) open(ctx context.Context, m *match.Match, key string, size int64) (File, error) {
	explain := func(err error) error { return f.explain(ctx, m, err) }
	object, err := storage.Open(ctx, f.Store, key)
	if err != nil {
		return File{}, explain(err)
	}
	if size != unknownSize && object.Size() != size {
		return File{}, fmt.Errorf("%w: the store holds %d bytes of this file's %d", ErrWrongSize, object.Size(), size)
	}
	return File{io.NewSectionReader(explainedReader{object, explain}, 0, object.Size()), object}, nil
}

type explainedReader struct {
	file    io.ReaderAt
	explain func(error) error
}

func (r explainedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.explain(err)
	}
	return n, err
}

// explain tells a match that was deleted a moment ago from a lost file and
// from a store that refuses. Some stores refuse a request for a missing file too.
func (f Files) explain(ctx context.Context, m *match.Match, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch now, lookErr := f.Matches.MatchByKey(ctx, m.Key); {
	case errors.Is(lookErr, catalog.ErrNotFound), lookErr == nil && now.Unwanted():
		return fmt.Errorf("match %q %w", m.ID, ErrRemoved)
	case errors.Is(err, storage.ErrNotFound):
		return errors.Join(lookErr, err) // without the catalog, nobody knows whether it is lost
	case errors.Is(err, storage.ErrUnavailable):
		return err
	}
	return fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
}
