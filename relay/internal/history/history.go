// Package history keeps a recording in memory while it is watched, so that any number of
// viewers can each be at any frame of it. It holds only what its source gave, so no viewer can get more.
//
// The frames stay encoded, at about their size in a file. The newest frames of a live recording
// are also kept decoded, and shared. A viewer who is elsewhere decodes with a [Cursor] of their own.
package history

import (
	"sort"
	"sync/atomic"

	"github.com/q3mvd/mvd/demo"
)

// shared is how many of a live recording's newest frames are kept decoded.
const shared = 256

// Recording is a recording that one goroutine fills while others read it. The zero value is empty.
type Recording struct {
	contents atomic.Pointer[Contents]
	newest   [shared]atomic.Pointer[Frame] // by the low bits of the number
}

// Contents returns what the recording has now. The result never changes.
func (r *Recording) Contents() *Contents {
	if c := r.contents.Load(); c != nil {
		return c
	}
	return &Contents{}
}

// Contents is a recording up to some frame.
//
// Its times are milliseconds of playing time. Unlike server times, they begin at 0 and rise with every frame.
type Contents struct {
	Entries []Entry // one a frame
	Size    int     // about how many bytes of memory it takes
	// Live says that the source has given all that is due, and Ended that it will give no more.
	Live, Ended bool
	Err         error // why it ended early, or nil

	recording *Recording
	games     []game
	boards    []*Board
	kills     []Kill
}

// Entry is what is known of a frame without decoding it.
type Entry struct {
	Time  int32
	Clock int32 // the game's, in milliseconds

	Restart bool // the map was restarted just before it
	Gap     bool // frames are missing just before it
	Still   bool // the server time is that of the frame before

	packet demo.Packet
}

// game is a stretch of frames in which the game's clock never goes back.
type game struct{ first, last int }

// Board is what a client has to be told when it arrives at a frame.
type Board struct {
	Scores   []byte   // the scoreboard command, or nil
	Standing [][]byte // the last of each command that has a lasting effect

	from int // the first frame that it is for
}

// Kill is one player's kill of another.
type Kill struct {
	Time     int32
	Attacker int
}

// Ready reports whether there is something to watch, and the reading has got as far as it can.
func (c *Contents) Ready() bool { return len(c.Entries) > 0 && (c.Live || c.Ended) }

// End returns the time of the last frame.
func (c *Contents) End() int32 { return c.Entries[len(c.Entries)-1].Time }

// At returns the number of the last frame up to a time, or 0.
func (c *Contents) At(time int64) int {
	return max(sort.Search(len(c.Entries), func(i int) bool { return int64(c.Entries[i].Time) > time })-1, 0)
}

// Board returns the board of a frame. Frames have the same pointer for as long as nothing on it changes.
func (c *Contents) Board(frame int) *Board {
	return c.boards[sort.Search(len(c.boards), func(i int) bool { return c.boards[i].from > frame })-1]
}

// NextKill returns the first kill after a time.
func (c *Contents) NextKill(after int32) (Kill, bool) {
	if i := sort.Search(len(c.kills), func(i int) bool { return c.kills[i].Time > after }); i < len(c.kills) {
		return c.kills[i], true
	}
	return Kill{}, false
}

// FindClock returns the frame at which the game's clock shows a time. It looks in the game that a frame
// belongs to, and then in those after it. In a recording with no game it goes by the playing time.
// If there is no such frame it returns -1, and the first and the last time that there is.
func (c *Contents) FindClock(from int, clock int64) (frame int, first, last int32) {
	if len(c.games) == 0 {
		if clock > int64(c.End()) {
			return -1, 0, c.End()
		}
		return c.At(clock), 0, 0
	}
	own := sort.Search(len(c.games)-1, func(i int) bool { return c.games[i].last >= from })
	for _, g := range c.games[own:] {
		// A game's first frame can come a little after 0:00, and a clock shows whole seconds.
		if entries := c.Entries[g.first : g.last+1]; int64(entries[0].Clock/1000*1000) <= clock && clock <= int64(c.Entries[g.last].Clock) {
			return g.first + sort.Search(len(entries), func(i int) bool { return int64(entries[i].Clock) >= clock }), 0, 0
		}
	}
	return -1, c.Entries[c.games[own].first].Clock, c.Entries[c.games[own].last].Clock
}
