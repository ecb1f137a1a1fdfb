package stats

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
)

// span is a stretch of play, as the tracker follows it. Most are games, but one can turn out to have been a warm-up.
type span struct {
	number         int
	rules          mod.Rules
	startMS, endMS int64
	startSeen      bool // the tracker was there when it began

	clock       time.Duration
	clockUnsure bool

	red, blue         int
	redName, blueName string
	scored            bool // some score has not been 0

	halted        bool
	timeOuts      []Period
	betweenRounds bool
	rounds        []Round // the last has no end while inRound is set
	inRound       bool
	overtimes     int
	announced     bool // the mod has announced an overtime

	closed    bool
	finished  bool
	endedNow  bool // the last frame finished it, and is part of it
	restarted bool // a restart cut it short
	forfeited bool
	leaver    int       // the slot of the player who last left it
	loser     demo.Team // who forfeited a team game
}

// isGame tells a game from a warm-up. On a server without a warm-up, people play around until someone
// restarts the map, and a game begins again by itself after each result, whether or not anyone wants one.
func (g *span) isGame() bool {
	return g.finished && !g.forfeited || g.scored && (g.startSeen || !g.restarted)
}

// isListed is isGame, except that a recording of nothing but the start of a game shows that game.
func (g *span) isListed() bool { return g.isGame() || !g.closed && g.number == 1 }

// counts reports whether what happens in the last frame is part of the game's play.
func (g *span) counts() bool { return g.endedNow || !g.closed && !g.betweenRounds }

// abandon ends the span with the frame before a restart.
func (g *span) abandon() {
	g.closed, g.restarted = true, true
	g.endRound(g.endMS)
}

func (g *span) takeScores(state *mod.State, now int64) {
	red, blue := g.red, g.blue
	if !state.RedGone {
		g.red = state.Red
	}
	if !state.BlueGone {
		g.blue = state.Blue
	}
	g.redName, g.blueName, g.scored = state.RedName, state.BlueName, g.scored || g.red != 0 || g.blue != 0
	if g.rules.PointEndsRound && g.red+g.blue > red+blue {
		g.endRound(now)
	}
}

// takeLastPoint is for a game of rounds that has just been left. A lower score is then a reset.
func (g *span) takeLastPoint(state *mod.State) {
	g.red, g.blue = max(g.red, state.Red), max(g.blue, state.Blue)
	if n := len(g.rounds); n > 0 && !g.inRound && g.rounds[n-1].EndMS == g.endMS {
		g.rounds[n-1].Teams = g.teams(nil)
	}
}

func (g *span) followTimeOut(halted bool, now int64) {
	if halted && !g.halted {
		g.timeOuts = append(g.timeOuts, Period{StartMS: now})
	}
	if halted || g.halted {
		g.timeOuts[len(g.timeOuts)-1].EndMS = now
	}
	g.halted = halted
}

func (g *span) followRounds(between bool, now int64) {
	switch g.betweenRounds = between; {
	case !between && !g.inRound:
		g.rounds, g.inRound = append(g.rounds, Round{StartMS: now}), true
	case between && g.inRound && (g.rules.PointEndsRound || len(g.rounds) == 1 && !g.scored):
		// That was only the wait for this countdown: after the last round's point, or in OpenArena before the first round.
		g.rounds, g.inRound = g.rounds[:len(g.rounds)-1], false
	case between:
		g.endRound(now)
	}
}

func (g *span) endRound(now int64) {
	if g.inRound {
		round := &g.rounds[len(g.rounds)-1]
		round.EndMS, round.Teams, g.inRound = now, g.teams(nil), false
	}
}

// followOvertime counts the announcements, or one overtime for a game that just runs past its limit.
func (g *span) followOvertime(announced, late bool) {
	if announced && g.announced {
		g.overtimes++
	} else if announced || late {
		g.overtimes = max(g.overtimes, 1)
	}
	g.announced = g.announced || announced
}

// teams returns the scores, and with a mod to read them by, the names. It is empty in a game without teams.
func (g *span) teams(m *mod.Mod) []Team {
	if !g.rules.Teams {
		return []Team{}
	}
	teams := []Team{{Team: demo.TeamRed.String(), Score: g.red}, {Team: demo.TeamBlue.String(), Score: g.blue}}
	if m != nil {
		teams[0].Name, teams[1].Name = m.Plain(g.redName), m.Plain(g.blueName)
	}
	return teams
}
