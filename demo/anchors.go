package demo

import (
	"math"
	"slices"
	"time"
)

// anchorSlack is how far a frame's times may lie from the line between two anchors.
const anchorSlack = 50 * time.Millisecond

// anchorPicker chooses the anchors of a summary: a few frames between which elapsed
// time and wall-clock time both advance evenly. It sees each frame once, and keeps
// only those that it chooses.
type anchorPicker struct {
	anchors       []Anchor
	last          Anchor
	elapsed, wall slopes
}

// slopes is the range of lines from the last anchor that pass near every frame since.
type slopes struct{ low, high float64 }

var anySlope = slopes{math.Inf(-1), math.Inf(1)}

// narrow adds a frame to the range. It reports whether a straight line from the last
// anchor to that frame still passes near all the frames between them.
func (s *slopes) narrow(rise time.Duration, frames int) bool {
	slope, slack := float64(rise)/float64(frames), float64(anchorSlack)/float64(frames)
	fits := s.low <= slope && slope <= s.high
	s.low, s.high = max(s.low, slope-slack), min(s.high, slope+slack)
	return fits
}

func (a *anchorPicker) add(next Anchor) {
	if len(a.anchors) == 0 {
		a.setAnchor(next)
	} else if !a.narrow(next) {
		a.setAnchor(a.last)
		a.narrow(next)
	}
	a.last = next
}

func (a *anchorPicker) narrow(next Anchor) bool {
	from := &a.anchors[len(a.anchors)-1]
	frames := next.Frame - from.Frame
	return a.elapsed.narrow(next.Elapsed-from.Elapsed, frames) && a.wall.narrow(next.Wall.Sub(from.Wall), frames)
}

func (a *anchorPicker) setAnchor(at Anchor) {
	a.anchors, a.elapsed, a.wall = append(a.anchors, at), anySlope, anySlope
}

func (a *anchorPicker) result() []Anchor {
	out := slices.Clone(a.anchors)
	if len(out) > 0 && out[len(out)-1].Frame != a.last.Frame {
		out = append(out, a.last)
	}
	return out
}
