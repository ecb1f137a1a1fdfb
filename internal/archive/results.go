package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

// jobResults corrects the results that an earlier release has stored.
const jobResults = "results"

// AddResult gives a recording the result that its frames show. It returns [ErrBadFile] if they cannot be read.
func AddResult(r *match.Recording, file *io.SectionReader) (err error) {
	defer func() {
		// A durable job would bring the same file again after each crash, and so keep the service down.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: working out its result failed: %v", ErrBadFile, cause)
		}
	}()
	src, err := demo.NewReader(file, file.Size())
	if err != nil {
		return badFile(err)
	}
	outcome, err := stats.ReadFullOutcome(src)
	if err != nil {
		return badFile(err)
	}
	r.SetResult(outcome)
	return nil
}

// AddStoredResult is [AddResult] for a file in the store.
func (a *Archive) AddStoredResult(ctx context.Context, m *match.Match, r *match.Recording) error {
	file, err := a.Files().Open(ctx, m, r)
	if err != nil {
		return err
	}
	defer file.Close()
	return AddResult(r, file.SectionReader)
}

// correctResults goes through all matches, newest first. One whose file the store
// refuses does not hold up the others, and makes the job run again later.
func (a *Archive) correctResults(ctx context.Context, _ catalog.Job) (again time.Time, failure error) {
	corrected := 0
	for filter := (catalog.Filter{PageSize: catalog.MaxPageSize}); ; {
		page, next, err := a.Catalog.List(ctx, filter)
		if err != nil {
			return again, err
		}
		for _, m := range page {
			if !slices.ContainsFunc(m.Recordings, match.Recording.ResultOutdated) || m.Unwanted() {
				continue
			}
			begun := time.Now()
			changed, err := a.correctResult(ctx, m)
			if changed {
				corrected++
			}
			if !errors.Is(err, catalog.ErrNotFound) && !errors.Is(err, ErrRemoved) {
				failure = cmp.Or(failure, err)
			}
			select { // rest for as long, so that live matches keep at least half of a core and of the store
			case <-ctx.Done():
				return again, ctx.Err()
			case <-time.After(time.Since(begun)):
			}
		}
		if filter.PageToken = next; next == "" {
			break
		}
	}
	if corrected > 0 {
		a.Log.InfoContext(ctx, "corrected the results of matches that an earlier release stored", "matches", corrected)
	}
	return again, failure
}

// correctResult reads a match's outdated recordings again, and reports whether that changed a result.
func (a *Archive) correctResult(ctx context.Context, seen *match.Match) (changed bool, err error) {
	var read []match.Recording
	for _, r := range seen.Recordings {
		if !r.ResultOutdated() {
			continue
		}
		switch err := a.AddStoredResult(ctx, seen, &r); {
		case errors.Is(err, ErrBadFile), errors.Is(err, ErrWrongSize), errors.Is(err, storage.ErrNotFound):
			a.Log.WarnContext(ctx, "cannot check the result of a recording", "match", seen.ID, "recording", r.Number, "error", err)
		case err != nil:
			return false, fmt.Errorf("match %q: %w", seen.ID, err)
		default:
			read = append(read, r)
		}
	}
	if len(read) == 0 {
		return false, nil
	}
	if _, err := a.CatchUp(ctx, seen); err != nil { // a restored catalog must not write over a later manifest
		return false, err
	}
	_, err = a.Catalog.Change(ctx, seen, func(tx *catalog.Tx, m *match.Match) error {
		next := slices.Clone(m.Recordings)
		for i, old := range m.Recordings {
			same := func(r match.Recording) bool { return r.Number == old.Number && r.SHA256 == old.SHA256 }
			if at := slices.IndexFunc(read, same); at >= 0 && old.ResultOutdated() {
				next[i], changed = read[at], changed || !old.SameScores(&read[at]) || read[at].Forfeited
				next[i].Compact = old.Compact
			}
		}
		var events []catalog.EventType
		if changed {
			events = append(events, catalog.EventUpdated)
		}
		return tx.Apply(ctx, m, func(m *match.Match) { m.Recordings = next }, events...)
	})
	return changed && err == nil, err
}
