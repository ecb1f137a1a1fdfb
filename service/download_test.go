package service

import (
	"bytes"
	"context"
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage"
)

func (u *user) download(r *mvdv1.DownloadRecordingRequest) (name string, file []byte, err error) {
	var buffer bytes.Buffer
	name, err = u.Download(u.node.t.Context(), r, &buffer)
	return name, buffer.Bytes(), err
}

func TestRangesAndOffsets(t *testing.T) {
	t.Parallel()
	u, file := startNode(t).as(""), duel.File(t, 9000)
	if len(file) <= downloadPiece {
		t.Fatalf("the file has only %d bytes", len(file))
	}
	link := must(u.Import(t.Context(), "long.mvd", nil, bytes.NewReader(file))).GetMatch().GetRecordings()[0].GetDownloadUrl()
	if r := u.get(link, "Range", "bytes=100-199"); r.code != 206 || !bytes.Equal(r.body, file[100:200]) {
		t.Errorf("a range: %d, with %d bytes", r.code, len(r.body))
	}
	for ranges, want := range map[int]int{maxRanges: 206, maxRanges + 1: 200} {
		if r := u.get(link, "Range", "bytes=0-0"+strings.Repeat(",9-9", ranges-1)); r.code != want || bytes.Equal(r.body, file) != (want == 200) {
			t.Errorf("%d ranges: %d, with %d bytes", ranges, r.code, len(r.body))
		}
	}
	wantReply(t, u.get(link, "Range", "bytes=99999999-"), 416, "")
	wantReply(t, u.get(link, "If-None-Match", `"`+sum(file)+`"`), 304, "")
	for _, offset := range []int{0, 100, len(file)} {
		_, got, err := u.download(&mvdv1.DownloadRecordingRequest{MatchId: "long", Offset: uint64(offset)})
		if err != nil || !bytes.Equal(got, file[offset:]) {
			t.Errorf("from %d: %d bytes, %v", offset, len(got), err)
		}
	}
	_, _, err := u.download(&mvdv1.DownloadRecordingRequest{MatchId: "long", Offset: 1 << 63})
	wantCode(t, err, codes.InvalidArgument, "past the end")
}

func TestLostOrCutFileIsNotServed(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	u := n.as("")
	link := u.importOld("old", nil).GetDownloadUrl()
	key := must(n.parts.Catalog.Match(t.Context(), "old")).FileKey(1)
	must(0, n.parts.Store.Delete(t.Context(), key))
	wantReply(t, u.get(link), 500, "missing from the store")
	must(0, n.parts.Store.Put(t.Context(), key, strings.NewReader("MVD1"), 4))
	wantReply(t, u.get(link), 500, "holds 4 bytes")
}

func TestConversions(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	link := u.importOld("old", nil).GetDownloadUrl()
	clip := u.get(link + "?format=tvd&from=0:01&to=1.5s")
	summary := must(demo.Summarize(must(demo.NewSource(bytes.NewReader(clip.body), int64(len(clip.body))))))
	if !bytes.HasPrefix(clip.body, []byte("TVD1")) || summary.Frames < 10 || summary.Frames > 11 {
		t.Errorf("half a second at 20 frames a second is %.4q with %d frames", clip.body, summary.Frames)
	}
	if part := u.get(link+"?format=tvd&from=0:01&to=1.5s", "Range", "bytes=4-"); !bytes.Equal(part.body, clip.body[4:]) {
		t.Errorf("a range of the clip: %d", part.code)
	}
	name, view, err := u.download(&mvdv1.DownloadRecordingRequest{MatchId: "old", Format: "dm_68", Player: "sarge", From: durationpb.New(time.Second)})
	if err != nil || !strings.HasSuffix(name, "-1-sarge-1s.dm_68") || !bytes.Equal(view, u.get(link+"?format=dm_68&player=0&from=1s").body) {
		t.Errorf("a player's view is %q, with %d bytes: %v", name, len(view), err)
	}
}

