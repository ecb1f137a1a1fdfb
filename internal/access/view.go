package access

import (
	"errors"
	"fmt"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/internal/match"
)

// The reasons why a view has no such thing to show.
var (
	ErrNoRecording = errors.New("no recording")
	ErrNotYet      = errors.New("not stored yet")
	ErrOver        = errors.New("over")
)

// View says what a caller may see. The zero value sees everything at once.
type View struct {
	// Delay is how far behind the play the caller is kept.
	Delay time.Duration
	// Public leaves out team chat, tells, GUIDs and the service's own errors.
	Public bool
}

// Policy gives each caller a view.
type Policy struct{ LiveDelay time.Duration }

// Reader returns the view of the public, and of a reader's token that has no delay of its own.
func (p Policy) Reader() View { return p.Behind(nil) }

// Behind returns a reader's view with a delay of its own, or for nil with the live delay.
func (p Policy) Behind(delay *time.Duration) View {
	if delay == nil {
		delay = &p.LiveDelay
	}
	return View{Delay: *delay, Public: true}
}

// View returns the view of a token or a link, which is nil for a caller with none.
func (p Policy) View(g *Grant) View {
	if g == nil || g.Role == catalog.RoleReader {
		return p.Public(g)
	}
	return View{}
}

// Public returns the view without private text that goes with a grant, which may be nil: a reader's own, and
// for anyone else the public's. It is what the grant's tickets and public links show.
func (p Policy) Public(g *Grant) View {
	if g == nil {
		return p.Reader()
	}
	return p.Behind(g.Delay)
}

// Latest returns the latest moment of play that the caller may know of, or zero for no limit.
func (v View) Latest() time.Time {
	if v.Delay == 0 {
		return time.Time{}
	}
	return time.Now().Add(-v.Delay)
}

// Wait returns how long it is until the caller may hear of what happened at a time.
func (v View) Wait(happened time.Time) time.Duration {
	if v.Delay == 0 {
		return 0
	}
	return max(time.Until(happened.Add(v.Delay)), 0)
}

// Match returns what the caller may know of a match.
func (v View) Match(m *match.Match) *match.Match { return v.MatchAsOf(m, v.Latest()) }

// MatchAsOf is Match for a moment that [View.Latest] gave, as when a search was made with it.
func (v View) MatchAsOf(m *match.Match, latest time.Time) *match.Match {
	if latest.IsZero() {
		m = m.SoFar(time.Now())
	} else {
		m = m.AsOf(latest)
	}
	if !v.Public {
		return m
	}
	shown := m.MapNames(public.Text[string])
	shown.LastError = "" // it may name hosts and paths
	shown.Original = nil // it has private text
	return shown
}

// Recording returns a recording if the caller may have its file now. Number 0
// stands for the match's first.
func (v View) Recording(m *match.Match, number int) (*match.Recording, error) {
	m = v.Match(m)
	r := m.Recording(number)
	if number == 0 && len(m.Recordings) > 0 {
		r = &m.Recordings[0]
	}
	switch {
	case r != nil && r.Stored:
		return r, nil
	case m.State.Final() && number != 0:
		return nil, fmt.Errorf("match %q has %w %d", m.ID, ErrNoRecording, number)
	case m.State.Final():
		return nil, fmt.Errorf("match %q is %s, and has %w", m.ID, m.State, ErrNoRecording)
	case v.Delay > 0:
		return nil, fmt.Errorf("this file of match %q is %w, or not released: public copies are kept %v behind the play", m.ID, ErrNotYet, v.Delay)
	}
	return nil, fmt.Errorf("match %q is still %s, and this file is %w", m.ID, m.State, ErrNotYet)
}

// CheckLive returns an error unless the match is still running for the caller.
func (v View) CheckLive(m *match.Match) error {
	if v.Match(m).Ended() {
		return fmt.Errorf("match %q is %w: its recordings have what was played", m.ID, ErrOver)
	}
	return nil
}

// Source returns a recording's frames as the caller may have them.
func (v View) Source(src demo.Source) demo.Source {
	if v.Public {
		return public.Source(src)
	}
	return src
}
