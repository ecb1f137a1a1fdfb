// Package proxy tests both ports of a real service behind a real nginx, with TLS.
package proxy

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/nginxtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// As a stream, capture is more than nginx's usual limit of 1 MiB.
const capture = "restarts"

var duel = toygame.Game{Map: "q3dm6", Players: []string{"Anarki", "Bones"}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a service with tokens, and nginx in front of it.
type site struct {
	mvdtest.API // an admin, through nginx
	service     *mvdtest.Server
	nginx       *nginxtest.Proxy
	certs       *tlstest.Certs
	addr, token string
	t           *testing.T
}

func startSite(t *testing.T, directives string, flags ...string) *site {
	t.Helper()
	s := &site{certs: tlstest.New(t), addr: testbed.FreeAddr(t), t: t}
	s.service = mvdtest.NewServer(t, mvdtest.Options{Flags: append(flags, "--url", "https://"+s.addr)})
	secret, err := exec.Command(mvdtest.Binary(t, "mvd-server"), "token", "--data", s.service.Data).Output()
	check(t, err)
	s.token = strings.TrimSpace(string(secret))
	s.service.Restart()
	s.nginx = nginxtest.Start(t, nginxtest.Options{Addr: s.addr, GRPC: s.service.GRPC, HTTP: s.service.HTTP, Certs: s.certs, Extra: directives})
	s.API = mvdtest.ConnectWith(t, s.addr, mvdclient.Options{CAFile: s.certs.CAFile, Token: s.token})
	return s
}

// request returns the answer to an admin's HTTP request, which must succeed.
func (s *site) request(method, url, body string) io.Reader {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
	s.t.Cleanup(cancel)
	if strings.HasPrefix(url, "/") {
		url = "https://" + s.addr + url
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	check(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Origin", "https://"+s.addr)
	reply, err := s.certs.HTTPClient().Do(request)
	check(s.t, err)
	s.t.Cleanup(func() { _ = reply.Body.Close() })
	if reply.StatusCode != http.StatusOK {
		s.t.Fatalf("%s %s: %s", method, url, reply.Status)
	}
	return reply.Body
}

// pair is a C and a Go client that play the capture as the matches "c" and "go".
type pair struct {
	*site
	raw      []byte
	input    *os.File
	player   *proc.Process
	source   demo.Source
	log      *mvdclient.Log
	failures atomic.Int32 // of the Go client's streams
}

// startPair returns once both are being recorded.
func (s *site) startPair() *pair {
	t, p := s.t, &pair{site: s}
	t.Helper()
	var err error
	p.raw, err = io.ReadAll(cclient.Raw(t, testbed.Capture(t, capture+".q3raw.zst")))
	check(t, err)
	output, input, err := os.Pipe()
	check(t, err)
	defer output.Close()
	p.input = input
	p.player = cclient.Start(t, cclient.Options{Addr: s.addr, CAFile: s.certs.CAFile, Token: s.token, Match: "c", Input: output})
	_, err = input.Write(p.raw[:len(p.raw)/10])
	check(t, err)

	p.source, err = demo.NewSource(bytes.NewReader(p.raw), int64(len(p.raw)))
	check(t, err)
	p.log, err = s.OpenLog(t.Context(), "go", mvdclient.LogOptions{Wait: true, OnError: func(error) { p.failures.Add(1) }})
	check(t, err)
	check(t, p.log.BeginMap(p.source.Header()))
	check(t, p.log.Start(mvdv1.StartKind_START_KIND_EXACT, "go", nil))
	var first demo.Frame
	check(t, p.source.Next(&first))
	check(t, p.log.WriteFrame(&first))
	for _, id := range []string{"c", "go"} {
		s.Await(id, "to begin", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	}
	return p
}

// finish plays the rest, and checks that both matches are the engine's.
func (p *pair) finish() {
	t := p.t
	t.Helper()
	_, err := p.input.Write(p.raw[len(p.raw)/10:])
	check(t, err)
	check(t, p.input.Close())
	check(t, demo.Each(p.source, p.log.WriteFrame))
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	check(t, p.log.Close(ctx))
	if code := p.player.Wait(); code != 0 {
		t.Fatalf("the C client exited %d", code)
	}
	for _, id := range []string{"c", "go"} {
		if _, files := p.Stored(id); !bytes.Equal(mvdtest.FrameBytes(t, files[0]), mvdtest.FrameBytes(t, mvdtest.EngineFile(t, capture))) {
			t.Errorf("match %s is not the engine's", id)
		}
	}
}

func (p *pair) wantNoBreak() {
	p.t.Helper()
	if log := p.player.Log(); strings.Contains(log, "cannot stream") || p.failures.Load() > 0 {
		p.t.Errorf("%d of the Go client's streams broke, and the C client said:\n%s", p.failures.Load(), log)
	}
}

func TestLongStreamsOutlastAReload(t *testing.T) {
	t.Parallel()
	p := startSite(t, "").startPair()
	p.nginx.Reload()
	p.finish()
	p.wantNoBreak()
}

// With this setting nginx sends GOAWAY as soon as it has taken a request.
func TestStreamsGoOnAfterAGoAwayThatCoversThem(t *testing.T) {
	t.Parallel()
	p := startSite(t, "keepalive_timeout 0;").startPair()
	p.finish()
	p.wantNoBreak()
}

func TestStreamsResumeAfterTheServiceWasAway(t *testing.T) {
	t.Parallel()
	p := startSite(t, "").startPair()
	p.service.Kill()
	p.nginx.Await("nginx had no service to pass to", func() bool { return strings.Count(p.nginx.Log(), "Connection refused") >= 4 })
	p.service.Restart()
	p.finish()
}

func TestRefusalsKeepTheirStatusAndReason(t *testing.T) {
	t.Parallel()
	s := startSite(t, "", "--max-matches", "1")
	_, err := s.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "s1", MatchId: "first"})
	check(t, err)
	if _, err := s.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "s2"}); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("a second start gave %v", err)
	}
	for token, want := range map[string]string{s.token: "waiting for room", "wrong": "token"} {
		player := cclient.Start(t, cclient.Options{Addr: s.addr, CAFile: s.certs.CAFile, Token: token, Match: "m", File: testbed.Capture(t, capture+".q3raw.zst")})
		player.Await("it said "+want, func() bool { return strings.Contains(player.Log(), want) })
		player.Kill()
	}
}

