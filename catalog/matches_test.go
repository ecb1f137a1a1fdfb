package catalog

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/storage"
)

var awkwardIDs = []string{"a>b", "x..y", "../x", "a/b", "CON", "^1^7", "a b+#[1]%2F", "決勝", "Final", "final", "'; --?", strings.Repeat("勝", MaxID)}

func TestIDsStayDistinct(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		for _, id := range awkwardIDs {
			m := pending(id)
			insert(t, c, m)
			got, err := other.Match(t.Context(), id)
			must(t, errors.Join(err, storage.CheckKey(m.FileKey(1)), storage.CheckKey(m.ManifestKey())))
			want(t, "match", got, m)
		}
		for id, err := range map[string]error{"FINAL": ErrNotFound, "": ErrInvalid, "..": ErrInvalid, "a\x00": ErrInvalid, "\xff": ErrInvalid} {
			_, got := c.Match(t.Context(), id)
			wantError(t, id, got, err)
		}

		update(t, c, func(ctx context.Context, tx *Tx) error {
			wantError(t, "a taken id", tx.Insert(ctx, pending("final")), ErrExists)
			for _, c := range [][2]string{{"final", "final-2"}, {"final", "final-3"}, {strings.Repeat("勝", MaxID), strings.Repeat("勝", MaxID-2) + "-2"}} {
				m := pending(c[0])
				must(t, tx.InsertFree(ctx, m))
				want(t, "id", m.ID, c[1])
				wantError(t, "a taken key", tx.InsertFree(ctx, m), ErrExists)
			}
			return nil
		})
	})
}

func TestLifeOfAMatch(t *testing.T) {
	onEach(t, func(t *testing.T, c, _ *Catalog) {
		ctx, m := t.Context(), pending("final")
		insert(t, c, m, NewMatch("elsewhere", "s2", OriginConsole, nil, epoch))
		step := func(change func(*Match), open, wanted []string, running int, deletion error) {
			t.Helper()
			_, err := c.Change(ctx, m, func(tx *Tx, m *Match) error { change(m); return tx.Save(ctx, m) })
			must(t, err)
			gotOpen, openErr := c.OpenMatches(ctx, "s1")
			gotWanted, wantedErr := c.Wanted(ctx, "s1", epoch.Add(time.Minute))
			gotRunning, runningErr := c.CountRunning(ctx)
			must(t, errors.Join(openErr, wantedErr, runningErr))
			want(t, "open, wanted and running", []any{ids(gotOpen), ids(gotWanted), gotRunning}, []any{open, wanted, running})
			_, err = c.Change(ctx, m, func(tx *Tx, m *Match) error { return tx.Delete(ctx, m) })
			wantError(t, "Delete", err, deletion)
		}
		final := []string{"final"}
		step(func(m *Match) { m.State = StateRecording }, final, final, 2, ErrHeld)
		step(func(m *Match) { m.Lapse(EndServerLost, epoch) }, final, final, 1, ErrHeld)
		step(func(m *Match) { m.Seal(); m.Conclude(); m.Hold = true }, nil, final, 1, ErrHeld)
		step(func(m *Match) { m.Stop(EndStopped, epoch) }, nil, nil, 1, ErrHeld)
		step(func(m *Match) { m.Hold = false }, nil, nil, 1, nil)

		_, err := c.MatchByKey(ctx, m.Key)
		wantError(t, "a deleted match", err, ErrNotFound)
		purge, err := c.Claim(ctx, JobFinalize, 9, time.Hour)
		must(t, err)
		want(t, "jobs", purge, []Job{{Kind: JobFinalize, Key: m.Key}})
		insert(t, c, pending("final"))
	})
}

func TestManifest(t *testing.T) {
	const name = "\xff\xd0\"%"
	m := NewMatch("決勝", "s1", OriginBot, map[string]string{"league": "<a>"}, epoch)
	m.State, m.EndTime, m.Recordings = StateStored, epoch.Add(time.Hour), []Recording{{Number: 1, StartTime: epoch}}
	m.Recordings[0].Describe(demo.Summary{Map: "q3dm6", Frames: 9, Players: []demo.Player{{Name: name, Team: demo.TeamRed}}, RedScore: 3}, 100, "00")
	text, err := m.Manifest()
	must(t, err)
	got, err := ParseManifest(text)
	must(t, err)
	want(t, "recordings", got.Recordings, m.Recordings)
	want(t, "raw name", string(got.Recordings[0].Players[0].RawName), name)
	again, err := got.Manifest()
	must(t, err)
	want(t, "manifest", string(again), string(text))

	for from, to := range map[string]string{`"version": 1`: `"version": 3`, `"state": "stored"`: `"state": "pending"`, "決勝": "..", `"league"`: `"a=b"`, "{": "["} {
		_, err := ParseManifest([]byte(strings.Replace(string(text), from, to, 1)))
		wantError(t, to, err, ErrInvalid)
	}
}

func FuzzParseManifest(f *testing.F) {
	f.Add([]byte(`{"version":1,"matchId":"a","key":"k","revision":1,"state":"stored","recordings":[{"number":1}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := ParseManifest(text); err != nil {
			wantError(t, "ParseManifest", err, ErrInvalid)
		} else {
			must(t, CheckID("id", m.ID))
		}
	})
}

func FuzzMakeID(f *testing.F) {
	for _, text := range append(awkwardIDs, "", ".", "..", "\x00\xff") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		must(t, errors.Join(CheckID("id", MakeID(text, "")), CheckID("id", MakeID(text, "-2")), storage.CheckKey(NewMatch(text, "s1", OriginBot, nil, Now()).Key)))
	})
}
