// Package replay reads stored recordings for the browser's viewer, one keyframe
// run at a time. So a seek costs the same wherever it lands, and however long
// the match is.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/scene"
	"github.com/q3mvd/mvd/storage"
)

const (
	// atOnce is how many runs are read at a time. Other callers wait their turn.
	atOnce = 8
	// maxIdle is how many open files are kept, which spares reading their trailers again.
	maxIdle = 16
)

// ErrNoRun says that a recording has fewer runs.
var ErrNoRun = errors.New("no such run")

// Index says where the runs of a recording begin.
type Index struct {
	DurationMS int64   `json:"durationMs"`
	RunsMS     []int64 `json:"runsMs"`
	// Bounds is a box around the players: the least x and y, and the greatest.
	Bounds [4]float32 `json:"bounds"`
}

// Library reads the files of a store. It is safe for concurrent use.
type Library struct {
	store storage.Store
	turns chan struct{}

	mu   sync.Mutex
	idle []*file // the least recently used first
}

// file is a parsed recording. Each use gives it a new way to the store.
type file struct {
	io.ReaderAt
	key    string
	reader *demo.Reader
}

// NewLibrary returns a library of a store in which no file ever changes.
func NewLibrary(store storage.Store) *Library {
	return &Library{store: store, turns: make(chan struct{}, atOnce)}
}

// Index describes the recording at key, from its trailer alone.
func (l *Library) Index(ctx context.Context, key string) (*Index, error) {
	index := &Index{RunsMS: []int64{}}
	return index, l.read(ctx, key, func(r *demo.Reader) error {
		s, err := r.Summary()
		if err != nil {
			return err
		}
		index.DurationMS, index.Bounds = s.Duration.Milliseconds(), [4]float32{s.Bounds.Min[0], s.Bounds.Min[1], s.Bounds.Max[0], s.Bounds.Max[1]}
		runs, err := r.Runs()
		for _, run := range runs {
			index.RunsMS = append(index.RunsMS, run.Elapsed.Milliseconds())
		}
		return err
	})
}

// Run describes the frames of one run, counted from 0. It holds only public text.
func (l *Library) Run(ctx context.Context, key string, number int) (*scene.Chunk, error) {
	chunk := new(scene.Chunk)
	return chunk, l.read(ctx, key, func(r *demo.Reader) error {
		runs, err := r.Runs()
		if err != nil {
			return err
		}
		if number < 0 || number >= len(runs) {
			return fmt.Errorf("%w: the recording has %d", ErrNoRun, len(runs))
		}
		if err := r.SeekRun(number); err != nil {
			return err
		}
		builder, f := scene.NewBuilder(public.Configstrings(r.Configstrings())), new(demo.Frame)
		for range runs[number].Frames {
			if err := r.Next(f); err != nil {
				return err
			}
			public.Frame(f)
			chunk.Frames = append(chunk.Frames, builder.Add(f))
		}
		return nil
	})
}

func (l *Library) read(ctx context.Context, key string, use func(*demo.Reader) error) error {
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	object, err := storage.Open(ctx, l.store, key)
	if err != nil {
		return err
	}
	defer object.Close()

	f := l.take(key)
	if f.ReaderAt = object; f.reader == nil {
		if f.reader, err = demo.NewReader(f, object.Size()); err != nil {
			return err
		}
	}
	if err = use(f.reader); err == nil {
		l.keep(f)
	}
	return err
}

func (l *Library) take(key string) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.idle, func(f *file) bool { return f.key == key })
	if i < 0 {
		return &file{key: key}
	}
	f := l.idle[i]
	l.idle = slices.Delete(l.idle, i, i+1)
	return f
}

func (l *Library) keep(f *file) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f.ReaderAt = nil
	if l.idle = append(l.idle, f); len(l.idle) > maxIdle {
		l.idle = slices.Delete(l.idle, 0, 1)
	}
}

// Overview is what only a pass over a whole recording can tell.
type Overview struct {
	Stats  *stats.Stats  `json:"stats"`
	Events []scene.Event `json:"events"`
	Floor  []scene.Cell  `json:"floor,omitempty"`
}

// Survey reads a source to its end.
func Survey(src demo.Source) (*Overview, error) {
	collector, floor := stats.NewCollector(src.Header()), new(scene.Floor)
	err := demo.Each(src, func(f *demo.Frame) error {
		collector.Add(f)
		floor.Add(f)
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := collector.Stats()
	return &Overview{s, scene.Events(s), floor.Cells()}, nil
}
