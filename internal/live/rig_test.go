package live

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"fmt"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
)

const (
	delay     = 90 * time.Second
	fps       = 10
	frameTime = time.Second / fps
)

var late = access.View{Delay: delay, Public: true}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// watchedStore counts reads, and can refuse them.
type watchedStore struct {
	storage.Store
	requests atomic.Int64
	down     atomic.Bool
}

func (s *watchedStore) request() error {
	if s.requests.Add(1); s.down.Load() {
		return storage.ErrUnavailable
	}
	return nil
}

func (s *watchedStore) Stat(ctx context.Context, key string) (storage.Object, error) {
	if err := s.request(); err != nil {
		return storage.Object{}, err
	}
	return s.Store.Stat(ctx, key)
}

func (s *watchedStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := s.request(); err != nil {
		return nil, err
	}
	return s.Store.Get(ctx, key, offset, length)
}

func (s *watchedStore) List(ctx context.Context, prefix string) iter.Seq2[storage.Object, error] {
	s.requests.Add(1)
	return s.Store.List(ctx, prefix)
}

// rig records one match as the recorder does, into a real spool and store. It
// is for a synctest bubble, in which a delay of minutes takes no time.
type rig struct {
	*Hub
	t     *testing.T
	reads *watchedStore // the hub's way to the store
	store storage.Store
	spool *spool.Spool

	mu    sync.Mutex
	match catalog.Match

	game     toygame.Game
	frozen   bool // server time stands still
	encoder  *demo.Encoder
	writer   *spool.Writer
	packets  []demo.Packet // of the open recording
	captured []time.Time   // by frame; a frame's number in the match is its first player's x
}

// newRig in a cluster has the hub on another node than the recording.
func newRig(t *testing.T, cluster bool) *rig {
	r := &rig{t: t, store: must(local.New(t.TempDir())), match: *catalog.NewMatch("m", "one", catalog.OriginBot, nil, time.Now())}
	r.reads = &watchedStore{Store: r.store}
	open := func(mirror storage.Store) *spool.Spool {
		s := must(spool.Open(t.TempDir(), mirror))
		t.Cleanup(func() { _ = s.Close() })
		return s
	}
	sources := Sources{Files: archive.Files{Matches: r, Store: r.reads}}
	if cluster {
		r.spool, sources.Spool = open(r.store), open(r.reads)
	} else {
		r.spool = open(nil)
		sources.Spool = r.spool
	}
	r.Hub = NewHub(sources, late, 2, prometheus.NewRegistry())
	t.Cleanup(r.Close)
	return r
}

func (r *rig) MatchByKey(context.Context, string) (*catalog.Match, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.match
	m.Recordings = slices.Clone(m.Recordings)
	return &m, nil
}

func (r *rig) change(apply func(m *catalog.Match)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply(&r.match)
}

func (r *rig) key() spool.Key { return spool.Key{Match: r.match.Key, Number: len(r.match.Recordings)} }

func (r *rig) begin(mapName string) {
	r.game = toygame.Game{Map: mapName, Players: []string{"^1Sarge", `Doom\id\PRIVATEGUID`}}
	r.change(func(m *catalog.Match) {
		m.State = catalog.StateRecording
		m.AddRecording(catalog.Recording{Number: len(m.Recordings) + 1, StartTime: time.Now(), Open: true})
	})
	r.encoder, r.packets = demo.NewEncoder(r.game.Header().Configstrings), nil
	r.writer = must(r.spool.Create(r.key(), spool.Meta{Map: []byte(mapName), FPS: fps, MaxClients: 8, Start: time.Now()}))
	r.t.Cleanup(r.writer.Release)
}

// play captures frames in real time, and syncs them each second.
func (r *rig) play(length time.Duration) {
	for range length / frameTime {
		time.Sleep(frameTime)
		n := len(r.captured)
		f := r.game.Frame(2 * n)
		if f.Wall = time.Now(); r.frozen {
			f.ServerTime = 777
		}
		if n%demo.KeyframeInterval == 0 && n > 0 { // a jitter too small for a stored file to record
			f.Wall = f.Wall.Add(-20 * time.Millisecond)
		}
		f.Player(0).SetVector(msg.PlayerOrigin, [3]float32{float32(n), 0, 0})
		r.captured, r.packets = append(r.captured, f.Wall), append(r.packets, must(r.encoder.Encode(nil, f)))
		if r.writer.Add(r.packets[len(r.packets)-1], uint64(n+1)); n%fps == fps-1 {
			must(0, r.writer.Flush())
		}
	}
}

