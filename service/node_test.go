package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/catalog"
	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
	"github.com/q3mvd/mvd/web"
)

var duel = toygame.Game{Map: "q3dm17", Players: []string{"^1Sarge", "Doom"}}

const (
	recording  = mvdv1.MatchState_MATCH_STATE_RECORDING
	finalizing = mvdv1.MatchState_MATCH_STATE_FINALIZING
	stored     = mvdv1.MatchState_MATCH_STATE_STORED
)

// setup is what a test may change of a node before it starts.
type setup struct {
	Config
	database string
	store    storage.Store
	rules    archive.Rules
	dryRun   bool
	// descriptors stands in for the process's limit, in the quotas of readers' calls.
	descriptors int
}

// node is a whole service in this process, on real ports.
type node struct {
	*Service
	t    testing.TB
	log  proc.Buffer
	load playedLoad
	stop func()
}

func startNode(t testing.TB, change ...func(*setup)) *node {
	t.Helper()
	n, dir := &node{t: t}, t.TempDir()
	s := setup{Config: DefaultConfig(), store: must(local.New(filepath.Join(dir, "store")))}
	s.GRPC, s.HTTP = "127.0.0.1:0", "127.0.0.1:0"
	for _, apply := range change {
		apply(&s)
	}
	p := Parts{
		Catalog: must(catalog.Open(t.Context(), cmp.Or(s.database, filepath.Join(dir, "catalog.db")))),
		Store:   s.store, Scratch: archive.Scratch(t.TempDir()), Metrics: prometheus.NewRegistry(), Pages: web.Handler(),
		Log: slog.New(slog.NewTextHandler(&n.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	var mirror storage.Store
	if p.Catalog.Shared() {
		mirror = p.Store
	}
	p.Spool = must(spool.Open(filepath.Join(dir, "spool"), mirror))
	p.Recorder = recorder.New(recorder.DefaultConfig(), p.Catalog, p.Store, p.Spool, p.Log, p.Metrics)
	p.Archive = &archive.Archive{Catalog: p.Catalog, Store: p.Store, Scratch: p.Scratch, Log: p.Log, Rules: s.rules, DryRun: s.dryRun}
	n.Service = must(New(t.Context(), s.Config, p))
	n.shedder.signals = &n.load
	if s.descriptors > 0 {
		n.limits = newLimits(s.Config, shareDescriptors(s.descriptors))
	}

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, run := range []func(context.Context) error{p.Catalog.Run, p.Recorder.Run, n.Run} {
		running.Go(func() {
			if err := run(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	n.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(func() {
		n.stop()
		_, _ = p.Spool.Close(), p.Catalog.Close()
		if log := n.log.String(); t.Failed() {
			t.Log(log[max(0, len(log)-4000):])
		}
	})
	return n
}

// must is for steps that are not under test. Its panic names the line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// user makes calls with one token, which may be empty.
type user struct {
	*mvdclient.Client
	node       *node
	id, secret string
}

func (n *node) as(secret string) *user {
	client := must(mvdclient.Dial(n.GRPCAddr().String(), mvdclient.Options{Token: secret}))
	n.t.Cleanup(func() { _ = client.Close() })
	return &user{Client: client, node: n, secret: secret}
}

// admin makes a token as "mvd-server token" does.
func (n *node) admin() *user {
	t, secret, err := access.CreateToken(n.t.Context(), n.parts.Catalog, catalog.Token{Name: "first", Role: catalog.RoleAdmin})
	u := n.as(must(secret, err))
	u.id = t.ID
	must(u.ListTokens(n.t.Context(), &mvdv1.ListTokensRequest{}))
	return u
}

// invite makes a token. A game server's is for the server "one".
func (u *user) invite(role mvdv1.Role) *user {
	request := &mvdv1.CreateTokenRequest{Role: role}
	if role == mvdv1.Role_ROLE_SERVER {
		request.ServerId = "one"
	}
	made := must(u.CreateToken(u.node.t.Context(), request))
	guest := u.node.as(made.GetSecret())
	guest.id = made.GetToken().GetTokenId()
	return guest
}

func (u *user) revoke(other *user) {
	must(u.RevokeToken(u.node.t.Context(), &mvdv1.RevokeTokenRequest{TokenId: other.id}))
}

type reply struct {
	code   int
	header http.Header
	body   []byte
}

func (r reply) says(text string) bool { return bytes.Contains(r.body, []byte(text)) }

// request takes a path or a whole URL, and headers as names and values in turn.
func (u *user) request(method, target, body string, headers ...string) *http.Request {
	if strings.HasPrefix(target, "/") {
		target = u.node.URL() + target
	}
	r := must(http.NewRequestWithContext(u.node.t.Context(), method, target, strings.NewReader(body)))
	if u.secret != "" {
		r.Header.Set("Authorization", "Bearer "+u.secret)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host, r.Close = cmp.Or(r.Header.Get("Host"), r.Host), true
	return r
}

func (u *user) http(method, target, body string, headers ...string) reply {
	u.node.t.Helper()
	response, err := http.DefaultClient.Do(u.request(method, target, body, headers...))
	if err != nil {
		u.node.t.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, must(io.ReadAll(response.Body))}
}

func (u *user) get(target string, headers ...string) reply {
	u.node.t.Helper()
	return u.http(http.MethodGet, target, "", headers...)
}

// json makes a call that must succeed.
func (u *user) json(into proto.Message, method, target, body string) {
	u.node.t.Helper()
	r := u.http(method, target, body)
	if err := protojson.Unmarshal(r.body, into); err != nil || r.code != http.StatusOK {
		u.node.t.Fatalf("%s %s: %d %s (%v)", method, target, r.code, r.body, err)
	}
}

func matchPath(id string) string { return "/v1/matches/" + url.PathEscape(id) }

func (u *user) match(id string) *mvdv1.Match {
	u.node.t.Helper()
	m := new(mvdv1.Match)
	u.json(m, http.MethodGet, matchPath(id), "")
	return m
}

// list returns the ids that a query finds.
func (u *user) list(query string) (ids []string) {
	u.node.t.Helper()
	page := new(mvdv1.ListMatchesResponse)
	u.json(page, http.MethodGet, "/v1/matches?"+query, "")
	for _, m := range page.GetMatches() {
		ids = append(ids, m.GetMatchId())
	}
	return ids
}

func (u *user) await(id string, state mvdv1.MatchState) (m *mvdv1.Match) {
	u.node.t.Helper()
	testbed.Eventually(u.node.t, id+" to be "+state.String(), func() bool {
		m = u.match(id)
		return m.GetState() == state
	})
	return m
}

// record plays two seconds of a game as a match on the server "one", and returns its recording.
func (u *user) record(id string, game toygame.Game) *mvdv1.Recording {
	played := must(playback.Play(u.node.t.Context(), u.Client, game.Source(40),
		playback.Options{ServerID: "one", MatchID: id, ConnectLimit: testbed.Patience}))
	return played.Match.GetRecordings()[0]
}

// importOld adds a match that was played long ago.
func (u *user) importOld(id string, labels map[string]string) *mvdv1.Recording {
	game := toygame.Game{Map: catalog.Slug(id), Players: duel.Players}
	imported := must(u.Import(u.node.t.Context(), id+".mvd", labels, bytes.NewReader(game.File(u.node.t, 40))))
	return imported.GetMatch().GetRecordings()[0]
}

func sum(file []byte) string {
	hash := sha256.Sum256(file)
	return hex.EncodeToString(hash[:])
}

func wantCode(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if s := status.Convert(err); s.Code() != code || !strings.Contains(s.Message(), text) {
		t.Errorf("got %v, want %v with %q", err, code, text)
	}
}

func wantReply(t *testing.T, r reply, code int, text string) {
	t.Helper()
	if r.code != code || !r.says(text) {
		t.Errorf("got %d %.300q, want %d with %q", r.code, r.body, code, text)
	}
}
