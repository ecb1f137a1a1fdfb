package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/catalog/jobs"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

const (
	jobCompact = "compact"
	// busyPause is how long compaction waits before it asks again whether a node is idle.
	busyPause = 10 * time.Second
	// idleLife is how long an answer to that counts while it works.
	idleLife = 250 * time.Millisecond
)

var errBusy = errors.New("the node is not idle")

// Compactor replaces the files of old recordings by their compact coding. For each recording it
//
//  1. writes N.mvdz beside N.mvd;
//  2. reads that back, and marks the recording in the catalog, which ends presigned links and brings a new manifest;
//  3. in a later pass, once the manifest is written and the links have expired, reads N.mvdz back again and removes N.mvd.
//
// The store and the catalog show which step is next, so any node can go on after a crash. It never removes the
// N.mvdz of a match that exists. So two nodes that overlap cannot each remove one of the two files.
type Compactor struct {
	*Archive
	after time.Duration
	idle  func(context.Context) bool

	idleAt                     time.Time
	compacted, saved, failures prometheus.Counter
}

// NewCompactor returns a compactor of the matches that ended longer ago than after. It works only while idle says so.
func NewCompactor(a *Archive, after time.Duration, idle func(context.Context) bool, metrics prometheus.Registerer) *Compactor {
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(metrics).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &Compactor{
		Archive: a, after: after, idle: idle,
		compacted: counter("mvd_compacted_total", "Recordings whose original this node has replaced by a compact file."),
		saved:     counter("mvd_compacted_saved_bytes_total", "Bytes of the store that this has freed."),
		failures:  counter("mvd_compaction_failures_total", "Times that a recording was left as it is, because a file of it is damaged."),
	}
}

// Run makes a pass over the store at once and then regularly, until ctx ends. One node at a time does so.
func (c *Compactor) Run(ctx context.Context) error {
	if !c.insist(ctx, func(tx *catalog.Tx) error { return tx.Enqueue(ctx, jobCompact, "", catalog.Now()) }) {
		return nil
	}
	return (&jobs.Runner{Catalog: c.Catalog, Log: c.Log, Kind: jobCompact, Workers: 1, MaxBackoff: time.Hour, Do: c.do}).Run(ctx)
}

func (c *Compactor) do(ctx context.Context, _ catalog.Job) (again time.Time, err error) {
	period := min(c.after, upkeepPeriod)
	if err := c.pass(ctx); errors.Is(err, errBusy) {
		period = min(period, busyPause)
	} else if err != nil {
		return time.Time{}, err
	}
	return time.Now().Add(period), nil
}

