// Package receivers tests what a real mvd-server tells webhooks and Discord of a real match.
package receivers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/discordtest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const ownSecret = "whsec_dGhpcnR5LXR3byBieXRlcyB0byBzaWduIGEgdGVzdC4="

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site notes each event in a line, and tries the public link when it hears that a match is public.
type site struct {
	mu    sync.Mutex
	lines []string
}

func (s *site) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	var event struct {
		Type string
		Data struct {
			State      string
			Recordings []struct{ PublicURL string }
		}
		Game *struct {
			Winner string
			Sides  []struct{ Score int }
		}
	}
	must(0, json.Unmarshal(body, &event))
	line := event.Type
	if g := event.Game; g != nil {
		line += fmt.Sprint(" ", g.Winner, g.Sides, event.Data.State)
	}
	if event.Type == "match.public" {
		if response, err := http.Get(event.Data.Recordings[0].PublicURL); err == nil {
			defer response.Body.Close()
			line += " " + response.Status
		}
	}
	if must(standardwebhooks.NewWebhook(ownSecret)).Verify(body, r.Header) != nil {
		line += " with a wrong signature"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, line)
}

// await checks the next events. One that came twice, across a restart, counts once.
func (s *site) await(t *testing.T, want ...string) {
	t.Helper()
	testbed.Eventually(t, strings.Join(want, ", "), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.lines = slices.Compact(s.lines); len(s.lines) < len(want) {
			return false
		}
		if !slices.Equal(s.lines[:len(want)], want) {
			t.Fatalf("got %q, want %q", s.lines, want)
		}
		s.lines = s.lines[len(want):]
		return true
	})
}

func TestAMatchFromItsFirstGameToItsDeletion(t *testing.T) {
	hooks, channel := new(site), discordtest.Start(t)
	receiver := httptest.NewServer(hooks)
	defer receiver.Close()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{
		"--live-delay", "1s", "--discord", channel.URL,
		"--receiver", "name=site events=game.ended,match.stored,match.public,match.updated,match.deleted url=" + receiver.URL + " secret=" + ownSecret,
	}})
	token := strings.TrimSpace(server.CLI().OK(t, "token", "create", "--role", "admin"))
	admin, cli := mvdtest.ConnectWith(t, server.GRPC, mvdclient.Options{Token: token}), server.CLI("MVD_TOKEN="+token)
	log := must(admin.OpenLog(t.Context(), "one", mvdclient.LogOptions{Wait: true}))
	play := func(file []byte) {
		src := must(demo.NewSource(bytes.NewReader(file), int64(len(file))))
		must(0, log.BeginMap(src.Header()))
		must(0, demo.Each(src, log.WriteFrame))
	}

	must(0, log.Start(mvdv1.StartKind_START_KIND_EXACT, "final", nil))
	play(testbed.Game(t, "rematch"))
	hooks.await(t, "game.ended Red[{2} {0}]MATCH_STATE_RECORDING", "game.ended Red[{5} {2}]MATCH_STATE_RECORDING")
	must(admin.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "final", Teams: &mvdv1.TeamNames{Red: "@everyone", Blue: "**B**"}}))
	hooks.await(t, "match.updated")
	must(0, log.Stop())
	must(0, log.Close(t.Context()))
	hooks.await(t, "match.stored", "match.public 200 OK")

	post := channel.Await("@\u200beveryone 2 – 0 \\*\\*B\\*\\*")
	link := post.Embeds[0].URL
	api := strings.Replace(link, "/matches/", "/v1/matches/", 1)
	if code, body := server.Get(api); code != http.StatusOK || !bytes.Contains(body, []byte("MATCH_STATE_STORED")) {
		t.Errorf("the post's link gives %d %s", code, body)
	}
	watch := must(admin.WatchMatches(t.Context(), &mvdv1.WatchMatchesRequest{Cursor: "0"}))
	for e := must(watch.Recv()); e.GetEvent() != mvdv1.MatchEvent_MATCH_EVENT_STORED; e = must(watch.Recv()) {
		if e.GetMatch() != nil && e.GetEvent() == mvdv1.MatchEvent_MATCH_EVENT_UNSPECIFIED {
			t.Errorf("a watch gets an event that it does not know: %v", e)
		}
	}

	server.Term()
	server.Restart()
	if listed := cli.OK(t, "link", "list", "final"); !strings.Contains(listed, link) {
		t.Errorf("the links are %s", listed)
	}
	cli.OK(t, "link", "revoke", link)
	if code, _ := server.Get(link); code != http.StatusUnauthorized {
		t.Errorf("the revoked link gives %d", code)
	}
	admin = mvdtest.ConnectWith(t, server.GRPC, mvdclient.Options{Token: token})
	must(admin.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{
		MatchId: "final", Correction: &mvdv1.Correction{Kind: mvdv1.CorrectionKind_CORRECTION_KIND_VOID, Game: 1},
	}))
	if post = channel.Await("void"); len(channel.Messages()) != 1 || strings.Contains(post.Text(), "http") {
		t.Errorf("after a correction, the channel has %+v", channel.Messages())
	}
	cli.OK(t, "delete", "final")
	hooks.await(t, "match.updated", "match.deleted")
}
