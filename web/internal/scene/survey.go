package scene

import (
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/stats"
)

// Overview is what only a pass over all of a recording's frames can tell.
type Overview struct {
	Stats  *Stats  `json:"stats,omitempty"`
	Events []Event `json:"events,omitempty"`
	Floor  []Cell  `json:"floor,omitempty"`
}

// Stats has the players, the games and the highlights. Its lists of events are empty, since [Overview.Events] has them.
type Stats struct {
	*stats.Stats
	// ViewFormat is that of the demos which the recording's own game plays.
	ViewFormat export.Format `json:"viewFormat"`
}

// Survey gathers an overview, one frame at a time. Its lists only grow, and the caller must not change them.
type Survey struct {
	collector *stats.Collector
	format    export.Format
	floor     Floor
	events    []Event
	untaken   bool // the collector has had frames since events was brought up to date
}

// NewSurvey begins with the state before a recording's first frame.
func NewSurvey(h demo.Header) *Survey {
	return &Survey{collector: stats.NewCollector(h), format: export.ViewFormat(h.Configstrings)}
}

// Add takes the next frame.
func (s *Survey) Add(f *demo.Frame) {
	s.collector.Add(f)
	s.floor.Add(f)
	s.untaken = true
}

// Events returns the events so far.
func (s *Survey) Events() []Event {
	if s.untaken {
		s.events, s.untaken = append(s.events, Events(s.collector.TakeEvents())...), false
	}
	return s.events
}

// Floor returns the floor plan so far.
func (s *Survey) Floor() []Cell { return s.floor.Cells() }

// Stats returns [Overview.Stats] for the frames so far.
func (s *Survey) Stats() *Stats {
	s.Events()
	summary := s.collector.Stats()
	summary.Matrix = nil // the page counts each game's from the events
	return &Stats{summary, s.format}
}

// ReadOverview reads a source to its end.
func ReadOverview(src demo.Source) (*Overview, error) {
	s := NewSurvey(src.Header())
	if err := demo.Each(src, func(f *demo.Frame) error { s.Add(f); return nil }); err != nil {
		return nil, err
	}
	return &Overview{s.Stats(), s.Events(), s.Floor()}, nil
}
