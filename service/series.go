package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/storage"
)

// playerIn returns what a player is called in one recording of a match, which may differ from the
// name that they have in another. m is the match as the caller may see it.
func (s *Service) playerIn(ctx context.Context, m *catalog.Match, r *catalog.Recording, o export.Options, onlyIfPlayed bool) (string, error) {
	if len(m.Recordings) == 1 || callerOf(ctx).is == linkUsers { // a link says nothing of the other recordings
		return o.Player, nil
	}
	own, err := s.playersOf(ctx, m, r, o.Public)
	if isLost(err) { // a clip may lie outside the damage
		return o.Player, nil
	} else if err != nil {
		return "", err
	}
	if !onlyIfPlayed && export.Appears(export.Follow([][]stats.Player{own}, o.Player)) {
		return o.Player, nil
	}
	series, at := make([][]stats.Player, len(m.Recordings)), 0
	for i := range m.Recordings {
		if other := &m.Recordings[i]; other.Number == r.Number {
			series[i], at = own, i
		} else if other.Stored {
			if series[i], err = s.playersOf(ctx, m, other, o.Public); err != nil && !isLost(err) {
				return "", err
			}
		}
	}
	appearances := export.Follow(series, o.Player)
	if onlyIfPlayed && export.Appears(appearances) {
		return appearances[at].Player, appearances[at].Check(o.Player)
	}
	return appearances[at].Player, nil
}

// isLost reports whether a stored file is missing or damaged. That must not keep anyone from the match's other files.
func isLost(err error) bool {
	return errors.Is(err, storage.ErrNotFound) || errors.Is(err, archive.ErrWrongSize) ||
		errors.Is(err, demo.ErrChecksum) || errors.Is(err, demo.ErrCorrupt) || errors.Is(err, demo.ErrTruncated)
}

// playersOf returns a recording's players with all their names, which only its frames have. It shares the cache of conversions.
func (s *Service) playersOf(ctx context.Context, m *catalog.Match, r *catalog.Recording, public bool) (players []stats.Player, err error) {
	key := fmt.Sprint(m.FileKey(r.Number), " players ", public)
	file, err := s.converted(ctx, key, func(ctx context.Context, w io.Writer) error {
		return s.decodeStored(ctx, m, r, func(file *io.SectionReader) error {
			src, err := demo.NewSource(file, file.Size())
			if err != nil {
				return err
			}
			results, err := stats.Results(access.View{Public: public}.Source(src))
			if err != nil {
				return err
			}
			return json.NewEncoder(w).Encode(results.Players)
		})
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = json.NewDecoder(file).Decode(&players)
	return players, err
}
