// Package catalog keeps matches, logs, tokens, events and pending jobs in SQL:
// SQLite for one node, PostgreSQL for several, with the same statements.
//
// All changes to one server's matches and logs are serialised by [Catalog.Update].
// Final matches can be rebuilt from the manifests in the store.
package catalog

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/internal/match"
)

var (
	// ErrNotFound says that no such match, log or token is known.
	ErrNotFound = errors.New("not found")
	// ErrExists says that a match's id or key is taken.
	ErrExists = errors.New("already exists")
	// ErrInvalid says that an id, a label or a page token breaks a rule.
	ErrInvalid = match.ErrInvalid
	// ErrUnavailable wraps every failure of the database itself.
	ErrUnavailable = errors.New("the database is unavailable")
)

// Catalog is an open database. Its reads see the latest commit.
type Catalog struct {
	Queries

	id      string // marks this process's notices and leases
	engine  engine
	notices hub
}

// engine is what differs between SQLite and PostgreSQL.
type engine interface {
	// transact commits all of fn's work or none. Two transactions with the same lock never overlap.
	transact(ctx context.Context, lock string, fn func(*sql.Tx) error) error
	// orderEvents makes other transactions' events wait until tx ends, so that events become visible in the
	// order of their ids.
	orderEvents(ctx context.Context, tx *sql.Tx) error
	// publish tells other processes of a notice when tx commits.
	publish(ctx context.Context, tx *sql.Tx, payload string) error
	// listen delivers published notices until ctx ends. It calls reset
	// whenever some may have been missed.
	listen(ctx context.Context, deliver func(payload string), reset func())
	close() error
}

// Open opens a postgres:// URL or an SQLite file, and migrates it.
func Open(ctx context.Context, source string) (*Catalog, error) {
	c := &Catalog{id: rand.Text()}
	var err error
	if strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://") {
		c.engine, c.Queries, err = openPostgres(ctx, source)
	} else {
		c.engine, c.Queries, err = openSQLite(ctx, source)
	}
	if err != nil {
		return nil, fmt.Errorf("open the catalog: %w", nameDisk(err))
	}
	if err := c.forgetLeftovers(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the catalog: %w", err), c.Close())
	}
	return c, nil
}

// Shared reports whether other nodes can use this catalog too.
func (c *Catalog) Shared() bool { return c.postgres }

// Run delivers other nodes' notices, each within about half a second, until ctx ends.
func (c *Catalog) Run(ctx context.Context) error {
	c.engine.listen(ctx, c.receive, func() { c.notices.send(Notice{Topic: TopicAll}) })
	return nil
}

// Ping checks that the database answers.
func (c *Catalog) Ping(ctx context.Context) error {
	_, err := c.number(ctx, `SELECT 1`)
	return err
}

// Close closes the database.
func (c *Catalog) Close() error { return c.engine.close() }

// Tx is a transaction. Its reads see its own writes.
type Tx struct {
	Queries

	events  []Event
	notices []Notice
	saved   []string            // the keys of saved matches that have other parts
	tallies map[string]tallyRow // by their matches' keys
}

// Update runs fn in a transaction, and commits if it returns nil. No two
// updates with the same lock overlap, on any node; a server's id is the lock
// for its matches and logs. fn must use only tx, and must not wait for anything else.
func (c *Catalog) Update(ctx context.Context, lock string, fn func(tx *Tx) error) error {
	ctx, cancel := c.limit(ctx)
	defer cancel()

	var tx *Tx
	var refusal error
	err := c.engine.transact(ctx, lock, func(raw *sql.Tx) error {
		tx = &Tx{Queries: Queries{db: raw, postgres: c.postgres}}
		if refusal = fn(tx); refusal != nil {
			return refusal
		}
		if refusal = tx.shareSeries(ctx); refusal != nil {
			return refusal
		}
		if err := tx.writeTallies(ctx); err != nil {
			return err
		}
		return c.announce(ctx, raw, tx)
	})
	if refusal != nil {
		return refusal
	}
	if err != nil {
		return unavailable(err)
	}
	for _, n := range tx.notices {
		c.notices.send(n)
	}
	return nil
}

// announce writes a transaction's events and notices, as its last step.
func (c *Catalog) announce(ctx context.Context, raw *sql.Tx, tx *Tx) error {
	if len(tx.events) > 0 {
		if err := c.engine.orderEvents(ctx, raw); err != nil {
			return err
		}
		if err := tx.writeEvents(ctx); err != nil {
			return err
		}
	}
	for _, n := range tx.notices {
		if err := c.engine.publish(ctx, raw, c.encode(n)); err != nil {
			return err
		}
	}
	return nil
}

// Secret returns a random key that is made once for each name, and is the
// same on every node.
func (c *Catalog) Secret(ctx context.Context, name string) (secret string, err error) {
	err = c.Update(ctx, "", func(tx *Tx) error {
		_, err := tx.exec(ctx, `INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING`,
			name, rand.Text()+rand.Text())
		if err != nil {
			return err
		}
		return tx.each(ctx, func(r *sql.Rows) error { return r.Scan(&secret) },
			`SELECT value FROM settings WHERE name = ?`, name)
	})
	return secret, err
}
