package recorder_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

// night is one server's evening. A bot and an admin start and stop matches while
// links break, runs end, limits pass, starts find no room, commits fail and old
// catalogs are restored.
type night struct {
	*rig
	oracle
	random   *rand.Rand
	live     *game
	pending  []*game // earlier runs that have something left to deliver
	restores bool    // this night has them
	rivals   int     // matches that have taken the only room on another server
}

// NIGHTS=10000 runs a long series, and SEED names the first.
func TestEveryFrameThatAStartAskedForIsStored(t *testing.T) {
	nights, _ := strconv.Atoi(os.Getenv("NIGHTS"))
	first, _ := strconv.Atoi(os.Getenv("SEED"))
	for seed := first; seed < first+max(nights, 12); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			withRig(t, func(c *recorder.Config) { shorten(c, random) }, func(r *rig) {
				if seed%2 == 1 {
					r.mirror = r.store
					r.restart()
				}
				n := &night{rig: r, oracle: oracle{lengthLimit: r.config.LengthLimit, preRoll: time.Duration(seed%5/4) * 2 * time.Second}, random: random, live: r.playing(), restores: seed%3 > 0}
				for range 80 {
					n.step()
				}
				n.settle()
				n.check(r)
			})
		})
	}
}

func shorten(c *recorder.Config, random *rand.Rand) {
	seconds := func(least, most int) time.Duration { return time.Duration(least+random.IntN(most-least)) * time.Second }
	c.Grace, c.WaitLimit, c.IdleLimit, c.LengthLimit = seconds(2, 10), seconds(2, 16), seconds(2, 16), seconds(10, 120)
	c.MaxMatches = 1
}

func (n *night) step() {
	g := n.live
	steps := []struct {
		name string
		do   func()
	}{
		{"play", func() { n.play(1 + n.random.IntN(30)) }},
		{"start or stop", n.startOrStop},
		{"start or stop", n.startOrStop},
		{"repeat a stop", n.repeatStop},
		{"console", n.useConsole},
		{"load a map", n.loadMap},
		{"load a map", n.loadMap},
		{"leave or join", func() { g.humans = 2 * min(n.random.IntN(4), 1) }},
		{"cut", func() { n.hangUp(g) }},
		{"connect", n.reconnect},
		{"connect", n.reconnect},
		{"restart", n.restart},
		{"wait", func() { g.pause(time.Duration(n.random.IntN(16)) * time.Second) }},
		{"new run", n.newRun},
		{"backfill", n.deliverOne},
		{"fail commits", func() { n.failCommits(g.last() + uint64(n.random.IntN(3)) - 1) }},
		{"mend", n.mend},
		{"take or free the room", n.takeOrFreeRoom},
		{"back up or restore", n.backUpOrRestore},
	}
	step := steps[n.random.IntN(len(steps))]
	n.t.Logf("%s, after frame %d: %s", time.Now().UTC().Format("15:04:05.000"), g.ticks, step.name)
	wait(time.Millisecond)
	step.do()
	n.play(n.random.IntN(3))
}

func (n *night) play(frames int) {
	for range frames {
		n.live.play(1)
		n.played(n.live.ticks, time.Now().Add(-tick/2), n.live.humans > 0)
	}
}

func (n *night) startOrStop() {
	if o := n.runningOrder(); o != nil {
		discard := n.random.IntN(8) == 0
		_, err := n.Stop(n.t.Context(), o.id, discard)
		if o.discarded = err == nil && discard; err != nil {
			n.stopIfKnown(o.id)
		}
		o.stop()
		return
	}
	id, preRoll := fmt.Sprint("match ", len(n.orders)), n.preRoll
	from := time.Now()
	_, err := n.Start(n.t.Context(), recorder.Order{ServerID: "s1", MatchID: id, PreRoll: &preRoll})
	if err == nil {
		n.ordered(id, from)
	} else if !errors.Is(err, recorder.ErrBusy) && !errors.Is(err, recorder.ErrFull) {
		n.t.Fatal(err)
	}
}

// stopIfKnown stops a match. After a restore, a match that the catalog lacks is no failure.
func (n *night) stopIfKnown(id string) (known bool) {
	_, err := n.Stop(n.t.Context(), id, false)
	if err != nil && (!n.restored || !errors.Is(err, catalog.ErrNotFound)) {
		n.t.Fatal(err)
	}
	return err == nil
}

