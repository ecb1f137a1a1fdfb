package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
)

type doFunc = func(context.Context, catalog.Job) (time.Time, error)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, source string, keys ...string) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Open(t.Context(), source)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	enqueue(t, c, keys...)
	return c
}

func sqlite(t *testing.T) string { return filepath.Join(t.TempDir(), "catalog.db") }

func enqueue(t *testing.T, c *catalog.Catalog, keys ...string) {
	t.Helper()
	for _, key := range keys {
		must(t, c.Update(t.Context(), "", func(tx *catalog.Tx) error { return tx.Enqueue(t.Context(), "kind", key, catalog.Now()) }))
	}
}

// run runs three workers until stop is called, or the test ends.
func run(t *testing.T, c *catalog.Catalog, do doFunc) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	r := Runner{Catalog: c, Log: slog.New(slog.DiscardHandler), Kind: "kind", Workers: 3, MaxBackoff: 10 * time.Millisecond, Do: do}
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); must(t, <-done) })
	t.Cleanup(stop)
	return stop
}

func awaitEmpty(t *testing.T, c *catalog.Catalog) {
	t.Helper()
	testbed.Eventually(t, "an empty queue", func() bool {
		n, _, err := c.Backlog(t.Context(), "kind")
		return n == 0 && err == nil
	})
}

func TestRetriesUntilSuccess(t *testing.T) {
	t.Parallel()
	c := open(t, sqlite(t))
	var attempts []int
	stop := run(t, c, func(_ context.Context, job catalog.Job) (time.Time, error) {
		switch attempts = append(attempts, job.Attempts); len(attempts) {
		case 1, 2:
			return time.Time{}, errors.New("not yet")
		case 3:
			return time.Now(), nil
		}
		return time.Time{}, nil
	})
	enqueue(t, c, "a")
	awaitEmpty(t, c)
	stop()
	if got := fmt.Sprint(attempts); got != "[0 1 2 0]" {
		t.Errorf("attempts %s", got)
	}
}

func TestWorkersAreBoundedAndGiveJobsBack(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t)
	first := open(t, source, "a", "b", "c", "d", "e")
	var begun, finished atomic.Int32
	stop := run(t, first, func(ctx context.Context, _ catalog.Job) (time.Time, error) {
		begun.Add(1)
		<-ctx.Done()
		return time.Time{}, ctx.Err()
	})
	testbed.Eventually(t, "three jobs at once", func() bool { return begun.Load() >= 3 })

	second := open(t, source)
	run(t, second, func(_ context.Context, job catalog.Job) (time.Time, error) {
		if finished.Add(1); job.Attempts != 0 {
			t.Error("a shutdown counted as a failure")
		}
		return time.Time{}, nil
	})
	testbed.Eventually(t, "the other two", func() bool { return finished.Load() >= 2 })
	stop()
	enqueue(t, second, "f")
	awaitEmpty(t, second)
	if begun.Load() != 3 || finished.Load() != 6 {
		t.Errorf("the first node began %d jobs, and the second finished %d", begun.Load(), finished.Load())
	}
}

func TestTakesOverAfterACrash(t *testing.T) {
	t.Parallel()
	// A single node ends at once the leases from before its crash. In a cluster, a lease has to expire.
	for source, lease := range map[string]time.Duration{sqlite(t): time.Hour, pgtest.Database(t): 200 * time.Millisecond} {
		if jobs, err := open(t, source, "a").Claim(t.Context(), "kind", 1, lease); len(jobs) != 1 {
			t.Fatalf("nothing claimed: %v", err)
		}
		next := open(t, source)
		run(t, next, func(context.Context, catalog.Job) (time.Time, error) { return time.Time{}, nil })
		awaitEmpty(t, next)
	}
}

func TestStopsAJobThatWasTakenAway(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t)
	var begun, stopped atomic.Bool
	run(t, open(t, source, "a"), func(ctx context.Context, _ catalog.Job) (time.Time, error) {
		begun.Store(true)
		<-ctx.Done()
		stopped.Store(errors.Is(context.Cause(ctx), errLeaseLost))
		return time.Time{}, ctx.Err()
	})
	testbed.Eventually(t, "the job", begun.Load)
	other := open(t, source)
	must(t, other.ResetJobs(t.Context(), "kind"))
	_, err := other.Claim(t.Context(), "kind", 1, time.Hour)
	must(t, err)
	testbed.Eventually(t, "the job to be stopped", stopped.Load)
}
