package match

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Scorebook has what admins and bots have said about a match's result, oldest first. It only grows, so
// it can show a reader how things stood before the delay. All parts of a claim have the same one.
type Scorebook []Entry

// Entry is what one start or one update said.
type Entry struct {
	// Time is zero for the start. No two entries have the same.
	Time time.Time `json:"time,omitzero"`
	// By is the name of the caller's token, or its id if it has none.
	By string `json:"by,omitempty"`
	// Sides has the names of the two sides at that time. They say whom the entry means after a rename.
	Sides [2]string `json:"sides,omitzero"`
	// Naming says that this entry gave those names, or with empty ones took them back.
	Naming bool      `json:"naming,omitempty"`
	Red    []RedSide `json:"red,omitempty"`
	// Correction is about Game.
	Correction *Correction `json:"correction,omitempty"`
	Game       GameRef     `json:"game,omitzero"`
}

// RedSide says which team plays red on a recording, on a map, or in a game of the series. One of the three is set.
type RedSide struct {
	// Team is empty to take an earlier statement back.
	Team      string `json:"team"`
	Recording int    `json:"recording,omitempty"`
	Map       string `json:"map,omitempty"`
	Game      int    `json:"game,omitempty"`
	// Ref names the recording or the game for good. [Match.Say] sets it.
	Ref GameRef `json:"ref,omitzero"`
}

// CorrectionKind says what a correction does.
type CorrectionKind string

// The kinds. Each is its name in the API, in lower case.
const (
	// Void keeps a game from counting.
	Void CorrectionKind = "void"
	// Forfeit gives a game to a side, whatever its score.
	Forfeit CorrectionKind = "forfeit"
	// Score replaces scores. The game then counts, and the highest score wins it.
	Score CorrectionKind = "score"
	// Undo takes back all of a game's corrections. A game that was added goes away.
	Undo CorrectionKind = "undo"
)

// Correction changes how one game counts.
type Correction struct {
	Kind CorrectionKind `json:"kind"`
	// Game is the game's number in the series. In a result it is 0 if the game is no longer listed.
	Game int `json:"game"`
	// Add says that no recording has the game, and Map may say where it was to be played.
	Add bool   `json:"add,omitempty"`
	Map string `json:"map,omitempty"`
	// Winner is for a forfeit, and Scores for a score. They name sides.
	Winner string         `json:"winner,omitempty"`
	Scores map[string]int `json:"scores,omitempty"`
	Reason string         `json:"reason,omitempty"`
}

// names returns the sides that the correction names.
func (c *Correction) names() []string {
	if c.Kind == Forfeit {
		return []string{c.Winner}
	}
	return slices.Sorted(maps.Keys(c.Scores))
}

// Teams returns the names that were last given: of the team that plays red in the first game, and of the other.
// They are empty if nobody has named the teams.
func (b Scorebook) Teams() [2]string {
	for _, e := range slices.Backward(b) {
		if e.Naming {
			return e.Sides
		}
	}
	return [2]string{}
}

// HasNamed reports whether the teams have ever been given these names, in this order.
func (b Scorebook) HasNamed(red, blue string) bool {
	return slices.ContainsFunc(b, func(e Entry) bool {
		return e.Naming && sameName(e.Sides[0], strings.TrimSpace(red)) && sameName(e.Sides[1], strings.TrimSpace(blue))
	})
}

// position returns which of two sides the entry means by a name, or [nobody]. now has the names that they have today.
func (e *Entry) position(name string, now [2]string) int {
	i := slices.IndexFunc(e.Sides[:], func(side string) bool { return sameName(side, name) })
	if i != nobody && flipped(e.Sides, now) {
		return 1 - i
	}
	return i
}

// saidSide is a statement in force, with the entry that made it.
type saidSide struct {
	RedSide
	entry *Entry
}

func (b Scorebook) redSides() (list []saidSide) {
	for i := range b {
		if b[i].Naming && b[i].Sides[0] == "" {
			list = nil
		}
		for _, said := range b[i].Red {
			list = slices.DeleteFunc(list, func(old saidSide) bool { return old.Ref == said.Ref && strings.EqualFold(old.Map, said.Map) })
			if said.Team != "" {
				list = append(list, saidSide{said, &b[i]})
			}
		}
	}
	return list
}

// RedSides returns the statements in force about who plays red, with the names that the teams have today.
func (b Scorebook) RedSides() (list []RedSide) {
	teams := b.Teams()
	for _, said := range b.redSides() {
		if i := said.entry.position(said.Team, teams); i != nobody {
			said.Team = teams[i]
		}
		list = append(list, said.RedSide)
	}
	return list
}

func (r *RedSide) covers(g *played) bool {
	return sameName(r.Map, g.mapName) || slices.ContainsFunc(g.refs, func(ref GameRef) bool {
		return r.Ref == ref || r.Ref == GameRef{Key: ref.Key, Recording: ref.Recording}
	})
}

// applyTo gives each game its corrections, and adds the games that no recording has.
func (b Scorebook) applyTo(games []*played) []*played {
	for i := range b {
		e := &b[i]
		if e.Correction == nil {
			continue
		}
		at := slices.IndexFunc(games, func(g *played) bool { return slices.Contains(g.refs, e.Game) })
		if at < 0 && e.Correction.Add {
			// It comes after the games that were listed then, and after any that were under way.
			at = min(max(e.Correction.Game-1, 0), len(games))
			for at < len(games) && !games[at].start.After(e.Time) {
				at++
			}
			games = slices.Insert(games, at, &played{refs: []GameRef{e.Game}, mapName: e.Correction.Map, start: e.Time, end: e.Time})
		}
		switch {
		case at < 0: // its recording was in a match that has been deleted
		case e.Correction.Kind != Undo:
			games[at].corrections = append(games[at].corrections, e)
		case games[at].isAdded():
			games = slices.Delete(games, at, at+1)
		default:
			games[at].corrections = nil
		}
	}
	return games
}

// With returns the entries of both books. It returns b itself if the other has no news.
func (b Scorebook) With(other Scorebook) Scorebook {
	for _, e := range other {
		at, found := slices.BinarySearchFunc(b, e, func(a, b Entry) int { return a.Time.Compare(b.Time) })
		if !found {
			b = slices.Insert(slices.Clone(b), at, e)
		}
	}
	return b
}

// asOf returns the entries up to a time.
func (b Scorebook) asOf(t time.Time) Scorebook {
	if i := slices.IndexFunc(b, func(e Entry) bool { return e.Time.After(t) }); i >= 0 {
		return b[:i:i]
	}
	return b
}
