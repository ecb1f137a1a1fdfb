package league

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

const webhookSecret = "whsec_YSBrZXkgdGhhdCBvbmx5IHRlc3RzIGV2ZXIgdXNl"

// site is a league's web site. It downloads each demo from inside its webhook handler.
type site struct {
	mu      sync.Mutex
	up      bool
	refused int
	seen    map[string]bool     // events' ids
	events  map[string][]string // by match
}

func startSite(t *testing.T) (*site, string) {
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	s := &site{seen: map[string]bool{}, events: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.up {
			s.refused++
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		var event struct {
			Type string
			Data match
		}
		body, err := io.ReadAll(r.Body)
		if err = errors.Join(err, verifier.Verify(body, r.Header), json.Unmarshal(body, &event)); err != nil {
			t.Errorf("the webhook %s: %v", body, err)
		}
		if event.Type == "match.stored" {
			for _, recording := range event.Data.Recordings {
				if err := checkDownload(http.DefaultClient, recording); err != nil {
					t.Errorf("%s, inside its webhook: %v", event.Data.MatchID, err)
				}
			}
		}
		if id := r.Header.Get("Webhook-Id"); !s.seen[id] {
			s.seen[id] = true
			s.events[event.Data.MatchID] = append(s.events[event.Data.MatchID], event.Type)
		}
	}))
	t.Cleanup(server.Close)
	return s, server.URL
}

func (s *site) with(fn func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fn()
}

// night is ten servers. Match game-0 is a best of three, nobody stops game-1,
// and game-2 is started twice.
type night struct {
	t          *testing.T
	server     *mvdtest.Server
	bucket     *s3test.Server
	site       *site
	admin, bot caller
	secrets    []string
}

const servers = 10

var bestOfThree = []string{"q3dm6", "q3dm13", "q3tourney4"}

func game(server int, level string) toygame.Game {
	return toygame.Game{Map: level, Players: []string{fmt.Sprintf("^1Red^7Star%d", server), "Doom"}}
}

func TestLeagueNight(t *testing.T) {
	t.Parallel()
	n, certs := &night{t: t, bucket: s3test.Start(t)}, tlstest.New(t)
	var hook string
	n.site, hook = startSite(t)
	config := filepath.Join(t.TempDir(), "mvd.yaml")
	write(t, config, fmt.Sprintf("tls-cert: %s\ntls-key: %s\nstorage: %s\nwebhook: [%s]\nidle-limit: 1s\nlog-level: debug\n",
		certs.CertFile, certs.KeyFile, s3test.URL("league"), hook))
	n.server = mvdtest.NewServer(t, mvdtest.Options{
		Flags: []string{"--config", config}, TLS: certs, Env: append(n.bucket.Env(), "MVD_WEBHOOK_SECRET="+webhookSecret),
	})
	n.admin = firstToken(t, n.server)
	n.server.Restart()
	n.bot = n.admin.invite("BOT", "")
	n.secrets = []string{webhookSecret, n.admin.token, n.bot.token}

	n.play(certs)
	n.announce()
	before := n.check()

	n.stop()
	files, _ := filepath.Glob(filepath.Join(n.server.Data, "catalog.db*"))
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	if r := command(t, n.server.Env, "rebuild", "--data", n.server.Data, "--config", config); r.Code != 0 || !strings.HasPrefix(r.Stdout, "11 added") {
		t.Fatalf("rebuild: %+v", r)
	}
	n.admin = firstToken(t, n.server)
	n.server.Restart()
	n.bot = n.admin.invite("BOT", "")
	if after := n.check(); !reflect.DeepEqual(after, before) {
		t.Errorf("the rebuilt list is\n%+v\nand was\n%+v", after, before)
	}
}