// pass takes each recording as far as it can go now. One that fails does not hold up the others.
func (c *Compactor) pass(ctx context.Context) error {
	if err := cmp.Or(c.sweep(ctx), c.checkIdle(ctx)); err != nil {
		return err
	}
	var todo []*folder
	for f, err := range folders(ctx, c.Store, match.StorePrefix) {
		if err != nil {
			return err
		} else if f.highest() > 0 {
			todo = append(todo, f)
		}
	}
	var failure error
	for _, f := range todo {
		switch err := c.advanceMatch(ctx, f); {
		case errors.Is(err, errBusy), errors.Is(err, ErrNoRoom), ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case !errors.Is(err, catalog.ErrNotFound) && !errors.Is(err, ErrRemoved):
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

func (c *Compactor) advanceMatch(ctx context.Context, f *folder) error {
	m, err := c.Catalog.MatchByKey(ctx, f.key)
	if err != nil || m.State != match.StateStored || time.Since(m.EndTime) < c.after {
		return err
	}
	if m, _, err = c.takeManifest(ctx, f, m); err != nil { // a restored catalog must not write over a later manifest
		return err
	}
	for _, r := range m.Recordings {
		_, hasOriginal := f.files[r.Number]
		_, coded := f.compact[r.Number]
		switch done := coded && r.IsCompact(); {
		case done && hasOriginal:
			err = c.removeOriginal(ctx, m, &r)
		case !done && (hasOriginal || coded): // with no original, the mark was lost with a damaged manifest
			err = c.addCompact(ctx, m, &r, coded)
		}
		if isDamaged(err) {
			c.failures.Inc()
			c.Log.ErrorContext(ctx, "cannot compact a recording, so none of its files is removed", "match", m.ID, "recording", r.Number, "error", err)
			err = c.mark(ctx, m, r.Number, match.Compact{})
		}
		if err != nil {
			return fmt.Errorf("match %q: %w", m.ID, err)
		}
	}
	return nil
}

func isDamaged(err error) bool {
	return errors.Is(err, ErrWrongSize) || errors.Is(badFile(err), ErrBadFile)
}

// addCompact does steps 1 and 2.
func (c *Compactor) addCompact(ctx context.Context, m *match.Match, r *match.Recording, written bool) error {
	if !written {
		if err := c.write(ctx, m, r); err != nil {
			return err
		}
	}
	size, err := c.readBack(ctx, m, r)
	if err != nil {
		return err
	}
	return c.mark(ctx, m, r.Number, match.Compact{Size: size, Time: match.Now()})
}

func (c *Compactor) write(ctx context.Context, m *match.Match, r *match.Recording) error {
	original, err := c.Files().open(ctx, m, m.FileKey(r.Number), r.Size)
	if err != nil {
		return err
	}
	defer original.Close()
	scratch, err := c.Scratch.Create()
	if err != nil {
		return err
	}
	defer scratch.Close()
	coder := compact.NewWriter(scratch)
	if err := cmp.Or(c.copyChecked(ctx, coder, original, r), coder.Close()); err != nil {
		return fmt.Errorf("%s: %w", m.FileKey(r.Number), err)
	}
	size, err := scratch.Size()
	if err != nil {
		return err
	}
	if err := c.noteWriting(ctx, m.Key); err != nil {
		return err
	}
	if err = c.Store.Put(ctx, m.CompactKey(r.Number), io.NewSectionReader(scratch, 0, size), size); errors.Is(err, storage.ErrExists) {
		err = nil // reading it back shows whether it is right
	}
	return cmp.Or(err, c.sweep(ctx))
}

// noteWriting notes which match is about to get a file. If that match is deleted meanwhile, the file can arrive after its folder was emptied.
func (c *Compactor) noteWriting(ctx context.Context, key string) error {
	return c.Catalog.UpdateQueue(ctx, jobCompact, func(tx *catalog.Tx) error { return tx.PutMemo(ctx, jobCompact, "", key) })
}

// sweep has the folder emptied again if the match that last got a file is gone.
func (c *Compactor) sweep(ctx context.Context) error {
	var key string
	if err := c.Catalog.Memo(ctx, jobCompact, "", &key); err != nil || key == "" {
		return err
	}
	return c.Catalog.UpdateQueue(ctx, jobCompact, func(tx *catalog.Tx) error {
		_, err := tx.MatchByKey(ctx, key)
		if errors.Is(err, catalog.ErrNotFound) {
			err = tx.Enqueue(ctx, catalog.JobFinalize, key, catalog.Now())
		}
		if err != nil {
			return err
		}
		return tx.PutMemo(ctx, jobCompact, "", "")
	})
}

// readBack checks that the compact file in the store decodes to the recording, and returns its size.
func (c *Compactor) readBack(ctx context.Context, m *match.Match, r *match.Recording) (size int64, err error) {
	key := m.CompactKey(r.Number)
	object, err := c.Files().open(ctx, m, key, unknownSize)
	if err != nil {
		return 0, err
	}
	defer object.Close()
	content, err := compact.NewReader(object, object.Size())
	if err == nil {
		err = c.copyChecked(ctx, io.Discard, io.NewSectionReader(content, 0, content.Size()), r)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	return object.Size(), nil
}

// copyChecked copies a recording's bytes for as long as the node is idle, and compares their hash with the recording's.
func (c *Compactor) copyChecked(ctx context.Context, to io.Writer, from io.Reader, r *match.Recording) error {
	hash := sha256.New()
	for {
		if err := c.checkIdle(ctx); err != nil {
			return err
		}
		if _, err := io.CopyN(io.MultiWriter(to, hash), from, 256<<10); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if hex.EncodeToString(hash.Sum(nil)) != r.SHA256 {
		return fmt.Errorf("%w: it does not have the recording's SHA-256", demo.ErrChecksum)
	}
	return nil
}

func (c *Compactor) checkIdle(ctx context.Context) error {
	if time.Since(c.idleAt) < idleLife {
		return nil
	} else if !c.idle(ctx) {
		return errBusy
	}
	c.idleAt = time.Now()
	return nil
}

func (c *Compactor) mark(ctx context.Context, seen *match.Match, number int, mark match.Compact) error {
	_, err := c.Catalog.Change(ctx, seen, func(tx *catalog.Tx, m *match.Match) error {
		r := m.Recording(number)
		if r == nil || r.Compact == mark {
			return nil
		}
		return tx.Apply(ctx, m, func(*match.Match) { r.Compact = mark })
	})
	return err
}

// removeOriginal does step 3, if its time has come.
func (c *Compactor) removeOriginal(ctx context.Context, m *match.Match, r *match.Recording) error {
	linkLife, err := c.longestLinkLife(ctx, c.Catalog.Queries)
	// The margin is for a link that was signed just after the mark, from the match as it was just before.
	if margin := min(linkLife, time.Minute); err != nil || m.Progress.Written != m.Revision || time.Since(r.Compact.Time) < linkLife+margin {
		return err
	}
	size, err := c.readBack(ctx, m, r)
	if err != nil {
		return err
	} else if size != r.Compact.Size { // somebody has put another coding in its place
		return c.mark(ctx, m, r.Number, match.Compact{Size: size, Time: r.Compact.Time})
	}
	if err := c.Store.Delete(ctx, m.FileKey(r.Number)); err != nil {
		return err
	}
	c.compacted.Inc()
	c.saved.Add(float64(max(r.Size-size, 0)))
	c.Log.InfoContext(ctx, "compacted a recording", "match", m.ID, "recording", r.Number, "bytes", r.Size, "compact", size)
	return nil
}

// memoLinkLife names the note of the longest time that any node has ever given to presigned links.
const memoLinkLife = "presigned-links"

func (a *Archive) longestLinkLife(ctx context.Context, q catalog.Queries) (life time.Duration, err error) {
	err = q.Memo(ctx, memoLinkLife, "", &life)
	return max(life, a.LinkLife), err
}

// noteLinkLife tells the node that compacts how long this one's links last, also once the setting has changed.
func (a *Archive) noteLinkLife(ctx context.Context, tx *catalog.Tx) error {
	life, err := a.longestLinkLife(ctx, tx.Queries)
	if err != nil || life == 0 {
		return err
	}
	return tx.PutMemo(ctx, memoLinkLife, "", life)
}
