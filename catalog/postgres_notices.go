package catalog

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/q3mvd/mvd/internal/retry"
)

// A notice reaches the other nodes in two ways. It is saved as a row, which each node polls for: that works
// wherever queries do. It is also sent with NOTIFY, which is quicker, but is silently lost behind a pooler or
// on a dead connection.
const (
	pollInterval = 500 * time.Millisecond
	// noticeLife is how long a row is kept. A node that has not polled for longestGap may have missed rows.
	// The difference allows for clocks that disagree.
	noticeLife, longestGap = 5 * time.Minute, time.Minute
	pruneInterval          = time.Minute
	relistenPause          = 250 * time.Millisecond
)

func (*postgres) publish(ctx context.Context, tx *sql.Tx, payload string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO notices (txid, time, payload) VALUES (txid_current(), $1, $2)
		RETURNING pg_notify('mvd', payload)`, Now().UnixMicro(), payload)
	return err
}

func (p *postgres) listen(ctx context.Context, deliver func(string), reset func()) {
	in := &inbox{postgres: p, deliver: deliver, reset: reset, heard: map[string]bool{}}
	var listener sync.WaitGroup
	defer listener.Wait()
	listener.Go(func() {
		for in.hear(ctx) && retry.Sleep(ctx, relistenPause) == nil {
		}
	})
	for in.poll(ctx); retry.Sleep(ctx, pollInterval) == nil; {
		in.poll(ctx)
	}
}

// inbox receives one node's notices. It does not report a failing database, since every other call does.
type inbox struct {
	*postgres
	deliver func(payload string)
	reset   func()

	snapshot       string // of the last poll, or empty if that failed
	polled, pruned time.Time

	mu    sync.Mutex
	heard map[string]bool // payloads that NOTIFY has brought since the last poll
}

// poll delivers the notices of the transactions that have committed since the last poll. It compares snapshots
// and not ids, because transactions commit in any order.
func (in *inbox) poll(ctx context.Context) {
	in.mu.Lock()
	heard := in.heard
	in.heard = map[string]bool{}
	in.mu.Unlock()

	q := Queries{db: in.db, postgres: true}
	last := sql.NullString{String: in.snapshot, Valid: in.snapshot != "" && time.Since(in.polled) < longestGap}
	err := q.each(ctx, func(r *sql.Rows) error {
		var payload sql.NullString
		err := r.Scan(&in.snapshot, &payload)
		if payload.Valid && !heard[payload.String] {
			in.deliver(payload.String)
		}
		return err
	}, `SELECT present::text, payload
		FROM (SELECT txid_current_snapshot(), ?::text::txid_snapshot) AS snapshots (present, past)
		LEFT JOIN notices ON txid >= txid_snapshot_xmin(past)
			AND NOT txid_visible_in_snapshot(txid, past) AND txid_visible_in_snapshot(txid, present)`, last)
	if err != nil {
		in.snapshot = "" // the database that answers next may be a restored one
		return
	}
	in.polled = time.Now()
	if !last.Valid {
		in.reset()
	}
	if time.Since(in.pruned) >= pruneInterval {
		in.pruned = time.Now()
		_, _ = q.exec(ctx, `DELETE FROM notices WHERE time < ?`, Now().Add(-noticeLife).UnixMicro())
	}
}

// hear delivers what NOTIFY brings until its connection breaks, and reports whether to try again. It does not
// listen through a pooler: that would use up a connection, or leave a LISTEN on one that other clients get
// next.
func (in *inbox) hear(ctx context.Context) (again bool) {
	conn, pooled, err := in.connect(ctx)
	if err != nil {
		return true
	}
	defer func() { _ = conn.Close(ctx) }()
	if pooled {
		return false
	}
	if _, err := conn.Exec(ctx, `LISTEN mvd`); err != nil {
		return true
	}
	in.reset() // during an upgrade, nodes of the last release write no rows
	for {
		wait, cancel := context.WithTimeout(ctx, patience)
		notification, err := conn.WaitForNotification(wait)
		cancel()
		if err == nil {
			in.mu.Lock()
			in.heard[notification.Payload] = true
			in.mu.Unlock()
			in.deliver(notification.Payload)
		} else if !alive(ctx, conn) {
			return true
		}
	}
}

// alive reports whether a quiet connection still answers.
func alive(ctx context.Context, conn *pgx.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return conn.Ping(ctx) == nil
}
