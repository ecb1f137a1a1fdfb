// Package replay reads stored recordings for the browser's viewer, one keyframe
// run at a time. So a seek costs the same wherever it lands, and however long
// the match is.
package replay

import (
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/web/internal/scene"
)

// maxIdle is how many parsed files are kept, which spares reading their trailers again.
const maxIdle = 16

// Index says where the runs of a recording begin.
type Index struct {
	DurationMS int64   `json:"durationMs"`
	RunsMS     []int64 `json:"runsMs"`
	// Bounds is a box around the players: the least x and y, and the greatest.
	Bounds [4]float32 `json:"bounds"`
}

// Library reads recordings, each known by a key under which it never changes.
// It is safe for concurrent use.
type Library struct {
	mu   sync.Mutex
	idle *simplelru.LRU[string, *file]
}

// NewLibrary returns an empty library.
func NewLibrary() *Library {
	idle, _ := simplelru.NewLRU[string, *file](maxIdle, nil) // fails only for no room
	return &Library{idle: idle}
}

// file is a parsed recording. Each use gives it a new way to the store.
type file struct {
	io.ReaderAt
	key    string
	reader *demo.Reader
}

// Index describes a recording, from its trailer alone.
func (l *Library) Index(key string, content *io.SectionReader) (*Index, error) {
	index := &Index{RunsMS: []int64{}}
	return index, l.read(key, content, func(r *demo.Reader) error {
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
func (l *Library) Run(key string, content *io.SectionReader, number int) (*scene.Run, error) {
	run := new(scene.Run)
	return run, l.read(key, content, func(r *demo.Reader) error {
		runs, err := r.Runs()
		if err != nil {
			return err
		}
		if number < 0 || number >= len(runs) {
			return fmt.Errorf("run %d: %w: the recording has %d", number, route.ErrNotFound, len(runs))
		}
		if err := r.SeekRun(number); err != nil {
			return err
		}
		filter, tracker := public.NewFilter(r.Configstrings()), stats.NewTracker(public.Configstrings(r.Configstrings()))
		builder, f := scene.NewBuilder(tracker), new(demo.Frame)
		for range runs[number].Frames {
			if err := r.Next(f); err != nil {
				return err
			}
			filter.Frame(f)
			tracker.Add(f)
			run.Frames = append(run.Frames, builder.Add(f))
		}
		return nil
	})
}

func (l *Library) read(key string, content *io.SectionReader, use func(*demo.Reader) error) (err error) {
	f := l.take(key)
	if f.ReaderAt = content; f.reader == nil {
		if f.reader, err = demo.NewReader(f, content.Size()); err != nil {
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
	f, found := l.idle.Peek(key)
	if !found {
		return &file{key: key}
	}
	l.idle.Remove(key)
	return f
}

func (l *Library) keep(f *file) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f.ReaderAt = nil
	l.idle.Add(f.key, f)
}
