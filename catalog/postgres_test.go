package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
)

// onEachWayToPostgres runs a test on an empty database: directly, and through PgBouncer in each mode.
func onEachWayToPostgres(t *testing.T, test func(t *testing.T, source string)) {
	t.Parallel()
	t.Run("direct", func(t *testing.T) {
		t.Parallel()
		test(t, pgtest.Database(t))
	})
	for _, mode := range pgtest.PoolModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			source, pooler := pgtest.PooledDatabase(t, mode)
			test(t, source)
			if log := pooler.Log(); strings.Contains(log, "when not linked") {
				t.Errorf("a session in the pool was left listening:\n%s", log)
			}
		})
	}
}

// mailbox keeps the notices that a node gets.
type mailbox struct {
	mu   sync.Mutex
	keys []string // or the topic, of a notice with no key
}

// openMailbox returns once the node has polled for the first time.
func openMailbox(t *testing.T, source string) (*mailbox, *Catalog) {
	t.Helper()
	c, err := Open(t.Context(), source)
	must(t, err)
	m := &mailbox{}
	c.Subscribe(func(n Notice) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.keys = append(m.keys, cmp.Or(n.Key, string(n.Topic)))
	})
	done := make(chan error)
	go func() { done <- c.Run(t.Context()) }()
	t.Cleanup(func() { must(t, errors.Join(<-done, c.Close())) })
	testbed.Eventually(t, "the first poll", func() bool {
		must(t, c.Update(t.Context(), "", func(tx *Tx) error { return writeRowOnly(t.Context(), tx, "ready") }))
		return m.count("ready") > 0
	})
	return m, c
}

func (m *mailbox) count(key string) (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, k := range m.keys {
		if k == key {
			n++
		}
	}
	return n
}

func (m *mailbox) await(t *testing.T, key string) {
	t.Helper()
	testbed.Eventually(t, "the notice "+key, func() bool { return m.count(key) > 0 })
}

// writeRowOnly sends another node's notice as it arrives when its NOTIFY is lost.
func writeRowOnly(ctx context.Context, tx *Tx, key string) error {
	_, err := tx.exec(ctx, `INSERT INTO notices (txid, time, payload) VALUES (txid_current(), ?, ?)`, Now().UnixMicro(), "other server "+key)
	return err
}

