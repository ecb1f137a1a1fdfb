package recorder_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
)

// oracle knows which frames a start asked for, from what the bot and the admin
// did and from nothing that the service says. The clients of a night drop
// nothing, so each such frame must be stored.
type oracle struct {
	lengthLimit, preRoll time.Duration

	orders    []*ask
	console   *ask
	consoles  []*ask
	stops     []consoleStop
	automatic bool
	maps      int // loaded so far
	frames    []playedFrame
	restored  bool
}

// ask is a start, and its stop once there is one.
type ask struct {
	id          string
	from, until time.Time
	discarded   bool
	// The match was stopped and stored after the backup, and the service started with no rebuild, which it warns of.
	forgotten bool
	// The console's start may have been refused, with a line on the console, as another match was running.
	doubtful bool
	game     *game
	sequence uint64
}

func (a *ask) stop() { a.until = time.Now() }

// consoleStop is an sv_mvdstop, and how many maps and frames came before it.
type consoleStop struct {
	game         *game
	sequence     uint64
	maps, frames int
}

type playedFrame struct {
	tick, maps     int
	order, console *ask
	automatic      bool
	humans         bool
}

// active returns a if it has not been stopped and has not reached the length limit.
func (o *oracle) active(a *ask, at time.Time) *ask {
	if a == nil || !a.until.IsZero() || at.Sub(a.from) > o.lengthLimit {
		return nil
	}
	return a
}

func (o *oracle) runningOrder() *ask {
	if i := len(o.orders) - 1; i >= 0 && o.orders[i].until.IsZero() {
		return o.orders[i]
	}
	return nil
}

func (o *oracle) played(tick int, at time.Time, humans bool) {
	o.frames = append(o.frames, playedFrame{tick, o.maps, o.active(o.runningOrder(), at), o.active(o.console, at), o.automatic, humans})
}

func (o *oracle) ordered(id string, from time.Time) {
	o.orders, o.console = append(o.orders, &ask{id: id, from: from}), nil
}

func (o *oracle) consoleStarted(g *game) {
	o.console = &ask{from: time.Now(), doubtful: o.active(o.runningOrder(), time.Now()) != nil, game: g, sequence: g.last()}
	o.consoles = append(o.consoles, o.console)
}

// consoleStopped ends the console's match if there surely is one, and else perhaps the automatic one.
func (o *oracle) consoleStopped(g *game) {
	o.stops = append(o.stops, consoleStop{g, g.last(), o.maps, len(o.frames)})
	console := o.active(o.console, time.Now())
	sure := console != nil && !console.doubtful && !o.restored || o.active(o.runningOrder(), time.Now()) != nil && !o.restored
	o.console, o.automatic = nil, o.automatic && sure
}

func (o *oracle) mapLoaded(automatic bool) { o.console, o.automatic, o.maps = nil, automatic, o.maps+1 }

// catalogRestored allows for a stop that the catalog has forgotten until the bot
// repeats it. A start that is still on its way may meet that match. And an sv_mvdstop that is still
// on its way may find the bot's match forgotten, and end the automatic one.
func (o *oracle) catalogRestored() {
	o.restored = true
	for _, a := range o.consoles {
		a.doubtful = a.doubtful || a.sequence > a.game.forgotten && len(o.orders) > 0
	}
	for _, stop := range o.stops {
		if stop.sequence <= stop.game.forgotten || len(o.orders) == 0 {
			continue
		}
		o.automatic = o.automatic && o.maps != stop.maps
		for i := stop.frames; i < len(o.frames) && o.frames[i].maps == stop.maps; i++ {
			o.frames[i].automatic = false
		}
	}
}

func (o *oracle) check(r *rig) {
	matchesOf := o.readMatches(r)
	for _, f := range o.frames {
		in := matchesOf[f.tick]
		// A match that the console began in a break of the bot's has the frames in its place.
		inOrder := f.order != nil && slices.ContainsFunc(in, func(m *catalog.Match) bool {
			return claimID(m) == f.order.id || m.Origin == catalog.OriginConsole
		})
		discarded := slices.ContainsFunc(o.orders, func(a *ask) bool { return a.discarded && (a == f.order || o.restored) })
		switch exact := !o.restored && o.preRoll == 0; { // pre-roll repeats frames, and adds some
		case exact && len(in) > 1:
			r.t.Errorf("frame %d is stored %d times", f.tick, len(in))
		case exact && len(in) == 1 && in[0].Origin == catalog.OriginBot && !inOrder:
			r.t.Errorf("frame %d is in %q, which did not ask for it", f.tick, in[0].ID)
		case !f.humans || f.order != nil && (f.order.discarded || f.order.forgotten):
		case f.order != nil && !inOrder:
			r.t.Errorf("frame %d is not in %q", f.tick, f.order.id)
		case len(in) == 0 && !discarded && (f.automatic || f.console != nil && !f.console.doubtful):
			r.t.Errorf("frame %d is in no match (automatic: %v)", f.tick, f.automatic)
		}
	}
	if left := r.segments(); len(left) > 0 {
		r.t.Errorf("the spool still has %v", left)
	}
}

func claimID(m *catalog.Match) string { return cmp.Or(m.Labels["continues"], m.ID) }

// readMatches returns the matches that have each frame.
func (o *oracle) readMatches(r *rig) map[int][]*catalog.Match {
	matchesOf := map[int][]*catalog.Match{}
	for _, m := range r.all() {
		// One loss is expected: that of a start which was waiting for room when its server went away.
		// Its frames arrive later.
		gaveUp := m.Origin != catalog.OriginBot && m.EndReason == catalog.EndServerLost && len(m.Recordings) == 0
		if !m.State.Final() || m.Labels["lost-recordings"] != "" && !gaveUp && !o.restored {
			r.t.Fatalf("in the end there is %+v", m)
		}
		for i := range m.Recordings {
			f := r.file(m, i)
			for _, tick := range f.ticks {
				matchesOf[tick] = append(matchesOf[tick], m)
			}
			if !o.restored && slices.ContainsFunc(f.gaps, func(g demo.Gap) bool { return g.Cause != demo.GapServerLost }) {
				r.t.Errorf("%q has the gaps %+v", m.ID, f.gaps)
			}
		}
	}
	return matchesOf
}
