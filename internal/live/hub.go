// Package live hands out the frames of running matches, as late as each view must have them.
//
// The delay costs no memory: frames wait in the spool, and are read when they
// come due. A feed with no delay takes them from the recorder's memory, if that is on its node.
// One feed reads a match for all the viewers on a node who have the same
// view and [Format]. The recorder never waits for a feed, nor a feed for a viewer.
package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/spool"
)

var (
	// ErrSlow says that a viewer has been dropped.
	ErrSlow = errors.New("the viewer does not keep up with the match")
	// ErrFull says that the node follows as many matches as it may.
	ErrFull = errors.New("too many matches are being followed on this node")
)

const (
	// tick is the time between two batches.
	tick = 100 * time.Millisecond
	// glance is the time between two looks for a game server's next message, when that is about to come.
	glance = 10 * time.Millisecond
	// linger keeps a feed after its last viewer, for one who reloads the page.
	linger = 20 * time.Second
	// A new feed decodes minutes of play, so only a few begin at once. More do
	// where the spool is in the store, since they mostly wait for that.
	localWarmUps, sharedWarmUps = 1, 4
	// warmUpLimit lets the next feed begin although this one is stuck at the store.
	warmUpLimit = 2 * time.Second
	// maxDelays is how many other delays one match can be followed with, so that a link to its overlay cannot
	// take all the places for those.
	maxDelays = 8
)

// Sources are where matches and their frames are found.
type Sources struct {
	archive.Files
	Spool *spool.Spool
}

// matchView is one match as one view sees it.
type matchView struct {
	match string // its key
	view  access.View
}

// feedKey names a feed.
type feedKey struct {
	matchView
	format *Format
}

// Hub has a node's feeds. It is safe for concurrent use.
type Hub struct {
	sources    Sources
	public     access.View
	maxMatches int
	warmUps    chan struct{}
	open       context.Context
	close      context.CancelFunc
	running    sync.WaitGroup

	feedCount, viewerCount prometheus.Gauge
	dropCount              prometheus.Counter

	mu         sync.Mutex
	feeds      map[feedKey]*feed
	feedCounts map[matchView]int // how many feeds each has
}

// feed has the viewers of one match, view and format. The hub's lock guards it.
type feed struct {
	viewers map[*Viewer]bool // whether each has had an opening
	wanted  time.Time        // when it last had a viewer
}

// NewHub returns a hub that follows at most maxMatches matches for each of three kinds of view: the public's,
// those with other delays, and those with private text. So no kind can shut another out.
func NewHub(sources Sources, public access.View, maxMatches int, registry prometheus.Registerer) *Hub {
	metrics := promauto.With(registry)
	h := &Hub{
		sources: sources, public: public, maxMatches: maxMatches, feeds: map[feedKey]*feed{}, feedCounts: map[matchView]int{},
		feedCount:   metrics.NewGauge(prometheus.GaugeOpts{Name: "mvd_live_feeds", Help: "Matches being read for live viewers."}),
		viewerCount: metrics.NewGauge(prometheus.GaugeOpts{Name: "mvd_live_viewers", Help: "Live viewers, on either port."}),
		dropCount:   metrics.NewCounter(prometheus.CounterOpts{Name: "mvd_live_dropped_viewers_total", Help: "Live viewers dropped for being slow."}),
	}
	if h.warmUps = make(chan struct{}, localWarmUps); sources.Spool.Mirrored() {
		h.warmUps = make(chan struct{}, sharedWarmUps)
	}
	h.open, h.close = context.WithCancel(context.Background())
	return h
}

// Close ends every feed, and returns when they have stopped.
func (h *Hub) Close() {
	h.mu.Lock()
	h.close()
	h.mu.Unlock()
	h.running.Wait()
}

// Join adds a viewer to the match with this key. The caller makes it leave.
func (h *Hub) Join(matchKey string, view access.View, format *Format) (*Viewer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name := feedKey{matchView{matchKey, view}, format}
	f := h.feeds[name]
	switch {
	case h.open.Err() != nil:
		return nil, h.open.Err()
	case h.feedCounts[name.matchView] == 0 && h.isOtherDelay(view) && !h.makeRoomForDelay(matchKey):
		return nil, fmt.Errorf("%w: this one is already followed with %d delays besides the live delay", ErrFull, maxDelays)
	case h.feedCounts[name.matchView] == 0 && h.matchesFor(view) >= h.maxMatches:
		return nil, fmt.Errorf("%w: the limit is %d", ErrFull, h.maxMatches)
	case f == nil:
		f = &feed{viewers: map[*Viewer]bool{}}
		h.feeds[name] = f
		h.feedCounts[name.matchView]++
		h.feedCount.Set(float64(len(h.feedCounts)))
		h.running.Go(func() { h.run(name, f) })
	}
	v := &Viewer{hub: h, feed: f, delay: view.Delay, queue: make(chan Batch, backlog), dropped: make(chan struct{})}
	f.viewers[v], f.wanted = false, time.Now()
	h.viewerCount.Inc()
	return v, nil
}

