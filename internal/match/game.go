package match

import (
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
)

// Game is one game of a recording, as its frames show it. [Match.Result] makes a series of these.
type Game struct {
	// Number counts from 1 within the recording, as the statistics and the downloads do.
	Number  int   `json:"number"`
	StartMS int64 `json:"startMs"`
	EndMS   int64 `json:"endMs"`
	// StartClockMS and EndClockMS are the game's own clock then.
	StartClockMS int64 `json:"startClockMs"`
	EndClockMS   int64 `json:"endClockMs"`
	Finished     bool  `json:"finished,omitempty"`
	Forfeited    bool  `json:"forfeited,omitempty"`
	Draw         bool  `json:"draw,omitempty"`
	// Teams has red and blue, or nothing in a game without teams.
	Teams   []GameTeam   `json:"teams,omitempty"`
	Players []GamePlayer `json:"players,omitempty"`
}

// GameTeam is how red or blue did in a game.
type GameTeam struct {
	// Name is the one that the team gave itself, in a mod that has such names.
	Name  string `json:"name,omitempty"`
	Score int    `json:"score"`
	Won   bool   `json:"won,omitempty"`
}

// GamePlayer is one person in a game, through renames and reconnects. A figure that is not known is nil.
type GamePlayer struct {
	// Name is the last that they had in the game, without colour codes. OtherNames are the rest of their names in the recording.
	Name       string   `json:"name"`
	OtherNames []string `json:"otherNames,omitempty"`
	// Team is 0 for none, 1 for red and 2 for blue.
	Team int  `json:"team"`
	Bot  bool `json:"bot,omitempty"`
	// Side is the name of the [Side] that they played for, if that is known. Only a [Result] has it.
	Side string `json:"side,omitempty"`
	// Won marks the winner of a game without teams. In a [Result] it marks everyone whose side won a game that counts.
	Won bool `json:"won,omitempty"`

	Score       *int `json:"score,omitempty"`
	Kills       int  `json:"kills"`
	Deaths      int  `json:"deaths"`
	DamageGiven *int `json:"damageGiven,omitempty"`
	DamageTaken *int `json:"damageTaken,omitempty"`
	Shots       *int `json:"shots,omitempty"`
	Hits        *int `json:"hits,omitempty"`
	// These say that the mod itself gave the figures, for the whole game. Otherwise they are derived, and only close.
	DamageReported   bool `json:"damageReported,omitempty"`
	AccuracyReported bool `json:"accuracyReported,omitempty"`
}

// A game lists this many players at most, and each of them this many other names.
const (
	maxGamePlayers = 128
	maxOtherNames  = 8
)

// unnamed is what the game calls anyone who has not chosen a name.
const unnamed = "UnnamedPlayer"

func gamesOf(s *stats.Stats) (games []Game) {
	for _, g := range s.Games[:min(len(s.Games), maxListed)] {
		game := Game{
			Number: g.Number, StartMS: g.StartMS, EndMS: g.EndMS, StartClockMS: g.StartClockMS, EndClockMS: g.EndClockMS,
			Finished: g.Ended, Forfeited: g.Forfeited,
		}
		winner := stats.Winner{Player: stats.Nobody}
		if g.Winner != nil {
			winner = *g.Winner
		}
		game.Draw = winner.Draw
		for _, t := range g.Teams {
			game.Teams = append(game.Teams, GameTeam{shorten(t.Name), t.Score, t.Team == winner.Team})
		}
		for i := range g.Players {
			if won := i == winner.Player; won || i < maxGamePlayers {
				player := gamePlayerOf(&g.Players[i], s.Players)
				player.Won = won
				game.Players = append(game.Players, player)
			}
		}
		games = append(games, game)
	}
	return games
}

func gamePlayerOf(p *stats.GamePlayer, stays []stats.Player) GamePlayer {
	player := GamePlayer{
		Name: shorten(p.Name), Bot: p.Bot, Score: p.Score, Kills: p.Kills, Deaths: p.Deaths, DamageGiven: p.DamageGiven, DamageTaken: p.DamageTaken,
		DamageReported: p.DamageSource == stats.Reported, AccuracyReported: p.AccuracySource == stats.Reported,
	}
	for _, team := range []demo.Team{demo.TeamRed, demo.TeamBlue} {
		if p.Team == team.String() {
			player.Team = int(team)
		}
	}
	if shots, hits, known := p.Accuracy(); known {
		player.Shots, player.Hits = &shots, &hits
	}
	for _, stay := range p.Stays {
		for _, change := range stays[stay].History {
			player.addName(shorten(change.Name))
		}
	}
	return player
}

func (p *GamePlayer) addName(name string) {
	if name != p.Name && name != unnamed && len(p.OtherNames) < maxOtherNames && !slices.Contains(p.OtherNames, name) {
		p.OtherNames = append(slices.Clip(p.OtherNames), name)
	}
}

// names returns all of a player's names, with the last first.
func (p *GamePlayer) names() []string { return append([]string{p.Name}, p.OtherNames...) }

// shorten cuts a name to a length that no real game reaches.
func shorten(name string) string {
	runes := []rune(name)
	return string(runes[:min(len(runes), maxName)])
}

// isBlank reports whether nothing has happened in the game.
func (g *Game) isBlank() bool {
	return !g.Finished && !slices.ContainsFunc(g.Teams, func(t GameTeam) bool { return t.Score != 0 }) &&
		!slices.ContainsFunc(g.Players, func(p GamePlayer) bool { return p.Deaths > 0 || p.Score != nil && *p.Score != 0 })
}
