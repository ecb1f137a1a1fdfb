package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/storage"
)

// ErrBadFile says that a file cannot be imported.
var ErrBadFile = errors.New("not a whole recording")

// importServer is the server of every imported match.
const importServer = "import"

// Import stores a recording as a match that is named after its file. An MVD1
// file is kept byte for byte, and one in another format is converted. If a match
// has the same file already, that one is returned.
func (a *Archive) Import(ctx context.Context, fileName string, labels map[string]string, file *io.SectionReader) (m *catalog.Match, created bool, err error) {
	if err := catalog.CheckLabels(labels); err != nil {
		return nil, false, err
	}
	source, err := demo.NewSource(file, file.Size())
	if err != nil {
		return nil, false, badFile(err)
	}
	if _, isMVD := source.(*demo.Reader); !isMVD {
		converted, err := a.Scratch.Create()
		if err != nil {
			return nil, false, err
		}
		defer converted.Close()
		if err := export.Write(ctx, converted, file, file.Size(), export.Options{Format: "mvd"}); err != nil {
			return nil, false, badFile(err)
		}
		size, err := converted.Size()
		if err != nil {
			return nil, false, err
		}
		file = io.NewSectionReader(converted, 0, size)
	}

	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, file.Size())); err != nil {
		return nil, false, err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	if m, err := matchWithFile(ctx, a.Catalog.Queries, sum); m != nil || err != nil {
		return m, false, err
	}
	report, err := demo.Verify(file, file.Size())
	if err != nil {
		return nil, false, badFile(err)
	}
	if report.Summary.Frames == 0 {
		return nil, false, fmt.Errorf("%w: it has no frames", ErrBadFile)
	}
	recording := catalog.Recording{Number: 1, StartTime: startOf(source.Header(), report.Summary.Duration)}
	recording.Describe(report.Summary, file.Size(), sum)
	if err := AddResult(&recording, file); err != nil {
		return nil, false, err
	}
	return a.add(ctx, importedMatch(fileName, labels, recording), file)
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

// startOf goes by the header's time, as UTC if it has no zone, unless that is
// missing or would have the match end in the future.
func startOf(h demo.Header, length time.Duration) time.Time {
	latest := catalog.Now().Add(-length)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, h.Timestamp); err == nil && t.Unix() > 0 && t.Before(latest) {
			return t
		}
	}
	return latest
}

func importedMatch(fileName string, labels map[string]string, r catalog.Recording) *catalog.Match {
	name := strings.TrimSuffix(fileName[strings.LastIndexAny(fileName, `/\`)+1:], ".zst")
	id := catalog.MakeID(cmp.Or(strings.TrimSuffix(name, path.Ext(name)), importServer), "")
	now := catalog.Now()
	if r.StartTime.Unix() <= 0 || r.EndTime.After(now) { // the clock that made the file was wrong
		r.StartTime, r.EndTime = now.Add(-time.Duration(r.DurationMS)*time.Millisecond), now
	}
	m := catalog.NewMatch(id, importServer, catalog.OriginImport, labels, r.StartTime.Truncate(time.Microsecond))
	m.Record(r)
	m.Stop(catalog.EndStopped, r.EndTime)
	m.Seal()
	m.Conclude()
	return m
}

// add stores the file first, so that the match is never seen without it.
func (a *Archive) add(ctx context.Context, m *catalog.Match, file *io.SectionReader) (_ *catalog.Match, created bool, err error) {
	if err := storage.Ensure(ctx, a.Store, m.FileKey(1), file, file.Size()); err != nil {
		return nil, false, err
	}
	ctx = context.WithoutCancel(ctx)
	var rival *catalog.Match
	err = a.Catalog.Update(ctx, importServer, func(tx *catalog.Tx) (err error) {
		if rival, err = matchWithFile(ctx, tx.Queries, m.Recordings[0].SHA256); rival != nil || err != nil {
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
		return nil, false, err // the file stays, since the commit may have happened
	case rival != nil:
		return rival, false, a.Store.Delete(ctx, m.FileKey(1))
	}
	a.Log.InfoContext(ctx, "imported a match", "match", m.ID, "server", m.ServerID)
	return m, true, nil
}
