package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage"
)

func (u *user) start(serverID, matchID string) reply {
	return u.http("POST", "/v1/matches", string(must(json.Marshal(map[string]string{"serverId": serverID, "matchId": matchID}))))
}

func TestNameOfAnyBytes(t *testing.T) {
	t.Parallel()
	const name = "\xff\xd0\"%"
	n := startNode(t)
	u, game := n.as(""), toygame.Game{Map: "map\xff", Players: []string{name}}
	r := u.record("odd", game)
	file := u.get(r.GetDownloadUrl()).body
	summary := must(must(demo.NewReader(bytes.NewReader(file), int64(len(file)))).Summary())
	if p := u.match("odd").GetRecordings()[0].GetPlayers()[0]; summary.Players[0].Name != name || string(p.GetRawName()) != name || p.GetName() != `ÿÐ"%` {
		t.Errorf("the file has %q, and the API %v", summary.Players[0].Name, p)
	}
	if found := u.list("player=%22%25"); !slices.Equal(found, []string{"odd"}) {
		t.Errorf("a search for a part of it found %q", found)
	}
	var manifest []byte
	testbed.Eventually(t, "the manifest", func() bool {
		object, err := n.parts.Store.Get(t.Context(), must(n.parts.Catalog.Match(t.Context(), "odd")).ManifestKey(), 0, storage.ToEnd)
		if err == nil {
			manifest = must(io.ReadAll(object))
			_ = object.Close()
		}
		return err == nil
	})
	if kept := must(catalog.ParseManifest(manifest)).Recordings[0].Players[0]; !utf8.Valid(manifest) || string(kept.RawName) != name {
		t.Errorf("the manifest is %s", manifest)
	}
	game.Serve(t, u.Client, "two")
	testbed.Eventually(t, "the name in the fleet", func() bool {
		fleet := must(u.ListServers(t.Context(), &mvdv1.ListServersRequest{})).GetServers()
		return len(fleet) == 2 && len(fleet[1].GetPlayers()) == 1 && fleet[1].GetConnected() &&
			fleet[1].GetMap() == "mapÿ" && fleet[1].GetLastFrameAge() != nil
	})
	if body := u.get("/v1/servers").body; !json.Valid(body) {
		t.Errorf("the fleet is %s", body)
	}
}

func TestAnyPrintableID(t *testing.T) {
	t.Parallel()
	ids := []string{
		"a>b", "x..y", "../x", "a/b", "CON", "^1^7", "a b+#[1]%2F", "決勝", "Final", "final",
		"%2F", "x:stop", ":watch", "a/recordings/1", "a//b/", "what?", `"\`, strings.Repeat("é", 128),
	}
	u := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, 0 }).as("")
	for i, id := range ids {
		duel.Serve(t, u.Client, fmt.Sprint(i))
		wantReply(t, u.start(fmt.Sprint(i), id), 200, "")
	}
	for _, id := range ids {
		u.await(id, recording)
		wantReply(t, u.http("POST", matchPath(id)+":stop", ""), 200, "")
	}
	safe, names := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)+\.mvd$`), map[string]bool{}
	for _, id := range ids {
		m := u.await(id, stored)
		r := m.GetRecordings()[0]
		linked, direct := u.get(r.GetDownloadUrl()), u.get(matchPath(id)+"/recordings/1")
		_, disposition, _ := mime.ParseMediaType(direct.header.Get("Content-Disposition"))
		name := disposition["filename"]
		if m.GetMatchId() != id || sum(linked.body) != r.GetSha256() || sum(direct.body) != r.GetSha256() || !safe.MatchString(name) || names[name] {
			t.Errorf("%q: got %q, downloads %d and %d, and the name %q", id, m.GetMatchId(), linked.code, direct.code, name)
		}
		names[name] = true
		wantReply(t, u.get(r.GetPublicUrl()), 200, "MVD1")
	}
}

func TestTwoStartsAtOnce(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	for round := range 10 {
		serverID, same := fmt.Sprint("server", round), round%2 == 0
		ids := [2]string{serverID + "-a", serverID + "-b"}
		if same {
			ids[1] = ids[0]
		}
		var replies [2]reply
		var both sync.WaitGroup
		for i, id := range ids {
			both.Go(func() { replies[i] = u.start(serverID, id) })
		}
		both.Wait()
		made := u.list("serverId=" + serverID)
		if len(made) != 1 {
			t.Fatalf("%s has the matches %q", serverID, made)
		}
		for i, id := range ids {
			wantReply(t, replies[i], map[bool]int{true: 200, false: 409}[id == made[0]], made[0])
		}
	}
}

func TestBadRequestsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	u.importOld("old", nil)
	for _, c := range []struct {
		method, target, body string
		code                 int
		text                 string
	}{
		{"POST", "/v1/matches", `{}`, 400, "server id"},
		{"POST", "/v1/matches", `{"server":"one"}`, 400, "unknown field"},
		{"POST", "/v1/matches", `{"serverId":`, 400, "unexpected end"},
		{"POST", "/v1/matches", `{"serverId":"one","matchId":".."}`, 400, "match id"},
		{"POST", "/v1/matches", `{"serverId":"one","preRoll":"-1s"}`, 400, "preRoll"},
		{"POST", "/v1/matches", `{"serverId":"one","preRoll":10}`, 400, `field \"preRoll\" must be seconds`},
		{"POST", "/v1/matches", `{"serverId":"one","labels":{"season":4}}`, 400, `field \"labels\" must be an object of strings`},
		{"POST", "/v1/matches", `{"serverId":1}`, 400, `field \"serverId\" must be a string`},
		{"POST", "/v1/matches", `serverId=one`, 400, "must be a JSON object"},
		{"POST", "/v1/matches", `{"serverId":"one"} {}`, 400, "after"},
		{"PATCH", "/v1/matches/old", `{"removeLabels":"a"}`, 400, "must be a list"},
		{"POST", "/v1/tokens", `{"role":"bot"}`, 400, "ROLE_BOT"},
		{"POST", "/v1/matches/none:stop", ``, 404, "none"},
		{"POST", "/v1/matches/old:stop?discard=true", ``, 400, "body"},
		{"GET", "/v1/matches/%FF%00", ``, 400, "printable"},
		{"GET", "/v1/matches?server=one", ``, 400, "unknown parameter"},
		{"GET", "/v1/matches?state=done", ``, 400, "done"},
		{"GET", "/v1/matches?player=%FF", ``, 400, ""},
		{"GET", "/v1/matches?since=today", ``, 400, "since"},
		{"GET", "/v1/matches?pageToken=x", ``, 400, "page token"},
		{"GET", "/v1/matches:watch?cursor=x", ``, 400, "cursor"},
		{"GET", "/v1/matches:watch?cursor=999", ``, 400, "out of range"},
		{"GET", "/v1/matches/old/recordings/2", ``, 404, "no recording 2"},
		{"GET", "/v1/matches/old/recordings/x", ``, 400, "number"},
		{"GET", "/v1/matches/old/recordings/1?fromat=tvd", ``, 400, "fromat"},
		{"GET", "/v1/matches/old/recordings/1?format=avi", ``, 400, "avi"},
		{"GET", "/v1/matches/old/recordings/1?from=soon", ``, 400, "soon"},
		{"GET", "/v1/matches/old/recordings/1?from=2s&to=1s", ``, 400, "after"},
		{"GET", "/v1/matches/old/recordings/1?format=dm_68&player=Nobody", ``, 400, "Sarge"},
		{"PUT", "/v1/matches", ``, 405, "no route"},
		{"GET", "/v1/nothing", ``, 404, "no route"},
	} {
		if r := u.http(c.method, c.target, c.body); r.code != c.code || !r.says(c.text) || !json.Valid(r.body) {
			t.Errorf("%s %s %s: got %d %s, want %d with %q", c.method, c.target, c.body, r.code, r.body, c.code, c.text)
		}
	}
	_, err := u.ListMatches(t.Context(), &mvdv1.ListMatchesRequest{Since: &timestamppb.Timestamp{Nanos: -1}})
	wantCode(t, err, codes.InvalidArgument, "since")
	_, err = u.ListMatches(t.Context(), &mvdv1.ListMatchesRequest{State: []mvdv1.MatchState{99}})
	wantCode(t, err, codes.InvalidArgument, "99")
	_, err = u.Import(t.Context(), "notes.mvd", nil, strings.NewReader("these are notes"))
	wantCode(t, err, codes.InvalidArgument, "not a whole recording")
}

