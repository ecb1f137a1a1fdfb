package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
)

var engines = map[string]func(testing.TB) string{
	"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "a b?#%.db") },
	"postgres": pgtest.Database,
}

var epoch = time.Date(2030, 1, 1, 20, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t testing.TB, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

// node opens a catalog, and runs it until the test ends.
func node(t testing.TB, source string) *Catalog {
	t.Helper()
	c, err := Open(t.Context(), source)
	must(t, err)
	done := make(chan error)
	go func() { done <- c.Run(t.Context()) }()
	t.Cleanup(func() { must(t, errors.Join(<-done, c.Close())) })
	return c
}

// onEach runs a test on an empty catalog of each engine. other is a second
// node where there can be one, and otherwise c.
func onEach(t *testing.T, test func(t *testing.T, c, other *Catalog)) {
	t.Parallel()
	for name, create := range engines {
		t.Run(name, func(t *testing.T) {
			source := create(t)
			c := node(t, source)
			if c.Shared() {
				test(t, c, node(t, source))
			} else {
				test(t, c, c)
			}
		})
	}
}

func update(t testing.TB, c *Catalog, fn func(ctx context.Context, tx *Tx) error) {
	t.Helper()
	must(t, c.Update(t.Context(), "s1", func(tx *Tx) error { return fn(t.Context(), tx) }))
}

func insert(t testing.TB, c *Catalog, matches ...*Match) {
	t.Helper()
	update(t, c, func(ctx context.Context, tx *Tx) (err error) {
		for _, m := range matches {
			err = errors.Join(err, tx.Insert(ctx, m))
		}
		return err
	})
}

func pending(id string) *Match { return NewMatch(id, "s1", OriginBot, nil, epoch) }

func ids(matches []*Match) (ids []string) {
	for _, m := range matches {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestReopen(t *testing.T) {
	t.Parallel()
	for name, create := range engines {
		t.Run(name, func(t *testing.T) {
			source := create(t)
			c := node(t, source)
			insert(t, c, pending("final"))
			if _, err := os.Stat(source); !c.Shared() && err != nil {
				t.Error(err)
			}
			_, err := node(t, source).Match(t.Context(), "final")
			must(t, err)

			update(t, c, func(ctx context.Context, tx *Tx) error {
				_, err := tx.exec(ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, true)`)
				return err
			})
			if _, err := Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), "upgrade mvd-server") {
				t.Errorf("a newer schema: %v", err)
			}
		})
	}
}

func TestOpenKeepsPasswordsOutOfErrors(t *testing.T) {
	t.Parallel()
	addr := testbed.FreeAddr(t)
	for _, source := range []string{"postgres://u:hunter2@" + addr + "/db", "postgres://u:hunter2@" + addr + "/db?sslmode=odd", "postgres://u:hunter2@127.0.0.1:x/db"} {
		if _, err := Open(t.Context(), source); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

// Some of the updates refuse, and on SQLite share a commit with those that do not.
func TestUpdatesTakeTurnsAndRefusalsLeaveNothing(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		ctx, refusal, m := t.Context(), errors.New("no"), pending("counter")
		insert(t, c, m)
		var notices atomic.Int32
		defer c.Subscribe(func(n Notice) {
			if n.Key == "refused" {
				notices.Add(1)
			}
		})()
		var group sync.WaitGroup
		for i := range 24 {
			group.Go(func() {
				outcome := []error{nil, nil, refusal}[i%3]
				_, err := []*Catalog{c, other}[i%2].Change(ctx, m, func(tx *Tx, m *Match) error {
					m.Revision++
					if err := tx.Save(ctx, m, EventUpdated); err != nil || outcome == nil {
						return err
					}
					tx.Notify(TopicServer, "refused")
					return outcome
				})
				wantError(t, "Change", err, outcome)
			})
		}
		group.Wait()

		events, err := c.Events(ctx, 0, 100)
		must(t, err)
		want(t, "events", len(events), 16)
		for i, e := range events {
			want(t, "revision", e.Match.Revision, i+2)
		}
		want(t, "notices", notices.Load(), 0)
	})
}

// A watcher that follows the cursor misses nothing, although servers commit side by side.
func TestEventsAppearInOrder(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		const total = 40
		var group sync.WaitGroup
		defer group.Wait()
		for i := range total {
			group.Go(func() {
				wantError(t, "Update", other.Update(t.Context(), fmt.Sprint(i), func(tx *Tx) error {
					tx.Emit(EventCreated, pending(fmt.Sprint(i)))
					return nil
				}), nil)
			})
		}
		seen, cursor := map[string]bool{}, int64(0)
		testbed.Eventually(t, "every event", func() bool {
			events, err := c.Events(t.Context(), cursor, total)
			must(t, err)
			for _, e := range events {
				seen[e.Match.ID], cursor = true, e.Cursor
			}
			return len(seen) == total
		})
	})
}

func TestPrune(t *testing.T) {
	onEach(t, func(t *testing.T, c, _ *Catalog) {
		ctx := t.Context()
		update(t, c, func(ctx context.Context, tx *Tx) error {
			tx.Emit(EventCreated, pending("a"))
			tx.Emit(EventCreated, pending("b"))
			return errors.Join(tx.PutLog(ctx, &Log{ServerID: "s1", RunID: "open"}), tx.PutLog(ctx, &Log{ServerID: "s1", RunID: "done", Finished: true}))
		})
		last, err := c.LastCursor(ctx)
		must(t, errors.Join(err, c.Prune(ctx, Now().Add(-time.Hour)), c.CheckCursor(ctx, last-1)))
		logs, err := c.AllOpenLogs(ctx)
		must(t, err)
		want(t, "open logs", logs, []*Log{{ServerID: "s1", RunID: "open"}})

		must(t, errors.Join(c.Prune(ctx, Now().Add(time.Hour)), c.CheckCursor(ctx, last), c.CheckCursor(ctx, 0)))
		wantError(t, "a pruned cursor", c.CheckCursor(ctx, last-1), ErrCursor)
		wantError(t, "a future cursor", c.CheckCursor(ctx, last+1), ErrCursor)
		_, err = c.Log(ctx, "s1", "done")
		wantError(t, "a finished log", err, ErrNotFound)
		kept, err := c.OpenLogs(ctx, "s1")
		must(t, err)
		want(t, "open logs", kept, logs)
	})
}

func awaitSignal(t *testing.T, signal <-chan struct{}) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(testbed.Patience):
		t.Fatal("no notice came")
	}
}

func TestTokensAndReports(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		ctx := t.Context()
		changed, cancel := c.Signal(TopicToken, "")
		defer cancel()
		older, newer := &Token{ID: "z", Hash: "1", Role: RoleAdmin, CreateTime: epoch}, &Token{ID: "a", Hash: "2", CreateTime: epoch.Add(1)}
		for range 2 {
			update(t, c, func(ctx context.Context, tx *Tx) error {
				return errors.Join(tx.PutToken(ctx, newer), tx.PutToken(ctx, older))
			})
			awaitSignal(t, changed)
			tokens, err := other.Tokens(ctx)
			must(t, err)
			want(t, "tokens", tokens, []*Token{older, newer})
			older.RevokeTime = epoch
		}
		_, err := c.Token(ctx, "b")
		wantError(t, "Token", err, ErrNotFound)

		must(t, errors.Join(c.PutReport(ctx, Report{}), c.PutReport(ctx, Report{Holders: []string{"h"}})))
		own, err := c.Reports(ctx, time.Time{})
		must(t, err)
		want(t, "a node's own reports", own, nil)
		if c.Shared() {
			reports, err := other.Reports(ctx, Now().Add(-time.Hour))
			must(t, err)
			want(t, "reports", reports, []*Report{{Holders: []string{"h"}}})
		}
	})
}
