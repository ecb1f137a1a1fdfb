// Package running gives the browser's viewer a running match as a replay whose end grows.
//
// A page keeps no connection open. It asks every moment for the [News] after its cursor, and for any earlier
// keyframe run when it goes back. All pages with the same view of a match share one place in its live feed,
// which reads each frame once, when it is due. A cursor only counts what the frames hold, so it is as good on
// another node, or after a restart.
package running

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/route"
)

// unwatched is how long a match is followed after the last request for it. It is longer than [longestPause].
const unwatched = 10 * time.Second

// News is what has come due since a cursor.
type News struct {
	Next    string `json:"next"`    // the cursor for the next request
	PauseMS int64  `json:"pauseMs"` // how long to wait before making that
	// Stamp changes when the match's state or its list of recordings does.
	Stamp string `json:"stamp"`
	// DueInMS is how long the delay still holds back the match's first frame.
	DueInMS int64    `json:"dueInMs,omitempty"`
	Updates []Update `json:"updates,omitempty"`
}

// Matches has the running matches that pages watch on this node. It is safe for concurrent use.
type Matches struct {
	mu      sync.Mutex
	watches map[watchKey]*watch
}

// NewMatches returns an empty set.
func NewMatches() *Matches { return &Matches{watches: map[watchKey]*watch{}} }

type watchKey struct {
	match string // its key
	view  access.View
}

// watch is one place in a feed. The lock of [Matches] guards it.
type watch struct {
	recordings []*recording // those that the view cannot have from the store yet, oldest first
	crowd      crowd
	expiry     *time.Timer
	err        error // why the feed broke off
}

// News returns what a page lacks that has had everything up to a cursor, which is empty at first.
func (ms *Matches) News(m route.Watched, after string) (*News, error) {
	from, err := parseCursor(after)
	if err != nil {
		return nil, err
	}
	recordings, pause, err := ms.follow(m)
	if err != nil {
		return nil, err
	}
	news := &News{PauseMS: pause.Milliseconds(), Stamp: stampOf(m.Match())}
	if listed := m.Match().Recordings; len(listed) > 0 {
		news.DueInMS = m.View().Wait(listed[0].StartTime).Milliseconds()
	}
	for _, r := range recordings {
		if update, next, ok := r.since(from); ok {
			news.Updates, from = append(news.Updates, update), next
		}
	}
	news.Next = from.String()
	return news, nil
}

// stampOf uses only what the view shows. Anything else could give the end of the match away.
func stampOf(m *match.Match) string {
	stamp := string(m.State)
	for _, r := range m.Recordings {
		stamp += fmt.Sprint(" ", r.Number, r.Stored)
	}
	return stamp
}

// Run returns the JSON of a keyframe run that has come due, counted from 0.
func (ms *Matches) Run(m route.Watched, number, run int) ([]byte, error) {
	recordings, _, err := ms.follow(m)
	if err != nil {
		return nil, err
	}
	for _, r := range recordings {
		if r.number != number {
			continue
		}
		if start, ok := r.run(run); ok {
			return m.Reread(fmt.Sprint(run, start.frames), number, start.wall.Add(-wallSlack), start.read)
		}
	}
	return nil, fmt.Errorf("run %d of recording %d is %w here", run, number, route.ErrNotYet)
}

// follow returns a match's recordings as far as they are read, and how often a page may ask for them.
func (ms *Matches) follow(m route.Watched) (recordings []*recording, pause time.Duration, err error) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	key := watchKey{m.Match().Key, m.View()}
	w := ms.watches[key]
	switch {
	case w == nil && m.Match().Ended():
		return nil, shortestPause, nil
	case w == nil:
		if w, err = ms.begin(key, m); err != nil {
			return nil, 0, err
		}
	case w.err != nil:
		return nil, 0, w.err // until the watch expires, so that a feed which fails is not begun again at each request
	}
	w.expiry.Reset(unwatched)
	w.recordings = slices.DeleteFunc(w.recordings, func(r *recording) bool {
		listed := m.Match().Recording(r.number)
		return listed != nil && listed.Stored
	})
	return slices.Clone(w.recordings), w.crowd.pause(time.Now()), nil
}

// begin needs the lock.
func (ms *Matches) begin(key watchKey, m route.Watched) (*watch, error) {
	place, err := m.Join(format)
	if err != nil {
		return nil, err
	}
	w := new(watch)
	ctx, stop := context.WithCancel(context.Background())
	ms.watches[key], w.expiry = w, time.AfterFunc(unwatched, func() {
		ms.mu.Lock()
		defer ms.mu.Unlock()
		if stop(); ms.watches[key] == w {
			delete(ms.watches, key)
		}
	})
	go func() {
		defer place.Leave()
		var last *recording
		err := live.Watch(ctx, place, last, func(r *recording) error {
			if r != nil && r != last {
				ms.mu.Lock()
				defer ms.mu.Unlock()
				w.recordings, last = append(w.recordings, r), r
			}
			return nil
		})
		ms.mu.Lock()
		defer ms.mu.Unlock()
		w.err = err
	}()
	return w, nil
}