func TestAGameOfARecording(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	link := must(u.Import(t.Context(), "two.mvd", nil, bytes.NewReader(testbed.Game(t, "rematch")))).GetMatch().GetRecordings()[0].GetDownloadUrl()
	clip := u.get(link + "?game=2&from=0:02&to=0:05&format=dm_71&baseq3&player=0")
	src := must(demo.NewSource(bytes.NewReader(clip.body), int64(len(clip.body))))
	if name := clip.header.Get("Content-Disposition"); !strings.HasSuffix(name, "-0-game2-2s-5s-baseq3.dm_71") ||
		string(src.Header().Configstrings.Get(20)) != "baseq3-1" || must(demo.Summarize(src)).Duration.Round(time.Second) != 3*time.Second {
		t.Errorf("got %s, with %d bytes", name, len(clip.body))
	}
	wantReply(t, u.get(link+"?game=3"), 400, "no game 3")
	wantReply(t, u.get(link+"?game=0"), 400, "from 1")
}

func TestReadersGetOnlyThePublicCopy(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public = true })
	private := startNode(t).admin()
	admin := n.admin()
	original, linked := admin.importOld("old", nil), private.importOld("old", nil)
	if said := toygame.Said(t, admin.get(matchPath("old")+"/recordings/1").body); !strings.Contains(said, toygame.TeamChat) {
		t.Fatalf("the original says %q", said)
	}
	files := map[string][]byte{
		"a bot's public link": private.get(linked.GetPublicUrl() + "?public=false").body,
		"asked for":           admin.get(original.GetDownloadUrl() + "?public").body,
	}
	for who, u := range map[string]*user{"reader": admin.invite(mvdv1.Role_ROLE_READER), "visitor": n.as("")} {
		r := u.match("old").GetRecordings()[0]
		if r.GetDownloadUrl() != "" {
			t.Errorf("a %s has the original's link", who)
		}
		files[who+" by link"] = u.get(r.GetPublicUrl()).body
		files[who+" as TVD"] = u.get(matchPath("old") + "/recordings/1?format=tvd&public=false").body
		_, files[who+" by gRPC"], _ = u.download(&mvdv1.DownloadRecordingRequest{MatchId: "old"})
	}
	for how, file := range files {
		if said := toygame.Said(t, file); strings.Contains(said, toygame.TeamChat) || !strings.Contains(said, toygame.Chat) {
			t.Errorf("%s: the file says %.80q", how, said)
		}
	}
}

// gatedStore holds back uploads until its gate is closed.
type gatedStore struct {
	storage.Store
	gate chan struct{}
}

