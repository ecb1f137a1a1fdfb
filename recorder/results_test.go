package recorder_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/recorder"
)

func (r *rig) say(id string, said catalog.Statement) {
	r.t.Helper()
	must(r.Update(r.t.Context(), id, recorder.Edit{Statement: said}))(r.t)
}

// forfeit names the teams, and gives one a game that was never played.
func forfeit(winner string) catalog.Statement {
	return catalog.Statement{Teams: &[2]string{"A", "B"}, Correction: &catalog.Correction{Kind: match.Forfeit, Add: true, Winner: winner}}
}

func (r *rig) expectSeries(want string, ids ...string) {
	r.t.Helper()
	wait(time.Second)
	for _, id := range ids {
		if result := r.match(id).Result(); result == nil || fmt.Sprint(result.Sides[0].Score, result.Sides[1].Score, " ", result.Winner) != want {
			r.t.Errorf("match %q has %+v, want %q", id, result, want)
		}
	}
}

func (r *rig) found(player string, asOf time.Time) bool {
	page, _, err := r.catalog.List(r.t.Context(), catalog.Filter{Player: player, AsOf: asOf})
	return len(must(page, err)(r.t)) > 0
}

func TestARunningMatchHasItsPlayersAndItsLength(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(200)
		early := time.Now()
		g.humans = 3
		g.play(100)
		check := func(asOf time.Time, players int, length time.Duration) {
			r.t.Helper()
			m := r.match("final").AsOf(asOf)
			if len(m.Recordings[0].Players) != players || (m.Duration()-length).Abs() > 2*tick || r.found("player2", asOf) != (players == 3) {
				r.t.Errorf("got %+v, want %d players and %v", m.Recordings, players, length)
			}
		}
		check(time.Now(), 3, 15*time.Second)
		check(early, 2, 10*time.Second)

		r.restart() // the next session sees everyone anew
		g.resume()
		g.play(100)
		if seen := r.match("final").Progress.Sightings; len(seen) != 3 {
			r.t.Errorf("the sightings are %+v", seen)
		}
		r.stopMatch("final")
		g.quit()
		r.expect("final", catalog.StateStored, catalog.EndStopped)
		check(early, 2, 10*time.Second)
	})
}

func TestPlayersWhoComeDuringAnOutageOfTheCatalogCostNoFrame(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(40)
		r.execute(`CREATE TRIGGER fault BEFORE UPDATE ON matches BEGIN SELECT RAISE(ABORT, 'fault'); END`)
		g.humans = 3
		g.play(80)
		if len(g.kept) > 40 || r.found("player2", time.Time{}) {
			r.t.Errorf("%d frames wait for the catalog, or it did not refuse", len(g.kept))
		}
		r.execute(`DROP TRIGGER fault`)
		if g.play(80); !r.found("player2", time.Time{}) {
			r.t.Error("the player was never noted")
		}
	})
}

func TestCorrectionsOutliveTheCatalog(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		loseCatalog := func() {
			r.restore()
			r.rebuild()
			r.start()
		}
		g := r.playing()
		r.order("final", 0)
		g.play(20)
		r.say("final", forfeit("A"))
		loseCatalog()
		r.expectSeries("1 0 ", "final")
		g.resume()
		r.stopMatch("final")
		g.quit()
		r.say("final", forfeit("A"))
		r.expectSeries("2 0 A", "final")
		loseCatalog()
		r.expectSeries("2 0 A", "final")
	})
}

func TestAContinuationHasItsMatchsResult(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.lostIn("final")
		r.say("final", forfeit("B"))
		r.expectSeries("0 1 ", "final") // the server may come back
		g.trickle()
		r.say("final-2", forfeit("B"))
		r.expectSeries("0 2 ", "final", "final-2")
		r.stopMatch("final")
		g.quit()
		r.expectSeries("0 2 B", "final", "final-2")

		last := map[string]*match.Result{}
		for _, e := range must(r.catalog.Events(r.t.Context(), 0, 100))(r.t) {
			last[e.Match.ID] = e.Match.Result()
		}
		if last["final"].Winner != "B" || last["final-2"].Winner != "B" {
			r.t.Errorf("the last events have %+v and %+v", last["final"], last["final-2"])
		}
		r.restore()
		r.rebuild()
		r.start()
		r.expectSeries("0 2 B", "final", "final-2")
	})
}

func TestStoppingALostMatchTellsOfItsWinner(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.lostIn("final")
		r.say("final", forfeit("B"))
		before := must(r.catalog.LastCursor(r.t.Context()))(r.t)
		r.stopMatch("final")
		if events := must(r.catalog.Events(r.t.Context(), before, 100))(r.t); len(events) != 1 || events[0].Match.Result().Winner != "B" {
			r.t.Errorf("the events are %+v", events)
		}
	})
}
