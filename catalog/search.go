package catalog

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
)

// Page sizes.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
)

// Filter selects the matches that pass all of its fields that are set.
type Filter struct {
	ServerID string
	States   []State // any of them
	Map      string
	// Player is a name or a part of one, whatever the colour codes and letter case.
	Player string
	// Search is words, each of which is part of a name in the match: a player's, a team's, a map's, its server's or
	// its own. Colour codes and letter case are ignored, and double quotes keep words together.
	Search string
	// Labels are each "key=value", or "key" for any value.
	Labels       []string
	Since, Until time.Time // of the start: at or after, and before
	// SHA256 is the hash of one of the match's files.
	SHA256 string
	// AsOf makes the other fields see each match as [Match.AsOf] shows it.
	AsOf      time.Time
	PageSize  int
	PageToken string
}

// List returns a page of matches, newest first, and the token of the next page
// if there is one.
func (q Queries) List(ctx context.Context, f Filter) (page []*Match, next string, err error) {
	if f.PageSize < 0 {
		return nil, "", fmt.Errorf("%w page size %d", ErrInvalid, f.PageSize)
	}
	size := min(f.PageSize, MaxPageSize)
	if size == 0 {
		size = DefaultPageSize
	}
	for len(page) <= size {
		refs, err := q.plan(ctx, f)
		if err != nil {
			return nil, "", err
		}
		found, err := docs[Match](ctx, q, `SELECT doc FROM matches WHERE ref IN (`+refs.sql+` LIMIT ?) ORDER BY start_time DESC, key DESC`,
			append(refs.args, size+1)...)
		if err != nil {
			return nil, "", err
		}
		more := len(found) > size
		if more {
			f.PageToken = pageAfter(found[size])
		}
		if page = append(page, slices.DeleteFunc(found, f.tooEarly)...); !more {
			break
		}
	}
	if len(page) > size {
		return page[:size], pageAfter(page[size-1]), nil
	}
	return page, "", nil
}

func pageAfter(m *Match) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", m.StartTime.UnixMicro(), m.Key))
}

// tooEarly reports whether a match passes the filter only because of something that happened after f.AsOf.
func (f Filter) tooEarly(m *Match) bool {
	if f.AsOf.IsZero() {
		return false
	}
	known := slices.Collect(maps.Keys(termsOf(m.AsOf(f.AsOf))))
	return slices.ContainsFunc(f.searches(), func(sought term) bool { return !slices.ContainsFunc(known, sought.finds) })
}

func (f Filter) check() error {
	if len(f.Labels) > MaxLabels || len(f.States) > MaxLabels {
		return fmt.Errorf("%w filter: the limit is %d labels or states", ErrInvalid, MaxLabels)
	}
	if err := match.CheckText("search", f.Search, MaxLabelValue); err != nil {
		return err
	}
	if len(f.words()) > maxWords {
		return fmt.Errorf("%w search: it can have %d words, so put a long name between double quotes", ErrInvalid, maxWords)
	}
	for _, value := range append([]string{f.ServerID, f.Map, f.Player}, f.Labels...) {
		if err := match.CheckText("filter", value, MaxLabelKey+1+MaxLabelValue); err != nil {
			return err
		}
	}
	return nil
}

// The kinds of term.
const (
	termMap    = "m"
	termLabel  = "l"
	termPlayer = "p"
	termHash   = "h"
	termTeam   = "t"
	termServer = "s"
	termID     = "i"
	termWord   = "w" // is only searched for, in [nameKinds]
)

type term struct{ kind, text string }

// finds is [term.hits] for one of a match's terms.
func (t term) finds(other term) bool {
	if t.kind == termWord {
		return slices.Contains(nameKinds, other.kind) && strings.Contains(other.text, t.text)
	}
	return t == other || t.kind == termPlayer && other.kind == termPlayer && strings.Contains(other.text, t.text)
}

func (f Filter) searches() (terms []term) {
	if f.Map != "" {
		terms = append(terms, term{termMap, strings.ToLower(f.Map)})
	}
	if f.Player != "" {
		terms = append(terms, term{termPlayer, strings.ToLower(text.StripColors(f.Player))})
	}
	for _, word := range f.words() {
		terms = append(terms, term{termWord, word})
	}
	if f.SHA256 != "" {
		terms = append(terms, term{termHash, f.SHA256})
	}
	for _, label := range f.Labels {
		terms = append(terms, term{termLabel, label})
	}
	return terms
}

