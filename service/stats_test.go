package service

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
)

func TestARecordingsResultIsThatOfItsLastFinishedGame(t *testing.T) {
	t.Parallel()
	u, file := startNode(t).as(""), testbed.Game(t, "rematch")
	src := must(demo.NewSource(bytes.NewReader(file), int64(len(file))))
	played := must(playback.Play(t.Context(), u.Client, src, playback.Options{ServerID: "one", MatchID: "final", ConnectLimit: testbed.Patience}))
	stored := played.Match.GetRecordings()[0]
	if red, blue := stored.GetTeams()[0], stored.GetTeams()[1]; red.GetScore() != 5 || blue.GetScore() != 2 || !red.GetWon() || blue.GetWon() || !stored.GetFinished() {
		t.Errorf("the match was stored with %v", stored)
	}

	const route = "/v1/matches/final/recordings/1/stats"
	for query, want := range map[string]string{
		"":                        "red 5, blue 2: red wins",
		"?game=&from=&to=":        "red 5, blue 2: red wins",
		"?game=1":                 "red 2, blue 0: red wins",
		"?game=2&public":          "red 5, blue 2: red wins",
		"?to=0:14":                "red 2, blue 0: red wins",
		"?from=14s":               "red 5, blue 2: red wins",
		"?game=2&from=0&to=500ms": "red 0, blue 0: level at the end of the recording",
	} {
		var got stats.Stats
		if r := u.get(route + query); r.code != http.StatusOK || json.Unmarshal(r.body, &got) != nil || got.Result() != want {
			t.Errorf("%q gives %d and %q, want %q", query, r.code, got.Result(), want)
		}
	}
	for query, want := range map[string]string{
		"?game=3": "which has 2 games", "?game=0": "numbered from 1", "?game=last": "numbered from 1",
		"?from=1:00": "no frame", "?from=soon": `\"from\"`, "?from=20&to=10": "is before",
	} {
		wantReply(t, u.get(route+query), http.StatusBadRequest, want)
	}
}

func FuzzStatsQuery(f *testing.F) {
	f.Add("game=2&from=1:30&to=100s&public")
	f.Fuzz(func(t *testing.T, query string) {
		if part, _, err := parseStats(&url.URL{RawQuery: query}); err == nil && (part.Game < 0 || part.From < 0 || part.To != 0 && part.To < part.From) {
			t.Errorf("it was read as %+v", part)
		}
	})
}
