package recorder_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

// night is one server's evening, in which a bot starts and stops matches while
// links break, runs end, and the service fails between its spool and its catalog.
type night struct {
	*rig
	random  *rand.Rand
	db      *sql.DB
	live    *game
	pending []*game // earlier runs that have something left to deliver
	matches []*order
}

// order is a bot's match, and the frames that were played during it.
type order struct {
	id          string
	first, last int
	stopped     bool
}

// NIGHTS=1000 runs a long series, and SEED names the first.
func TestEveryFrameOfABotsMatchIsStoredWhateverHappens(t *testing.T) {
	nights, _ := strconv.Atoi(os.Getenv("NIGHTS"))
	first, _ := strconv.Atoi(os.Getenv("SEED"))
	for seed := first; seed < first+max(nights, 4); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withRig(t, func(c *recorder.Config) { c.Grace = 8 * time.Second }, func(r *rig) {
				if seed%2 == 1 {
					r.mirror = r.store
					r.restart()
				}
				n := &night{rig: r, random: rand.New(rand.NewPCG(uint64(seed), 0)), live: r.playing()}
				n.db = must(sql.Open("sqlite", filepath.Join(r.dir, "catalog.db")))(r.t)
				defer n.db.Close()
				for range 80 {
					n.step()
				}
				n.settle()
				n.check()
			})
		})
	}
}

func (n *night) step() {
	g := n.live
	steps := []struct {
		name string
		do   func()
	}{
		{"play", func() { g.play(1 + n.random.IntN(30)) }},
		{"start or stop", n.startOrStop},
		{"start or stop", n.startOrStop},
		{"repeat a stop", n.repeatStop},
		{"load a map", func() { g.loadMap("q3dm17"); g.start(automatic, "") }},
		{"cut", func() { n.hangUp(g) }},
		{"connect", n.reconnect},
		{"connect", n.reconnect},
		{"restart", n.restart},
		{"wait", func() { g.pause(time.Duration(n.random.IntN(16)) * time.Second) }},
		{"new run", n.newRun},
		{"backfill", n.deliverOne},
		{"fail commits", func() { n.failCommits(g.last() + uint64(n.random.IntN(3)) - 1) }},
		{"mend", n.mend},
	}
	step := steps[n.random.IntN(len(steps))]
	n.t.Logf("after frame %d: %s", g.ticks, step.name)
	step.do()
	n.live.play(n.random.IntN(3))
}

func (n *night) running() *order {
	if i := len(n.matches) - 1; i >= 0 && !n.matches[i].stopped {
		return n.matches[i]
	}
	return nil
}

func (n *night) startOrStop() {
	wait(time.Millisecond)
	if o := n.running(); o != nil {
		n.stopMatch(o.id)
		o.last, o.stopped = n.live.ticks, true
		return
	}
	o := &order{id: fmt.Sprint("match ", len(n.matches)), first: n.live.ticks + 1}
	n.order(o.id, 0)
	n.matches = append(n.matches, o)
}

func (n *night) repeatStop() {
	if len(n.matches) > 1 {
		n.stopMatch(n.matches[n.random.IntN(len(n.matches)-1)].id)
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

// failCommits makes the catalog refuse a log that has passed an entry, as if
// the service had crashed just after writing to its spool.
func (n *night) failCommits(after uint64) {
	n.mend()
	must(n.db.ExecContext(n.t.Context(), fmt.Sprintf(`CREATE TRIGGER fault BEFORE UPDATE ON logs
		WHEN new.doc ->> 'handled' > %d BEGIN SELECT RAISE(ABORT, 'fault'); END`, after)))(n.t)
}

func (n *night) mend() { must(n.db.ExecContext(n.t.Context(), `DROP TRIGGER IF EXISTS fault`))(n.t) }

func (n *night) settle() {
	n.mend()
	if n.running() != nil {
		n.startOrStop()
	}
	n.reconnect()
	for range n.pending {
		n.deliverOne()
	}
	n.live.endMap()
	n.live.pause(3 * n.config.Grace)
}

func (n *night) check() {
	stored := map[string][]int{}
	for _, m := range n.all() {
		if !m.State.Final() || m.State == catalog.StateFailed || m.Labels["lost-recordings"] != "" {
			n.t.Fatalf("in the end there is %+v", m)
		}
		id, late := m.Labels["continues"]
		if !late {
			id = m.ID
		}
		for i := range m.Recordings {
			f := n.file(m, i)
			stored[id] = append(stored[id], f.ticks...)
			if slices.ContainsFunc(f.gaps, func(g demo.Gap) bool { return g.Cause != demo.GapServerLost }) {
				n.t.Errorf("%q has the gaps %+v", m.ID, f.gaps)
			}
		}
	}
	for _, o := range n.matches {
		if got := slices.Sorted(slices.Values(stored[o.id])); !slices.Equal(got, span(o.first, o.last)) {
			n.t.Errorf("%q has the frames %v, want %d to %d", o.id, got, o.first, o.last)
		}
	}
	if left := n.segments(); len(left) > 0 {
		n.t.Errorf("the spool still has %v", left)
	}
}
