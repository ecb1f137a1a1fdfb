package catalog

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
)

func played(id, server string, minute int, mapName string, labels map[string]string, players ...string) *Match {
	m := NewMatch(id, server, OriginBot, labels, epoch.Add(time.Duration(minute)*time.Minute))
	r := Recording{Number: 1, Stored: true, Map: mapName}
	for slot, name := range players {
		r.Players = append(r.Players, NewPlayer(demo.Player{Slot: slot, Name: name}))
	}
	m.State, m.Recordings = StateStored, []Recording{r}
	return m
}

// all follows the page tokens to the end.
func all(t testing.TB, q Queries, f Filter) (found []string) {
	t.Helper()
	for {
		page, next, err := q.List(t.Context(), f)
		must(t, err)
		if found, f.PageToken = append(found, ids(page)...), next; next == "" {
			return found
		}
	}
}

func TestFilters(t *testing.T) {
	onEach(t, func(t *testing.T, c, _ *Catalog) {
		live := played("d", "s2", 3, "", nil)
		live.State = StateRecording
		recent := played("c", "s2", 2, "q3dm6", map[string]string{"league": "EU"}, "x_y", "'--?", "\xff\xd0\"%\x01")
		recent.EndTime, recent.Recordings[0].EndTime, recent.Recordings[0].SHA256 = epoch.Add(time.Hour), epoch.Add(time.Hour), "0c"
		insert(t, c,
			played("a", "s1", 1, "Q3DM6", map[string]string{"league": "EU", "round": "1"}, "^1Ra^7pha", "100%", "ÉLAN"),
			played("b", "s1", 2, "q3dm17", map[string]string{"league": "a=b"}, "rapha2", `a\b`, "1000"),
			recent, live)
		for _, test := range []struct {
			filter Filter
			want   string
		}{
			{Filter{}, "dcba"},
			{Filter{ServerID: "s1"}, "ba"},
			{Filter{States: []State{StateRecording, StateFailed}}, "d"},
			{Filter{States: []State{StateRecording}, AsOf: epoch}, "dc"},
			{Filter{States: []State{StateStored}, AsOf: epoch}, "ba"},
			{Filter{States: []State{StateRecording, StateStored}, AsOf: epoch}, "dcba"},
			{Filter{Player: "x_y", AsOf: epoch}, ""},
			{Filter{SHA256: "0c"}, "c"},
			{Filter{Map: "q3Dm6"}, "ca"},
			{Filter{Map: "q3dm"}, ""},
			{Filter{Player: "RAPHA"}, "ba"},
			{Filter{Player: "^3ph^4a2"}, "b"},
			{Filter{Player: "élan"}, "a"},
			{Filter{Player: "0%"}, "a"},
			{Filter{Player: "_y"}, "c"},
			{Filter{Player: "a_h"}, ""},
			{Filter{Player: `\`}, "b"},
			{Filter{Player: "'--?"}, "c"},
			{Filter{Search: "Q3dm"}, "cba"},
			{Filter{Search: "S2"}, "dc"},
			{Filter{Search: "^1éLa"}, "a"},
			{Filter{Search: " dm1  RAPH "}, "b"},
			{Filter{Search: `"dm1 raph"`}, ""},
			{Filter{Search: "%"}, "ca"},
			{Filter{Search: "league"}, ""},
			{Filter{Search: `""`}, "dcba"},
			{Filter{Search: "x_y", AsOf: epoch}, ""},
			{Filter{Search: "s2 dm6", AsOf: epoch}, "c"},
			{Filter{Search: "rapha", Map: "q3dm6", Labels: []string{"league"}}, "a"},
			{Filter{Labels: []string{"league"}}, "cba"},
			{Filter{Labels: []string{"league=a=b"}}, "b"},
			{Filter{Labels: []string{"league=eu"}}, ""},
			{Filter{Labels: []string{"league=EU", "round"}}, "a"},
			{Filter{Since: epoch.Add(2 * time.Minute), Until: epoch.Add(3 * time.Minute)}, "cb"},
			{Filter{ServerID: "s1", Map: "q3dm6", Player: "rapha", Labels: []string{"league"}, States: []State{StateStored}}, "a"},
		} {
			// A term is searched for in one of two ways, by how common it is.
			for _, q := range []Queries{c.Queries, {db: c.db, postgres: c.postgres, rare: 1}} {
				for _, test.filter.PageSize = range []int{0, 1} {
					want(t, fmt.Sprintf("%+v", test.filter), strings.Join(all(t, q, test.filter), ""), test.want)
				}
			}
		}
		for _, bad := range []Filter{{PageSize: -1}, {PageToken: "!"}, {PageToken: "AAAA"}, {Player: "\x00"}, {Search: "\x00"}, {Search: "1 2 3 4 5 6 7 8 9"}, {Map: "\xff"}, {Labels: make([]string, MaxLabels+1)}} {
			_, _, err := c.List(t.Context(), bad)
			wantError(t, fmt.Sprintf("%+v", bad), err, ErrInvalid)
		}
	})
}

func TestFiltersTellNothingOfLaterPlay(t *testing.T) {
	onEach(t, func(t *testing.T, c, _ *Catalog) {
		at := func(minute int) time.Time { return epoch.Add(time.Duration(minute) * time.Minute) }
		series := played("series", "s1", 1, "q3dm6", nil, "Sarge")
		second := played("", "", 0, "q3dm17", nil, "Doom").Recordings[0]
		second.Number, second.StartTime, second.EndTime = 2, at(10), at(20)
		series.Recordings, series.EndTime = append(series.Recordings, second), at(20)
		series.Recordings[0].EndTime = at(10)
		insert(t, c, series, played("old", "s1", 0, "q3dm17", nil, "Sarge", "Doom"))
		for _, test := range []struct {
			filter Filter
			want   string
		}{
			{Filter{Map: "q3dm17", AsOf: at(9)}, "old"},
			{Filter{Map: "q3dm17", AsOf: at(11)}, "series old"},
			{Filter{Search: "dm17", AsOf: at(9)}, "old"},
			{Filter{Search: "dm17", AsOf: at(11)}, "series old"},
			{Filter{Player: "sarge", AsOf: at(9)}, "old"},
			{Filter{Player: "sarge", AsOf: at(11)}, "series old"},
			{Filter{Player: "doom", AsOf: at(19)}, "old"},
			{Filter{Player: "doom", AsOf: at(21)}, "series old"},
		} {
			test.filter.PageSize = 1
			want(t, fmt.Sprintf("%+v", test.filter), strings.Join(all(t, c.Queries, test.filter), " "), test.want)
		}
	})
}

func TestSearchFollowsChanges(t *testing.T) {
	onEach(t, func(t *testing.T, c, _ *Catalog) {
		m := played("a", "s1", 1, strings.Repeat("m", 9000), map[string]string{"round": "1"}, "anarki")
		insert(t, c, m)
		m.Labels["round"] = "2"
		update(t, c, func(ctx context.Context, tx *Tx) error { return tx.Save(ctx, m) })
		want(t, "the old label", all(t, c.Queries, Filter{Labels: []string{"round=1"}}), nil)
		want(t, "the new label", all(t, c.Queries, Filter{Labels: []string{"round=2"}}), []string{"a"})

		update(t, c, func(ctx context.Context, tx *Tx) error { return tx.Delete(ctx, m) })
		insert(t, c, played("a", "s1", 1, "q3dm6", nil))
		want(t, "a deleted match's player", all(t, c.Queries, Filter{Player: "anarki"}), nil)
	})
}

var benchMatches = flag.Int("matches", 100_000, "the size of the catalog in BenchmarkList")

// BenchmarkList measures one page from a league of 40 servers, 20 maps, 10 seasons and 5,000
// players, of whom 8 play in each match.
func BenchmarkList(b *testing.B) {
	for name, create := range engines {
		b.Run(name, func(b *testing.B) {
			c, total := node(b, create(b)), *benchMatches
			random := rand.New(rand.NewPCG(1, 2))
			var batch []*Match
			for i := range total {
				players := make([]string, 8)
				for slot := range players {
					players[slot] = fmt.Sprintf("^%dPlayer%04d", slot, random.IntN(5000))
				}
				labels := map[string]string{"league": fmt.Sprint(i % 4), "season": fmt.Sprint(i * 10 / total), "tie": fmt.Sprint(i / 3)}
				batch = append(batch, played(fmt.Sprintf("season%d-match-%06d", i*10/total, i), fmt.Sprint("s", random.IntN(40)), i, fmt.Sprint("dm", random.IntN(20)), labels, players...))
				if len(batch) == 100 || i == total-1 {
					insert(b, c, batch...)
					batch = nil
				}
			}
			if c.Shared() { // as its autovacuum would
				_, err := c.db.ExecContext(b.Context(), `VACUUM ANALYZE`)
				must(b, err)
			}

			for _, q := range []struct {
				name   string
				filter Filter
			}{
				{"all", Filter{}},
				{"server", Filter{ServerID: "s7"}},
				{"states", Filter{States: []State{StateStored, StateFailed}}},
				{"no-such-state", Filter{States: []State{StateFailed}}},
				{"live-for-readers", Filter{States: []State{StateRecording}, AsOf: epoch}},
				{"map", Filter{Map: "dm3"}},
				{"player", Filter{Player: "player1234"}},
				{"part-of-every-name", Filter{Player: "play"}},
				{"no-such-player", Filter{Player: "nobody"}},
				{"word-of-a-player", Filter{Search: "yer1234"}},
				{"word-of-a-map", Filter{Search: "dm13"}},
				{"word-of-one-id", Filter{Search: "match-000007"}},
				{"word-of-the-oldest-ids", Filter{Search: "season0"}},
				{"word-of-every-name", Filter{Search: "a"}},
				{"no-such-word", Filter{Search: "nobody"}},
				{"two-words", Filter{Search: "dm13 yer1234"}},
				{"word-in-live", Filter{Search: "dm13", States: []State{StatePending, StateRecording}, AsOf: epoch.AddDate(1, 0, 0)}},
				{"rare-label", Filter{Labels: []string{"tie=7"}}},
				{"oldest-season", Filter{Labels: []string{"season=0"}}},
				{"disjoint-labels", Filter{Labels: []string{"league=1", "league=2"}}},
				{"time", Filter{Since: epoch.Add(time.Hour), Until: epoch.Add(100 * time.Hour)}},
				{"everything", Filter{ServerID: "s7", States: []State{StateStored}, Map: "dm3", Player: "player1", Labels: []string{"season=0"}}},
			} {
				b.Run(q.name, func(b *testing.B) {
					for b.Loop() {
						_, _, err := c.List(b.Context(), q.filter)
						must(b, err)
					}
				})
			}
		})
	}
}
