package demo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/q3mvd/mvd/msg"
)

// usualFPS stands in for an impossible sv_fps until the frames show the real one.
const usualFPS = 20

// restoreHeader checks the header against its checksum in the trailer. If sv_fps or max
// clients is damaged, it restores the values for which the checksum is right.
func (r *repairer) restoreHeader(c *contents) {
	matchesChecksum := func(h Header) bool {
		head := appendHeader(nil, magicMVD, h)
		le.PutUint64(head[indexOffsetAt:], uint64(c.indexOffset))
		return checksum(head) == c.headerSum
	}
	if matchesChecksum(r.header) {
		return
	}
	h := r.header
	h.FPS = cmp.Or(c.summary.FPS, h.FPS)
	for h.MaxClients = 1; h.MaxClients <= msg.MaxClients; h.MaxClients++ {
		if matchesChecksum(h) {
			r.header = h
			r.result.warnf("the header was damaged; sv_fps %d and max clients %d are restored, as its checksum confirms", h.FPS, h.MaxClients)
			return
		}
	}
	r.result.HeaderDamaged = true
}

// replaceImpossibleNumbers makes a damaged header one that can be written.
func (r *repairer) replaceImpossibleNumbers() {
	h := &r.header
	if h.FPS < 1 || h.FPS > MaxFPS {
		r.result.warnf("the header's sv_fps %d is impossible, so it is worked out from the frames", h.FPS)
		h.FPS = usualFPS
	}
	if h.MaxClients < 1 || h.MaxClients > msg.MaxClients {
		r.result.warnf("the header's max clients %d is impossible, so it is now %d", h.MaxClients, msg.MaxClients)
		h.MaxClients = msg.MaxClients
	}
}

// stepCounts counts the steps in server time between frames, by their length in
// milliseconds. It ignores steps above a second, since no frame lasts longer.
type stepCounts struct {
	byLength map[int]int
	total    int
	lastTime int32
}

func (s *stepCounts) add(f *Frame) {
	if s.byLength == nil {
		s.byLength = map[int]int{}
	} else if ms := int(f.ServerTime - s.lastTime); ms > 0 && ms <= 1000 {
		s.byLength[ms]++
		s.total++
	}
	s.lastTime = f.ServerTime
}

// fits reports whether [Verify] would accept these steps at an sv_fps.
func (s *stepCounts) fits(fps int) bool {
	regular := s.byLength[1000/fps] + s.byLength[1000/fps+1]
	return !mostlyIrregular(regular, s.total-regular)
}

// correction returns the sv_fps that the most common step implies. It returns 0 if the stated
// sv_fps fits the steps, or if the implied one does not fit them either.
func (s *stepCounts) correction(stated int) int {
	if s.fits(stated) {
		return 0
	}
	if fps := s.usualFPS(); s.fits(fps) {
		return fps
	}
	return 0
}

// usualFPS returns the rate that the most common step implies, or 0 if there was no step.
func (s *stepCounts) usualFPS() int {
	if s.total == 0 {
		return 0
	}
	return 1000 / slices.MaxFunc(slices.Sorted(maps.Keys(s.byLength)), func(a, b int) int { return s.byLength[a] - s.byLength[b] })
}

// correctFPS gives the header the sv_fps that a first pass found, unless that is 0.
func (r *Repaired) correctFPS(h *Header, fps int) {
	if fps != 0 {
		r.warnf("the frames do not fit sv_fps %d, so it is now %d", h.FPS, fps)
		h.FPS = fps
	}
}

func (r *Repaired) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}
