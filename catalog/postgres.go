package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	postgresConnections = 16
	// In session mode, PgBouncer has only 20 server connections for all nodes by default. So behind a pooler a
	// node opens fewer connections, and closes idle ones soon.
	pooledConnections, pooledIdleTime = 8, time.Second
	// The first halves of the advisory locks' keys.
	updateLocks, eventLock = 0x6d766401, 0x6d766402
)

// limitIdling makes PostgreSQL close the connection if the node is silent for 3 s inside a transaction, so
// that a frozen node does not keep its locks.
const limitIdling = `SELECT set_config('idle_in_transaction_session_timeout', '3000', true)`

// postgres leaves nothing on a connection after a transaction: no setting, lock or named statement. So it
// works through a pooler in any mode.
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
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	p := &postgres{config: config, db: stdlib.OpenDB(*config)}
	if err = p.sizePool(ctx); err == nil {
		err = p.migrate(ctx)
	}
	if err != nil {
		return nil, Queries{}, errors.Join(err, p.db.Close())
	}
	return p, Queries{db: p.db, postgres: true}, nil
}

func (p *postgres) sizePool(ctx context.Context) error {
	conn, pooled, err := p.connect(ctx)
	if err != nil {
		return err
	}
	size := postgresConnections
	if pooled {
		size = pooledConnections
		p.db.SetConnMaxIdleTime(pooledIdleTime)
	}
	p.db.SetMaxOpenConns(size)
	p.db.SetMaxIdleConns(size)
	return conn.Close(ctx)
}

// connect opens a connection outside the pool, and reports whether it leads to a pooler. A pooler shows itself
// by giving a made-up process id.
func (p *postgres) connect(ctx context.Context) (conn *pgx.Conn, pooled bool, err error) {
	if conn, err = pgx.ConnectConfig(ctx, p.config); err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var pid uint32
	// A pooler that allows no transactions gives its reason here. Later, database/sql would hide it.
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the database took the login and then ran no query (a pooler may have no connection free): %w", err)
	}
	if err != nil {
		return nil, false, errors.Join(err, conn.Close(ctx))
	}
	return conn, pid != conn.PgConn().PID(), nil
}

// migrate updates the schema. A lease in the table goose_lock lets only one node do that at a time.
func (p *postgres) migrate(ctx context.Context) error {
	locker, err := lock.NewPostgresTableLocker(lock.WithTableLockTimeout(250*time.Millisecond, 1200))
	if err != nil {
		return err
	}
	types := strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{text}}", `TEXT COLLATE "C"`, "{{bytes}}", "BYTEA", "{{clustered}}", "")
	return migrate(ctx, p.db, goose.DialectPostgres, types, goose.WithLocker(locker))
}

func (p *postgres) transact(ctx context.Context, lock string, fn func(*sql.Tx) error) error {
	tx, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if _, err := tx.ExecContext(ctx, limitIdling+`, pg_advisory_xact_lock($1, hashtext($2))`, updateLocks, lock); err != nil {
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

func (p *postgres) close() error { return p.db.Close() }
