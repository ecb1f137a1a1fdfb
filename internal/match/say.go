package match

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Limits on what is said about a result. The first two are in characters.
const (
	MaxTeamName = 64
	MaxReason   = 256
	// MaxEntries is how many starts and updates a scorebook holds, and MaxRedSides how many statements one of them makes.
	MaxEntries  = 500
	MaxRedSides = 32
)

// Statement is what a start or an update says about the result. All of it is optional.
type Statement struct {
	// By is the name of the caller's token, or its id if it has none.
	By string
	// Teams names the team that plays red in the first game, and the other. Two empty names take the names back.
	Teams      *[2]string
	Red        []RedSide
	Correction *Correction
}

// IsEmpty reports whether the statement says nothing.
func (s Statement) IsEmpty() bool { return s.Teams == nil && len(s.Red) == 0 && s.Correction == nil }

// Say checks a statement and enters it in the scorebook, at a time that is zero for the start.
// A statement that changes nothing is left out, so a call can be repeated.
func (m *Match) Say(said Statement, at time.Time) error {
	if said.IsEmpty() {
		return nil
	}
	if n := len(m.Scorebook); n > 0 && !at.After(m.Scorebook[n-1].Time) { // another node's clock may be ahead
		at = m.Scorebook[n-1].Time.Add(time.Microsecond)
	}
	draft := *m
	draft.Scorebook = append(slices.Clip(m.Scorebook), Entry{Time: at, By: said.By, Sides: m.Scorebook.Teams()})
	e := &draft.Scorebook[len(m.Scorebook)]
	if err := e.name(said.Teams); err != nil {
		return err
	}
	if err := draft.enterRed(e, said.Red); err != nil {
		return err
	}
	if said.Correction != nil {
		if err := draft.enterCorrection(e, *said.Correction); err != nil {
			return err
		}
	}
	switch {
	case !e.Naming && e.Correction == nil && slices.Equal(draft.Scorebook.RedSides(), m.Scorebook.RedSides()):
	case len(m.Scorebook) >= MaxEntries:
		return fmt.Errorf("%w update: the teams and the result have been changed %d times, which is the limit", ErrInvalid, MaxEntries)
	default:
		m.Scorebook = draft.Scorebook
	}
	return nil
}

func (e *Entry) name(teams *[2]string) error {
	if teams == nil {
		return nil
	}
	names := [2]string{strings.TrimSpace(teams[0]), strings.TrimSpace(teams[1])}
	if err := cmp.Or(CheckText("team name", names[0], MaxTeamName), CheckText("team name", names[1], MaxTeamName)); err != nil {
		return err
	}
	switch {
	case (names[0] == "") != (names[1] == ""):
		return fmt.Errorf("%w teams: name both red and blue", ErrInvalid)
	case sameName(names[0], names[1]):
		return fmt.Errorf("%w teams: both are called %q", ErrInvalid, names[0])
	}
	e.Naming, e.Sides = names != e.Sides, names
	return nil
}

func (m *Match) enterRed(e *Entry, list []RedSide) (err error) {
	if len(list) > MaxRedSides {
		return fmt.Errorf("%w red sides: there are %d, and the limit is %d", ErrInvalid, len(list), MaxRedSides)
	}
	for _, said := range list {
		said.Map, said.Ref = strings.TrimSpace(said.Map), GameRef{}
		switch {
		case e.Sides[0] == "":
			return fmt.Errorf("%w red side: the teams have not been named, so name them first or in the same call", ErrInvalid)
		case said.Recording > 0 && said.Map == "" && said.Game == 0:
			said.Ref = GameRef{Key: m.Key, Recording: said.Recording}
			if m.State.Final() && m.Recording(said.Recording) == nil {
				err = fmt.Errorf("%w red side: match %q has no recording %d", ErrInvalid, m.ID, said.Recording)
			}
		case said.Recording == 0 && said.Map != "" && said.Game == 0:
			err = CheckText("map", said.Map, MaxTeamName)
		case said.Recording == 0 && said.Map == "" && said.Game > 0:
			said.Ref, err = m.teamGame(said.Game)
		default:
			return fmt.Errorf("%w red side: give one of a recording, a map and a game", ErrInvalid)
		}
		if err == nil && said.Team != "" {
			said.Team, err = findName(e.Sides[:], said.Team)
		}
		if err != nil {
			return err
		}
		e.Red = append(e.Red, said)
	}
	return nil
}

