package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

// preview is what a chat shows of a link, from the page's title and its Open Graph tags.
type preview struct{ title, description string }

var sitePreview = preview{"mvd", "Quake 3 matches: results, replays and live games."}

// maxPreviewed is how many games or maps a description names. Chats cut it off anyway.
const maxPreviewed = 9

// previewOf describes a match as assets/result.js shows it.
func previewOf(m *match.Match) preview {
	var maps, scored, facts []string
	title := cmp.Or(lineUp(m), m.ID)
	if r := m.Result(); r != nil {
		title = cmp.Or(headline(r), title)
		for _, g := range r.Games {
			if g.Counted() {
				scored, maps = append(scored, g.Map), append(maps, gameScore(g))
			}
		}
	}
	for _, r := range m.Recordings {
		if !slices.Contains(scored, r.Map) && !slices.Contains(maps, r.Map) {
			maps = append(maps, r.Map)
		}
	}
	if len(maps) > maxPreviewed {
		maps = append(maps[:maxPreviewed], "…")
	}
	if m.State == match.StatePending {
		facts = append(facts, "Not begun")
	} else if !m.Ended() {
		facts = append(facts, "Live")
	}
	if len(maps) > 0 {
		facts = append(facts, strings.Join(maps, ", "))
	}
	if title != m.ID {
		facts = append(facts, m.ID)
	}
	return preview{title, strings.Join(append(facts, m.StartTime.UTC().Format("2 Jan 2006")), " · ")}
}

// headline has the series' score or, for a match of one game, that game's. It is empty without two sides.
func headline(r *match.Result) string {
	counted := slices.DeleteFunc(slices.Clone(r.Games), func(g match.GameResult) bool { return !g.Counted() })
	if r.Complete && len(counted) == 1 {
		if s := counted[0].Sides; hasScore(s) && !counted[0].Forfeited {
			return fmt.Sprintf("%s %d : %d %s%s", nameOf(r, s[0].Name), *s[0].Score, *s[1].Score, nameOf(r, s[1].Name), andOthers(len(s)))
		}
	}
	switch s := r.Sides; {
	case len(s) < 2:
		return ""
	case len(counted) == 0:
		return fmt.Sprintf("%s vs %s%s", nameOf(r, s[0].Name), nameOf(r, s[1].Name), andOthers(len(s)))
	default:
		return fmt.Sprintf("%s %d : %d %s%s", nameOf(r, s[0].Name), s[0].Score, s[1].Score, nameOf(r, s[1].Name), andOthers(len(s)))
	}
}

// nameOf calls a team that has no name by its players in the last game.
func nameOf(r *match.Result, side string) string {
	named := slices.ContainsFunc(r.Sides, func(s match.Side) bool { return s.Name == side && s.Named })
	if !r.Teams || named || len(r.Games) == 0 {
		return side
	}
	var players []string
	for _, p := range r.Games[len(r.Games)-1].Players {
		if p.Side == side {
			players = append(players, p.Name)
		}
	}
	return cmp.Or(firstOf(players), side)
}

func firstOf(names []string) string {
	return strings.Join(names[:min(len(names), 2)], ", ") + andOthers(len(names))
}

// lineUp says who plays against whom in the last recording, for a match that has no result. It is empty without two sides.
func lineUp(m *match.Match) string {
	if len(m.Recordings) == 0 {
		return ""
	}
	teams := map[demo.Team][]string{}
	for _, p := range m.Recordings[len(m.Recordings)-1].Players {
		teams[demo.Team(p.Team)] = append(teams[demo.Team(p.Team)], p.Name)
	}
	switch free, red, blue := teams[demo.TeamFree], teams[demo.TeamRed], teams[demo.TeamBlue]; {
	case len(red) > 0 && len(blue) > 0:
		return firstOf(red) + " vs " + firstOf(blue)
	case len(free) >= 2:
		return free[0] + " vs " + free[1] + andOthers(len(free))
	}
	return ""
}

// andOthers follows the first two of some names.
func andOthers(names int) string {
	if names <= 2 {
		return ""
	}
	return fmt.Sprintf(" (+%d)", names-2)
}

func hasScore(sides []match.GameSide) bool {
	return len(sides) >= 2 && sides[0].Score != nil && sides[1].Score != nil
}

func gameScore(g match.GameResult) string {
	name := cmp.Or(g.Map, fmt.Sprint("game ", g.Number))
	switch {
	case g.Forfeited:
		return fmt.Sprintf("%s to %s by forfeit", name, g.Winner)
	case hasScore(g.Sides):
		return fmt.Sprintf("%s %d : %d", name, *g.Sides[0].Score, *g.Sides[1].Score)
	}
	return name
}
