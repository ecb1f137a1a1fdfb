package match

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Result is a match's series of games. The parts of one claim all have the same result, so whoever adds
// results up counts each [Match.SeriesKey] once.
type Result struct {
	// Teams says that the sides are two teams. Otherwise they are players.
	Teams bool `json:"teams"`
	// Sides have the series' score. Two keep their order, and more are sorted by score.
	Sides []Side       `json:"sides"`
	Games []GameResult `json:"games"`
	// Complete says that the match is over, and all of it is stored. Only then is there a winner or a draw.
	Complete bool   `json:"complete"`
	Winner   string `json:"winner,omitempty"`
	Draw     bool   `json:"draw,omitempty"`
	// Note says why a match that has ended has neither.
	Note string `json:"note,omitempty"`
	// Corrections has all that were made, oldest first, also those that were undone.
	Corrections []Corrected `json:"corrections,omitempty"`
}

// Side is a team or a player in a series.
type Side struct {
	// Name is never empty, and differs from the other sides' names.
	Name string `json:"name"`
	// Named is false for a team that nobody has named. Its name is then made up, and means nothing in another match.
	Named bool `json:"named"`
	// Score is the number of games won.
	Score int  `json:"score"`
	Won   bool `json:"won,omitempty"`
}

// GameStatus says whether a game counts, or why not.
type GameStatus string

// The statuses. Each is its name in the API, in lower case.
const (
	GameCounted    GameStatus = "counted"
	GameUnfinished GameStatus = "unfinished"
	GameVoid       GameStatus = "void"
	// GameOutside was over before the match's start, or has teams in a series of players, or the reverse.
	GameOutside GameStatus = "outside"
	// GameUnclear has finished, and nothing shows which side won it.
	GameUnclear GameStatus = "unclear"
)

// GameResult is one game of a series, after any corrections.
type GameResult struct {
	// Number counts from 1 within the series, whether or not the games count.
	Number int        `json:"number"`
	Map    string     `json:"map"`
	Status GameStatus `json:"status"`
	// Sides are in the order of [Result.Sides]. More than two are sorted by score.
	Sides []GameSide `json:"sides"`
	// Winner and Draw are set only for a game that counts.
	Winner    string `json:"winner,omitempty"`
	Draw      bool   `json:"draw,omitempty"`
	Forfeited bool   `json:"forfeited,omitempty"`
	// Corrected says that a correction of this game is in force.
	Corrected bool `json:"corrected,omitempty"`
	// Partial says that some of the play is in no recording, so the players' counts are too low.
	Partial bool `json:"partial,omitempty"`

	// MatchID, Recording and RecordingGame say where the game begins. They are empty for a game that was only entered.
	MatchID       string    `json:"matchId,omitempty"`
	Recording     int       `json:"recording,omitempty"`
	RecordingGame int       `json:"recordingGame,omitempty"`
	StartTime     time.Time `json:"startTime"`
	// DurationMS is the game's clock at its end.
	DurationMS int64 `json:"durationMs"`
	// Players are sorted by score. A correction does not change their figures.
	Players []GamePlayer `json:"players,omitempty"`
}

// Counted reports whether the game counts in the series.
func (g *GameResult) Counted() bool { return g.Status == GameCounted }

// GameSide is how a side did in one game.
type GameSide struct {
	// Name is that of a [Side]. If it is not known which that is, it is the colour or the player's name.
	Name string `json:"name"`
	// Team is 1 for red and 2 for blue, or else 0.
	Team int `json:"team,omitempty"`
	// Score is nil if it is not known, as for a forfeit of a game that was never played.
	Score *int `json:"score,omitempty"`
	// Won is set only in a game that counts.
	Won bool `json:"won,omitempty"`

	side int // its index in the series, or nobody
}

// Corrected is a correction as a result shows it.
type Corrected struct {
	Correction
	By   string    `json:"by,omitempty"`
	Time time.Time `json:"time"`
}

// series is a result in the making.
type series struct {
	book  Scorebook
	parts []PartGames
	games []*played
	teams bool
	sides []Side

	given [2]string // the names that somebody gave, or empty
	names [2]string // of teams: those, or else the mod's

	people     roster // without teams: one for each side
	givenSides [2]int // without teams: whom the given names stand for
}

