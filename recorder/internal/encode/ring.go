package encode

import (
	"encoding/binary"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
)

const (
	// maxRingBytes is enough for over half a minute of 64 players.
	maxRingBytes = 4 << 20
	pageSize     = 8 << 10
)

// pages are shared by all rings, so that a ring has little spare memory and makes no garbage.
var pages = sync.Pool{New: func() any { return new([pageSize]byte) }}

// Ring keeps the latest packets for pre-roll, in whole keyframe runs. When full it drops the oldest one.
type Ring struct {
	Span   time.Duration // how far back it must reach
	runs   []keyframeRun
	size   int
	newest time.Time
}

type keyframeRun struct {
	began time.Time
	pages [][]byte // whole packets, each after its length
}

func (r *Ring) empty() bool { return len(r.runs) == 0 }

// Newest returns when the newest packet was captured, or zero if there is none.
func (r *Ring) Newest() time.Time {
	if r.empty() {
		return time.Time{}
	}
	return r.newest
}

func (r *Ring) clear() {
	for !r.empty() {
		r.dropOldest()
	}
}

func (r *Ring) add(p demo.Packet, at time.Time) {
	if p.Keyframe() {
		r.runs = append(r.runs, keyframeRun{began: at})
	} else if r.empty() {
		return
	}
	page := r.room(4 + len(p))
	*page = append(binary.LittleEndian.AppendUint32(*page, uint32(len(p))), p...)
	r.newest = at
	for r.size > maxRingBytes || len(r.runs) > 1 && at.Sub(r.runs[1].began) >= r.Span {
		r.dropOldest()
	}
}

// room returns a page of the newest keyframe run that has n bytes to spare.
func (r *Ring) room(n int) *[]byte {
	last := &r.runs[len(r.runs)-1]
	if i := len(last.pages) - 1; i < 0 || cap(last.pages[i])-len(last.pages[i]) < n {
		var page []byte
		if n > pageSize {
			page = make([]byte, 0, n)
		} else {
			page = pages.Get().(*[pageSize]byte)[:0]
		}
		last.pages, r.size = append(last.pages, page), r.size+cap(page)
	}
	return &last.pages[len(last.pages)-1]
}

func (r *Ring) dropOldest() {
	for _, page := range r.runs[0].pages {
		if r.size -= cap(page); cap(page) == pageSize {
			pages.Put((*[pageSize]byte)(page[:pageSize]))
		}
	}
	r.runs = slices.Delete(r.runs, 0, 1)
}

// Since returns the packets from the last keyframe at or before a time, or
// from the oldest, and when that was captured. The ring must not be empty.
func (r *Ring) Since(from time.Time) (time.Time, iter.Seq[demo.Packet]) {
	runs := r.runs
	for len(runs) > 1 && !runs[1].began.After(from) {
		runs = runs[1:]
	}
	return runs[0].began, func(yield func(demo.Packet) bool) {
		for _, run := range runs {
			for _, page := range run.pages {
				for len(page) > 0 {
					end := 4 + binary.LittleEndian.Uint32(page)
					if !yield(page[4:end]) {
						return
					}
					page = page[end:]
				}
			}
		}
	}
}
