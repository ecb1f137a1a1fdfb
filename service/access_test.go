package service

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// hello opens a game server's stream, and returns the service's first answer.
func (u *user) hello(serverID string) (mvdv1.RecorderService_StreamFramesClient, error) {
	stream := must(u.StreamFrames(u.node.t.Context()))
	_ = stream.Send(&mvdv1.StreamFramesRequest{Hello: &mvdv1.Hello{ServerId: serverID, RunId: "test-run", FirstSequence: 1}}) // Recv has the reason
	_, err := stream.Recv()
	return stream, err
}

// watch opens a watch, and returns it with its first cursor.
func (u *user) watch(r *mvdv1.WatchMatchesRequest) (mvdv1.RecorderService_WatchMatchesClient, string) {
	stream := must(u.WatchMatches(u.node.t.Context(), r))
	return stream, must(stream.Recv()).GetCursor()
}

// end reads a stream until it fails.
func end[T any](recv func() (*T, error)) error {
	for {
		if _, err := recv(); err != nil {
			return err
		}
	}
}

func TestFirstTokenClosesTheService(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	anybody := n.as("")
	watch, _ := anybody.watch(nil)
	wantReply(t, anybody.http("POST", "/v1/tokens", `{"role":"ROLE_BOT"}`), 400, "the first token must be an admin's")
	_, err := api{Service: n.Service}.CreateToken(n.identify(t.Context(), "", "192.0.2.1:1", ""), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_ADMIN})
	wantCode(t, statusOf(err).Err(), codes.PermissionDenied, "mvd-server token")

	admin := anybody.invite(mvdv1.Role_ROLE_ADMIN)
	wantCode(t, end(watch.Recv), codes.Unauthenticated, "a token is needed")
	wantReply(t, anybody.get("/v1/matches"), 401, "a token is needed")
	wantReply(t, n.as(admin.secret+"X").get("/v1/matches"), 401, "not known")
	wantReply(t, admin.http("POST", "/v1/tokens", `{"role":"ROLE_SERVER"}`), 400, "server id")
	wantReply(t, admin.http("POST", "/v1/tokens", `{}`), 400, "role")
	if kept := must(n.parts.Catalog.Tokens(t.Context())); len(kept) != 1 || kept[0].Hash != sum([]byte(admin.secret)) {
		t.Errorf("the catalog has %+v", kept)
	}

	wantReply(t, admin.http("POST", "/v1/tokens/"+admin.secret+":revoke", ""), 200, "revokeTime")
	wantReply(t, anybody.get("/v1/matches"), 401, "a token is needed")
	wantReply(t, admin.get("/v1/matches"), 401, "revoked")
}

func TestGameServerActsOnlyAsItself(t *testing.T) {
	t.Parallel()
	admin := startNode(t).admin()
	server := admin.invite(mvdv1.Role_ROLE_SERVER)
	_, err := server.hello("two")
	wantCode(t, err, codes.PermissionDenied, `"one"`)
	if r := server.record("own", duel); r.GetFrames() != 40 || r.GetDownloadUrl() != "" || r.GetPublicUrl() != "" {
		t.Errorf("a game server sees %v", r)
	}
	admin.importOld("other", nil)
	wantReply(t, server.get(matchPath("other")), 403, "only")
}

func TestNodesShareCallsTokensAndOutages(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t)
	source := database.Database(t)
	first := startNode(t, func(s *setup) { s.database = source })
	second := startNode(t, func(s *setup) { s.database, s.store = source, first.parts.Store })
	admin := first.admin()
	server, bot := admin.invite(mvdv1.Role_ROLE_SERVER), admin.invite(mvdv1.Role_ROLE_BOT)
	frames := must(second.as(server.secret).hello("one"))
	watch, _ := second.as(bot.secret).watch(nil)

	link := must(url.Parse(admin.importOld("old", nil).GetDownloadUrl()))
	if e := must(watch.Recv()); e.GetMatch().GetMatchId() != "old" {
		t.Errorf("the other node's watch got %v", e)
	}
	wantReply(t, second.as("").get(link.Path), 200, "MVD1")
	testbed.Eventually(t, "the other node's server", func() bool { return admin.get("/v1/servers").says(`"one"`) })

	admin.revoke(server)
	admin.revoke(bot)
	wantCode(t, end(frames.Recv), codes.Unauthenticated, "revoked")
	wantCode(t, end(watch.Recv), codes.Unauthenticated, "revoked")

	database.Stop()
	for _, call := range []string{
		"GET /v1/matches ", "GET /v1/matches/old ", "GET /v1/matches:watch ", "GET /v1/tokens ", "GET /v1/matches/old/recordings/1 ",
		`POST /v1/matches {"serverId":"one"}`, "POST /v1/matches/old:stop {}", `PATCH /v1/matches/old {"hold":true}`,
		"DELETE /v1/matches/old ", `POST /v1/tokens {"role":"ROLE_BOT"}`,
	} {
		words := strings.Split(call, " ")
		r := admin.http(words[0], words[1], words[2])
		if wantReply(t, r, 503, "the database is unavailable"); r.says(database.Addr) {
			t.Errorf("%s gives the database's address away", call)
		}
	}
	wantReply(t, admin.get("/healthz"), 200, "ok")
	wantReply(t, admin.get("/readyz"), 503, "the database is unavailable")
	wantReply(t, bot.get("/v1/matches"), 401, "revoked")
	database.Restart()
	testbed.Eventually(t, "the database", func() bool { return admin.get(matchPath("old")).code == 200 })
}