func (n *night) play(certs *tlstest.Certs) {
	start := func(i int) {
		n.bot.call(nil, "POST", "/v1/matches", `{"serverId":"eu-%d","matchId":"game-%[1]d","labels":{"league":"cup","table":"%[1]d"}}`, i)
	}
	var nextMap [servers]chan<- toygame.Game
	for i := range servers {
		id := fmt.Sprint("eu-", i)
		token := n.admin.invite("SERVER", id).token
		n.secrets = append(n.secrets, token)
		nextMap[i] = game(i, bestOfThree[0]).Serve(n.t, dial(n.t, n.server, mvdclient.Options{Token: token, CAFile: certs.CAFile}), id)
		start(i)
	}
	start(2)
	n.bot.call(nil, "POST", "/v1/matches", `{"serverId":"absent","matchId":"no-show"}`)
	n.bot.call(nil, "POST", "/v1/matches/no-show:stop", `{"discard":true}`)
	for i := range servers {
		n.bot.await(fmt.Sprint("game-", i), "to record", isRecording)
	}

	nextMap[1] <- toygame.Game{Map: bestOfThree[0]} // everyone has left
	for played, level := range bestOfThree[1:] {
		nextMap[0] <- game(0, level)
		n.bot.await("game-0", "to reach "+level, func(m match) bool { return len(m.Recordings) == played+2 })
	}
	for i := range servers {
		if i != 1 {
			n.bot.call(nil, "POST", fmt.Sprintf("/v1/matches/game-%d:stop", i), "")
		}
	}
	testbed.Eventually(n.t, "every match to be stored", func() bool { return len(n.bot.list("state=MATCH_STATE_STORED")) == servers })
	n.bot.call(nil, "PATCH", "/v1/matches/game-3", `{"hold":true,"labels":{"dispute":"lag"}}`)
	testbed.Eventually(n.t, "the manifests", func() bool {
		metrics, _ := fetch(n.server.Client, "GET", n.server.URL+"/metrics", n.bot.token, "")
		return strings.Contains(string(metrics), "\nmvd_uploads_waiting 0\n")
	})
}

// announce brings the site up, after the service has failed to reach it and has been restarted.
func (n *night) announce() {
	s := n.site
	testbed.Eventually(n.t, "failed webhooks", func() bool { return s.with(func() bool { return s.refused > servers }) })
	n.stop()
	s.with(func() bool { s.up = true; return true })
	n.server.Restart()

	want := map[string][]string{"no-show": {"match.cancelled"}}
	for i := range servers {
		want[fmt.Sprint("game-", i)] = []string{"match.started", "match.stored"}
	}
	testbed.Eventually(n.t, "every event", func() bool { return s.with(func() bool { return len(s.seen) >= 2*servers+1 }) })
	if !s.with(func() bool { return reflect.DeepEqual(s.events, want) }) {
		n.t.Errorf("the site heard %v", s.events)
	}
}

func (n *night) stop() {
	if code := n.server.Term(); code != 0 {
		n.t.Fatalf("mvd-server exited %d", code)
	}
	for _, secret := range n.secrets {
		if strings.Contains(n.server.Log(), secret[len(secret)-20:]) {
			n.t.Errorf("the log has the secret %s", secret)
		}
	}
}

// check finds and downloads every match, and returns the list without its links.
func (n *night) check() []match {
	t, files := n.t, 0
	for i := range servers {
		found := n.bot.list(fmt.Sprintf("player=redstar%d&label=league=cup", i))
		if byLabel := n.bot.list(fmt.Sprint("label=table=", i)); len(found) != 1 || len(byLabel) != 1 || byLabel[0].MatchID != found[0].MatchID {
			t.Fatalf("server %d: found %+v by player, and %+v by label", i, found, byLabel)
		}
		m, wantMaps, wantEnd := found[0], bestOfThree[:1], "END_REASON_STOPPED"
		switch i {
		case 0:
			wantMaps = bestOfThree
		case 1:
			wantMaps, wantEnd = []string{bestOfThree[0], bestOfThree[0]}, "END_REASON_IDLE_LIMIT"
		}
		var maps []string
		for _, r := range m.Recordings {
			maps, files = append(maps, r.Map), files+1
			if err := checkDownload(http.DefaultClient, r); err != nil || len(r.Gaps) > 0 || !strings.HasPrefix(r.DownloadURL, n.bucket.Endpoint) {
				t.Errorf("%s: %+v: %v", m.MatchID, r, err)
			}
		}
		if m.MatchID != fmt.Sprint("game-", i) || m.EndReason != wantEnd || !slices.Equal(maps, wantMaps) || m.Hold != (i == 3) {
			t.Errorf("server %d has %+v", i, m)
		}
	}
	if objects, err := fs.Glob(os.DirFS(n.bucket.Dir), "league/matches/*/*.mvd"); len(objects) != files {
		t.Errorf("%d recordings are stored as %q (%v)", files, objects, err)
	}
	all := n.bot.list("")
	for _, m := range all {
		for i := range m.Recordings {
			m.Recordings[i].DownloadURL = ""
		}
	}
	return all
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
