package notify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

const delay = 90 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a node in simulated time, whose requests go straight to a handler.
type rig struct {
	t      *testing.T
	source string
	log    proc.Buffer
	cat    *catalog.Catalog
	stop   func()

	mu     sync.Mutex
	answer http.HandlerFunc    // nil accepts everything
	tries  map[string][]string // by host: "MATCH TYPE"
}

func simulate(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t, &rig{t: t, source: filepath.Join(t.TempDir(), "catalog.db"), stop: func() {}, tries: map[string][]string{}})
	})
}

func at(host string) *url.URL {
	return &url.URL{Scheme: "http", Host: host, Path: "/hooks/private-part", RawQuery: "key=hush"}
}

// start stops the node if it runs, and starts it with other settings.
func (r *rig) start(config Config) {
	r.stop()
	config.Secret, config.LiveDelay = secret, delay
	r.cat, r.stop = nodeWith(r.t, r.source, &r.log, config, r)
}

func (r *rig) answerWith(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	var payload struct{ Type, Data string }
	_ = json.NewDecoder(must(request.GetBody())).Decode(&payload) // a post has neither
	r.mu.Lock()
	r.tries[request.URL.Host] = append(r.tries[request.URL.Host], payload.Data+" "+payload.Type)
	answer, recorder := r.answer, httptest.NewRecorder()
	r.mu.Unlock()
	if answer != nil {
		answer(recorder, request)
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// wantTries checks the requests to a host since the last check, in any order.
func (r *rig) wantTries(host string, want ...string) {
	r.t.Helper()
	r.pass(100 * time.Millisecond)
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Sorted(slices.Values(r.tries[host])); !slices.Equal(got, want) {
		r.t.Errorf("%s got %q, want %q", host, got, want)
	}
	delete(r.tries, host)
}

// played returns a match that has just been stored. In each of its games of ten minutes, Ann is red and Bob blue.
func played(id string, scores ...[2]int) *match.Match {
	const length = 10 * time.Minute
	m := match.New(id, "one", match.OriginBot, nil, match.Now().Add(-time.Duration(len(scores))*length))
	for i, score := range scores {
		start := m.StartTime.Add(time.Duration(i) * length)
		game := match.Game{Number: 1, EndMS: length.Milliseconds(), Finished: true}
		for side, name := range []string{"Ann", "Bob"} {
			game.Teams = append(game.Teams, match.GameTeam{Name: name + "s", Score: score[side], Won: score[side] > score[1-side]})
			game.Players = append(game.Players, match.GamePlayer{Name: name, Team: 1 + side, Score: &score[side], Kills: score[side]})
		}
		m.Record(match.Recording{
			Number: i + 1, Stored: true, Map: "dm6", StartTime: start, EndTime: start.Add(length), DurationMS: length.Milliseconds(),
			ResultVersion: 1 << 10, Games: []match.Game{game},
		})
	}
	m.Stop(match.EndStopped, match.Now())
	m.Seal()
	m.Conclude()
	return m
}

func store(t *testing.T, cat *catalog.Catalog, m *match.Match) *match.Match {
	must(0, cat.Update(t.Context(), m.ServerID, func(tx *catalog.Tx) error {
		if err := tx.Insert(t.Context(), m); err != nil {
			return err
		}
		return tx.Save(t.Context(), m, catalog.EventStored)
	}))
	return m
}

func (r *rig) store(m *match.Match) *match.Match { return store(r.t, r.cat, m) }

func (r *rig) update(m *match.Match, change func(*match.Match)) {
	must(r.cat.Change(r.t.Context(), m, func(tx *catalog.Tx, m *match.Match) error {
		return tx.Apply(r.t.Context(), m, change, catalog.EventUpdated)
	}))
}

func (r *rig) delete(m *match.Match) {
	must(r.cat.Change(r.t.Context(), m, func(tx *catalog.Tx, m *match.Match) error { return tx.Delete(r.t.Context(), m) }))
}

func label(m *match.Match) { m.SetLabel("league", "cup") }
