package catalog

import (
	"context"
	"errors"
	"reflect"
	"slices"
)

// noteSaved remembers a match that has other parts, for [Tx.shareSeries].
func (tx *Tx) noteSaved(m *Match) {
	if len(m.Parts) > 1 && !slices.Contains(tx.saved, m.Key) {
		tx.saved = append(tx.saved, m.Key)
	}
}

// shareSeries copies the games and the scorebooks of the matches that were saved to their other parts. It comes
// at the end of a transaction, when nobody holds a copy of a match that could be saved over these changes.
func (tx *Tx) shareSeries(ctx context.Context) error {
	for _, key := range slices.Clone(tx.saved) {
		m, err := tx.MatchByKey(ctx, key)
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		parts, err := tx.Parts(ctx, m)
		if err != nil {
			return err
		}
		for _, part := range parts {
			if shared := *part; shared.Share(parts) {
				if err := tx.saveShared(ctx, part, &shared); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// leaveSeries takes a deleted match's games out of its other parts.
func (tx *Tx) leaveSeries(ctx context.Context, deleted *Match) error {
	parts, err := tx.Parts(ctx, deleted)
	for _, part := range parts {
		if part.Key == deleted.Key {
			continue
		}
		rest := *part
		rest.ForgetPart(deleted.Key)
		if err := tx.saveShared(ctx, part, &rest); err != nil {
			return err
		}
	}
	return err
}

// saveShared replaces a match with a copy that knows more of its series. Watchers hear of a new result in the
// events that this transaction has for the match anyway, or else in one more.
func (tx *Tx) saveShared(ctx context.Context, m, shared *Match) error {
	told := reflect.DeepEqual(m.Result(), shared.Result())
	for i := range tx.events {
		if e := &tx.events[i]; e.Match.Key == m.Key {
			e.Match.OtherParts, e.Match.Scorebook, told = shared.OtherParts, shared.Scorebook, true
		}
	}
	var events []EventType
	if !told {
		events = append(events, EventUpdated)
	}
	return tx.Apply(ctx, m, func(m *Match) { *m = *shared }, events...)
}
