package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"

	sqlitedriver "modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"github.com/q3mvd/mvd/storage/local"
)

// ErrDisk says why the database is unavailable. It comes together with [ErrUnavailable].
var ErrDisk = errors.New("the catalog's disk is full or failing")

const (
	// spareRoom is how many bytes are reserved in SQLite's file, and in its write-ahead log.
	spareRoom = 3 << 20
	// checkpointPages makes the write-ahead log begin again before it has outgrown spareRoom.
	checkpointPages = "512"
)

// ReserveRoom lets an SQLite catalog go on working when its disk fills, so that
// matches can still be stopped and deleted. Call it at the start and now and then.
//
// The room lies inside the catalog's own two files, which SQLite writes over and
// never shrinks. So the spool cannot take it, as it would take room that was freed.
func (c *Catalog) ReserveRoom(ctx context.Context) error {
	if s, ok := c.engine.(*sqlite); ok {
		return unavailable(s.reserveRoom(context.WithoutCancel(ctx)))
	}
	return nil
}

func (s *sqlite) reserveRoom(ctx context.Context) error {
	var unused int64
	if err := s.readers.QueryRowContext(ctx, `SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size`).Scan(&unused); err != nil {
		return err
	}
	size := int64(spareRoom)
	if free, total := local.Space(s.path); total > 0 && free < 3*spareRoom {
		// The write-ahead log can be reused only after its pages are in the main file, so they must fit there.
		size = min(size, unused*9/10)
	}
	if log, err := os.Stat(s.path + "-wal"); err == nil && log.Size() >= size && unused >= size/2 {
		return nil
	}
	// With secure_delete, the dropped pages are written to the log and then to the file.
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if _, err := tx.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE spare AS SELECT zeroblob(%d); DROP TABLE spare`, size)); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return s.restartLog(ctx)
}

// restartLog waits for the readers of the write-ahead log, so that the next
// update writes at its beginning, in room that it already has.
func (s *sqlite) restartLog(ctx context.Context) error {
	_, err := s.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(RESTART)`)
	return err
}

// nameDisk adds [ErrDisk] to a failure of either engine that is the fault of its disk.
func nameDisk(err error) error {
	if onDisk(err) && !errors.Is(err, ErrDisk) {
		return fmt.Errorf("%w: %w", ErrDisk, err)
	}
	return err
}

func onDisk(err error) bool {
	if failure, ok := errors.AsType[*sqlitedriver.Error](err); ok {
		kind := failure.Code() & 0xff
		return kind == sqlitecodes.SQLITE_FULL || kind == sqlitecodes.SQLITE_IOERR
	}
	const postgresDiskFull = "53100"
	var failure interface{ SQLState() string }
	return errors.As(err, &failure) && failure.SQLState() == postgresDiskFull
}