// finish moves the open recording from the spool to the store.
func (r *rig) finish() {
	must(0, r.writer.Close(r.t.Context(), spool.End{}))
	var file bytes.Buffer
	var a *demo.Assembler
	var index int64
	for _, w := range []io.Writer{io.Discard, &file} {
		a = demo.NewAssembler(w, r.game.Header())
		a.SetIndexOffset(index)
		for _, p := range r.packets {
			must(0, a.Add(p))
		}
		must(0, a.Close())
		index = a.IndexOffset()
	}
	must(0, r.store.Put(r.t.Context(), r.match.FileKey(r.key().Number), &file, a.Size()))
	r.change(func(m *catalog.Match) { m.Recording(r.key().Number).Describe(a.Summary(), a.Size(), "") })
	must(0, r.spool.Remove(r.t.Context(), r.key()))
}

func (r *rig) end(state catalog.State) {
	r.change(func(m *catalog.Match) { m.State, m.EndTime, m.Progress.Sealed = state, time.Now(), true })
}

// watcher is a viewer that notes what it gets, and when.
type watcher struct {
	done    chan struct{}
	err     error
	ended   time.Time
	frames  []int
	arrived []time.Time
	maps    []string
	text    bytes.Buffer // all that it was sent
}

// note is what the tests' format keeps of a frame, or of the beginning of a recording.
type note struct {
	begins, text    string
	number, players int
}

// notes is a format that also tells how many frames it was warmed up with.
var notes = &Format{WarmUp: 30 * time.Second, New: func(p *Progress) Batcher { return &noter{progress: p} }}

type noter struct {
	progress *Progress
	warmUps  int
	next     []note
}

func (n *noter) WarmUp(*demo.Frame) { n.warmUps++ }

func (n *noter) Add(f *demo.Frame) int {
	n.next = append(n.next, n.note(f, n.progress.Frames == 0))
	return 100
}

func (n *noter) note(f *demo.Frame, opens bool) note {
	made := note{number: int(f.Player(0).Origin()[0]), players: f.PlayerCount()}
	for _, c := range f.Commands {
		made.text += string(c.Text)
	}
	for _, c := range f.Configstrings {
		made.text += string(c.Value)
	}
	if opens {
		made.begins, made.text = n.progress.Header.Map, fmt.Sprintf("%s after %d", made.text, n.warmUps)
		for _, value := range n.progress.Header.Configstrings.All() {
			made.text += " " + string(value)
		}
	}
	return made
}

func (n *noter) Cut() (b Batch) {
	b, n.next = n.next, nil
	return b
}

func (n *noter) Opening() Batch { return []note{n.note(&n.progress.Last, true)} }

func (r *rig) watch(view access.View) *watcher {
	w, v := &watcher{done: make(chan struct{})}, must(r.Join(r.match.Key, view, notes))
	go func() {
		defer close(w.done)
		defer v.Leave()
		w.err = Watch(r.t.Context(), v, []note{}, w.take)
		w.ended = time.Now()
	}()
	return w
}

func (w *watcher) take(batch []note) error {
	for _, n := range batch {
		if w.text.WriteString(n.text); n.begins != "" {
			w.maps = append(w.maps, n.begins)
		}
		if n.players != 2 || w.maps == nil {
			return errors.New("a player or the opening is missing")
		}
		w.frames, w.arrived = append(w.frames, n.number), append(w.arrived, time.Now())
	}
	return nil
}

// wantAll waits for the end, and checks that each frame from the first on came
// once and in order, no sooner than least and no later than most after its capture.
func (r *rig) wantAll(w *watcher, first int, least, most time.Duration) {
	r.t.Helper()
	if <-w.done; w.err != nil || len(w.frames) != len(r.captured)-first {
		r.t.Fatalf("got %d frames from %v on, want %d from %d on: %v", len(w.frames), w.frames[:min(len(w.frames), 1)], len(r.captured)-first, first, w.err)
	}
	for i, n := range w.frames {
		if lag := w.arrived[i].Sub(r.captured[n]); n != first+i || lag < least || lag > most {
			r.t.Fatalf("in the place of frame %d came frame %d, %v after its capture", first+i, n, lag)
		}
	}
}
