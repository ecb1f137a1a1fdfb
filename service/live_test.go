package service

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

// aboutRecording lists the routes that tell what happened in a match's first recording.
func aboutRecording(id string) []string {
	viewer := "/viewer/matches/" + id + "/recordings/1"
	return []string{matchPath(id) + "/recordings/1/stats", viewer + "/overview", viewer + "/runs", viewer + "/runs/0"}
}

// The routes of the page reveal nothing that is newer than the live delay.
func TestReplayWaitsForTheDelay(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, time.Hour })
	admin := n.admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	admin.record("fresh", duel)
	duel.Serve(t, admin.Client, "two")
	must(admin.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "two", MatchId: "running"}))
	admin.await("running", recording)

	for _, route := range aboutRecording("running") {
		wantReply(t, admin.get(route), http.StatusConflict, "still recording")
	}
	for i, route := range aboutRecording("fresh") {
		r := admin.get(route + "?public")
		wantReply(t, r, http.StatusOK, "{")
		for _, u := range []*user{reader, n.as("")} {
			// The same words as for a running match, so that they do not give the end away.
			const withheld = "not stored yet, or not released"
			wantReply(t, u.get(aboutRecording("running")[i]), http.StatusConflict, withheld)
			wantReply(t, u.get(route), http.StatusConflict, withheld)
			wantReply(t, u.get(route, "If-None-Match", r.header.Get("ETag")), http.StatusConflict, withheld)
		}
	}
	// To a reader the match is still on, and to staff it is over.
	_, err := must(admin.FollowMatch(t.Context(), &mvdv1.FollowMatchRequest{MatchId: "fresh"})).Recv()
	wantCode(t, err, codes.FailedPrecondition, "is over")
	stream := must(reader.FollowMatch(t.Context(), &mvdv1.FollowMatchRequest{MatchId: "fresh"}))
	if first := must(stream.Recv()); first.GetDelay().AsDuration() != time.Hour || first.GetRecording() != 0 {
		t.Errorf("a reader's stream begins with %v", first)
	}
	admin.revoke(reader)
	_, err = stream.Recv()
	wantCode(t, err, codes.Unauthenticated, "revoked")
}

func TestReplayKeepsPrivateTextToStaff(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public = true })
	admin, visitor := n.admin(), n.as("")
	admin.importOld("old", nil)
	for _, route := range aboutRecording("old")[:2] {
		private := admin.get(route)
		wantReply(t, private, http.StatusOK, toygame.TeamChat)
		tag := private.header.Get("ETag")
		wantReply(t, admin.get(route, "If-None-Match", tag), http.StatusNotModified, "")
		for _, r := range []reply{visitor.get(route+"?public=false", "If-None-Match", tag), admin.get(route + "?public")} {
			if wantReply(t, r, http.StatusOK, toygame.Chat); r.says(toygame.TeamChat) {
				t.Errorf("%s has team chat", route)
			}
		}
		wantReply(t, admin.get(route+"?pubic"), http.StatusBadRequest, "takes only public")
	}
	wantReply(t, visitor.get("/viewer/matches/old/recordings/1/runs/1"), http.StatusNotFound, "run 1: not found")
	wantReply(t, visitor.get("/viewer/matches/old/recordings/1/runs/x"), http.StatusBadRequest, "not the number")
	wantReply(t, visitor.get("/v1/matches/old/recordings/2/stats"), http.StatusNotFound, "no recording 2")
}

// followed is what a stream carried up to its end.
type followed struct {
	frames   int
	text     string
	leastLag time.Duration
	err      error
}

// follow returns once the stream is open. Its channel gives the result, and seen is closed at the first frame.
func follow(u *user, request *mvdv1.FollowMatchRequest) (result <-chan followed, seen <-chan struct{}) {
	stream := must(u.FollowMatch(u.node.t.Context(), request))
	must(stream.Recv())
	done, first := make(chan followed, 1), make(chan struct{})
	go func() {
		got := followed{leastLag: time.Hour}
		for {
			r, err := stream.Recv()
			if got.text == "" && (r.GetCaptureTime() != nil || err != nil) {
				close(first)
			}
			if got.err = err; err != nil {
				done <- got
				return
			}
			if r.GetCaptureTime() != nil {
				got.frames, got.text = got.frames+len(r.GetFrames()), got.text+r.String()
				got.leastLag = min(got.leastLag, time.Since(r.GetCaptureTime().AsTime()))
			}
		}
	}()
	return done, first
}

func openStream(u *user, target string) io.Reader {
	response, err := http.DefaultClient.Do(u.request(http.MethodGet, target, ""))
	if err != nil {
		u.node.t.Fatal(err)
	}
	u.node.t.Cleanup(func() { _ = response.Body.Close() })
	return response.Body
}

func TestFollowThroughAMapChangeToTheEnd(t *testing.T) {
	t.Parallel()
	const delay = 2 * time.Second
	n := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, delay })
	admin, visitor := n.admin(), n.as("")
	must(admin.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "one", MatchId: "a/b"}))
	public, seen := follow(visitor, &mvdv1.FollowMatchRequest{MatchId: "a/b"})
	asPublic, _ := follow(admin, &mvdv1.FollowMatchRequest{MatchId: "a/b", Public: true})
	staff, _ := follow(admin, &mvdv1.FollowMatchRequest{MatchId: "a/b"})
	overlay := openStream(visitor, matchPath("a/b")+":follow?omitFrames=true")

	maps := duel.Serve(t, admin.Client, "one")
	<-seen
	maps <- toygame.Game{Map: "second", Players: duel.Players}
	testbed.Eventually(t, "the second recording", func() bool { return len(admin.match("a/b").GetRecordings()) == 2 })
	must(admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "a/b"}))
	frames := 0
	for _, r := range admin.await("a/b", stored).GetRecordings() {
		frames += int(r.GetFrames())
	}

	for _, result := range []<-chan followed{public, asPublic, staff} {
		got := <-result
		if !errors.Is(got.err, io.EOF) || got.frames != frames || !strings.Contains(got.text, "second") {
			t.Errorf("got %d of %d frames, and then %v", got.frames, frames, got.err)
		}
		if strings.Contains(got.text, toygame.TeamChat) != (result == staff) || result != staff && got.leastLag < delay {
			t.Errorf("staff: %t, least lag: %v, text: %.600s", result == staff, got.leastLag, got.text)
		}
	}
	lines := strings.ReplaceAll(string(must(io.ReadAll(overlay))), " ", "")
	if !strings.Contains(lines, `"name":"Sarge"`) || !strings.Contains(lines, `{"team":1,"score":7,"won":false}`) || strings.Contains(lines, "serverTime") {
		t.Errorf("the overlay got %.900s", lines)
	}
}

func TestFollowFromAnotherNode(t *testing.T) {
	t.Parallel()
	database, store := pgtest.Database(t), must(local.New(t.TempDir()))
	shared := func(s *setup) { s.database, s.store, s.LiveDelay = database, store, time.Second }
	here, there := startNode(t, shared).as(""), startNode(t, shared).as("")
	must(here.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "one", MatchId: "m"}))
	result, seen := follow(there, &mvdv1.FollowMatchRequest{MatchId: "m", Public: true})
	duel.Serve(t, here.Client, "one")
	<-seen
	must(there.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "m"}))
	frames := int(there.await("m", stored).GetRecordings()[0].GetFrames())
	if got := <-result; !errors.Is(got.err, io.EOF) || got.frames != frames {
		t.Errorf("got %d of %d frames, and then %v", got.frames, frames, got.err)
	}
}
