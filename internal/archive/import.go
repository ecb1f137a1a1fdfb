package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/storage"
)

// ErrBadFile says that a file cannot be imported.
var ErrBadFile = errors.New("not a whole recording")

// importServer is the server of every imported match.
const importServer = "import"

// Import stores a file as a match that is named after it. An MVD1 file is kept byte for byte, also out of a .mvdz, and
// one in another format is converted. A client's demo gives a recording for each map, and is itself
// kept as the match's original. A packed file is unpacked first, and must hold only one.
// If a match has the same file already, that one is returned.
func (a *Archive) Import(ctx context.Context, fileName string, labels map[string]string, file *io.SectionReader) (m *catalog.Match, created bool, err error) {
	if err := catalog.CheckLabels(labels); err != nil {
		return nil, false, err
	}
	scratch, err := a.Scratch.Create()
	if err != nil {
		return nil, false, err
	}
	defer scratch.Close()
	u := &upload{scratch: scratch, name: fileName, file: file}
	if err := u.read(ctx); err != nil {
		return nil, false, badFile(err)
	}
	if m, err := matchWithFile(ctx, a.Catalog.Queries, u.sha256); m != nil || err != nil {
		return m, false, err
	}
	recordings, err := u.describe()
	if err != nil {
		return nil, false, err
	}
	m = importedMatch(u.name, labels, recordings...)
	m.Original = u.original
	return a.add(ctx, m, u)
}

// badFile tells a fault of the content from one of the disk.
func badFile(err error) error {
	for _, fault := range []error{demo.ErrFormat, demo.ErrVersion, demo.ErrTruncated, demo.ErrCorrupt, demo.ErrChecksum, demo.ErrLimit, demo.ErrInvalid} {
		if errors.Is(err, fault) {
			return fmt.Errorf("%w: %w", ErrBadFile, err)
		}
	}
	return err
}

// matchWithFile returns the match that has a file with this hash, or nil.
func matchWithFile(ctx context.Context, q catalog.Queries, sum string) (*catalog.Match, error) {
	found, _, err := q.List(ctx, catalog.Filter{SHA256: sum, PageSize: 1})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// add stores the files first, so that the match is never seen without them.
func (a *Archive) add(ctx context.Context, m *catalog.Match, u *upload) (_ *catalog.Match, created bool, err error) {
	files := map[string]*io.SectionReader{}
	for i, file := range u.recordings {
		files[m.FileKey(i+1)] = file
	}
	if m.Original != nil {
		files[m.OriginalKey()] = u.file
	}
	lasting := context.WithoutCancel(ctx)
	var stored []string
	removeStored := func() (err error) {
		for _, key := range stored {
			err = cmp.Or(err, a.Store.Delete(lasting, key))
		}
		return err
	}
	for key, file := range files {
		if err := storage.Ensure(ctx, a.Store, key, file, file.Size()); err != nil {
			return nil, false, errors.Join(err, removeStored())
		}
		stored = append(stored, key)
	}
	ctx = lasting
	var rival *catalog.Match
	err = a.Catalog.Update(ctx, importServer, func(tx *catalog.Tx) (err error) {
		if rival, err = matchWithFile(ctx, tx.Queries, u.sha256); rival != nil || err != nil {
			return err
		}
		if err := tx.InsertFree(ctx, m); err != nil {
			return err
		}
		tx.Emit(catalog.EventStored, m)
		return tx.Enqueue(ctx, catalog.JobFinalize, m.Key, catalog.Now()) // for its manifest
	})
	switch {
	case err != nil:
		return nil, false, err // the files stay, since the commit may have happened
	case rival != nil:
		return rival, false, removeStored()
	}
	a.Log.InfoContext(ctx, "imported a match", "match", m.ID, "server", m.ServerID)
	return m, true, nil
}
