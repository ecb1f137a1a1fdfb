package replay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"

	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
)

// meter counts what is taken from a store.
type meter struct {
	storage.Store
	gets, bytes int
}

type metered struct {
	io.ReadCloser
	*meter
}

func (m *meter) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	body, err := m.Store.Get(ctx, key, offset, length)
	m.gets++
	return metered{body, m}, err
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.bytes += n
	return n, err
}

func TestARunCostsLittleWhereverItLies(t *testing.T) {
	const runs, frames = 100, 100*150 - 10
	file := toygame.Game{Map: "q3dm6", Players: []string{"^1Sarge", "Doom"}}.File(t, frames)
	folder, err := local.New(t.TempDir())
	if err == nil {
		err = folder.Put(t.Context(), "long.mvd", bytes.NewReader(file), int64(len(file)))
	}
	if err != nil {
		t.Fatal(err)
	}
	store := &meter{Store: folder}
	open := func() *io.SectionReader {
		object, err := storage.Open(t.Context(), store, "long.mvd")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = object.Close() })
		return object.SectionReader
	}
	library := NewLibrary()
	index, err := library.Index("long.mvd", open())
	if err != nil || len(index.RunsMS) != runs || index.DurationMS != (frames-1)*50 {
		t.Fatalf("the index is %+v: %v", index, err)
	}

	for _, run := range []int{runs - 1, 0, 57, 56} {
		*store = meter{Store: folder}
		chunk, err := library.Run("long.mvd", open(), run)
		if err != nil {
			t.Fatal(err)
		}
		first := chunk.Frames[0]
		if len(chunk.Frames) != min(150, frames-150*run) || first.Time != index.RunsMS[run] || first.Roster[0].Name != "^1Sarge" {
			t.Errorf("run %d has %d frames, and begins with %+v", run, len(chunk.Frames), first)
		}
		if store.gets > 4 || store.bytes > len(file)/10 {
			t.Errorf("run %d took %d requests and %d of %d bytes", run, store.gets, store.bytes, len(file))
		}
	}
	for _, run := range []int{-1, runs} {
		if _, err := library.Run("long.mvd", open(), run); !errors.Is(err, route.ErrNotFound) {
			t.Errorf("run %d: %v", run, err)
		}
	}
}
