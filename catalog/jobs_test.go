package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

func enqueue(t *testing.T, c *Catalog, key string, due time.Time) {
	t.Helper()
	update(t, c, func(ctx context.Context, tx *Tx) error { return tx.Enqueue(ctx, "kind", key, due) })
}

// claim fails the test unless exactly these jobs can be claimed.
func claim(t *testing.T, c *Catalog, lease time.Duration, keys ...string) []Job {
	t.Helper()
	jobs, err := c.Claim(t.Context(), "kind", 9, lease)
	must(t, err)
	var got []string
	for _, job := range jobs {
		got = append(got, job.Key)
	}
	slices.Sort(got)
	if !slices.Equal(got, keys) {
		t.Fatalf("claimed %q, want %q", got, keys)
	}
	return jobs
}

func TestLifeOfAJob(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		ctx, later := t.Context(), Now().Add(time.Hour)
		enqueue(t, c, "a", later)
		claim(t, c, time.Hour)
		due, found, err := c.NextDue(ctx, "kind")
		if err != nil || !found || !due.Equal(later) {
			t.Errorf("NextDue = %v, %v, %v", due, found, err)
		}

		enqueue(t, c, "a", Now()) // the earlier time counts
		enqueue(t, c, "a", later)
		job := claim(t, c, time.Hour, "a")[0]
		claim(t, other, time.Hour)

		enqueue(t, other, "a", later) // while it runs
		must(t, c.Release(ctx, job, time.Time{}))
		job = claim(t, c, time.Hour, "a")[0]

		job.Attempts = 3
		must(t, c.Release(ctx, job, later))
		claim(t, c, time.Hour)
		count, oldest, err := c.Backlog(ctx, "kind")
		if err != nil || count != 1 || oldest.IsZero() || oldest.After(Now()) {
			t.Errorf("Backlog = %v, %v, %v", count, oldest, err)
		}

		must(t, c.ResetJobs(ctx, "kind"))
		job = claim(t, c, time.Hour, "a")[0]
		want(t, "attempts", job.Attempts, 3)
		must(t, c.Release(ctx, job, time.Time{}))
		if _, found, err := c.NextDue(ctx, "kind"); found || err != nil {
			t.Errorf("a finished job is still there: %v", err)
		}
	})
}

func TestLeaseThatRunsOut(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		enqueue(t, c, "a", Now())
		lost := claim(t, c, 0, "a")[0]
		taken := claim(t, other, 0, "a")[0]
		if c.Shared() {
			held, err := c.Renew(t.Context(), lost, time.Hour)
			must(t, errors.Join(err, c.Release(t.Context(), lost, time.Time{})))
			want(t, "held by the first node", held, false)
		}
		held, err := other.Renew(t.Context(), taken, time.Hour)
		must(t, err)
		want(t, "held", held, true)
		claim(t, c, 0)
	})
}

func TestEachJobHasOneOwner(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		const total = 24
		for i := range total {
			enqueue(t, c, fmt.Sprint(i), Now())
		}
		var owned sync.Map
		var group sync.WaitGroup
		for i := range total / 3 {
			group.Go(func() {
				jobs, err := []*Catalog{c, other}[i%2].Claim(t.Context(), "kind", 3, time.Hour)
				if err != nil || len(jobs) != 3 {
					t.Errorf("claimed %v: %v", jobs, err)
				}
				for _, job := range jobs {
					if _, twice := owned.LoadOrStore(job.Key, true); twice {
						t.Errorf("%s was claimed twice", job.Key)
					}
				}
			})
		}
		group.Wait()
	})
}
