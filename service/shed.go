package service

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// shedInterval is how often the node's load is checked, to cancel work in progress.
const shedInterval = 250 * time.Millisecond

// threshold is the load at which a piece of work is given up, so that recording goes on.
type threshold uint8

const (
	whenStrained threshold = iota
	whenBehind
	never
)

// loadSignals is the recorder, or a test that plays an overloaded one.
type loadSignals interface {
	Strained() error
	Behind() error
}

// thresholdOf says when a caller's work of some cost is given up: first that of
// anonymous readers, then other readers', and with it everyone's heavy work.
func thresholdOf(c *caller, of cost) threshold {
	switch {
	case of == light:
		return never
	case c.among(visitors | strangers | guests):
		return whenStrained
	case of == heavy || c.among(readers|overlays) || c.among(linkUsers) && c.link.public:
		return whenBehind
	}
	return never
}

// shedder refuses new work, and ends work in progress, while the node is loaded.
type shedder struct {
	signals loadSignals

	mu      sync.Mutex
	running map[*context.CancelCauseFunc]threshold
}

func newShedder(signals loadSignals) *shedder {
	return &shedder{signals: signals, running: map[*context.CancelCauseFunc]threshold{}}
}

// check returns a refusal while the load is past a threshold.
func (s *shedder) check(at threshold) error {
	switch at {
	case whenStrained:
		if err := s.signals.Strained(); err != nil {
			return turnAway(reasonLoad, "recording comes first, and %v: try again shortly, or use a token", err)
		}
	case whenBehind:
		if err := s.signals.Behind(); err != nil {
			return turnAway(reasonLoad, "recording comes first, and %v: try again shortly", err)
		}
	case never:
	}
	return nil
}

// guard runs work unless the load is past a threshold, and cancels it once that is so.
func (s *shedder) guard(ctx context.Context, at threshold, work func(context.Context) error) error {
	if err := s.check(at); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	s.mu.Lock()
	s.running[&cancel] = at
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, &cancel)
		cancel(nil)
	}()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// sweep cancels the work that the present load has no room for, and reports whether the node is strained.
func (s *shedder) sweep() bool {
	refusals := [...]error{whenStrained: s.check(whenStrained), whenBehind: s.check(whenBehind), never: nil}
	if refusals[whenStrained] == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for cancel, at := range s.running {
		if refusals[at] != nil {
			(*cancel)(refusals[at])
		}
	}
	return true
}

// shed cancels readers' work while the node is loaded, so that recording gets the processors.
func (s *Service) shed() {
	if s.shedder.sweep() {
		s.live.EndUnwatched()
	}
}

// serveLoad tells a load balancer whether to send this node new callers.
func (s *Service) serveLoad(w http.ResponseWriter, r *http.Request) error {
	if err := s.shedder.signals.Behind(); err != nil {
		return refuse(errBehind, "falling behind: %v", err)
	}
	return s.serveReady(w, r)
}