// EndUnwatched ends the feeds that linger with no viewer.
func (h *Hub) EndUnwatched() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, f := range h.feeds {
		if len(f.viewers) == 0 {
			h.retire(name, f, io.EOF)
		}
	}
}

func (h *Hub) isOtherDelay(view access.View) bool { return view.Public && view != h.public }

// makeRoomForDelay reports whether a match can be followed with one more delay. At the limit it first ends the
// match's feeds that only linger, which a caster leaves behind in trying delays out.
func (h *Hub) makeRoomForDelay(matchKey string) bool {
	counts := func(s matchView) bool { return s.match == matchKey && h.isOtherDelay(s.view) }
	hasRoom := func() bool {
		n := 0
		for s := range h.feedCounts {
			if counts(s) {
				n++
			}
		}
		return n < maxDelays
	}
	for name, f := range h.feeds {
		if counts(name.matchView) && len(f.viewers) == 0 && !hasRoom() {
			h.retire(name, f, io.EOF)
		}
	}
	return hasRoom()
}

func (h *Hub) matchesFor(view access.View) (n int) {
	for s := range h.feedCounts {
		if s.view.Public == view.Public && (s.view == h.public) == (view == h.public) {
			n++
		}
	}
	return n
}

// run is a feed's goroutine.
func (h *Hub) run(name feedKey, f *feed) {
	var err error
	defer func() {
		if cause := recover(); cause != nil { // a viewer must never cost a recording
			err = fmt.Errorf("live feed: panic: %v", cause)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.retire(name, f, err)
	}()
	h.warmUps <- struct{}{} // cannot block for ever: the feeds ahead end when the hub closes
	warm := sync.OnceFunc(func() { <-h.warmUps })
	defer warm()
	defer time.AfterFunc(warmUpLimit, warm).Stop()
	s := newSender(h.sources, name, func(b Batch, opens bool, opening func() Batch) { h.publish(f, b, opens, opening) })
	defer s.reader.close()
	timer := time.NewTimer(tick)
	defer timer.Stop()
	for err == nil && !h.retireIfIdle(name, f) {
		began := time.Now()
		err = s.send(h.open)
		if warm(); err == nil {
			timer.Reset(s.pause() - time.Since(began))
			select {
			case <-timer.C:
			case <-h.open.Done():
				err = h.open.Err()
			}
		}
	}
}

func (h *Hub) retireIfIdle(name feedKey, f *feed) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(f.viewers) > 0 {
		f.wanted = time.Now()
	}
	idle := time.Since(f.wanted) > linger || h.feeds[name] != f
	if idle {
		h.retire(name, f, io.EOF)
	}
	return idle
}

// retire ends a feed, whose viewers still get what is in their queues. It needs the lock, and can be repeated.
func (h *Hub) retire(name feedKey, f *feed, cause error) {
	if h.feeds[name] == f {
		delete(h.feeds, name)
		if h.feedCounts[name.matchView]--; h.feedCounts[name.matchView] == 0 {
			delete(h.feedCounts, name.matchView)
		}
		h.feedCount.Set(float64(len(h.feedCounts)))
	}
	for v := range f.viewers {
		v.remove(cause)
	}
}

// publish gives a batch, which may be nil, to those who can build on it, and an
// opening to those who are new.
func (h *Hub) publish(f *feed, b Batch, opens bool, opening func() Batch) {
	var newcomers []*Viewer
	h.mu.Lock()
	for v, opened := range f.viewers {
		if b != nil && (opened || opens) {
			v.offer(b)
		} else if !opened {
			newcomers = append(newcomers, v)
		}
	}
	h.mu.Unlock()
	if len(newcomers) == 0 {
		return
	}
	first := opening() // made outside the hub's lock, since it takes long
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, v := range newcomers {
		v.offer(first)
	}
}
