package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo/text"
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
	// Labels are each "key=value", or "key" for any value.
	Labels       []string
	Since, Until time.Time // of the start: at or after, and before
	// SHA256 is the hash of one of the match's files.
	SHA256 string
	// AsOf makes States and Player see each match as [Match.AsOf] shows it.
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
	where, err := q.conditions(ctx, f)
	if err != nil {
		return nil, "", err
	}
	// The inner query reads indexes only.
	page, err = docs[Match](ctx, q, `SELECT doc FROM matches WHERE ref IN (SELECT m.ref FROM matches m WHERE `+where.sql+
		` ORDER BY m.start_time DESC, m.key DESC LIMIT ?) ORDER BY start_time DESC, key DESC`, append(where.args, size+1)...)
	if len(page) > size {
		page = page[:size]
		last := page[size-1]
		next = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", last.StartTime.UnixMicro(), last.Key))
	}
	return page, next, err
}

// condition is a piece of a WHERE clause. Users' text is only ever in args.
type condition struct {
	sql  string
	args []any
}

func (c *condition) and(sql string, args ...any) {
	c.sql += " AND " + sql
	c.args = append(c.args, args...)
}

func (q Queries) conditions(ctx context.Context, f Filter) (condition, error) {
	where := condition{sql: "1 = 1"}
	if err := f.check(); err != nil {
		return where, err
	}
	if f.ServerID != "" {
		where.and(`m.server_id = ?`, f.ServerID)
	}
	if len(f.States) > 0 {
		f.byState(&where)
	}
	if f.Player != "" && !f.AsOf.IsZero() {
		where.and(`NOT `+endedAfter, f.AsOf.UnixMicro())
	}
	if !f.Since.IsZero() {
		where.and(`m.start_time >= ?`, f.Since.UnixMicro())
	}
	if !f.Until.IsZero() {
		where.and(`m.start_time < ?`, f.Until.UnixMicro())
	}
	if f.PageToken != "" {
		token, err := base64.RawURLEncoding.DecodeString(f.PageToken)
		number, key, _ := strings.Cut(string(token), " ")
		start, notNumber := strconv.ParseInt(number, 10, 64)
		if err != nil || notNumber != nil || !printable(key) {
			return where, fmt.Errorf("%w page token", ErrInvalid)
		}
		where.and(`(m.start_time, m.key) < (?, ?)`, start, key)
	}
	for _, s := range f.searches() {
		if err := q.search(ctx, &where, s); err != nil {
			return where, err
		}
	}
	return where, nil
}

const endedAfter = `m.ref IN (SELECT ref FROM matches WHERE end_time > ?)`

func (f Filter) byState(where *condition) {
	in := `m.state IN (NULL` + strings.Repeat(", ?", len(f.States)) + `)`
	var args []any
	for _, state := range f.States {
		args = append(args, state)
	}
	switch {
	case f.AsOf.IsZero():
		where.and(in, args...)
	case slices.Contains(f.States, StateRecording):
		where.and(`(`+in+` OR `+endedAfter+`)`, append(args, f.AsOf.UnixMicro())...)
	default:
		where.and(in+` AND NOT `+endedAfter, append(args, f.AsOf.UnixMicro())...)
	}
}

func (f Filter) check() error {
	if len(f.Labels) > MaxLabels || len(f.States) > MaxLabels {
		return fmt.Errorf("%w filter: the limit is %d labels or states", ErrInvalid, MaxLabels)
	}
	for _, value := range append([]string{f.ServerID, f.Map, f.Player}, f.Labels...) {
		if err := checkText("filter", value, MaxLabelKey+1+MaxLabelValue); err != nil {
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
)

type term struct{ kind, text string }

func (f Filter) searches() (terms []term) {
	if f.Map != "" {
		terms = append(terms, term{termMap, strings.ToLower(f.Map)})
	}
	if f.Player != "" {
		terms = append(terms, term{termPlayer, strings.ToLower(text.StripColors(f.Player))})
	}
	if f.SHA256 != "" {
		terms = append(terms, term{termHash, f.SHA256})
	}
	for _, label := range f.Labels {
		terms = append(terms, term{termLabel, label})
	}
	return terms
}

// rare is the number of hits below which collecting them all is quicker than
// trying each match, newest first, until the page is full.
const rare = 3000

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// search adds the condition that a match has a term, in the form that suits
// how common it is.
func (q Queries) search(ctx context.Context, where *condition, t term) error {
	collect, try := `t.term = ?`, `t.term = ?`
	if t.kind == termPlayer {
		t.text = "%" + likeEscaper.Replace(t.text) + "%"
		collect, try = `t.term IN (SELECT name FROM names WHERE name LIKE ? ESCAPE '\')`, `t.term LIKE ? ESCAPE '\'`
	}
	hits := `SELECT t.ref FROM terms t WHERE t.kind = ? AND ` + collect
	n, err := q.number(ctx, `SELECT count(*) FROM (`+hits+` LIMIT ?) hits`, t.kind, t.text, rare)
	if n < cmp.Or(q.rare, rare) {
		where.and(`m.ref IN (`+hits+`)`, t.kind, t.text)
	} else {
		where.and(`(SELECT 1 FROM terms t WHERE t.ref = m.ref AND t.kind = ? AND `+try+` LIMIT 1) = 1`, t.kind, t.text)
	}
	return err
}

func (m *Match) terms() map[term]bool {
	terms := map[term]bool{}
	for key, value := range m.Labels {
		terms[term{termLabel, key}] = true
		terms[term{termLabel, key + "=" + value}] = true
	}
	// A name can be thousands of bytes long, which is more than an index takes.
	fold := func(name string) string { return strings.ToLower(MakeID(name, "")) }
	for _, r := range m.Recordings {
		terms[term{termMap, fold(r.Map)}] = true
		if r.SHA256 != "" {
			terms[term{termHash, r.SHA256}] = true
		}
		for _, p := range r.Players {
			terms[term{termPlayer, fold(p.Name)}] = true
		}
	}
	return terms
}

// index brings a match's terms up to date.
func (tx *Tx) index(ctx context.Context, m *Match) error {
	const ref = `(SELECT ref FROM matches WHERE key = ?)`
	missing := m.terms()
	var stale []term
	err := tx.each(ctx, func(r *sql.Rows) error {
		var t term
		err := r.Scan(&t.kind, &t.text)
		if !missing[t] {
			stale = append(stale, t)
		}
		delete(missing, t)
		return err
	}, `SELECT kind, term FROM terms WHERE ref = `+ref, m.Key)
	if err != nil {
		return err
	}
	for _, t := range stale {
		if _, err := tx.exec(ctx, `DELETE FROM terms WHERE ref = `+ref+` AND kind = ? AND term = ?`, m.Key, t.kind, t.text); err != nil {
			return err
		}
	}
	for t := range missing {
		if _, err := tx.exec(ctx, `INSERT INTO terms (ref, kind, term) VALUES (`+ref+`, ?, ?)`, m.Key, t.kind, t.text); err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// In order, so that two matches with the same new players cannot deadlock.
	_, err = tx.exec(ctx, `INSERT INTO names (name) SELECT term FROM terms WHERE ref = `+ref+` AND kind = ? ORDER BY term
		ON CONFLICT DO NOTHING`, m.Key, termPlayer)
	return err
}