func (m *Match) teamGame(number int) (GameRef, error) {
	g, err := m.newSeries(m.allPartGames()).game(number)
	if err != nil {
		return GameRef{}, err
	}
	if !g.hasTeams() {
		return GameRef{}, fmt.Errorf("%w red side: game %d has no red team", ErrInvalid, number)
	}
	return g.refs[0], nil
}

// findName returns the one of these names that somebody has typed, in any letter case.
func findName(names []string, typed string) (string, error) {
	if i := slices.IndexFunc(names, func(name string) bool { return sameName(name, strings.TrimSpace(typed)) }); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("%w side %.80q: the sides are %q", ErrInvalid, typed, names)
}

func (s *series) game(number int) (*played, error) {
	if number >= 1 && number <= len(s.games) {
		return s.games[number-1], nil
	}
	hint := ""
	if slices.ContainsFunc(s.parts, func(p PartGames) bool { return !p.Final }) {
		hint = ". A game is listed once its map has ended"
	}
	return nil, fmt.Errorf("%w game %d: the result lists %d, counted from 1%s. A game that no recording has must be added", ErrInvalid, number, len(s.games), hint)
}

func (c *Correction) check() error {
	problem := ""
	switch {
	case !slices.Contains([]CorrectionKind{Void, Forfeit, Score, Undo}, c.Kind):
		problem = "its kind must be void, forfeit, score or undo"
	case (c.Kind == Forfeit) != (c.Winner != ""):
		problem = "a forfeit needs a winner, and no other kind takes one"
	case (c.Kind == Score) != (len(c.Scores) > 0):
		problem = "a score needs the sides' scores, and no other kind takes them"
	case c.Add && c.Kind == Undo:
		problem = "an undo cannot add a game"
	case !c.Add && c.Map != "":
		problem = "only a game that is added takes a map"
	default:
		return cmp.Or(CheckText("reason", c.Reason, MaxReason), CheckText("map", c.Map, MaxTeamName))
	}
	return fmt.Errorf("%w correction: %s", ErrInvalid, problem)
}

func (m *Match) enterCorrection(e *Entry, c Correction) (err error) {
	if m.Unwanted() {
		return fmt.Errorf("%w correction: match %q was thrown away, and has no result", ErrInvalid, m.ID)
	}
	if err := c.check(); err != nil {
		return err
	}
	s := m.newSeries(m.allPartGames())
	g := &played{refs: []GameRef{{Added: e.Time.UnixMicro()}}}
	if c.Add && (c.Game == 0 || c.Game == len(s.games)+1) {
		c.Game = len(s.games) + 1
	} else if g, err = s.game(c.Game); err != nil {
		return err
	} else if c.Add && !g.isAdded() {
		return fmt.Errorf("%w correction: game %d was recorded, so it cannot be added. The next is %d", ErrInvalid, c.Game, len(s.games)+1)
	}
	if err := s.spellNames(&c, g); err != nil {
		return err
	}
	if n := len(g.corrections); n == 0 && c.Kind == Undo || n > 0 && reflect.DeepEqual(*g.corrections[n-1].Correction, c) {
		return nil
	}
	if s.teams {
		e.Sides = [2]string{s.sides[0].Name, s.sides[1].Name}
	}
	e.Correction, e.Game = &c, g.refs[0]

	after := m.newSeries(m.allPartGames())
	at := slices.IndexFunc(after.games, func(other *played) bool { return other.refs[0] == e.Game })
	if c.Kind == Score && after.resultOf(after.games[at]).Status == GameUnclear {
		return fmt.Errorf("%w correction: game %d needs the score of each side", ErrInvalid, c.Game)
	}
	return nil
}

// spellNames checks the names and the scores in a correction, and spells the names as the result does.
func (s *series) spellNames(c *Correction, g *played) (err error) {
	var names []string
	for _, side := range s.sides {
		names = append(names, side.Name)
	}
	if !s.teams && !g.hasTeams() { // the players of a game that does not count yet are no sides yet
		for _, side := range s.sidesOf(g) {
			if !hasName(names, side.Name) {
				names = append(names, side.Name)
			}
		}
	}
	if c.Kind == Forfeit {
		c.Winner, err = findName(names, c.Winner)
	}
	typed := c.Scores
	if c.Scores = nil; len(typed) > 0 {
		c.Scores = map[string]int{}
	}
	for name, score := range typed {
		if name, err = findName(names, name); err != nil {
			return err
		}
		if _, twice := c.Scores[name]; twice || score < math.MinInt16 || score > math.MaxInt16 {
			return fmt.Errorf("%w score of %q: give one, from %d to %d", ErrInvalid, name, math.MinInt16, math.MaxInt16)
		}
		c.Scores[name] = score
	}
	return err
}
