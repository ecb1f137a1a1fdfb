package archive

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

// Forever is the age of a rule that keeps its matches.
const Forever = time.Duration(math.MaxInt64)

// Rule says how long the matches with a label are kept after their end.
type Rule struct {
	Label string // "key=value", "key" for any value, or "" for the matches that no other rule names
	Age   time.Duration
}

func (r Rule) names(m *catalog.Match) bool {
	key, want, exact := strings.Cut(r.Label, "=")
	value, has := m.Labels[key]
	return has && (!exact || value == want)
}

// Rules are a retention policy. With none, everything is kept.
type Rules []Rule

// keep returns how long a match is kept. Where rules disagree the longest wins,
// so their order cannot cost a match.
func (rules Rules) keep(m *catalog.Match) time.Duration {
	var labelled, general time.Duration
	for _, r := range rules {
		if r.Label == "" {
			general = max(general, r.Age)
		} else if r.names(m) {
			labelled = max(labelled, r.Age)
		}
	}
	switch {
	case labelled > 0:
		return labelled
	case general > 0:
		return general
	}
	return Forever
}

func (rules Rules) expired(m *catalog.Match, now time.Time) bool {
	return m.State.Final() && !m.Hold && now.Sub(m.EndTime) > rules.keep(m)
}

// expiredWhole reports whether a match has expired, and every other part of its claim too.
func (rules Rules) expiredWhole(ctx context.Context, q catalog.Queries, m *catalog.Match, now time.Time) (bool, error) {
	parts, err := q.Parts(ctx, m)
	return err == nil && !slices.ContainsFunc(parts, func(part *catalog.Match) bool { return !rules.expired(part, now) }), err
}

var errKept = errors.New("the match is no longer expired")

// Expire deletes the matches that have outlived the rules, and returns their
// ids and their size. A dry run only lists them.
func (a *Archive) Expire(ctx context.Context, dryRun bool) (ids []string, size int64, err error) {
	shortest := Forever
	for _, r := range a.Rules {
		shortest = min(shortest, r.Age)
	}
	if shortest == Forever {
		return nil, 0, nil
	}
	now := time.Now()
	filter := catalog.Filter{Until: now.Add(-shortest), PageSize: catalog.MaxPageSize}
	for {
		page, next, err := a.Catalog.List(ctx, filter)
		if err != nil {
			return nil, 0, err
		}
		for _, m := range page {
			if expired, err := a.Rules.expiredWhole(ctx, a.Catalog.Queries, m, now); err != nil {
				return nil, 0, err
			} else if !expired {
				continue
			}
			if err := a.expire(ctx, m, now, dryRun || a.DryRun); errors.Is(err, errKept) || errors.Is(err, catalog.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, 0, err
			}
			ids, size = append(ids, m.ID), size+m.Size()
		}
		if filter.PageToken = next; next == "" {
			return ids, size, nil
		}
	}
}

func (a *Archive) expire(ctx context.Context, seen *catalog.Match, now time.Time, dryRun bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	log := a.Log.With("match", seen.ID, "server", seen.ServerID, "ended", seen.EndTime)
	if dryRun {
		log.InfoContext(ctx, "retention would delete a match")
		return nil
	}
	if _, err := a.CatchUp(ctx, seen); err != nil { // a restored catalog may not know of a hold
		return err
	}
	_, err := a.Catalog.Change(ctx, seen, func(tx *catalog.Tx, m *catalog.Match) error {
		if expired, err := a.Rules.expiredWhole(ctx, tx.Queries, m, now); !expired { // a hold or a label has come since it was listed
			return cmp.Or(err, errKept)
		}
		return tx.Delete(ctx, m)
	})
	if err == nil {
		log.InfoContext(ctx, "retention deleted a match")
	}
	return err
}