func TestRevokingEndsAJSONWatch(t *testing.T) {
	t.Parallel()
	admin := startNode(t).admin()
	bot := admin.invite(mvdv1.Role_ROLE_BOT)
	response, err := http.DefaultClient.Do(bot.request("GET", "/v1/matches:watch", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	admin.importOld("old", nil)
	lines := bufio.NewScanner(response.Body)
	for _, want := range []string{`"cursor"`, "MATCH_EVENT_STORED", "revoked"} {
		if want == "revoked" {
			admin.revoke(bot)
		}
		if !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("got %q, %v; want %q", lines.Text(), lines.Err(), want)
		}
	}
}

func TestLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	admin, anybody := n.admin(), n.as("")
	admin.importOld("old", nil)
	bot := admin.invite(mvdv1.Role_ROLE_BOT)
	r := bot.match("old").GetRecordings()[0]
	if got := anybody.get(r.GetDownloadUrl()); sum(got.body) != r.GetSha256() {
		t.Errorf("the link gave %d %.100q", got.code, got.body)
	}
	for _, changed := range []string{
		strings.Replace(r.GetPublicUrl(), "/links/", "/links/AAAA", 1), "/v1/links/x/y", "/v1/links/~/y",
		"/v1/links/" + n.sealer.Seal(access.ForCookie, time.Now().Add(time.Hour), "key", "1", "false", "-") + "/y",
	} {
		wantReply(t, anybody.get(changed), 403, "not one that this service made")
	}
	admin.revoke(bot)
	wantReply(t, anybody.get(r.GetDownloadUrl()), 403, "revoked")

	brief := startNode(t, func(s *setup) { s.LinkExpiry = time.Second }).as("")
	link := brief.importOld("old", nil).GetDownloadUrl()
	testbed.Eventually(t, "the link to expire", func() bool { return brief.get(link).says("the link has expired") })
}

func TestFirstTokenEndsEarlierLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	anybody := n.as("")
	webhookLink := func() string {
		m := new(mvdv1.Match)
		must(0, protojson.Unmarshal(must(n.MatchJSON(t.Context(), must(n.parts.Catalog.Match(t.Context(), "old")))), m))
		return m.GetRecordings()[0].GetDownloadUrl()
	}
	r := anybody.importOld("old", nil)
	early := []string{r.GetDownloadUrl(), r.GetPublicUrl(), webhookLink()}
	for _, link := range early {
		wantReply(t, anybody.get(link), 200, "MVD1")
	}
	n.admin()
	for _, link := range early {
		wantReply(t, anybody.get(link), 403, "while the service had no tokens")
	}
	wantReply(t, anybody.get(webhookLink()), 200, "MVD1")
}

func TestUnknownTokensAreLimitedBeforeAnyQuery(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	admin := n.admin()
	// With the catalog closed, a query shows as a failure of the database.
	must(0, n.parts.Catalog.Close())
	queries := func(from func(i int) string) (made int) {
		for i := range 2000 {
			c := callerOf(n.identify(t.Context(), fmt.Sprintf("mvd_%012d_secret", i), from(i), ""))
			if errors.Is(c.refusal, catalog.ErrUnavailable) {
				made++
			} else if reasonOf(c.refusal) != reasonTokens {
				t.Fatalf("got %v", c.refusal)
			}
		}
		return made
	}
	begun := time.Now()
	allowed := func(perSecond int) int { return perSecond * (burstTime + 1 + int(time.Since(begun).Seconds())) }
	if made := queries(func(int) string { return "192.0.2.1:1" }); made == 0 || made > allowed(tokenQueriesEach) {
		t.Errorf("one address caused %d queries", made)
	}
	if made := queries(func(i int) string { return fmt.Sprintf("[2001:db8:%x::1]:1", i) }); made <= tokenQueriesEach*burstTime || made > allowed(tokenQueriesAll) {
		t.Errorf("many addresses caused %d queries", made)
	}
	if c := callerOf(n.identify(t.Context(), admin.secret, "192.0.2.1:1", "")); !c.among(admins) {
		t.Errorf("a known token from the same address: %v", c.refusal)
	}
}

