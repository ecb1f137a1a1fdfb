package catalog

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/q3mvd/mvd/internal/match"
)

// upgradeMatches brings the matches of schema 1 up to date. There, a loss and a
// continuation were only labels, and a lost match did not end at the next start.
func (tx *Tx) upgradeMatches(ctx context.Context) error {
	lossy, err := tx.labelled(ctx, LabelLostRecordings)
	if err != nil {
		return err
	}
	for _, m := range lossy {
		m.ReadLostLabel()
		if err := tx.Save(ctx, m); err != nil {
			return err
		}
	}
	lost, err := docs[Match](ctx, tx.Queries, `SELECT doc FROM matches WHERE wanted_until > 0 AND doc LIKE ?`, `%"endReason":"server_lost"%`)
	if err != nil {
		return err
	}
	for _, m := range lost {
		if err := tx.upgradeLost(ctx, m); err != nil {
			return err
		}
	}
	return tx.LinkLabelled(ctx)
}

func (tx *Tx) upgradeLost(ctx context.Context, m *Match) error {
	later, err := docs[Match](ctx, tx.Queries, `SELECT doc FROM matches WHERE server_id = ? AND start_time > ? AND wanted_until > 0
		ORDER BY start_time LIMIT 100`, m.ServerID, m.StartTime.UnixMicro())
	if err != nil {
		return err
	}
	p := &m.Progress
	if !p.Until.IsZero() {
		p.Reason = EndStopped
	}
	next := slices.IndexFunc(later, func(m *Match) bool { return !m.Progress.Late })
	if next >= 0 && (p.Until.IsZero() || p.Until.After(later[next].StartTime)) {
		p.Until, p.Reason = later[next].StartTime, EndTakenOver
	}
	return tx.Save(ctx, m)
}

// indexForeignNames renews the terms of the matches whose id or server's id is not all ASCII.
func (tx *Tx) indexForeignNames(ctx context.Context) error {
	var keys []string
	err := tx.each(ctx, func(r *sql.Rows) error {
		var key, names string
		err := r.Scan(&key, &names)
		if strings.ContainsFunc(names, func(r rune) bool { return r > unicode.MaxASCII }) {
			keys = append(keys, key)
		}
		return err
	}, `SELECT key, id || server_id FROM matches`)
	for _, key := range keys {
		m, err := tx.MatchByKey(ctx, key)
		if err != nil {
			return err
		}
		if err := tx.setTerms(ctx, key, termsOf(m)); err != nil {
			return err
		}
	}
	return err
}

func (q Queries) labelled(ctx context.Context, label string) ([]*Match, error) {
	return docs[Match](ctx, q, `SELECT doc FROM matches WHERE ref IN (SELECT ref FROM terms WHERE kind = ? AND term = ?)
		ORDER BY start_time, key`, termLabel, label)
}

// idSuffix ends every continuation's id. It tells the recorder's label from one that a bot set.
var idSuffix = regexp.MustCompile(`-\d+$`)

// LinkLabelled makes parts of the continuations that were stored with the label
// alone, and of their first matches. Their manifests stay as they are.
func (tx *Tx) LinkLabelled(ctx context.Context) error {
	continuations, err := tx.labelled(ctx, LabelContinues)
	for _, m := range continuations {
		id := m.Labels[LabelContinues]
		if len(m.Parts) > 0 || m.ID != MakeID(id, idSuffix.FindString(m.ID)) || m.ID == id {
			continue
		}
		first, err := tx.Match(ctx, id)
		if errors.Is(err, ErrNotFound) || err == nil && (first.ServerID != m.ServerID || first.Origin != m.Origin) {
			continue
		} else if err != nil {
			return err
		}
		if err := tx.appendPart(ctx, first, m); err != nil {
			return err
		}
	}
	return err
}

func (tx *Tx) appendPart(ctx context.Context, first, next *Match) error {
	parts, err := tx.Parts(ctx, first)
	if err != nil {
		return err
	}
	names := append(first.AllParts(), match.Part{ID: next.ID, Key: next.Key})
	held := slices.ContainsFunc(append(parts, next), func(m *Match) bool { return m.Hold })
	next.Progress.From = first.StartTime
	for _, part := range append(parts, next) {
		part.SetParts(names)
		part.Hold, part.Progress.Until, part.Progress.Reason = held, next.Progress.Until, next.StopReason()
		if err := tx.Save(ctx, part); err != nil {
			return err
		}
	}
	return nil
}
