package catalog

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	postgresConnections = 16
	// The first halves of the advisory locks' keys.
	updateLocks, eventLock = 0x6d766401, 0x6d766402
)

type postgres struct {
	config *pgx.ConnConfig
	db     *sql.DB
}

func openPostgres(ctx context.Context, source string) (engine, Queries, error) {
	config, err := pgx.ParseConfig(source)
	if err != nil {
		return nil, Queries{}, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = patience
	}
	// A node that freezes inside a transaction must not keep its locks.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "3000"
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)

	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err == nil {
		types := strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{text}}", `TEXT COLLATE "C"`, "{{clustered}}", "")
		err = migrate(ctx, db, goose.DialectPostgres, types, goose.WithSessionLocker(locker))
	}
	if err != nil {
		return nil, Queries{}, errors.Join(err, db.Close())
	}
	return &postgres{config: config, db: db}, Queries{db: db, postgres: true}, nil
}

func (p *postgres) transact(ctx context.Context, lock string, fn func(*sql.Tx) error) error {
	tx, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1, hashtext($2))`, updateLocks, lock); err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (*postgres) orderEvents(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1, 0)`, eventLock)
	return err
}

func (*postgres) publish(ctx context.Context, tx *sql.Tx, payload string) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_notify('mvd', $1)`, payload)
	return err
}

func (p *postgres) listen(ctx context.Context, deliver func(string), reset func()) {
	for {
		p.listenOnce(ctx, deliver, reset)
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// listenOnce returns when its connection breaks. Every other call reports such
// an outage, so this one does not.
func (p *postgres) listenOnce(ctx context.Context, deliver func(string), reset func()) {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `LISTEN mvd`); err != nil {
		return
	}
	reset()
	for {
		wait, cancel := context.WithTimeout(ctx, patience)
		notification, err := conn.WaitForNotification(wait)
		cancel()
		if err == nil {
			deliver(notification.Payload)
		} else if !alive(ctx, conn) {
			return
		}
	}
}

// alive tells a quiet connection from a dead one.
func alive(ctx context.Context, conn *pgx.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return conn.Ping(ctx) == nil
}

func (p *postgres) close() error { return p.db.Close() }
