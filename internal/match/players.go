package match

import "slices"

// This file knows every place in a match that can hold a player's name.

// MapNames returns a copy of the match in which each name that came from the game has gone through change.
func (m *Match) MapNames(change func(string) string) *Match {
	out := *m
	out.Recordings = mapRecordings(m.Recordings, change)
	out.OtherParts = mapEach(m.OtherParts, func(p *PartGames) { p.Recordings = mapRecordings(p.Recordings, change) })
	out.Progress.Sightings = nil // [Match.SoFar] has listed them
	out.Scorebook = mapEach(m.Scorebook, func(e *Entry) {
		e.Sides = [2]string{change(e.Sides[0]), change(e.Sides[1])}
		e.Red = mapEach(e.Red, func(r *RedSide) { r.Team = change(r.Team) })
		if e.Correction == nil {
			return
		}
		c := *e.Correction
		if c.Winner = change(c.Winner); c.Scores != nil {
			c.Scores = map[string]int{}
			for name, score := range e.Correction.Scores {
				c.Scores[change(name)] = score
			}
		}
		e.Correction = &c
	})
	return &out
}

func mapRecordings(recordings []Recording, change func(string) string) []Recording {
	return mapEach(recordings, func(r *Recording) {
		r.Players = mapEach(r.Players, func(p *Player) {
			p.Name, p.RawName, p.ColoredName = change(p.Name), []byte(change(string(p.RawName))), change(p.ColoredName)
		})
		r.Games = mapEach(r.Games, func(g *Game) {
			g.Teams = mapEach(g.Teams, func(t *GameTeam) { t.Name = change(t.Name) })
			g.Players = mapEach(g.Players, func(p *GamePlayer) {
				p.Name, p.OtherNames = change(p.Name), mapEach(p.OtherNames, func(name *string) { *name = change(*name) })
			})
		})
	})
}

// mapEach returns a copy of a list, after edit has worked on each of its items.
func mapEach[S ~[]T, T any](list S, edit func(*T)) S {
	list = slices.Clone(list)
	for i := range list {
		edit(&list[i])
	}
	return list
}

// DropPlayers takes the players out of the match, and with them its result. It reports whether there were any.
func (m *Match) DropPlayers() (had bool) {
	had = len(m.OtherParts) > 0 || len(m.Scorebook) > 0
	m.OtherParts, m.Scorebook = nil, nil
	m.Recordings = mapEach(m.Recordings, func(r *Recording) {
		had = had || len(r.Players) > 0 || len(r.Games) > 0
		r.Players, r.Games = nil, nil
	})
	return had
}
