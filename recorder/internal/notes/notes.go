// Package notes copies running matches from the catalog into the spool, so that they survive the loss of the
// catalog.
package notes

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
)

// patience limits the write of a note, so that a store that is down does not delay a start.
const patience = time.Second

// Note is a match without its recordings. The note that opens a recording has its log too.
type Note struct {
	Match match.Match  `json:"match"`
	Log   *catalog.Log `json:"log,omitempty"`
}

// Encode returns a note as JSON. log may be nil.
func Encode(m *match.Match, log *catalog.Log) ([]byte, error) {
	n := Note{*m, log}
	n.Match.Recordings, n.Match.Progress.Numbered, n.Match.Progress.Sightings = nil, 0, nil
	return json.Marshal(n)
}

// Keeper writes the notes on matches that have no recording in the spool at the moment.
type Keeper struct {
	Spool       *spool.Spool
	Log         *slog.Logger
	LengthLimit time.Duration
}

// Write notes a match, unless it has a note. A failure is only logged, since the catalog has the match.
func (k Keeper) Write(ctx context.Context, m *match.Match) { k.write(ctx, m, false) }

// Replace is Write for a match whose note is out of date.
func (k Keeper) Replace(ctx context.Context, m *match.Match) { k.write(ctx, m, true) }

func (k Keeper) write(ctx context.Context, m *match.Match, replace bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	data, err := Encode(m, nil)
	if err == nil && replace {
		err = k.Spool.RemoveNote(ctx, m.Key) // a store never writes over an object
	}
	if err == nil {
		err = k.Spool.PutNote(ctx, m.Key, data)
	}
	if err != nil {
		k.Log.Warn("cannot note a match in the spool, so only the catalog knows it", "match", m.ID, "server", m.ServerID, "error", err)
	}
}

// Needed reports whether frames may still come for a match, or for a bot's claim that it is part of.
func (k Keeper) Needed(m *match.Match) bool {
	open := m.Origin == match.OriginBot && m.Progress.Until.IsZero() && time.Since(m.ClaimStart()) < k.LengthLimit
	return open || !m.State.Final()
}
