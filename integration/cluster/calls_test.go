package cluster

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/clustertest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

var duel = toygame.Game{Map: "q3dm6", Players: []string{"Anarki", "Bones"}}

// starter starts a cluster's nodes.
type starter func(*clustertest.Cluster) *clustertest.Cluster

// onEachWayToPostgres runs a test with nodes that reach PostgreSQL directly, and through PgBouncer in each mode.
func onEachWayToPostgres(t *testing.T, test func(*testing.T, starter)) {
	t.Parallel()
	t.Run("direct", func(t *testing.T) {
		t.Parallel()
		test(t, (*clustertest.Cluster).Start)
	})
	for _, mode := range pgtest.PoolModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, func(c *clustertest.Cluster) *clustertest.Cluster { return c.BehindPooler(t, mode).Start() })
		})
	}
}

func TestAnyNodeAnswersAnyCall(t *testing.T) { onEachWayToPostgres(t, anyNodeAnswersAnyCall) }

func anyNodeAnswersAnyCall(t *testing.T, start starter) {
	var mu sync.Mutex
	var announced []string
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event struct{ Type string }
		_ = json.NewDecoder(r.Body).Decode(&event) // an empty type fails the test
		mu.Lock()
		defer mu.Unlock()
		announced = append(announced, event.Type)
	}))
	defer site.Close()
	cluster := start(clustertest.New(t, 3, "--webhook", site.URL, "--webhook-secret", "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5"))
	a, b, c := mvdtest.Connect(t, cluster.Nodes[0].GRPC), mvdtest.Connect(t, cluster.Nodes[1].GRPC), mvdtest.Connect(t, cluster.Nodes[2].GRPC)
	ctx := t.Context()

	duel.Serve(t, a.Client, "s1")
	testbed.Eventually(t, "node b to see the server on node a", func() bool {
		reply, _ := b.ListServers(ctx, &mvdv1.ListServersRequest{})
		return slices.ContainsFunc(reply.GetServers(), func(s *mvdv1.Server) bool { return s.GetNode() == "a" && len(s.GetPlayers()) == 2 })
	})
	watch, err := c.WatchMatches(ctx, &mvdv1.WatchMatchesRequest{})
	check(t, err)
	await := func(event mvdv1.MatchEvent) {
		for {
			reply, err := watch.Recv()
			if check(t, err); reply.GetEvent() == event {
				return
			}
		}
	}
	await(mvdv1.MatchEvent_MATCH_EVENT_UNSPECIFIED)
	_, err = b.StartMatch(ctx, &mvdv1.StartMatchRequest{ServerId: "s1", MatchId: "final"})
	check(t, err)
	await(mvdv1.MatchEvent_MATCH_EVENT_STARTED)
	_, err = c.StopMatch(ctx, &mvdv1.StopMatchRequest{MatchId: "final"})
	check(t, err)
	await(mvdv1.MatchEvent_MATCH_EVENT_STORED)
	if _, files := b.Stored("final"); mvdtest.ServerTimes(t, files[0])[0] != duel.Frame(0).ServerTime {
		t.Error("the pre-roll is missing")
	}

	testbed.Eventually(t, "the webhook", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return slices.Contains(announced, "match.stored")
	})
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(announced, []string{"match.started", "match.stored"}) {
		t.Errorf("three nodes announced %v", announced)
	}
}

func TestRevokingEndsAStreamOnAnotherNode(t *testing.T) {
	onEachWayToPostgres(t, revokingEndsAStreamOnAnotherNode)
}

func revokingEndsAStreamOnAnotherNode(t *testing.T, start starter) {
	cluster, ctx := start(clustertest.New(t, 2)), t.Context()
	as := func(node int, secret string) *mvdclient.Client {
		client, err := mvdclient.Dial(cluster.Nodes[node].GRPC, mvdclient.Options{Token: secret})
		check(t, err)
		t.Cleanup(func() { check(t, client.Close()) })
		return client
	}
	first, err := as(0, "").CreateToken(ctx, &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_ADMIN})
	check(t, err)
	admin := as(0, first.GetSecret())
	bot, err := admin.CreateToken(ctx, &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_BOT})
	check(t, err)
	other := as(1, bot.GetSecret())
	watch, err := other.WatchMatches(ctx, &mvdv1.WatchMatchesRequest{})
	check(t, err)
	_, err = watch.Recv()
	check(t, err)

	_, err = admin.RevokeToken(ctx, &mvdv1.RevokeTokenRequest{TokenId: bot.GetToken().GetTokenId()})
	check(t, err)
	if _, err := watch.Recv(); status.Code(err) != codes.Unauthenticated {
		t.Errorf("the watch ended with %v", err)
	}
}

func TestMovingFromSQLite(t *testing.T) {
	t.Parallel()
	cluster := clustertest.New(t, 1)
	single := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", clustertest.Storage}, Env: cluster.S3.Env()})
	api := mvdtest.Connect(t, single.GRPC)
	log, err := api.OpenLog(t.Context(), "s1", mvdclient.LogOptions{})
	check(t, err)
	check(t, log.BeginMap(duel.Header()))
	check(t, log.Start(mvdv1.StartKind_START_KIND_EXACT, "final", map[string]string{"season": "9"}))
	check(t, log.WriteFrame(duel.Frame(0)))
	check(t, log.Close(t.Context()))
	before, _ := api.Stored("final")
	single.Term()

	rebuild := exec.Command(mvdtest.Binary(t, "mvd-server"), "rebuild", "--database", cluster.Database, "--storage", clustertest.Storage)
	rebuild.Env, rebuild.Dir = proc.Env(cluster.S3.Env()...), t.TempDir()
	if code := proc.Start(t, rebuild).Wait(); code != 0 {
		t.Fatalf("rebuild exited %d", code)
	}
	after, _ := mvdtest.Connect(t, cluster.Start().Addr()).Stored("final")
	for _, r := range append(before.GetRecordings(), after.GetRecordings()...) {
		r.DownloadUrl, r.PublicUrl = "", ""
	}
	if !proto.Equal(before, after) {
		t.Errorf("the match was\n%v\nand is\n%v", before, after)
	}
}
