package export

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
)

// resultDelay is how long after its end a game's result may still be incomplete. CPMA gives the last
// round's point a little later, and a client's demo has the others' scores only from the final scoreboard.
const resultDelay = 1500 * time.Millisecond

// findGame changes From and To from times on the game's clock to elapsed times within that game.
func (j *job) findGame() error {
	src, err := demo.NewSource(j.file, j.size)
	if err != nil {
		return err
	}
	results, err := stats.Results(src)
	switch {
	case err != nil:
		return err
	case len(results.Games) == 0 && !mod.Of(src.Header().Configstrings).Known():
		return badOptions("games cannot be found in this mod, so give elapsed times")
	case j.Game > len(results.Games):
		return badOptions("there is no game %d: the recording has %d", j.Game, len(results.Games))
	}
	g := &results.Games[j.Game-1]
	first, last := milliseconds(g.StartClockMS), milliseconds(g.EndClockMS)
	if j.From > last || j.To != 0 && j.To < first {
		return badOptions("no frame lies in that range; the recording has game %d from %s to %s on its clock", j.Game, text.Clock(first), text.Clock(last))
	}
	start, end := milliseconds(g.StartMS), milliseconds(g.EndMS)
	if j.To != 0 && j.To < last {
		end = min(g.Elapsed(j.To), end)
	} else if g.Ended && (len(g.Rounds) > 0 || src.Header().OneView()) {
		end += resultDelay
		if j.Game < len(results.Games) {
			end = min(end, milliseconds(results.Games[j.Game].StartMS-1))
		}
	}
	j.From, j.To = min(max(g.Elapsed(j.From), start), end), max(end, 1) // a To of 0 would mean the recording's end
	return nil
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