func TestImportAndDownloads(t *testing.T) {
	t.Parallel()
	s, file := startSite(t, ""), duel.File(t, 25_000)
	if len(file) <= 1<<20 {
		t.Fatalf("the file has %d bytes, which is within nginx's usual limit", len(file))
	}
	reply, err := s.Import(t.Context(), "old.mvd", nil, bytes.NewReader(file))
	check(t, err)
	match, files := s.Stored(reply.GetMatch().GetMatchId())
	if !bytes.Equal(mvdtest.FrameBytes(t, files[0]), mvdtest.FrameBytes(t, file)) {
		t.Error("the frames changed on the way")
	}
	link := match.GetRecordings()[0].GetDownloadUrl()
	got, err := io.ReadAll(s.request(http.MethodGet, link, ""))
	if err != nil || !bytes.Equal(got, files[0]) || !strings.HasPrefix(link, "https://"+s.addr+"/") {
		t.Errorf("%s gave %d bytes of %d: %v", link, len(got), len(files[0]), err)
	}
	if page, err := io.ReadAll(s.request(http.MethodGet, "/", "")); err != nil || !bytes.Contains(page, []byte("<html")) {
		t.Errorf("the page is %.80q: %v", page, err)
	}
}

func TestWatchesPassEachEventAtOnce(t *testing.T) {
	t.Parallel()
	s := startSite(t, "")
	duel.Serve(t, s.Client, "s1")
	lines := bufio.NewScanner(s.request(http.MethodGet, "/v1/matches:watch", ""))
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	watch, err := s.WatchMatches(ctx, &mvdv1.WatchMatchesRequest{})
	check(t, err)
	await := func(event mvdv1.MatchEvent) {
		t.Helper()
		for seen := false; !seen; {
			reply, err := watch.Recv()
			check(t, err)
			seen = reply.GetEvent() == event
		}
		for !strings.Contains(lines.Text(), event.String()) {
			if !lines.Scan() {
				t.Fatalf("the HTTP watch ended before %v: %v", event, lines.Err())
			}
		}
	}
	_, err = watch.Recv() // its first cursor
	check(t, err)
	s.request(http.MethodPost, "/v1/matches", `{"serverId": "s1", "matchId": "final"}`)
	await(mvdv1.MatchEvent_MATCH_EVENT_STARTED)
	s.request(http.MethodPost, "/v1/matches/final:stop", "{}")
	await(mvdv1.MatchEvent_MATCH_EVENT_STORED)
}
