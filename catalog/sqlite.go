package catalog

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pressly/goose/v3"
)

const (
	// sqliteReaders is more than the service lets its readers use at once.
	sqliteReaders = 8
	// maxGroup is how many updates share one commit at most.
	maxGroup = 128
)

var sqliteTypes = strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{{text}}", "TEXT", "{{bytes}}", "BLOB", "{{clustered}}", "WITHOUT ROWID")

// sqlite has one writer. Updates that queue for it share a commit, so that a
// thousand matches that stop at once do not wait for a thousand syncs in a row.
type sqlite struct {
	path            string
	writer, readers *sql.DB

	queued atomic.Int32
	mu     sync.Mutex
	group  *group
}

// group is an open transaction, with a savepoint around each update in it.
type group struct {
	tx        *sql.Tx
	updates   int
	err       error
	committed chan struct{}
}

func openSQLite(ctx context.Context, path string) (engine, Queries, error) {
	source := "file:" + url.PathEscape(path) +
		"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=temp_store(MEMORY)&_pragma=cache_size(-16384)&_pragma=secure_delete(ON)&_pragma=wal_autocheckpoint(" + checkpointPages + ")"
	writer, err := openPrepared(source)
	if err != nil {
		return nil, Queries{}, err
	}
	writer.SetMaxOpenConns(1)
	if err := migrate(ctx, writer, goose.DialectSQLite3, sqliteTypes); err != nil {
		return nil, Queries{}, errors.Join(err, writer.Close())
	}
	readers, err := openPrepared(source + "&_pragma=query_only(1)")
	if err != nil {
		return nil, Queries{}, errors.Join(err, writer.Close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	return &sqlite{path: path, writer: writer, readers: readers}, Queries{db: readers}, nil
}

func (s *sqlite) transact(ctx context.Context, _ string, fn func(*sql.Tx) error) error {
	g, err := s.join(ctx, fn)
	if g == nil {
		return err
	}
	// A refused update waits for the commit too, since its refusal may depend on what the group has written.
	<-g.committed
	return errors.Join(err, g.err)
}

// join runs fn in the open group, and commits that if nobody is queueing.
func (s *sqlite) join(ctx context.Context, fn func(*sql.Tx) error) (*group, error) {
	s.queued.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued.Add(-1)

	if s.group == nil {
		tx, err := s.writer.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		s.group = &group{tx: tx, committed: make(chan struct{})}
	}
	g := s.group
	defer func() {
		if g.err != nil || g.updates == maxGroup || s.queued.Load() == 0 {
			s.group = nil
			if g.end(); onDisk(g.err) {
				_ = s.restartLog(ctx) // the next update reports a disk that this does not help
			}
		}
	}()
	return g, g.run(ctx, fn)
}

func (g *group) run(ctx context.Context, fn func(*sql.Tx) error) error {
	g.updates++
	if _, g.err = g.tx.ExecContext(ctx, `SAVEPOINT one`); g.err != nil {
		return g.err
	}
	// Releasing fails if an I/O error has undone the whole transaction.
	release := `ROLLBACK TO one; RELEASE one`
	defer func() { _, g.err = g.tx.ExecContext(ctx, release) }()
	if err := fn(g.tx); err != nil {
		return err
	}
	release = `RELEASE one`
	return nil
}

func (g *group) end() {
	defer close(g.committed)
	if g.err != nil {
		g.err = errors.Join(g.err, g.tx.Rollback())
		return
	}
	g.err = g.tx.Commit()
}

// With one writer and one process, events are always in order, and there is no other node to notify.

func (*sqlite) orderEvents(context.Context, *sql.Tx) error           { return nil }
func (*sqlite) publish(context.Context, *sql.Tx, string) error       { return nil }
func (*sqlite) listen(ctx context.Context, _ func(string), _ func()) { <-ctx.Done() }

func (s *sqlite) close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }
