package stats

import (
	"errors"
	"fmt"
	"time"

	"github.com/q3mvd/mvd/demo"
)

// ErrRange says that a recording has no such game, or no frame between the times asked for.
var ErrRange = errors.New("not in the recording")

// Range picks a part of a recording. The zero value picks all of it.
type Range struct {
	// Game is a game's number, or 0 for the whole recording.
	Game int
	// From and To are times on that game's clock, or without a game elapsed times. Both are included, and a To of 0 is the end.
	From, To time.Duration
}

func (r Range) holds(f *demo.Frame, now Moment) bool {
	at := f.Elapsed
	if r.Game != 0 {
		at = now.Clock
	}
	return (r.Game == 0 || r.Game == now.Game) && at >= r.From && (r.To == 0 || at <= r.To)
}

var errPastRange = errors.New("past the range")

// CollectRange is [Collect] for a part of a recording. It reads from the start, so that the games keep their numbers.
func CollectRange(src demo.Source, r Range) (*Stats, error) {
	if r == (Range{}) {
		return Collect(src)
	}
	var c *Collector
	tracker, inside := NewTracker(src.Header().Configstrings), false
	err := demo.Each(src, func(f *demo.Frame) error {
		if r.Game == 0 && r.To > 0 && f.Elapsed > r.To {
			return errPastRange
		}
		wasInside := inside
		switch inside = r.holds(f, tracker.Add(f)); {
		case inside:
			// What had the game's number so far may have been a warm-up.
			if c == nil || r.Game != 0 && c.game().followed != tracker.game {
				c = newCollector(src.Header(), tracker)
			}
			c.add(f)
		case c == nil:
		case c.game().followed != tracker.game:
			c.followEnd()
		case wasInside && tracker.game.closed:
			c.add(f) // it shows how the game was given up
		case c.game().closed:
			c.addAftermath(f)
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPastRange) {
		return nil, err
	}
	switch games := tracker.count(); {
	case r.Game != 0 && !tracker.mod.Known():
		return nil, fmt.Errorf("game %d is %w: games cannot be found in this mod", r.Game, ErrRange)
	case r.Game < 0 || r.Game > games:
		return nil, fmt.Errorf("game %d is %w, which has %s", r.Game, ErrRange, counted(games, "game"))
	case c == nil || r.Game != 0 && !c.game().followed.isListed():
		return nil, fmt.Errorf("that range is %w: no frame lies in it", ErrRange)
	}
	if g := c.game(); g != nil && g.followed.isGame() {
		g.scored, g.restarted = true, false // the range alone may not show that this is a real game
	}
	return c.Stats(), nil
}

// followEnd brings a game up to date if the range has reached its end.
func (c *Collector) followEnd() {
	if r := c.game(); r.closed {
		r.span = *r.followed
		c.noteResult(r)
	}
}

// addAftermath takes from a frame after a game only what the mod says about that game.
func (c *Collector) addAftermath(f *demo.Frame) {
	scores := len(c.events.Scores)
	c.now, c.killed = f.Elapsed.Milliseconds(), c.killed[:0]
	c.followEnd()
	c.addAccounts(f)
	c.events.Scores = c.events.Scores[:scores]
}

// count returns how many games the tracker has seen.
func (t *Tracker) count() int {
	if t.game != nil && t.game.isListed() {
		return t.games + 1
	}
	return t.games
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
