package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// patience limits a call to PostgreSQL, so that a database that does not answer gives an error.
const patience = 5 * time.Second

// Queries are the reads that a [Catalog] and a [Tx] share.
type Queries struct {
	db interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	postgres bool
	rare     int64 // tests set it, in place of the constant
}

// limit gives a call its context. SQLite's calls are never cancelled: they are
// short, and an interrupt would undo the others that share their commit.
func (q Queries) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if q.postgres {
		return context.WithTimeout(ctx, patience)
	}
	return context.WithoutCancel(ctx), func() {}
}

// bind numbers the placeholders for PostgreSQL.
func (q Queries) bind(query string) string {
	if !q.postgres {
		return query
	}
	var b strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			b.WriteString("$" + strconv.Itoa(i))
		}
		b.WriteString(part)
	}
	return b.String()
}

// exec returns the number of rows that a statement changed.
func (q Queries) exec(ctx context.Context, query string, args ...any) (int64, error) {
	ctx, cancel := q.limit(ctx)
	defer cancel()
	result, err := q.db.ExecContext(ctx, q.bind(query), args...)
	if err != nil {
		return 0, unavailable(err)
	}
	n, err := result.RowsAffected()
	return n, unavailable(err)
}

// each calls scan for every row of a query.
func (q Queries) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	ctx, cancel := q.limit(ctx)
	defer cancel()
	rows, err := q.db.QueryContext(ctx, q.bind(query), args...)
	if err != nil {
		return unavailable(err)
	}
	defer rows.Close() // also if scan panics
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return unavailable(errors.Join(err, rows.Err(), rows.Close()))
}

// number returns the integer that a query yields, or 0 if it has no row.
func (q Queries) number(ctx context.Context, query string, args ...any) (n int64, err error) {
	err = q.each(ctx, func(r *sql.Rows) error { return r.Scan(&n) }, query, args...)
	return n, err
}

// texts returns the column of text that a query selects.
func (q Queries) texts(ctx context.Context, query string, args ...any) (all []string, err error) {
	err = q.each(ctx, func(r *sql.Rows) error {
		all = append(all, "")
		return r.Scan(&all[len(all)-1])
	}, query, args...)
	return all, err
}

// docs decodes the JSON column that a query selects.
func docs[T any](ctx context.Context, q Queries, query string, args ...any) (all []*T, err error) {
	err = q.each(ctx, func(r *sql.Rows) error {
		var text sql.RawBytes
		if err := r.Scan(&text); err != nil {
			return err
		}
		value := new(T)
		all = append(all, value)
		return json.Unmarshal(text, value)
	}, query, args...)
	return all, err
}

// doc is docs for a query of one row, which what names if it is missing.
func doc[T any](ctx context.Context, q Queries, what, query string, args ...any) (*T, error) {
	all, err := docs[T](ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: %w", what, ErrNotFound)
	}
	return all[0], nil
}

// toDoc encodes a value for a doc column.
func toDoc(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// put runs a statement whose first argument is value's doc.
func (q Queries) put(ctx context.Context, value any, query string, args ...any) (int64, error) {
	text, err := toDoc(value)
	if err != nil {
		return 0, err
	}
	return q.exec(ctx, query, append([]any{text}, args...)...)
}

func unavailable(err error) error {
	if err == nil || errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, nameDisk(err))
}
