package service

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// playedLoad stands in for the recorder's measure of the load, which on a busy test machine could be anything.
type playedLoad struct{ strained, behind atomic.Bool }

func (l *playedLoad) Strained() error { return loadIf(l.strained.Load() || l.behind.Load()) }
func (l *playedLoad) Behind() error   { return loadIf(l.behind.Load()) }

func loadIf(loaded bool) error {
	if loaded {
		return errors.New("this node waits 66ms for a processor")
	}
	return nil
}

const shedMessage = "recording comes first, and this node waits 66ms for a processor"

func TestCallersAreShedInOrder(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public = true })
	admin, visitor := n.admin(), n.as("")
	reader, bot, server := admin.invite(mvdv1.Role_ROLE_READER), admin.invite(mvdv1.Role_ROLE_BOT), admin.invite(mvdv1.Role_ROLE_SERVER)
	link := admin.importOld("old", nil).GetDownloadUrl()
	const file = "/v1/matches/old/recordings/1"
	reads := []string{"/v1/matches", "/v1/matches/old", "/v1/matches:watch"}
	costly := append(aboutRecording("old"), file+"?format=tvd")
	want := func(u *user, shed bool, routes ...string) {
		t.Helper()
		for _, route := range routes {
			if r := u.firstLine(route); (r.code == 429 && r.says(shedMessage)) != shed || !shed && r.code != 200 {
				t.Errorf("%s: %d %.100q, and shed should be %t", route, r.code, r.body, shed)
			}
		}
	}

	n.load.strained.Store(true)
	want(visitor, true, append(append(reads, costly...), file)...)
	want(reader, false, append(append(reads, costly...), file)...)
	want(visitor, false, "/loadz")

	n.load.behind.Store(true)
	want(reader, true, append(append(reads, costly...), file)...)
	want(bot, true, costly...)
	want(bot, false, append(reads, file, "/v1/servers")...)
	want(visitor, true, link+"?format=tvd")
	want(visitor, false, link, "/healthz", "/readyz", "/servers", "/assets/main.js", "/viewer/session")
	want(reader, false, "/metrics")
	wantReply(t, visitor.get("/loadz"), 503, "falling behind: this node waits 66ms for a processor")
	server.record("game", duel)
	wantReply(t, bot.http("POST", "/v1/matches", `{"serverId": "two", "matchId": "next"}`), 200, "")
	wantReply(t, bot.http("POST", "/v1/matches/next:stop", ""), 200, "")
	wantReply(t, admin.http("DELETE", "/v1/matches/game", ""), 200, "")

	n.load.strained.Store(false)
	n.load.behind.Store(false)
	want(visitor, false, append(append(reads, costly...), file, "/loadz")...)
}

func TestRunningViewersAreShedInOrder(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public = true })
	admin, visitor := n.admin(), n.as("")
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	admin.start("one", "game")
	follow := func(u *user) func() (*mvdv1.FollowMatchResponse, error) {
		stream := must(u.FollowMatch(t.Context(), &mvdv1.FollowMatchRequest{MatchId: "game"}))
		must(stream.Recv())
		return stream.Recv
	}
	anonymous, caster, referee := follow(visitor), follow(reader), follow(admin)
	anonymousWatch, _ := visitor.watch(nil)
	readersWatch, _ := reader.watch(nil)
	adminsWatch, _ := admin.watch(nil)

	n.load.strained.Store(true)
	wantCode(t, end(anonymous), codes.ResourceExhausted, shedMessage)
	wantCode(t, end(anonymousWatch.Recv), codes.ResourceExhausted, shedMessage)
	testbed.Eventually(t, "two viewers to stay", func() bool { return admin.get("/metrics").says("\nmvd_live_viewers 2\n") })

	n.load.behind.Store(true)
	for _, err := range []error{end(caster), end(referee), end(readersWatch.Recv)} {
		wantCode(t, err, codes.ResourceExhausted, shedMessage)
	}
	testbed.Eventually(t, "the feeds to end", func() bool { return admin.get("/metrics").says("\nmvd_live_feeds 0\n") })
	admin.start("two", "next")
	if e := must(adminsWatch.Recv()); e.GetMatch().GetMatchId() != "next" {
		t.Errorf("the admin's watch got %v", e)
	}
}

func TestRunningConversionIsShed(t *testing.T) {
	t.Parallel()
	store := new(hookedStore)
	n := startNode(t, store.install)
	u := n.as("")
	link := u.importOld("old", nil).GetDownloadUrl()
	n.awaitIdleJobs()
	abandoned := make(chan struct{})
	store.before(func(ctx context.Context, _ string) error {
		n.load.behind.Store(true)
		<-ctx.Done()
		close(abandoned)
		return ctx.Err()
	})
	wantReply(t, u.get(link+"?format=tvd"), 429, shedMessage)
	<-abandoned
}

func TestEveryRefusalIsCountedAndAFloodIsSummarized(t *testing.T) {
	t.Parallel()
	const flood = 50
	n := startNode(t, func(s *setup) { s.Public = true })
	admin, visitor := n.admin(), n.as("")
	n.load.strained.Store(true)
	for range flood {
		wantReply(t, visitor.get("/v1/matches"), 429, shedMessage)
	}
	wantReply(t, admin.get("/metrics"), 200, fmt.Sprintf(`mvd_turned_away_total{caller="anonymous",reason="load"} %d`, flood))
	if !strings.Contains(n.log.String(), "reason=load count=1 call=ListMatches") {
		t.Error("the first refusal was not logged at once")
	}
	n.stop()
	lines := regexp.MustCompile(`WARN msg="turned callers away" caller=anonymous reason=load count=(\d+)`).FindAllStringSubmatch(n.log.String(), -1)
	logged := 0
	for _, line := range lines {
		logged += must(strconv.Atoi(line[1]))
	}
	if logged != flood || len(lines) > flood/5 {
		t.Errorf("%d lines count %d refusals of %d", len(lines), logged, flood)
	}
}

func TestDownloadsKeepToTheirDescriptors(t *testing.T) {
	t.Parallel()
	store := new(hookedStore)
	n := startNode(t, store.install, func(s *setup) { s.descriptors = 96 })
	admin := n.admin()
	link := admin.importOld("old", nil).GetDownloadUrl()
	n.awaitIdleJobs()
	opened, release, answers := make(chan struct{}, 3), make(chan struct{}), make(chan reply, 3)
	store.before(func(_ context.Context, call string) error {
		if call == "stat" {
			opened <- struct{}{}
			<-release
		}
		return nil
	})
	for _, target := range []string{link, link, "/v1/matches/old/recordings/1"} {
		go func() { answers <- admin.get(target) }()
		<-opened
	}
	wantReply(t, admin.get(link), 429, "too many downloads at once: this node's limit is 2")
	close(release)
	for range 3 {
		wantReply(t, <-answers, 200, "MVD1")
	}
}
