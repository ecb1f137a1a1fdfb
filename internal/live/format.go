package live

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
)

// Batch is a stretch of play in some [Format]. Viewers share it, and must not change it.
type Batch any

// Format is a form in which frames are sent. A feed serves one, so each batch is
// made once however many viewers get it, and only in the forms that somebody wants.
type Format struct {
	// WarmUp is how far before the first frame to send a new feed begins to read.
	WarmUp time.Duration
	// NeedsStanding lets its batchers call [Progress.Standing]. WarmUp must then be [FromTheStart].
	NeedsStanding bool
	// New returns a batcher for one recording.
	New func(*Progress) Batcher
}

// Batcher makes batches of a recording's frames. It keeps no frame beyond the call.
type Batcher interface {
	// WarmUp takes a frame that no viewer gets.
	WarmUp(f *demo.Frame)
	// Add puts a frame in the next batch, and returns about how many bytes that takes.
	Add(f *demo.Frame) int
	// Cut returns the frames that have been added since the last cut. There is at least one.
	Cut() Batch
	// Opening returns the last frame whole, for a new viewer to begin with.
	Opening() Batch
}

// Progress is how far a feed has come in a recording. While a batcher is given a
// frame, it is as the frame before left it, except that Tracker has had that frame.
type Progress struct {
	Recording int
	Delay     time.Duration
	Header    demo.Header // with the configstrings as they now stand
	Last      demo.Frame  // without its text
	Frames    int         // so far
	Tracker   *stats.Tracker

	scores *scorekeeper // nil unless the format needs a standing
}

// Collector returns a collector for the frames after the last. Each batch needs
// one of its own, since a collector keeps all that it finds.
func (p *Progress) Collector() *stats.Collector {
	c := stats.NewCollector(p.Header)
	if p.Frames > 0 {
		c.Add(&p.Last) // an event is a difference from the frame before
	}
	return c
}

// stamp keeps the elapsed time going when the frames move from the spool to the store.
func (p *Progress) stamp(f *demo.Frame) {
	if f.Elapsed = 0; p.Frames > 0 {
		f.Elapsed = p.Last.Elapsed + demo.Step(p.Last.ServerTime, f.ServerTime)
	}
}

func (p *Progress) pass(f *demo.Frame) {
	_ = p.Header.Configstrings.Apply(f.Configstrings) // decoded ones are within the limits
	p.Last.CopyFrom(f)
	p.Last.Configstrings, p.Last.Commands, p.Last.Gap = p.Last.Configstrings[:0], p.Last.Commands[:0], nil
	p.Frames++
}