func (s gatedStore) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	select {
	case <-s.gate:
		return s.Store.Put(ctx, key, body, size)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestNothingLooksFinishedEarly(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	admin := startNode(t, func(s *setup) { s.LiveDelay, s.store = time.Hour, gatedStore{s.store, gate} }).admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	unfinished := func(u *user, state mvdv1.MatchState) {
		t.Helper()
		m := u.match("game")
		r := m.GetRecordings()[0]
		if m.GetState() != state || len(m.GetRecordings()) != 1 || r.GetStored() || r.GetSha256()+r.GetDownloadUrl()+r.GetPublicUrl() != "" ||
			len(r.GetTeams()) > 0 || m.GetResult() != nil || state == recording && (m.GetEndTime() != nil || m.GetEndReason() != 0) {
			t.Errorf("got %v, want it %v with no result", m, state)
		}
		if u == reader && len(r.GetPlayers())+len(u.list("player=sarge")) > 0 {
			t.Errorf("a reader knows who plays: %v", m)
		}
		if found := u.list("state=MATCH_STATE_STORED"); len(found) > 0 || len(u.list("state="+state.String())) != 1 {
			t.Errorf("filters see it as finished (%q), or not as %v", found, state)
		}
		wantReply(t, u.get(matchPath("game")+"/recordings/1"), 409, "not stored yet")
		_, _, err := u.download(&mvdv1.DownloadRecordingRequest{MatchId: "game", Public: true})
		wantCode(t, err, codes.FailedPrecondition, "not stored yet")
	}
	game, frames := must(admin.OpenLog(t.Context(), "one", mvdclient.LogOptions{})), 0
	must(0, game.BeginMap(duel.Header()))
	admin.start("one", "game")
	testbed.Eventually(t, "play", func() bool {
		frames++
		return must(true, game.WriteFrame(duel.Frame(frames))) && admin.match("game").GetState() == recording
	})
	unfinished(admin, recording)
	unfinished(reader, recording)

	testbed.Eventually(t, "a pause with nothing left to send", func() bool { return game.Status().Backlog == 0 })
	unfinished(admin, recording)
	unfinished(reader, recording)

	admin.http("POST", matchPath("game")+":stop", "")
	unfinished(admin, finalizing)
	unfinished(reader, recording)

	close(gate)
	r := admin.await("game", stored).GetRecordings()[0]
	if sum(admin.get(r.GetDownloadUrl()).body) != r.GetSha256() || r.GetPublicUrl() == "" {
		t.Fatalf("an admin has the original at once, and a public link to pass on: %v", r)
	}
	wantReply(t, admin.get(r.GetPublicUrl()), 409, "1h0m0s behind")
	unfinished(reader, recording)
}

func TestLabelsTellReadersNoResultEarly(t *testing.T) {
	t.Parallel()
	admin := startNode(t, func(s *setup) { s.LiveDelay = time.Hour }).admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	admin.importOld("old", nil)
	duel.Serve(t, admin.Client, "one")
	wantReply(t, admin.http("POST", "/v1/matches", `{"serverId":"one","matchId":"game","labels":{"league":"cup","score":"0-0"}}`), 200, "")
	admin.await("game", recording)
	for _, id := range []string{"game", "old"} {
		wantReply(t, admin.http("PATCH", matchPath(id), `{"labels":{"league":"cup","score":"1-0","winner":"red"}}`), 200, "winner")
	}
	for _, when := range []string{"in play", "just stored"} {
		if labels := reader.match("game").GetLabels(); !maps.Equal(labels, map[string]string{"league": "cup"}) {
			t.Errorf("%s, a reader sees %v", when, labels)
		}
		for query, want := range map[string]string{"label=winner=red&pageSize=1": "old", "label=score": "old", "label=league=cup": "game old"} {
			if got := strings.Join(reader.list(query), " "); got != want {
				t.Errorf("%s, %s finds %q, want %q", when, query, got, want)
			}
		}
		admin.http("POST", matchPath("game")+":stop", "")
		admin.await("game", stored)
	}
}

func TestReadersGetNamesAsThePublicCopyHasThem(t *testing.T) {
	t.Parallel()
	const name = "Doom 192.0.2.7"
	admin := startNode(t, func(s *setup) { s.LiveDelay = 0 }).admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	admin.record("game", toygame.Game{Map: "q3dm6", Players: []string{name}})
	for u, want := range map[*user]string{admin: name, reader: "Doom ***"} {
		if p := u.match("game").GetRecordings()[0].GetPlayers()[0]; p.GetName() != want || string(p.GetRawName()) != want {
			t.Errorf("got %v, want %q", p, want)
		}
		for _, route := range []string{"/stats", "?format=dm_68&player=nobody"} {
			if r := u.get(matchPath("game") + "/recordings/1" + route); !r.says(want) || r.says(name) != (want == name) {
				t.Errorf("%s: got %.300s, want %q", route, r.body, want)
			}
		}
	}
}

func TestReadersLearnOfAMatchAfterTheDelay(t *testing.T) {
	t.Parallel()
	const delay = time.Second
	admin := startNode(t, func(s *setup) { s.LiveDelay = delay }).admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	watch, _ := reader.watch(nil)
	recorded := make(chan struct{})
	go func() {
		defer close(recorded)
		admin.record("game", duel)
	}()
	var e *mvdv1.WatchMatchesResponse
	for e.GetEvent() != mvdv1.MatchEvent_MATCH_EVENT_STORED {
		if e = must(watch.Recv()); e.GetMatch() != nil && time.Since(e.GetTime().AsTime()) < delay {
			t.Errorf("%v came early", e.GetEvent())
		}
	}
	<-recorded
	testbed.Eventually(t, "the list", func() bool { return len(reader.list("state=MATCH_STATE_STORED&player=sarge")) == 1 })
	wantReply(t, reader.get(reader.match("game").GetRecordings()[0].GetPublicUrl()), 200, "MVD1")
	wantReply(t, reader.get(e.GetMatch().GetRecordings()[0].GetPublicUrl()), 200, "MVD1")
}