func TestHealthWatchesShutNobodyElseOut(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.MaxStreams = 8 })
	link := n.admin().importOld("old", nil).GetDownloadUrl()
	watch := func(from net.IP) error {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: from}}
		dial := func(ctx context.Context, addr string) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", addr) }
		conn := must(grpc.NewClient(n.GRPCAddr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithContextDialer(dial)))
		t.Cleanup(func() { _ = conn.Close() })
		_, err := must(health.NewHealthClient(conn).Watch(t.Context(), &health.HealthCheckRequest{})).Recv()
		return err
	}
	first, second := net.IPv4(127, 0, 0, 1), net.IPv4(127, 0, 0, 2)
	for range 6 {
		must(0, watch(first))
	}
	wantCode(t, watch(first), codes.ResourceExhausted, "this caller has 6, and the rest of this node's 8 are kept for others")
	must(0, errors.Join(watch(second), watch(second)))
	wantCode(t, watch(second), codes.ResourceExhausted, "limit is 8")
	wantReply(t, n.as("").get(link), 200, "MVD1")
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.URL = must(url.Parse("https://mvd.example")) })
	u, host := n.as(""), n.ports.http.Addr().String()
	list, start := "http://"+host+"/v1/matches", `{"serverId":"one"}`
	for name, code := range map[string]int{
		host: 200, "localhost:7961": 200, "[::1]": 200, "MVD.example": 200,
		"other.example": 403, "localhost.other.example": 403, "192.0.2.1": 403, "intranet": 403,
	} {
		wantReply(t, u.get(list, "Host", name), code, "")
	}
	for origin, code := range map[string]int{
		"http://" + host: 200, "https://mvd.example": 200, "https://other.example": 403, "null": 403, "http://127.0.0.1:1": 403,
	} {
		wantReply(t, u.get(list, "Origin", origin), code, "")
	}
	wantReply(t, u.http("POST", list, start, "Origin", "https://other.example"), 403, "another site")
	if !strings.Contains(n.log.String(), "whoever reaches this URL is an admin") {
		t.Error("nothing warns that a proxy opens a service with no tokens to everyone")
	}

	admin := n.admin()
	wantReply(t, admin.get(list, "Host", "any.example", "Origin", "https://other.example"), 200, `"matches":[]`)
	wantReply(t, admin.http("POST", list, start, "Origin", "https://other.example"), 403, "another site")
}

func TestOnlyTokensOrInsecureAllowOtherAddresses(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	if err := n.checkExposure("grpc", ":7960"); err == nil || !strings.Contains(err.Error(), "--insecure") {
		t.Errorf("with no tokens: %v", err)
	}
	n.admin()
	insecure := startNode(t, func(s *setup) { s.Insecure = true })
	for _, allowed := range []*node{n, insecure} {
		if err := allowed.checkExposure("grpc", ":7960"); err != nil {
			t.Error(err)
		}
	}
	for name, code := range map[string]int{"192.0.2.1:7961": 200, "mvd:7961": 200, "other.example": 403} {
		wantReply(t, insecure.as("").get("/v1/matches", "Host", name), code, "")
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	admin := startNode(t, func(s *setup) { s.MaxStreams = 1 }).admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	reader.watch(nil)
	wantReply(t, reader.get("/v1/matches:watch"), 429, "limit is 1")
	admin.watch(nil)
	first := must(admin.hello("one"))
	_, err := admin.hello("two")
	wantCode(t, err, codes.ResourceExhausted, "limit is 1")
	_, _ = first.CloseSend(), end(first.Recv)
	must(admin.hello("two"))

	_, err = admin.StartMatch(t.Context(), &mvdv1.StartMatchRequest{MatchId: strings.Repeat("x", maxMessage)})
	wantCode(t, err, codes.ResourceExhausted, "16777216")
	wantReply(t, admin.http("POST", "/v1/matches", strings.Repeat(" ", maxBody+1), "Expect", "100-continue"), 413, "1048576")
	wantReply(t, admin.http("POST", "/v1/matches", `{"serverId":"one","labels":{"k":"`+strings.Repeat("v", 257)+`"}}`), 400, "256")
}

func TestRateIsPerCaller(t *testing.T) {
	t.Parallel()
	admin := startNode(t, func(s *setup) { s.Rate = 1 }).admin()
	eager := admin.invite(mvdv1.Role_ROLE_BOT)
	var r reply
	calls := 0
	for ; r.code != 429 && calls < 1000; calls++ {
		r = eager.get("/v1/matches")
	}
	if wantReply(t, r, 429, "1 a second"); calls <= burstTime || r.header.Get("Retry-After") == "" {
		t.Errorf("refused at call %d, with %v", calls, r.header)
	}
	wantReply(t, admin.get("/v1/matches"), 200, "")
	wantReply(t, eager.get("/healthz"), 200, "")
}

func TestDrainEndsEndlessCalls(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	frames := must(n.as("").hello("one"))
	watch, _ := n.as("").watch(nil)
	n.stop()
	wantCode(t, end(watch.Recv), codes.Unavailable, "stopping")
	wantCode(t, end(frames.Recv), codes.Unavailable, "")
}