func TestFiltersAndPages(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	u.importOld("old", map[string]string{"season": "1"})
	u.record("new", toygame.Game{Map: "q3dm6", Players: []string{"^2Ana^7rki"}})
	u.start("two", "next")
	for query, want := range map[string]string{
		"": "next new old", "serverId=one": "new", "map=Q3DM6": "new", "player=ANARKI": "new", "label=season": "old", "label=season=2": "",
		"state=MATCH_STATE_PENDING": "next", "state=MATCH_STATE_PENDING&state=MATCH_STATE_STORED&player=sarge": "old",
		"since=2024-03-02T00:00:00Z": "next new", "until=2024-03-02T00:00:00Z": "old", "pageSize=2": "next new",
	} {
		if got := strings.Join(u.list(query), " "); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
	first := must(u.ListMatches(t.Context(), &mvdv1.ListMatchesRequest{PageSize: 2}))
	if rest := u.list("pageToken=" + first.GetNextPageToken()); !slices.Equal(rest, []string{"old"}) {
		t.Errorf("the second page is %q", rest)
	}
}

func TestWatchResumesFromItsCursor(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	u.importOld("before", nil)
	live, cursor := u.watch(&mvdv1.WatchMatchesRequest{ServerId: "one"})
	u.start("two", "elsewhere")
	u.record("game", duel)
	for range watchBatch { // more than one read takes
		u.http("PATCH", matchPath("elsewhere"), fmt.Sprintf(`{"labels":{"n":"%s"}}`, timestamppb.Now()))
	}
	wantReply(t, u.http("DELETE", matchPath("game"), ""), 200, "")

	resumed, _ := u.watch(&mvdv1.WatchMatchesRequest{ServerId: "one", Cursor: cursor})
	for _, watch := range []mvdv1.RecorderService_WatchMatchesClient{live, resumed} {
		var got []string
		for !slices.Contains(got, "deleted") {
			if e := must(watch.Recv()); e.GetMatch() != nil {
				got = append(got, nameOf(e.GetEvent()))
			}
		}
		if want := []string{"created", "started", "ended", "stored", "deleted"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRetentionSparesWhatIsHeld(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.rules = archive.Rules{{Age: 30 * 24 * time.Hour}} })
	u := n.as("")
	old := u.importOld("old", nil)
	u.importOld("disputed", nil)
	u.record("new", duel)
	wantReply(t, u.http("PATCH", matchPath("disputed"), `{"hold":true}`), 200, "")
	wantReply(t, u.http("DELETE", matchPath("disputed"), ""), 409, "held")
	folder := "matches/" + must(n.parts.Catalog.Match(t.Context(), "old")).Key

	cautious := startNode(t, func(s *setup) { s.dryRun = true }).as("")
	wantReply(t, cautious.http("POST", "/v1/matches:applyRetention", ""), 409, "retain-dry-run")

	for _, c := range []struct {
		dryRun bool
		left   int
	}{{true, 3}, {false, 2}} {
		r := must(u.ApplyRetention(t.Context(), &mvdv1.ApplyRetentionRequest{DryRun: c.dryRun}))
		if left := u.list(""); !slices.Equal(r.GetMatchIds(), []string{"old"}) || r.GetSizeBytes() != old.GetSizeBytes() || len(left) != c.left {
			t.Errorf("dry run %v: got %v, and %q are left", c.dryRun, r, left)
		}
	}
	wantReply(t, u.get(old.GetDownloadUrl()), 404, "")
	testbed.Eventually(t, "its files to go", func() bool {
		for range n.parts.Store.List(t.Context(), folder) {
			return false
		}
		return true
	})
}

func TestEachCallIsLoggedWithItsMatch(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	u := n.as("")
	id := must(u.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "one"})).GetMatch().GetMatchId()
	u.http("POST", matchPath(id)+":stop", "")
	_, _, _ = u.download(&mvdv1.DownloadRecordingRequest{MatchId: id})
	u.importOld("old", nil)
	for _, line := range []string{
		"call=StartMatch .* match=" + id + " server=one", "call=StopMatch .* match=" + id + " server=one",
		"call=DownloadRecording .* match=" + id, `imported a match" match=old server=import`,
	} {
		if !regexp.MustCompile(line).MatchString(n.log.String()) {
			t.Errorf("no line of the log matches %q", line)
		}
	}
}

func TestWatchNamesNoPlayerOfADeletedMatch(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, 0 })
	admin := n.admin()
	admin.record("game", duel)
	wantReply(t, admin.http("DELETE", matchPath("game"), ""), 200, "")
	watch, _ := n.as("").watch(&mvdv1.WatchMatchesRequest{Cursor: "0"})
	for e := new(mvdv1.WatchMatchesResponse); e.GetEvent() != mvdv1.MatchEvent_MATCH_EVENT_DELETED; {
		if e = must(watch.Recv()); e.GetMatch().GetMatchId() != "game" || strings.Contains(e.String(), "Sarge") {
			t.Errorf("the public sees %v", e)
		}
	}
}
