package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/relay/internal/history"
)

const (
	// linger keeps what nobody watches, for a viewer who comes back.
	linger = 20 * time.Second
	// liveRefresh and storedRefresh are how often the library is asked about a match that is watched.
	liveRefresh, storedRefresh = time.Second, 5 * time.Second
	// longestTurn lets the next recording load although this one is long, or stuck at the store.
	longestTurn = 3 * time.Second
	// maxRecordings bounds the files and streams that are open, and leaves some to viewers who see more than the public.
	maxRecordings, maxPublicRecordings = 128, 96
)

var (
	errBusy       = errors.New("too many matches are being watched here: try again later")
	errNoMemory   = errors.New("the relay has no memory for the rest of this map")
	errUnreadable = errors.New("the recording cannot be read")
)

type matchKey struct {
	key  string
	view library.View
}

// match is a match that is watched in one view.
type match struct {
	library.Match
	err        error // says that it is gone
	recordings map[int]*recording
	chat       bucket

	used, refreshed time.Duration
	refreshing      bool
}

// recording is one map of a match, in memory.
type recording struct {
	history.Recording
	used time.Duration
	stop context.CancelCauseFunc
}

// firstMap returns the number of the recording that a new viewer begins with, or 0 if there is none yet.
func (m *match) firstMap() int {
	switch {
	case len(m.Maps) == 0:
		return 0
	case m.Live:
		return m.Maps[len(m.Maps)-1].Number
	}
	return m.Maps[0].Number
}

// place returns the index in Maps of the recording with this number, or -1.
func (m *match) place(number int) int {
	return slices.IndexFunc(m.Maps, func(listed library.Map) bool { return listed.Number == number })
}

// openMatch takes a match as the library has just described it.
func (s *Server) openMatch(found library.Match) *match {
	key, now := matchKey{found.Key, found.View}, s.now()
	m := s.matches[key]
	if m == nil {
		m = &match{recordings: map[int]*recording{}, refreshed: now}
		s.matches[key] = m
	}
	m.Match, m.used = found, now
	return m
}

// openRecording returns a recording, and begins to read it if need be. For number 0 it returns nil.
func (s *Server) openRecording(m *match, number int) (*recording, error) {
	if number == 0 || s.ctx.Err() != nil {
		return nil, nil
	}
	r := m.recordings[number]
	if r == nil {
		if !s.hasRoom(m.View) {
			s.release(s.now() - 2*sweepTime)
		}
		if !s.hasRoom(m.View) {
			return nil, errBusy
		}
		ctx, stop := context.WithCancelCause(s.ctx)
		r = &recording{stop: stop}
		m.recordings[number] = r
		found := m.Match
		s.work.Go(func() { s.load(ctx, found, number, r) })
	}
	r.used = s.now()
	return r, nil
}

// hasRoom reports whether another recording may be read. Some memory is kept for those that are still growing.
func (s *Server) hasRoom(view library.View) bool {
	count, size, _ := s.usage()
	if view.Public {
		return count < maxPublicRecordings && size < s.config.MaxMemory/2
	}
	return count < maxRecordings && size < s.config.MaxMemory/4*3
}

// usage counts the recordings and their memory, and finds the largest that is still being read.
func (s *Server) usage() (count, size int, largest *recording) {
	for _, m := range s.matches {
		for _, r := range m.recordings {
			c := r.Contents()
			if count, size = count+1, size+c.Size; !c.Ended && (largest == nil || c.Size > largest.Contents().Size) {
				largest = r
			}
		}
	}
	return count, size, largest
}

// release forgets the matches and recordings that have not been used since a time.
func (s *Server) release(since time.Duration) {
	for key, m := range s.matches {
		for number, r := range m.recordings {
			if r.used < since || m.err != nil {
				r.stop(context.Canceled)
				delete(m.recordings, number)
			}
		}
		if m.used < since && len(m.recordings) == 0 || m.err != nil {
			delete(s.matches, key)
		}
	}
}

func (s *Server) sweepMatches(now time.Duration) {
	defer s.survive(nil)
	s.feature(now)
	s.release(now - linger)
	if _, size, _ := s.usage(); size > s.config.MaxMemory {
		s.release(now)
	}
	if _, size, largest := s.usage(); size > s.config.MaxMemory && largest != nil {
		largest.stop(errNoMemory)
	}
	for _, m := range s.matches {
		if age := now - m.refreshed; !m.refreshing && (age >= storedRefresh || m.Live && age >= liveRefresh) {
			s.refresh(m, now)
		}
	}
}

// refresh finds a match's next map, its end, and its deletion. While the library fails, the match stays as it was.
func (s *Server) refresh(m *match, now time.Duration) {
	m.refreshing, m.refreshed = true, now
	known := m.Match
	ask(s, func(ctx context.Context) (library.Match, error) { return s.library.Refresh(ctx, known) }, func(found library.Match, err error) {
		if m.refreshing = false; err == nil {
			m.Match = found
		} else if errors.Is(err, library.ErrGone) {
			m.err = err
		}
	})
}

// load reads a recording to its end. It runs without the lock.
func (s *Server) load(ctx context.Context, m library.Match, number int, r *recording) {
	w := history.NewWriter(&r.Recording)
	err := errUnreadable
	defer func() { w.End(err) }()
	defer s.survive(nil)
	cause := s.read(ctx, m, number, w)
	for errors.Is(cause, library.ErrNotYet) && retry.Sleep(ctx, liveRefresh) == nil {
		cause = s.read(ctx, m, number, w)
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(cause, io.EOF):
		err = cause
	default: // its text may name hosts and paths
		s.log.Warn("relay: a recording cannot be read to its end", "match", m.ID, "recording", number, "error", cause)
	}
}

func (s *Server) read(ctx context.Context, m library.Match, number int, w *history.Writer) error {
	// Only one backlog is read at a time, so that viewers cannot keep every processor busy.
	select {
	case s.loading <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-s.loading })
	defer endTurn()
	defer time.AfterFunc(longestTurn, endTurn).Stop()

	src, err := s.library.Open(ctx, m, number)
	if err != nil {
		return err
	}
	defer src.Close()
	for f := new(demo.Frame); ctx.Err() == nil; {
		switch err := src.Next(f); {
		case errors.Is(err, library.ErrCaughtUp):
			endTurn()
			w.CaughtUp()
		case err != nil:
			return err
		default:
			if err := w.Add(src, f); err != nil {
				return fmt.Errorf("frame %d: %w", f.Number, err)
			}
		}
	}
	return ctx.Err()
}