// Result works the series out from the games of the stored recordings and from the scorebook. It reads no
// file. It returns nil if there is neither a game nor a name.
func (m *Match) Result() *Result {
	s := m.newSeries(m.allPartGames())
	if m.Unwanted() || len(s.games) == 0 && s.given[0] == "" {
		return nil
	}
	r := &Result{Teams: s.teams, Games: []GameResult{}, Corrections: s.corrections()}
	for i, g := range s.games {
		game := s.resultOf(g)
		game.Number = i + 1
		for _, side := range game.Sides {
			if side.Won {
				s.sides[side.side].Score++
			}
		}
		r.Games = append(r.Games, game)
	}
	if r.Sides = s.sides; len(r.Sides) > 2 {
		slices.SortStableFunc(r.Sides, func(a, b Side) int { return cmp.Compare(b.Score, a.Score) })
	}
	if slices.ContainsFunc(s.parts, func(p PartGames) bool { return !p.Final }) {
		return r
	}
	if last := s.parts[len(s.parts)-1]; last.ServerLost && m.Origin == OriginBot && m.Progress.Until.IsZero() {
		r.Note = "the game server was lost, and the match goes on if it comes back: stop the match to end the series"
		return r
	}
	r.Complete = true
	r.decide(s.missingRecordings())
	return r
}

// SeriesKey is the same for a match and its continuations.
func (m *Match) SeriesKey() string { return m.AllParts()[0].Key }

func (m *Match) newSeries(parts []PartGames) *series {
	s := &series{book: m.Scorebook, parts: parts, given: m.Scorebook.Teams()}
	s.games = s.book.applyTo(playedGames(parts, m.ClaimStart()))
	if s.teams = isTeamSeries(s.games); s.teams {
		s.placeTeams()
	} else {
		s.placePlayers()
	}
	s.tellSidesApart()
	return s
}

// isTeamSeries goes by most of the games that may count, or with none of those by the last.
func isTeamSeries(games []*played) bool {
	lead, last := 0, true
	for _, g := range games {
		if g.isAdded() {
			continue
		}
		if last = g.hasTeams(); g.mayCount() && last {
			lead++
		} else if g.mayCount() {
			lead--
		}
	}
	return lead > 0 || lead == 0 && last
}

// mayCount reports whether the game counts if its sides are known.
func (p *played) mayCount() bool {
	if n := len(p.corrections); n > 0 {
		return p.corrections[n-1].Correction.Kind != Void
	}
	return p.Finished && !p.tooEarly
}

// missingRecordings counts the recordings whose games are not known, less the games that were entered for them.
func (s *series) missingRecordings() (n int) {
	for _, part := range s.parts {
		n += part.Missing
	}
	for _, g := range s.games {
		if g.isAdded() {
			n--
		}
	}
	return max(n, 0)
}

// decide names the winner, unless the games that are not known could change that.
func (r *Result) decide(missing int) {
	var unclear []int
	for _, g := range r.Games {
		if g.Status == GameUnclear {
			unclear = append(unclear, g.Number)
		}
	}
	best, lead := nobody, 0
	for i, side := range r.Sides {
		if best == nobody {
			best, lead = i, side.Score
		} else if ahead := side.Score - r.Sides[best].Score; ahead > 0 {
			best, lead = i, ahead
		} else {
			lead = min(lead, -ahead)
		}
	}
	switch {
	case lead > len(unclear)+missing:
		r.Winner, r.Sides[best].Won = r.Sides[best].Name, true
	case len(unclear) > 0:
		r.Note = fmt.Sprintf("it is not known which side won game %d: say who played red, correct its score, or void it", unclear[0])
	case missing > 0:
		r.Note = "the games of a recording are not known: add a game with its score, or add one and void it"
	case slices.ContainsFunc(r.Games, func(g GameResult) bool { return g.Counted() }):
		r.Draw = true
	default:
		r.Note = "no game counts"
	}
}

func (s *series) corrections() (list []Corrected) {
	for _, e := range s.book {
		if e.Correction != nil {
			shown := Corrected{*e.Correction, e.By, e.Time}
			shown.Game = 1 + slices.IndexFunc(s.games, func(g *played) bool { return slices.Contains(g.refs, e.Game) })
			list = append(list, shown)
		}
	}
	return list
}
