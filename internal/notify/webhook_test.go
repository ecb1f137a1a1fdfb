package notify

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

var (
	key    = []byte("thirty-two bytes to sign a test.")
	secret = "whsec_" + base64.StdEncoding.EncodeToString(key)
)

// site is a receiver that checks signatures from the specification, not with the sender's library.
type site struct {
	url *url.URL

	mu     sync.Mutex
	answer func(event string) int
	taken  []string            // "MATCH TYPE"
	ids    map[string][]string // of every attempt
}

func newSite(t *testing.T, answer func(event string) int) *site {
	s := &site{answer: answer, ids: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, key)
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		var payload struct{ Type, Data string }
		if err := json.Unmarshal(body, &payload); err != nil || r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Errorf("a bad %s: %s, %v", r.Method, body, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		event := payload.Data + " " + payload.Type
		s.ids[event] = append(s.ids[event], r.Header.Get("Webhook-Id"))
		code := s.answer(event)
		if code == http.StatusOK {
			s.taken = append(s.taken, event)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
	}))
	t.Cleanup(server.Close)
	s.url, _ = url.Parse(server.URL + "/hook?key=hush")
	return s
}

func (s *site) await(t *testing.T, what string, cond func() bool) {
	t.Helper()
	testbed.Eventually(t, what, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return cond()
	})
}

func accept(string) int { return http.StatusOK }

// pages stands in for the service. An event's data is only its match's id.
type pages struct{}

func (pages) MatchJSON(_ context.Context, m *catalog.Match) ([]byte, error) {
	return json.Marshal(m.ID)
}

func (pages) PageURL(_ context.Context, m *catalog.Match, _ string) (string, error) {
	return "https://mvd.example/matches/" + m.ID, nil
}

// node runs a sender on a catalog of its own, as a process would.
func node(t *testing.T, source string, log io.Writer, urls ...*url.URL) (cat *catalog.Catalog, stop func()) {
	return nodeWith(t, source, log, Config{URLs: urls, Secret: secret}, nil)
}

// nodeWith sends its requests by a transport, unless that is nil.
func nodeWith(t *testing.T, source string, log io.Writer, config Config, transport http.RoundTripper) (cat *catalog.Catalog, stop func()) {
	cat, err := catalog.Open(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	sender, err := New(t.Context(), config, cat, pages{}, slog.New(slog.NewTextHandler(log, nil)), prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	sender.client.Transport = transport
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = cat.Run(ctx) })
	running.Go(func() { _ = sender.Run(ctx) })
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		_ = cat.Close()
	})
	t.Cleanup(stop)
	return cat, stop
}

func play(t *testing.T, cat *catalog.Catalog, id string, last catalog.EventType) {
	m := catalog.NewMatch(id, "one", catalog.OriginBot, nil, catalog.Now())
	for _, event := range []catalog.EventType{catalog.EventCreated, catalog.EventStarted, catalog.EventEnded, last} {
		if err := cat.Update(t.Context(), "one", func(tx *catalog.Tx) error { tx.Emit(event, m); return nil }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEventsWaitInOrderAcrossARestart(t *testing.T) {
	t.Parallel()
	picky := newSite(t, func(event string) int {
		if event == "a match.started" {
			return http.StatusFound
		}
		return http.StatusOK
	})
	other, source := newSite(t, accept), filepath.Join(t.TempDir(), "catalog.db")
	cat, stop := node(t, source, io.Discard)
	play(t, cat, "before any webhook", catalog.EventStored)
	stop()

	cat, stop = node(t, source, io.Discard, picky.url, other.url)
	play(t, cat, "a", catalog.EventStored)
	play(t, cat, "b", catalog.EventFailed)
	other.await(t, "the other receiver's events", func() bool { return len(other.taken) == 4 })
	picky.await(t, "the other match, and a retry", func() bool { return len(picky.taken) == 2 && len(picky.ids["a match.started"]) > 1 })
	testbed.Eventually(t, "the answers to be noted", func() bool {
		first, _, _ := cat.Backlog(t.Context(), "webhook-1")
		second, _, _ := cat.Backlog(t.Context(), "webhook-2")
		return first == 1 && second == 0
	})
	stop()

	mended := newSite(t, accept)
	node(t, source, io.Discard, mended.url, other.url)
	mended.await(t, "what was waiting", func() bool { return len(mended.taken) == 2 })
	if got, want := slices.Concat(picky.taken, mended.taken), []string{"b match.started", "b match.failed", "a match.started", "a match.stored"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	ids := slices.Compact(slices.Concat(picky.ids["a match.started"], mended.ids["a match.started"], mended.ids["a match.stored"]))
	if len(ids) != 2 {
		t.Errorf("two events came with the ids %q", ids)
	}
}

func TestNodesDeliverEachEventOnce(t *testing.T) {
	t.Parallel()
	s, source := newSite(t, accept), pgtest.Database(t)
	first, _ := node(t, source, io.Discard, s.url)
	second, _ := node(t, source, io.Discard, s.url)
	for i := range 5 {
		play(t, first, fmt.Sprint("first", i), catalog.EventStored)
		play(t, second, fmt.Sprint("second", i), catalog.EventCancelled)
	}
	s.await(t, "every event", func() bool {
		waiting, _, err := first.Backlog(t.Context(), "webhook-1")
		return len(s.ids) == 20 && waiting == 0 && err == nil
	})
	if len(s.taken) != 20 {
		t.Errorf("20 events came as %q", s.taken)
	}
}

func TestLogHasNoURL(t *testing.T) {
	t.Parallel()
	var log proc.Buffer
	cat, _ := node(t, filepath.Join(t.TempDir(), "catalog.db"), &log, &url.URL{Scheme: "http", Host: testbed.FreeAddr(t), Path: "/hush"})
	play(t, cat, "a", catalog.EventStored)
	testbed.Eventually(t, "a failure", func() bool { return strings.Contains(log.String(), "refused") })
	if strings.Contains(log.String(), "hush") {
		t.Error(log.String())
	}
}

func TestCheckSecret(t *testing.T) {
	for text, good := range map[string]bool{secret: true, "": false, "whsec_c2hvcnQ=": false, strings.Repeat("not base64! ", 9): false} {
		if err := CheckSecret(text); (err == nil) != good {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestOldEventIsDroppedAndTheNextIsTried(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(event string) int {
		if event == "a match.started" {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	var log proc.Buffer
	source := filepath.Join(t.TempDir(), "catalog.db")
	_, stop := node(t, source, io.Discard, s.url)
	stop()
	synctest.Test(t, func(t *testing.T) { // its clock is in the year 2000, so the event is old
		cat, stop := node(t, source, io.Discard)
		play(t, cat, "a", catalog.EventStored)
		stop()
	})
	node(t, source, &log, s.url)
	s.await(t, "the next event", func() bool { return slices.Equal(s.taken, []string{"a match.stored"}) })
	if tries := len(s.ids["a match.started"]); tries != 1 || !strings.Contains(log.String(), "gave up") {
		t.Errorf("%d tries, and the log has %s", tries, log.String())
	}
}
