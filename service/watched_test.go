package service

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

// livePage asks for the news of the match "m" as the page does, and keeps what it gets.
type livePage struct {
	*user
	query, cursor, stamp string
	dueInMS              int
	runs                 map[[2]int][]string // frames, by recording and run
	chat                 []string
}

func (p *livePage) ask() {
	var news struct {
		Next, Stamp string
		DueInMS     int
		Updates     []struct {
			Recording int
			Events    []struct{ Kind, Text string }
			Pieces    []struct {
				Run    int
				Frames []json.RawMessage
			}
		}
	}
	r := p.get("/viewer/matches/m/live?after=" + p.cursor + p.query)
	wantReply(p.node.t.(*testing.T), r, http.StatusOK, "next")
	must(0, json.Unmarshal(r.body, &news))
	if p.cursor, p.stamp, p.dueInMS = news.Next, news.Stamp, news.DueInMS; p.runs == nil {
		p.runs = map[[2]int][]string{}
	}
	for _, u := range news.Updates {
		for _, piece := range u.Pieces {
			at := [2]int{u.Recording, piece.Run}
			p.runs[at] = append(p.runs[at], framesAsText(piece.Frames)...)
		}
		for _, e := range u.Events {
			if e.Kind == "chat" {
				p.chat = append(p.chat, e.Text)
			}
		}
	}
}

// awaitRun asks until a run of the first recording has so many frames.
func (p *livePage) awaitRun(run, frames int) {
	testbed.Eventually(p.node.t, "the frames", func() bool { p.ask(); return len(p.runs[[2]int{1, run}]) >= frames })
}

// fetchRun returns the frames that a route for one run gives.
func (p *livePage) fetchRun(folder string, run int) []string {
	var answer struct{ Frames []json.RawMessage }
	r := p.get(fmt.Sprintf("/viewer/matches/m/%s/1/runs/%d?%s", folder, run, p.query))
	wantReply(p.node.t.(*testing.T), r, http.StatusOK, "frames")
	must(0, json.Unmarshal(r.body, &answer))
	return framesAsText(answer.Frames)
}

func framesAsText(frames []json.RawMessage) (texts []string) {
	for _, f := range frames {
		texts = append(texts, string(f))
	}
	return texts
}

// burst starts the match "m", and returns a function that plays frames as fast as they are taken.
func burst(u *user) (log *mvdclient.Log, play func(frames int)) {
	log = must(u.OpenLog(u.node.t.Context(), "one", mvdclient.LogOptions{}))
	must(0, log.BeginMap(duel.Header()))
	must(0, log.Start(mvdv1.StartKind_START_KIND_CONSOLE, "m", nil))
	n := 0
	return log, func(frames int) {
		for end := n + frames; n < end; n++ {
			must(0, log.WriteFrame(duel.Frame(n)))
		}
		testbed.Eventually(u.node.t, "acknowledgements", func() bool { return log.Status().Backlog == 0 })
	}
}

func TestAPageGetsLiveWhatTheReplayHas(t *testing.T) {
	t.Parallel()
	const run = demo.KeyframeInterval
	database, store := pgtest.Database(t), must(local.New(t.TempDir()))
	shared := func(s *setup) { s.database, s.store = database, store }
	here, there := startNode(t, shared).as(""), startNode(t, shared).as("")
	log, play := burst(here)
	play(6*run + 10)

	page := &livePage{user: here}
	page.awaitRun(6, 10)
	page.user = there // the cursor is as good on a node that has yet to read the match
	play(run)
	page.awaitRun(7, 10)
	for number := range 5 { // from before the page came
		page.runs[[2]int{1, number}] = page.fetchRun("live", number)
	}
	wantReply(t, there.get("/viewer/matches/m/live/1/runs/8"), http.StatusConflict, "not yet")
	wantReply(t, there.get("/viewer/matches/m/live?after=1.-1.0.0.0.0.0"), http.StatusBadRequest, "no cursor")

	must(0, log.Stop())
	here.await("m", stored)
	for number := range 8 {
		if got, want := page.runs[[2]int{1, number}], page.fetchRun("recordings", number); !slices.Equal(got, want) {
			t.Errorf("run %d had %d frames live, and has %d stored:\n%.300v\n%.300v", number, len(got), len(want), got[:min(len(got), 1)], want[0])
		}
	}
	if want := 2 * (7*run + 10); len(page.chat) != want {
		t.Errorf("got %d lines of chat, want %d", len(page.chat), want)
	}
}

func TestAPageLearnsNothingBeforeTheDelay(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, time.Hour })
	admin := n.admin()
	log, play := burst(admin)
	play(2 * demo.KeyframeInterval)
	staff, late := &livePage{user: admin}, []*livePage{{user: n.as("")}, {user: admin, query: "&public"}}
	staff.awaitRun(1, 1)
	late[0].ask()
	stamp := late[0].stamp

	must(0, log.Stop())
	admin.await("m", stored)
	for _, page := range late {
		page.cursor = staff.cursor
		if page.ask(); len(page.runs) > 0 || page.stamp != stamp || page.dueInMS < 3_000_000 {
			t.Errorf("with %q a page has %d runs, the stamp %q and %d ms to wait", page.query, len(page.runs), page.stamp, page.dueInMS)
		}
		wantReply(t, page.get("/viewer/matches/m/live/1/runs/0?"+page.query), http.StatusConflict, "not yet")
		if r := page.get("/viewer/matches/m?" + page.query); !r.says("MATCH_STATE_RECORDING") || r.says("/v1/links/") {
			t.Errorf("with %q the match is %s", page.query, r.body)
		}
	}
}

func TestAPageGetsTeamChatOnlyAsStaff(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, 0 })
	admin := n.admin()
	_, play := burst(admin)
	play(20)
	for page, private := range map[*livePage]bool{{user: admin}: true, {user: admin, query: "&public"}: false, {user: n.as("")}: false} {
		if page.awaitRun(0, 20); slices.Contains(page.chat, toygame.TeamChat) != private || !slices.Contains(page.chat, toygame.Chat) {
			t.Errorf("with %q and the token %q a page gets %.4q", page.query, page.secret, page.chat)
		}
	}
}
