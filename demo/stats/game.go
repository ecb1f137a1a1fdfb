package stats

import "time"

// Game is one game of a recording, from the end of its countdown to its result.
type Game struct {
	Number  int   `json:"number"` // counted from 1
	StartMS int64 `json:"startMs"`
	EndMS   int64 `json:"endMs"`
	// StartClockMS and EndClockMS are the game's clock then. A late start shows that the recording missed the beginning.
	StartClockMS int64 `json:"startClockMs"`
	EndClockMS   int64 `json:"endClockMs"`
	// Ended says that the game has a result: it reached a limit, or it was forfeited.
	Ended     bool `json:"ended"`
	Forfeited bool `json:"forfeited"`

	Overtimes int      `json:"overtimes"`
	TimeOuts  []Period `json:"timeOuts"`
	Rounds    []Round  `json:"rounds"` // empty in a game without rounds

	Teams []Team `json:"teams"` // empty in a game without teams
	// Winner names a player by an index in this game's Players. It is nil if the game
	// has not ended, or the recording does not show who won.
	Winner  *Winner      `json:"winner"`
	Players []GamePlayer `json:"players"`
}

// Period is a stretch of elapsed time.
type Period struct {
	StartMS int64 `json:"startMs"`
	EndMS   int64 `json:"endMs"`
}

// Round is one round of a game, with the teams' scores after it.
type Round struct {
	StartMS int64  `json:"startMs"`
	EndMS   int64  `json:"endMs"`
	Teams   []Team `json:"teams"`
}

// Source says where a figure comes from.
type Source string

// The sources.
const (
	Reported Source = "reported" // by the mod itself
	Derived  Source = "derived"  // from the players' states, and so only close
)

// GamePlayer is one person in a game, through renames and reconnects. A figure that is not known is nil.
type GamePlayer struct {
	Slot        int    `json:"slot"`        // the last one
	Name        string `json:"name"`        // the last one, without colour codes
	ColoredName string `json:"coloredName"` // the same with them
	Team        string `json:"team"`        // the last that they played for
	Bot         bool   `json:"bot"`
	// Stays are the person's entries in [Stats.Players].
	Stays []int `json:"stays,omitempty"`
	// Drops are the times when they were not connected. The last ends with the game if they did not come back.
	Drops []Period `json:"drops,omitempty"`
	// Left says that they had disconnected or gone to watch when the game ended.
	Left bool `json:"left,omitempty"`

	Score     *int `json:"score,omitempty"` // the game's own, which a reconnect may reset
	Kills     int  `json:"kills"`           // of opponents
	Deaths    int  `json:"deaths"`          // of any cause
	Suicides  int  `json:"suicides"`        // by their own hand, or the world's
	TeamKills int  `json:"teamKills"`
	Captures  *int `json:"captures,omitempty"`
	Pickups   *int `json:"pickups,omitempty"`
	Thaws     int  `json:"thaws,omitempty"` // in freeze tag

	// The damage counts armour too, and only what passed between opponents.
	DamageGiven    *int   `json:"damageGiven,omitempty"`
	DamageTaken    *int   `json:"damageTaken,omitempty"`
	DamageSource   Source `json:"damageSource,omitempty"`
	AccuracySource Source `json:"accuracySource,omitempty"`
	// Weapons lists those that they fired or killed with.
	Weapons []WeaponUse `json:"weapons"`
}

// WeaponUse is how a player did with one weapon.
type WeaponUse struct {
	Weapon string `json:"weapon"`
	Shots  *int   `json:"shots,omitempty"`
	Hits   *int   `json:"hits,omitempty"`
	Kills  int    `json:"kills"`
}

// Accuracy adds up the shots and the hits of all weapons. It reports false if they are not known.
func (p *GamePlayer) Accuracy() (shots, hits int, known bool) {
	for _, w := range p.Weapons {
		if w.Shots != nil && w.Hits != nil {
			shots, hits = shots+*w.Shots, hits+*w.Hits
		}
	}
	return shots, hits, p.AccuracySource != ""
}

// Elapsed returns the elapsed time at which the game's clock first showed a time.
// It lies outside the game if the recording has no such moment.
func (g *Game) Elapsed(clock time.Duration) time.Duration {
	at := g.StartMS + clock.Milliseconds() - g.StartClockMS
	for _, pause := range g.TimeOuts {
		if pause.StartMS < at {
			at += pause.EndMS - pause.StartMS
		}
	}
	return time.Duration(at) * time.Millisecond
}

// LastFinished returns the game whose result is the recording's, or nil if none has ended.
func LastFinished(games []Game) *Game {
	for i := len(games) - 1; i >= 0; i-- {
		if games[i].Ended {
			return &games[i]
		}
	}
	return nil
}
