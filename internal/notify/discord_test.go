package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/discordtest"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
)

var toChannel = Config{Receivers: []Receiver{{Discord: true, URL: &url.URL{Scheme: "http", Host: "channel", Path: discordtest.Path}}}}

func (r *rig) channel() *discordtest.Channel {
	channel := discordtest.New(r.t)
	r.answerWith(channel.ServeHTTP)
	return channel
}

// wantPosts checks each post's title, and how often it has been edited.
func (r *rig) wantPosts(channel *discordtest.Channel, want string) {
	r.t.Helper()
	r.pass(time.Second)
	var got []string
	for _, m := range channel.Messages() {
		got = append(got, m.Embeds[0].Title+strings.Repeat(" edited", m.Edits))
	}
	if strings.Join(got, "; ") != want {
		r.t.Errorf("the channel has %q, want %q", got, want)
	}
}

func void(game int) func(*match.Match) {
	return func(m *match.Match) {
		must(0, m.Say(match.Statement{Correction: &match.Correction{Kind: match.Void, Game: game}}, match.Now()))
	}
}

func TestAResultIsPostedOnceItIsPublicAndThenEdited(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		channel := r.channel()
		r.start(Config{})
		old := r.store(played("old", [2]int{9, 9}))
		r.start(toChannel)
		r.update(old, label)
		imported := played("imported", [2]int{1, 0})
		imported.Origin = match.OriginImport
		r.store(imported)
		warmUp := played("warm-up", [2]int{1, 0})
		warmUp.Recordings[0].Games[0].Finished = false
		r.store(warmUp)
		m := r.store(played("final", [2]int{5, 1}, [2]int{2, 3}, [2]int{7, 0}))
		r.pass(delay - 2*time.Second)
		r.start(toChannel)
		r.wantPosts(channel, "")
		r.wantPosts(channel, "Anns 2 – 1 Bobs")

		r.start(toChannel)
		r.update(m, label)
		r.update(m, void(3))
		r.wantPosts(channel, "Anns 2 – 1 Bobs")
		r.pass(delay)
		r.wantPosts(channel, "Anns 1 – 1 Bobs edited")

		channel.Delete(0)
		r.update(m, void(1))
		r.pass(time.Hour)
		r.wantPosts(channel, "Anns 1 – 1 Bobs edited")
		r.wantTries("channel", " ", " ", " ")
	})
}

// lost is a match whose game server has gone after its first game, and which its bot has not stopped.
func lost(id string) *match.Match {
	m := played(id, [2]int{5, 1})
	m.EndReason, m.Progress.Until, m.Progress.Reason = match.EndServerLost, time.Time{}, ""
	return m
}

func TestAContinuationSharesItsMatchsPost(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		channel := r.channel()
		r.start(toChannel)
		first := r.store(lost("final"))
		r.pass(30 * time.Minute)
		r.wantPosts(channel, "")

		rest := played("final-2", [2]int{4, 2})
		rest.SetParts(append(first.AllParts(), match.Part{ID: rest.ID, Key: rest.Key}))
		must(0, r.cat.Update(t.Context(), "one", func(tx *catalog.Tx) error {
			must(0, tx.Insert(t.Context(), rest))
			must(0, tx.Link(t.Context(), rest))
			return tx.Save(t.Context(), rest, catalog.EventStored)
		}))
		r.pass(delay)
		r.wantPosts(channel, "Anns 2 – 0 Bobs")

		// A match that never goes on is posted in the end, and decided when it is stopped.
		abandoned := r.store(lost("abandoned"))
		r.pass(resumeTime + time.Minute)
		channel.Await("not decided")
		must(r.cat.Change(t.Context(), abandoned, func(tx *catalog.Tx, m *match.Match) error {
			return tx.Apply(t.Context(), m, func(m *match.Match) { m.Stop(match.EndStopped, match.Now()) })
		}))
		r.pass(2 * delay)
		r.wantPosts(channel, "Anns 2 – 0 Bobs; Anns 5 – 1 Bobs edited")
	})
}

func TestPostsRideOutAnOutageAndKeepToTheRateLimit(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.answerWith(refuseWith(http.StatusBadGateway))
		r.start(toChannel)
		for i := range 12 {
			r.store(played(fmt.Sprint(i), [2]int{i, 20}))
		}
		r.pass(delay + 10*time.Second)
		channel := r.channel()
		r.start(toChannel)
		r.pass(time.Minute)
		if n := len(channel.Messages()); n != 12 || channel.Limited() > 0 || strings.Contains(r.log.String(), "s3cret") {
			t.Errorf("%d posts, %d requests over the limit, and the log has %s", n, channel.Limited(), r.log.String())
		}
	})
}

func TestAPostWithNoAnswerIsNotMadeAgain(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		channel := discordtest.New(r.t)
		r.answerWith(func(w http.ResponseWriter, request *http.Request) {
			channel.ServeHTTP(w, request)
			httptrace.ContextClientTrace(request.Context()).WroteRequest(httptrace.WroteRequestInfo{})
			<-request.Context().Done()
		})
		r.start(toChannel)
		r.store(played("final", [2]int{5, 1}))
		r.pass(delay + time.Second)
		r.start(toChannel)
		r.pass(time.Hour)
		r.wantPosts(channel, "Anns 5 – 1 Bobs")
	})
}

func TestNodesPostEachResultOnce(t *testing.T) {
	t.Parallel()
	channel, source := discordtest.Start(t), pgtest.Database(t)
	config := Config{Receivers: []Receiver{{Discord: true, URL: must(url.Parse(channel.URL))}}}
	first, _ := nodeWith(t, source, io.Discard, config, nil)
	second, _ := nodeWith(t, source, io.Discard, config, nil)
	for i, cat := range []*catalog.Catalog{first, second, first, second} {
		store(t, cat, played(fmt.Sprint(i), [2]int{i, 20}))
	}
	testbed.Eventually(t, "every post", func() bool {
		waiting, _, err := first.Backlog(t.Context(), config.Receivers[0].queue())
		return len(channel.Messages()) >= 4 && waiting == 0 && err == nil
	})
	if n := len(channel.Messages()); n != 4 {
		t.Errorf("4 results came as %d posts", n)
	}
}
