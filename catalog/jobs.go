package catalog

import (
	"context"
	"database/sql"
	"math"
	"time"
)

// Job is a piece of durable work on which this node has a lease.
type Job struct {
	Kind, Key string
	// Attempts counts the failures since it last succeeded.
	Attempts int

	generation int64
}

// Enqueue asks for a job to run by the time due. If it is running, it runs
// again afterwards.
func (tx *Tx) Enqueue(ctx context.Context, kind, key string, due time.Time) error {
	tx.Notify(TopicJob, kind)
	_, err := tx.exec(ctx, `INSERT INTO jobs (kind, key, queue_time, due_time) VALUES (?, ?, ?, ?)
		ON CONFLICT (kind, key) DO UPDATE SET generation = jobs.generation + 1,
			due_time = CASE WHEN excluded.due_time < jobs.due_time THEN excluded.due_time ELSE jobs.due_time END`,
		kind, key, Now().UnixMicro(), due.UnixMicro())
	return err
}

// NextDue returns when a job of this kind can next be claimed, if there is any.
func (q Queries) NextDue(ctx context.Context, kind string) (due time.Time, found bool, err error) {
	n, err := q.number(ctx, `SELECT coalesce(min(CASE WHEN lease_end > due_time THEN lease_end ELSE due_time END), ?)
		FROM jobs WHERE kind = ?`, int64(math.MaxInt64), kind)
	return time.UnixMicro(n), err == nil && n != math.MaxInt64, err
}

// Claim takes a lease on up to limit jobs that are due and have none.
func (c *Catalog) Claim(ctx context.Context, kind string, limit int, lease time.Duration) (jobs []Job, err error) {
	err = c.updateJobs(ctx, kind, func(tx *Tx) error {
		now := Now()
		return tx.each(ctx, func(r *sql.Rows) error {
			job := Job{Kind: kind}
			err := r.Scan(&job.Key, &job.Attempts, &job.generation)
			jobs = append(jobs, job)
			return err
		}, `UPDATE jobs SET owner = ?, lease_end = ? WHERE kind = ? AND key IN
			(SELECT key FROM jobs WHERE kind = ? AND due_time <= ? AND lease_end <= ? ORDER BY due_time LIMIT ?)
			RETURNING key, attempts, generation`,
			c.id, now.Add(lease).UnixMicro(), kind, kind, now.UnixMicro(), now.UnixMicro(), limit)
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// Renew extends the lease on a job. It reports false if another node has taken it.
func (c *Catalog) Renew(ctx context.Context, job Job, lease time.Duration) (held bool, err error) {
	err = c.updateJobs(ctx, job.Kind, func(tx *Tx) error {
		n, err := tx.exec(ctx, `UPDATE jobs SET lease_end = ? WHERE kind = ? AND key = ? AND owner = ?`,
			Now().Add(lease).UnixMicro(), job.Kind, job.Key, c.id)
		held = n > 0
		return err
	})
	return held, err
}

// Release ends the lease on a job. The job is done again at the time due, or is deleted if that is zero. One
// that was enqueued again meanwhile is due at once.
func (c *Catalog) Release(ctx context.Context, job Job, due time.Time) error {
	const mine = ` WHERE kind = ? AND key = ? AND owner = ?`
	return c.updateJobs(ctx, job.Kind, func(tx *Tx) error {
		if due.IsZero() {
			n, err := tx.exec(ctx, `DELETE FROM jobs`+mine+` AND generation = ?`, job.Kind, job.Key, c.id, job.generation)
			if n > 0 || err != nil {
				return err
			}
		}
		_, err := tx.exec(ctx, `UPDATE jobs SET owner = '', lease_end = 0, attempts = ?,
			due_time = CASE WHEN generation = ? THEN ? ELSE due_time END`+mine,
			job.Attempts, job.generation, due.UnixMicro(), job.Kind, job.Key, c.id)
		return err
	})
}

// ResetJobs ends the leases and the backoff that an earlier process left on a
// kind of job. It is for a catalog that is not shared.
func (c *Catalog) ResetJobs(ctx context.Context, kind string) error {
	return c.updateJobs(ctx, kind, func(tx *Tx) error {
		_, err := tx.exec(ctx, `UPDATE jobs SET owner = '', lease_end = 0,
			due_time = CASE WHEN attempts > 0 THEN queue_time ELSE due_time END WHERE kind = ?`, kind)
		return err
	})
}

// Backlog returns how many jobs of a kind there are, and since when the oldest has waited.
func (q Queries) Backlog(ctx context.Context, kind string) (count int, oldest time.Time, err error) {
	err = q.each(ctx, func(r *sql.Rows) error {
		var since sql.NullInt64
		err := r.Scan(&count, &since)
		if since.Valid {
			oldest = time.UnixMicro(since.Int64)
		}
		return err
	}, `SELECT count(*), min(queue_time) FROM jobs WHERE kind = ?`, kind)
	return count, oldest, err
}

// FailingSince returns since when the oldest job of a kind has waited, of those whose last try failed. With none it is zero.
func (q Queries) FailingSince(ctx context.Context, kind string) (time.Time, error) {
	n, err := q.number(ctx, `SELECT coalesce(min(queue_time), 0) FROM jobs WHERE kind = ? AND attempts > 0`, kind)
	if n == 0 {
		return time.Time{}, err
	}
	return time.UnixMicro(n), err
}

// updateJobs is Update under the jobs' own lock, whose name no server's id can equal.
func (c *Catalog) updateJobs(ctx context.Context, kind string, fn func(*Tx) error) error {
	return c.Update(ctx, "\t"+kind, fn)
}
