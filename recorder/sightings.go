package recorder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/retry"
)

// sightingsPause is the least time between two writes of a match's players.
const sightingsPause = 2 * time.Second

// sightings takes the players of running matches into the catalog. It does so apart from the sessions, so that
// a slow database costs no frame, and only when someone has joined, renamed or changed teams.
type sightings struct {
	catalog *catalog.Catalog
	wake    chan struct{}

	mu      sync.Mutex
	waiting map[matchOn][]match.Sighting
}

type matchOn struct{ server, key string }

func newSightings(c *catalog.Catalog) *sightings {
	return &sightings{catalog: c, wake: make(chan struct{}, 1), waiting: map[matchOn][]match.Sighting{}}
}

// add never waits. It drops what a match has no room for.
func (s *sightings) add(m matchOn, seen []match.Sighting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := append(s.waiting[m], seen...)
	slices.SortStableFunc(all, func(a, b match.Sighting) int { return a.Time.Compare(b.Time) })
	s.waiting[m] = all[:min(len(all), match.MaxSightings)]
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *sightings) take() (batch map[matchOn][]match.Sighting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch, s.waiting = s.waiting, map[matchOn][]match.Sighting{}
	return batch
}

// run writes until ctx ends. What is left then is seen again by the next sessions.
func (s *sightings) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		var err error
		for m, seen := range s.take() {
			if err == nil {
				err = s.save(ctx, m, seen)
			}
			if err != nil { // the catalog's other users report an outage
				s.add(m, seen)
			}
		}
		if retry.Sleep(ctx, sightingsPause) != nil {
			return
		}
	}
}

func (s *sightings) save(ctx context.Context, on matchOn, seen []match.Sighting) error {
	_, err := s.catalog.Change(ctx, &match.Match{ServerID: on.server, Key: on.key}, func(tx *catalog.Tx, m *match.Match) error {
		if !m.AddSightings(seen) {
			return nil
		}
		return tx.Save(ctx, m)
	})
	if errors.Is(err, catalog.ErrNotFound) {
		return nil
	}
	return err
}

// notePlayers passes on who is new in the open recording.
func (s *session) notePlayers() {
	if s.writer == nil || s.log.Unlisted != nil || !s.caughtUp() {
		return
	}
	if seen := s.playersSince(s.sighted); len(seen) > 0 {
		s.recorder.sightings.add(matchOn{s.id.server, s.log.MatchKey}, seen)
	}
	s.sighted = s.game.Players
}

// playersSince returns the game's players who differ from an earlier list.
func (s *session) playersSince(before []match.Player) (seen []match.Sighting) {
	for _, p := range s.game.Players {
		i, stayed := slices.BinarySearchFunc(before, p.Slot, func(p match.Player, slot int) int { return p.Slot - slot })
		if !stayed || !p.SameSeat(before[i]) {
			seen = append(seen, match.Sighting{Recording: s.log.Recording, Time: s.cutter.At, Player: p, Stayed: stayed})
		}
	}
	return seen
}