func TestNodesMigrateTogether(t *testing.T) {
	onEachWayToPostgres(t, func(t *testing.T, source string) {
		secrets := make([]string, 5)
		var nodes sync.WaitGroup
		for i := range secrets {
			nodes.Go(func() {
				c, err := Open(t.Context(), source)
				if err == nil {
					secrets[i], err = c.Secret(t.Context(), "links")
					err = errors.Join(err, c.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		if secrets[0] == "" || len(slices.Compact(secrets)) != 1 {
			t.Errorf("secrets %q", secrets)
		}
	})
}

// The updates are more than the pooler has connections, and wait for one another.
func TestEveryNoticeOfABurstReachesTheOtherNode(t *testing.T) {
	onEachWayToPostgres(t, func(t *testing.T, source string) {
		first, a := openMailbox(t, source)
		second, b := openMailbox(t, source)
		var group sync.WaitGroup
		for i := range 100 {
			group.Go(func() {
				wantError(t, "Update", []*Catalog{a, b}[i%2].Update(t.Context(), fmt.Sprint(i%3), func(tx *Tx) error {
					tx.Notify(TopicServer, fmt.Sprint(i))
					return tx.PutServer(t.Context(), &Server{ID: fmt.Sprint(i)})
				}), nil)
			})
		}
		group.Wait()
		for i := range 100 {
			first.await(t, fmt.Sprint(i))
			second.await(t, fmt.Sprint(i))
		}
	})
}

// A notice sent before a node has reconnected reaches it only as TopicAll, so the test sends until one arrives.
func TestNoticesComeBackAfterTheDatabaseWasAway(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	source := server.Database(t)
	sender := node(t, source)
	m, _ := openMailbox(t, source)
	server.Stop()
	wantError(t, "Ping", sender.Ping(t.Context()), ErrUnavailable)
	wantError(t, "Update", sender.Update(t.Context(), "", func(*Tx) error { return nil }), ErrUnavailable)
	resets := m.count(string(TopicAll))
	server.Restart()
	testbed.Eventually(t, "TopicAll, and a notice", func() bool {
		_ = sender.Update(t.Context(), "s1", func(tx *Tx) error { // fails while its old connections last
			tx.Notify(TopicServer, "a b 'c'")
			return nil
		})
		return m.count(string(TopicAll)) > resets && m.count("a b 'c'") > 0
	})
}

func TestPollsFindANoticeThatCommitsAfterALaterOne(t *testing.T) {
	onEachWayToPostgres(t, func(t *testing.T, source string) {
		m, c := openMailbox(t, source)
		ctx := t.Context()
		raw, err := c.engine.(*postgres).db.BeginTx(ctx, nil)
		must(t, err)
		must(t, writeRowOnly(ctx, &Tx{Queries: Queries{db: raw, postgres: true}}, "slow"))
		update(t, c, func(ctx context.Context, tx *Tx) error { return writeRowOnly(ctx, tx, "quick") })
		m.await(t, "quick")
		must(t, raw.Commit())
		m.await(t, "slow")
		want(t, "times that the quick notice came", m.count("quick"), 1)
	})
}

func TestPollLeavesOutWhatWasHeardAndResetsAfterAGap(t *testing.T) {
	t.Parallel()
	c, err := Open(t.Context(), pgtest.Database(t))
	must(t, err)
	defer c.Close()
	var got []string
	in := &inbox{
		postgres: c.engine.(*postgres),
		deliver:  func(payload string) { got = append(got, payload) },
		reset:    func() { got = append(got, "reset") },
	}
	in.poll(t.Context())
	update(t, c, func(ctx context.Context, tx *Tx) error {
		// The last row has a transaction id from the future, as after restoring another server's dump.
		_, err := tx.exec(ctx, `INSERT INTO notices VALUES (txid_current(), 0, 'heard'), (txid_current(), ?, 'missed'),
			(txid_current() + 1e9, 0, 'restored')`, Now().UnixMicro())
		return err
	})
	in.heard["heard"] = true
	in.poll(t.Context())
	in.poll(t.Context())
	in.polled, in.pruned = in.polled.Add(-longestGap), time.Time{}
	in.poll(t.Context())
	want(t, "deliveries", got, []string{"reset", "missed", "reset"})
	kept, err := c.number(t.Context(), `SELECT count(*) FROM notices`)
	must(t, err)
	want(t, "rows after pruning", kept, 1)
}

func TestNoticeOfANodeOfTheLastReleaseIsHeard(t *testing.T) {
	t.Parallel()
	m, c := openMailbox(t, pgtest.Database(t))
	testbed.Eventually(t, "a notice that has no row", func() bool {
		_, err := c.exec(t.Context(), `SELECT pg_notify('mvd', 'OLDER server s1')`)
		must(t, err)
		return m.count("s1") > 0
	})
}

func TestFrozenNodeLosesItsLock(t *testing.T) {
	onEachWayToPostgres(t, func(t *testing.T, source string) {
		frozen, other := node(t, source), node(t, source)
		// The engine is called directly, since the time limit of an update cannot fire in a frozen process.
		err := frozen.engine.transact(t.Context(), "s1", func(*sql.Tx) error {
			testbed.Eventually(t, "the lock to come free", func() bool {
				return other.Update(t.Context(), "s1", func(*Tx) error { return nil }) == nil
			})
			return nil
		})
		if err == nil {
			t.Error("the frozen node's transaction was committed")
		}
	})
}

func TestPoolerThatAllowsNoTransactionsIsNamed(t *testing.T) {
	t.Parallel()
	source, _ := pgtest.PooledDatabase(t, "statement")
	if _, err := Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), "statement pooling") {
		t.Errorf("got %v", err)
	}
}
