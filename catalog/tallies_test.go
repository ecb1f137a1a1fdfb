package catalog

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/match"
)

func TestTallyFormat(t *testing.T) {
	tally := &match.Tally{Series: "key", Games: []match.TalliedGame{{Map: "q3dm6", Partial: true}, {
		Players: []match.Line{{Name: "É\x00", PlayedAs: "b", Bot: true, Drew: true, Kills: 1, Deaths: 2, Damage: 300_000, Shots: 4, Hits: 5}},
		Teams:   []match.Line{{Name: "Alpha", Won: true, Damage: match.Unknown}, {WonSeries: true}},
	}}}
	data := encodeTally(tally)
	want(t, "the tally", decodeTally(data), tally)
	for size := range data {
		want(t, fmt.Sprint("its first bytes: ", size), decodeTally(data[:size]), nil)
	}
	data[0]++
	want(t, "another version", decodeTally(data), nil)
}

func TestAKeptTallyIsOnlyAShortCut(t *testing.T) {
	onEach(t, func(t *testing.T, c, _ *Catalog) {
		var matches []*Match
		for i := range tallyBatch + 2 {
			m := played(fmt.Sprint(i), "s1", i, "q3dm6", nil)
			m.Recordings[0].SetResult(&stats.Outcome{Stats: new(stats.Stats)})
			m.Recordings[0].StartTime = m.StartTime
			m.Recordings[0].Games = []match.Game{{Finished: true, Players: []match.GamePlayer{{Name: "Ann", Won: true, Kills: i}, {Name: "Bob"}}}}
			matches = append(matches, m)
		}
		for some := range slices.Chunk(matches, 20) { // a transaction has a time limit
			insert(t, c, some...)
		}
		update(t, c, func(ctx context.Context, tx *Tx) error { return tx.Delete(ctx, matches[0]) })
		kept, err := c.number(t.Context(), `SELECT count(*) FROM tallies`)
		must(t, err)
		want(t, "the rows", int(kept), len(matches)-1)

		update(t, c, func(ctx context.Context, tx *Tx) error {
			if _, err := tx.exec(ctx, `UPDATE tallies SET tally = ? WHERE ref % 3 = 0`, []byte{tallyVersion + 1}); err != nil {
				return err
			}
			_, err := tx.exec(ctx, `DELETE FROM tallies WHERE ref % 3 = 1`)
			return err
		})
		search, err := c.SearchTallies(t.Context(), Filter{})
		must(t, err)
		next := len(matches) - 1
		for search.More() {
			tallies, err := search.Next(t.Context())
			must(t, err)
			for _, tally := range tallies {
				want(t, "a tally", tally, matches[next].Tally())
				want(t, "its kills", tally.Games[0].Players[0].Kills, next)
				next--
			}
		}
		want(t, "the matches left", next, 0)
	})
}