func (n *night) repeatStop() {
	if len(n.orders) > 1 {
		n.stopIfKnown(n.orders[n.random.IntN(len(n.orders)-1)].id)
	}
}

func (n *night) useConsole() {
	if n.console == nil && n.random.IntN(4) > 0 {
		n.live.start(console, "")
		n.consoleStarted(n.live)
	} else {
		n.live.stop()
		n.consoleStopped(n.live)
	}
}

func (n *night) loadMap() {
	if n.random.IntN(2) == 0 {
		n.live.endMap()
		n.live.pause(time.Duration(n.random.IntN(2)) * time.Second)
		if n.random.IntN(3) == 0 {
			n.hangUp(n.live)
		}
	}
	n.live.loadMap("q3dm17")
	if n.mapLoaded(n.random.IntN(2) == 0); n.automatic {
		n.live.start(automatic, "")
	}
}

func (n *night) hangUp(g *game) {
	if g.link != nil {
		g.cut()
	}
}

func (n *night) reconnect() {
	n.hangUp(n.live)
	pending := func(h *mvdv1.Hello) {
		for _, g := range n.pending {
			h.PendingRunIds = append(h.PendingRunIds, g.run)
		}
	}
	if n.random.IntN(2) == 0 {
		n.live.connect(pending)
	} else {
		n.live.trickle(pending)
	}
}

func (n *night) newRun() {
	old := n.live
	n.hangUp(old)
	old.endMap()
	n.pending, n.live = append(n.pending, old), n.newGame()
	n.live.ticks = old.ticks
	n.live.loadMap("q3dm6")
	n.mapLoaded(false)
}

func (n *night) deliverOne() {
	if len(n.pending) == 0 {
		return
	}
	g := n.pending[0]
	g.connect(func(h *mvdv1.Hello) { h.Backfill = true })
	close(g.link.requests)
	if g.result() == nil {
		n.pending = n.pending[1:]
	}
}

func (r *rig) execute(statement string) {
	synctest.Wait()
	db := must(sql.Open("sqlite", r.path("catalog.db")+"?_pragma=busy_timeout(10000)"))(r.t)
	defer db.Close()
	must(db.ExecContext(r.t.Context(), statement))(r.t)
}

// failCommits makes the catalog refuse a log that has passed an entry, as if
// the service had crashed just after writing to its spool.
func (n *night) failCommits(after uint64) {
	n.execute(fmt.Sprintf(`DROP TRIGGER IF EXISTS fault; CREATE TRIGGER fault BEFORE UPDATE ON logs
		WHEN new.doc ->> 'handled' > %d BEGIN SELECT RAISE(ABORT, 'fault'); END`, after))
}

func (n *night) mend() { n.execute(`DROP TRIGGER IF EXISTS fault`) }

func (n *night) takeOrFreeRoom() {
	if _, err := n.Start(n.t.Context(), recorder.Order{ServerID: "s2", MatchID: fmt.Sprint("rival ", n.rivals)}); err == nil {
		n.rivals++
	} else {
		n.freeRoom()
	}
}

func (n *night) freeRoom() {
	for _, m := range must(n.catalog.OpenMatches(n.t.Context(), "s2"))(n.t) {
		n.stopMatch(m.ID)
	}
}

func (n *night) backUpOrRestore() {
	if !n.restores {
		return
	}
	n.mend()
	if n.random.IntN(2) == 0 {
		n.backUp()
		return
	}
	n.t.Log("restoring")
	n.restore()
	if n.random.IntN(2) == 0 {
		n.rebuild()
	}
	n.start()
	n.catalogRestored()
	for _, o := range n.orders { // as docs/operations.md advises
		if !o.until.IsZero() && !n.stopIfKnown(o.id) {
			o.forgotten = true
		}
	}
}

func (n *night) settle() {
	n.mend()
	n.freeRoom()
	if o := n.runningOrder(); o != nil {
		n.stopIfKnown(o.id)
		o.stop()
	}
	n.live.endMap()
	for try := 0; len(n.live.kept) > 0 || len(n.pending) > 0; try++ {
		if try == 100 {
			n.t.Fatal("the service does not take what is left")
		}
		n.reconnect()
		n.live.pause(time.Second)
		n.deliverOne()
	}
	n.reconnect()
	n.live.pause(time.Minute)
	if n.restored {
		if result := n.rebuild(); len(result.Problems) > 0 {
			n.t.Logf("the rebuild found %v", result.Problems)
		}
		n.live.pause(2 * time.Second)
	}
}
