package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/internal/match"
)

// Reading a match and working out its result takes far longer than adding it up. So the catalog keeps each
// final match's tally beside it, and reads only the matches whose tally is missing, or is newer than the caller may know of.

// tallyRow is a row of the table tallies. From its time on, the tally is the same for a caller with any delay.
type tallyRow struct {
	time  int64
	tally []byte
}

// noteTally remembers the tally of a match that was saved, for [Tx.writeTallies].
func (tx *Tx) noteTally(m *Match) {
	if !m.State.Final() {
		return
	}
	if tx.tallies == nil {
		tx.tallies = map[string]tallyRow{}
	}
	tx.tallies[m.Key] = tallyRow{m.LastNews().UnixMicro(), encodeTally(m.Tally())}
}

// writeTallies comes at the end of a transaction, which may have saved a match several times.
func (tx *Tx) writeTallies(ctx context.Context) error {
	for key, row := range tx.tallies {
		_, err := tx.exec(ctx, `INSERT INTO tallies (ref, time, tally) SELECT ref, ?, ? FROM matches WHERE key = ?
			ON CONFLICT (ref) DO UPDATE SET time = excluded.time, tally = excluded.tally`, row.time, row.tally, key)
		if err != nil {
			return err
		}
	}
	return nil
}

// dropTally must come before the match itself is deleted.
func (tx *Tx) dropTally(ctx context.Context, key string) error {
	_, err := tx.exec(ctx, `DELETE FROM tallies WHERE ref = (SELECT ref FROM matches WHERE key = ?)`, key)
	return err
}

// tallyBatch is how many matches [TallySearch.Next] reads.
const tallyBatch = 250

// TallySearch reads what the matches that pass a filter add to totals, newest first and a few at a time.
type TallySearch struct {
	q      Queries
	filter Filter
	refs   []int64
}

// SearchTallies finds the matches. It takes no notice of the filter's page size.
func (q Queries) SearchTallies(ctx context.Context, f Filter) (*TallySearch, error) {
	refs, err := q.plan(ctx, f)
	if err != nil {
		return nil, err
	}
	s := &TallySearch{q: q, filter: f}
	return s, q.each(ctx, func(r *sql.Rows) error {
		s.refs = append(s.refs, 0)
		return r.Scan(&s.refs[len(s.refs)-1])
	}, refs.sql, refs.args...)
}

// More reports whether some matches have not been read yet.
func (s *TallySearch) More() bool { return len(s.refs) > 0 }

// Next returns the tallies of the next matches, as they were at the filter's AsOf.
func (s *TallySearch) Next(ctx context.Context) ([]*match.Tally, error) {
	refs := s.refs[:min(len(s.refs), tallyBatch)]
	s.refs = s.refs[len(refs):]
	found := make(map[int64]*match.Tally, len(refs))
	if err := s.readKept(ctx, refs, found); err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(refs), func(ref int64) bool { return found[ref] != nil })
	if err := s.readMatches(ctx, missing, found); err != nil {
		return nil, err
	}
	tallies := make([]*match.Tally, 0, len(refs))
	for _, ref := range refs {
		if t := found[ref]; t != nil {
			tallies = append(tallies, t)
		}
	}
	return tallies, nil
}

func (s *TallySearch) readKept(ctx context.Context, refs []int64, into map[int64]*match.Tally) error {
	return s.eachRef(ctx, `SELECT ref, time, tally FROM tallies`, refs, func(r *sql.Rows) error {
		var ref, changed int64
		var data sql.RawBytes
		err := r.Scan(&ref, &changed, &data)
		if asOf := s.filter.AsOf; err == nil && (asOf.IsZero() || changed <= asOf.UnixMicro()) {
			into[ref] = decodeTally(data)
		}
		return err
	})
}

func (s *TallySearch) readMatches(ctx context.Context, refs []int64, into map[int64]*match.Tally) error {
	return s.eachRef(ctx, `SELECT ref, doc FROM matches`, refs, func(r *sql.Rows) error {
		var ref int64
		var text sql.RawBytes
		if err := r.Scan(&ref, &text); err != nil {
			return err
		}
		m := new(Match)
		if err := json.Unmarshal(text, m); err != nil || s.filter.tooEarly(m) {
			return err
		}
		if !s.filter.AsOf.IsZero() {
			m = m.AsOf(s.filter.AsOf)
		}
		into[ref] = m.Tally()
		return nil
	})
}

// eachRef scans the rows with these refs.
func (s *TallySearch) eachRef(ctx context.Context, query string, refs []int64, scan func(*sql.Rows) error) error {
	if len(refs) == 0 {
		return nil
	}
	args := make([]any, len(refs))
	for i, ref := range refs {
		args[i] = ref
	}
	return s.q.each(ctx, scan, query+` WHERE ref IN (?`+strings.Repeat(", ?", len(refs)-1)+`)`, args...)
}
