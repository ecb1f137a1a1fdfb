package catalog

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Neither database knows how common a term is, so a search counts its terms and
// chooses how to apply each. A plain EXISTS for each term has to try every match
// when few have it, which takes up to a second for 100,000 matches.

const (
	// A term with fewer hits than rare is quicker to collect than to look up for each match in turn.
	rare = 3000
	// Counting stops at plenty times rare hits.
	plenty = 10
)

// clause is a piece of SQL. Users' text is only ever in args.
type clause struct {
	sql  string
	args []any
}

func (c *clause) and(sql string, args ...any) {
	c.sql += " AND " + sql
	c.args = append(c.args, args...)
}

func (q Queries) count(ctx context.Context, rows clause, limit int64) (int64, error) {
	return q.number(ctx, `SELECT count(*) FROM (`+rows.sql+` LIMIT ?) hits`, append(rows.args, limit)...)
}

// plan returns a query for the refs of the matches that pass f, newest first.
func (q Queries) plan(ctx context.Context, f Filter) (clause, error) {
	if err := f.check(); err != nil {
		return clause{}, err
	}
	terms, few := f.searches(), cmp.Or(q.rare, rare)
	counts := make([]int64, len(terms))
	for i, t := range terms {
		limit := few * plenty
		if t.kind == termPlayer {
			limit = few
		}
		var err error
		if counts[i], err = q.count(ctx, t.hits(), limit); err != nil {
			return clause{}, err
		}
	}
	lead, err := q.lead(ctx, f, terms, counts)
	if err != nil {
		return clause{}, err
	}

	query, walked := clause{sql: `SELECT m.ref FROM matches m WHERE 1 = 1`}, "m"
	if lead >= 0 {
		query = clause{`SELECT m.ref FROM terms d CROSS JOIN matches m WHERE m.ref = d.ref AND d.kind = ? AND d.term = ?`, []any{terms[lead].kind, terms[lead].text}}
		walked = "d"
	}
	collected := rarest(terms, counts, lead)
	for i, t := range terms {
		switch hits := t.hits(); {
		case i == lead:
		case counts[i] < few:
			query.and(walked+`.ref IN (`+hits.sql+`)`, hits.args...)
		case counts[i] < few*plenty && (i == collected || t.kind == termWord):
			// Two common filters may share no match. Collecting the hits of one finds that out fastest. Few
			// matches pass both, so the other terms are looked up for each. IS TRUE keeps the database from
			// turning this into a join.
			query.and(`(`+walked+`.ref IN (`+hits.sql+`)) IS TRUE`, hits.args...)
		case t.kind == termWord:
			query.hasWord(walked, t.text)
		case t.kind == termPlayer:
			query.and(`(SELECT 1 FROM terms t WHERE t.ref = `+walked+`.ref AND t.kind = ? AND t.term LIKE ? ESCAPE '\' LIMIT 1) = 1`, hits.args...)
		default:
			query.and(`(SELECT 1 FROM terms t WHERE t.ref = `+walked+`.ref AND t.kind = ? AND t.term = ?) = 1`, hits.args...)
		}
	}
	f.columns(&query)
	err = f.period(&query, walked)
	query.sql += ` ORDER BY ` + walked + `.start_time DESC, m.key DESC`
	return query, err
}

// lead returns the term with the fewest hits, whose index the query should read in order. It returns -1 if an
// index on the matches has fewer rows, or if a part of a name is rare enough to collect.
func (q Queries) lead(ctx context.Context, f Filter, terms []term, counts []int64) (int, error) {
	for i, t := range terms {
		if t.partial() && counts[i] < cmp.Or(q.rare, rare) {
			return -1, nil
		}
	}
	lead := rarest(terms, counts, -1)
	for _, own := range []Filter{{ServerID: f.ServerID}, {States: f.States}} {
		if lead < 0 || own.ServerID == "" && len(own.States) == 0 {
			continue
		}
		rows := clause{sql: `SELECT 1 FROM matches m WHERE 1 = 1`}
		own.columns(&rows)
		if n, err := q.count(ctx, rows, counts[lead]); err != nil || n < counts[lead] {
			return -1, err
		}
	}
	return lead, nil
}

// rarest returns the index of the term with the fewest hits, or -1. It passes over parts of names and the
// index except.
func rarest(terms []term, counts []int64, except int) int {
	found := -1
	for i, t := range terms {
		if !t.partial() && i != except && (found < 0 || counts[i] < counts[found]) {
			found = i
		}
	}
	return found
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// containing returns the LIKE pattern for text that has a part.
func containing(part string) string { return "%" + likeEscaper.Replace(part) + "%" }

// partial reports whether the term is a part of a name, so that no index has its hits in order of time.
func (t term) partial() bool { return t.kind == termPlayer || t.kind == termWord }

// hits selects the refs of the matches that have the term.
func (t term) hits() clause {
	const refs = `SELECT t.ref FROM terms t WHERE t.kind = ? AND t.term `
	switch t.kind {
	case termWord:
		return wordHits(t.text)
	case termPlayer:
		return clause{refs + `IN (SELECT name FROM names WHERE name LIKE ? ESCAPE '\')`, []any{t.kind, containing(t.text)}}
	}
	return clause{refs + `= ?`, []any{t.kind, t.text}}
}

const endedAfter = `m.ref IN (SELECT ref FROM matches WHERE end_time > ?)`

// columns adds the conditions on server and state.
func (f Filter) columns(query *clause) {
	if f.ServerID != "" {
		query.and(`m.server_id = ?`, f.ServerID)
	}
	if len(f.States) == 0 {
		return
	}
	in := `m.state IN (?` + strings.Repeat(", ?", len(f.States)-1) + `)`
	var args []any
	for _, state := range f.States {
		args = append(args, state)
	}
	switch {
	case f.AsOf.IsZero():
		query.and(in, args...)
	case slices.Contains(f.States, StateRecording) && slices.Contains(f.States, StateStored):
		query.and(`(`+in+` OR `+endedAfter+`)`, append(args, f.AsOf.UnixMicro())...)
	case slices.Contains(f.States, StateRecording):
		// Few matches pass, and with an OR the database would test every match.
		query.and(`m.ref IN (SELECT m.ref FROM matches m WHERE `+in+` UNION ALL SELECT ref FROM matches WHERE end_time > ?)`, append(args, f.AsOf.UnixMicro())...)
	default:
		query.and(in+` AND NOT `+endedAfter, append(args, f.AsOf.UnixMicro())...)
	}
}

// period adds the conditions on time, to the table that is walked.
func (f Filter) period(query *clause, walked string) error {
	if !f.Since.IsZero() {
		query.and(walked+`.start_time >= ?`, f.Since.UnixMicro())
	}
	if !f.Until.IsZero() {
		query.and(walked+`.start_time < ?`, f.Until.UnixMicro())
	}
	if f.PageToken == "" {
		return nil
	}
	token, err := base64.RawURLEncoding.DecodeString(f.PageToken)
	number, key, _ := strings.Cut(string(token), " ")
	start, notNumber := strconv.ParseInt(number, 10, 64)
	if err != nil || notNumber != nil || CheckID("key", key) != nil {
		return fmt.Errorf("%w page token", ErrInvalid)
	}
	query.and(walked+`.start_time <= ? AND (m.start_time, m.key) < (?, ?)`, start, start, key)
	return nil
}