func termsOf(m *Match) map[term]bool {
	terms := map[term]bool{}
	for key, value := range m.Labels {
		terms[term{termLabel, key}] = true
		terms[term{termLabel, key + "=" + value}] = true
	}
	if m.Original != nil {
		terms[term{termHash, m.Original.SHA256}] = true
	}
	// A name can be thousands of bytes long, which is more than an index takes.
	fold := func(name string) string { return strings.ToLower(MakeID(name, "")) }
	terms[term{termID, strings.ToLower(m.ID)}], terms[term{termServer, strings.ToLower(m.ServerID)}] = true, true
	if result := m.Result(); result != nil && result.Teams {
		for _, side := range result.Sides {
			if side.Named {
				terms[term{termTeam, fold(side.Name)}] = true
			}
		}
	}
	for _, r := range m.Recordings {
		terms[term{termMap, fold(r.Map)}] = true
		if r.SHA256 != "" {
			terms[term{termHash, r.SHA256}] = true
		}
		for _, p := range r.Players {
			terms[term{termPlayer, fold(p.Name)}] = true
		}
		for _, g := range r.Games {
			for _, p := range g.Players {
				for _, name := range append([]string{p.Name}, p.OtherNames...) {
					terms[term{termPlayer, fold(name)}] = true
				}
			}
		}
	}
	for _, s := range m.Progress.Sightings {
		if r := m.Recording(s.Recording); r != nil && !r.Stored {
			terms[term{termPlayer, fold(s.Name)}] = true
		}
	}
	return terms
}

// index brings a match's terms and its tally up to date, after it has been written.
func (tx *Tx) index(ctx context.Context, m *Match) error {
	tx.noteSaved(m)
	tx.noteTally(m)
	return tx.setTerms(ctx, m.Key, termsOf(m))
}

// setTerms makes these the only terms of the match with this key. It uses up the map.
func (tx *Tx) setTerms(ctx context.Context, key string, missing map[term]bool) error {
	const ref = `(SELECT ref FROM matches WHERE key = ?)`
	var stale []term
	err := tx.each(ctx, func(r *sql.Rows) error {
		var t term
		err := r.Scan(&t.kind, &t.text)
		if !missing[t] {
			stale = append(stale, t)
		}
		delete(missing, t)
		return err
	}, `SELECT kind, term FROM terms WHERE ref = `+ref, key)
	if err != nil {
		return err
	}
	for _, t := range stale {
		if _, err := tx.exec(ctx, `DELETE FROM terms WHERE ref = `+ref+` AND kind = ? AND term = ?`, key, t.kind, t.text); err != nil {
			return err
		}
	}
	for t := range missing {
		if _, err := tx.exec(ctx, `INSERT INTO terms (ref, start_time, kind, term) SELECT ref, start_time, ?, ? FROM matches WHERE key = ?`,
			t.kind, t.text, key); err != nil {
			return err
		}
	}
	return tx.reviewNames(ctx, slices.AppendSeq(stale, maps.Keys(missing)))
}

// reviewNames updates the table of names after these terms were added or removed. It lists only the names that
// some match has.
func (tx *Tx) reviewNames(ctx context.Context, changed []term) error {
	// In order, so that two matches with the same players cannot deadlock.
	slices.SortFunc(changed, func(a, b term) int { return strings.Compare(a.text, b.text) })
	for _, t := range changed {
		if t.kind != termPlayer {
			continue
		}
		// This locks a name's row without changing it. So no transaction removes a
		// name while another, which it cannot see yet, adds a match of that player.
		if _, err := tx.exec(ctx, `INSERT INTO names (name) VALUES (?) ON CONFLICT (name) DO UPDATE SET name = excluded.name WHERE 1 = 0`, t.text); err != nil {
			return err
		}
		if _, err := tx.exec(ctx, `DELETE FROM names WHERE name = ? AND NOT EXISTS (SELECT 1 FROM terms WHERE kind = ? AND term = ?)`, t.text, t.kind, t.text); err != nil {
			return err
		}
	}
	return nil
}
