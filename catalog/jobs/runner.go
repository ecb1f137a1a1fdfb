// Package jobs runs the catalog's durable jobs: each has one owner at a time,
// on any node, and is retried with backoff until it succeeds, across restarts.
//
// A node that freezes for longer than its lease can overlap with the next
// owner, so a job must be safe to repeat.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/retry"
)

const (
	lease      = 10 * time.Second
	minBackoff = 250 * time.Millisecond
	// poll is the longest wait between looks at the queue, in case a notice is lost.
	poll = 10 * time.Second
)

var errLeaseLost = errors.New("another node took the job")

// Runner runs the jobs of one kind.
type Runner struct {
	Catalog *catalog.Catalog
	Log     *slog.Logger
	Kind    string
	// Workers is how many run at once on this node. The others wait in the catalog.
	Workers    int
	MaxBackoff time.Duration
	// Do does a job. It returns when to run it again, or the zero time if it is
	// done. After an error, the zero time stands for the usual backoff.
	Do func(ctx context.Context, job catalog.Job) (again time.Time, err error)

	alone bool // no other node can take a job
}

// Run leases and does jobs until ctx ends, and then releases those that it has not finished.
func (r *Runner) Run(ctx context.Context) error {
	queued, cancel := r.Catalog.Signal(catalog.TopicJob, r.Kind)
	defer cancel()
	if r.alone = !r.Catalog.Shared(); r.alone {
		if err := r.Catalog.ResetJobs(ctx, r.Kind); err != nil {
			r.Log.Warn("jobs will wait for their old leases to end", "kind", r.Kind, "error", err)
		}
	}

	var workers sync.WaitGroup
	defer workers.Wait()
	finished := make(chan struct{}, r.Workers)
	for free := r.Workers; ; {
		for len(finished) > 0 {
			<-finished
			free++
		}
		jobs, wait := r.claim(ctx, free)
		for _, job := range jobs {
			free--
			workers.Go(func() {
				r.do(ctx, job)
				finished <- struct{}{}
			})
		}
		select {
		case <-ctx.Done():
			return nil
		case <-finished:
			free++
		case <-queued:
		case <-time.After(wait):
		}
	}
}

// claim takes up to limit jobs, and says how long to wait before looking again.
func (r *Runner) claim(ctx context.Context, limit int) ([]catalog.Job, time.Duration) {
	if limit == 0 || ctx.Err() != nil {
		return nil, poll
	}
	var jobs []catalog.Job
	due, found, err := r.Catalog.NextDue(ctx, r.Kind)
	if found && time.Until(due) <= 0 {
		jobs, err = r.Catalog.Claim(ctx, r.Kind, limit, lease)
	}
	switch {
	case err != nil:
		r.Log.Debug("cannot claim jobs", "kind", r.Kind, "error", err)
		return nil, time.Second
	case !found:
		return nil, poll
	}
	return jobs, min(max(time.Until(due), 10*time.Millisecond), poll)
}

func (r *Runner) do(ctx context.Context, job catalog.Job) {
	held, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { r.renew(held, job, stop) })
	again, err := r.Do(held, job)
	stop(nil)
	renewing.Wait()

	switch {
	case err == nil:
		job.Attempts = 0
	case ctx.Err() != nil:
		again = time.Now() // for the next node, or the next start
	default:
		if again.IsZero() {
			again = time.Now().Add(retry.Backoff{First: minBackoff, Longest: r.MaxBackoff}.After(job.Attempts))
		}
		job.Attempts++
		r.Log.Warn("a job failed, and will be retried", "kind", r.Kind, "key", job.Key, "attempts", job.Attempts, "error", err)
	}
	if err := r.Catalog.Release(context.WithoutCancel(ctx), job, again); err != nil {
		r.Log.Warn("a job will run again when its lease ends", "kind", r.Kind, "key", job.Key, "error", err)
	}
}

// renew keeps the lease until ctx ends, and stops the job if it has run out.
func (r *Runner) renew(ctx context.Context, job catalog.Job, stop context.CancelCauseFunc) {
	tick := time.NewTicker(lease / 4)
	defer tick.Stop()
	for renewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		held, err := r.Catalog.Renew(ctx, job, lease)
		switch {
		case err == nil && held:
			renewed = time.Now()
		case err == nil || !r.alone && time.Since(renewed) > lease:
			stop(errLeaseLost)
		}
	}
}
