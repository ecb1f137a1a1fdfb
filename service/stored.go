package service

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/storage"
)

// findMatch looks a match up in the caller's turn.
func (s *Service) findMatch(ctx context.Context, id string) (m *catalog.Match, err error) {
	err = s.turns.lookUp(ctx, func() (err error) {
		m, err = s.parts.Catalog.Match(ctx, id)
		return err
	})
	return m, err
}

// storedFile is a recording in the store, whose errors say what is really wrong.
type storedFile struct {
	*io.SectionReader
	io.Closer
}

// openStored is the service's one way to a recording's file.
func (s *Service) openStored(ctx context.Context, m *catalog.Match, r *catalog.Recording) (storedFile, error) {
	explain := func(err error) error { return s.explainStore(ctx, m, err) }
	object, err := storage.Open(ctx, s.parts.Store, m.FileKey(r.Number))
	if err != nil {
		return storedFile{}, explain(err)
	}
	if object.Size() != r.Size {
		return storedFile{}, refuse(errDamaged, "the store holds %d bytes of this file's %d", object.Size(), r.Size)
	}
	return storedFile{io.NewSectionReader(explainedReader{object, explain}, 0, r.Size), object}, nil
}

// decodeStored lets work read a recording, in turns.
func (s *Service) decodeStored(ctx context.Context, m *catalog.Match, r *catalog.Recording, work func(*io.SectionReader) error) error {
	file, err := s.openStored(ctx, m, r)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.turns.pace(ctx, file.SectionReader, work)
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

// explainStore tells a match that was deleted a moment ago from a lost file and
// from a store that refuses. Some stores refuse a request for a missing file too.
func (s *Service) explainStore(ctx context.Context, m *catalog.Match, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch now, lookErr := s.parts.Catalog.MatchByKey(ctx, m.Key); {
	case errors.Is(lookErr, catalog.ErrNotFound):
		return refuse(errNotFound, "match %q has just been deleted", m.ID)
	case lookErr == nil && (now.EndReason == catalog.EndDiscarded || now.EndReason == catalog.EndTooFewHumans):
		return refuse(errNotFound, "match %q has just been cancelled", m.ID)
	case errors.Is(err, storage.ErrNotFound):
		return errors.Join(lookErr, err) // without the catalog, nobody knows whether it is lost
	case errors.Is(err, storage.ErrUnavailable):
		return err
	}
	return fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
}
