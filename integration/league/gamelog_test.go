package league

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads the game's own log, games.log, with none of the project's code. It is what results are held against.

// The teams are told apart by their bots' models, which no rename or change of sides touches.
const alpha, beta = "Alpha", "Beta"

var teamOfModel = map[string]string{"sarge": alpha, "major": alpha, "penguin": alpha, "smarine": beta, "kyonshi": beta, "gargoyle": beta}

var (
	loggedMap      = regexp.MustCompile(`\\mapname\\(\w+)`)
	loggedUserinfo = regexp.MustCompile(`^ClientUserinfoChanged: (\d+) n\\([^\\]*)\\t\\(\d)\\model\\(\w+)`)
	loggedLeave    = regexp.MustCompile(`^ClientDisconnect: (\d+)`)
	loggedKill     = regexp.MustCompile(`^Kill: (\d+) (\d+) `)
	loggedResult   = regexp.MustCompile(`^red:(-?\d+)  blue:(-?\d+)`)
	loggedScore    = regexp.MustCompile(`^score: (-?\d+)  ping: \d+  client: (\d+)`)
	loggedLine     = regexp.MustCompile(`(?m)^ *(\d+):(\d\d) (.*)\n`)
	colourCode     = regexp.MustCompile(`\^\d`)
)

// level is the log from one start or restart of a map to the next: a warm-up or a game.
type level struct {
	mapName          string
	warmUp, finished bool
	kills            int
	// began and now are in seconds, by the times of its first and last lines.
	began, now int
	scores     map[string]int        // by team
	colours    map[string]int        // by team: 1 is red, and 2 is blue
	players    map[int]*loggedPlayer // by slot
	corrected  bool                  // by the test, and not by the log
}

type loggedPlayer struct {
	name, team           string
	score, kills, deaths int
}

// gameLog has every level, and the name that each renamed player took.
type gameLog struct {
	levels  []*level
	renamed map[string]string
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a pattern has matched it
	return n
}

func parseGameLog(text string) *gameLog {
	log := &gameLog{renamed: map[string]string{}}
	for _, line := range loggedLine.FindAllStringSubmatch(text, -1) {
		seconds := 60*number(line[1]) + number(line[2])
		if strings.HasPrefix(line[3], "InitGame:") {
			log.levels = append(log.levels, &level{
				mapName: loggedMap.FindStringSubmatch(line[3])[1], began: seconds,
				scores: map[string]int{}, colours: map[string]int{}, players: map[int]*loggedPlayer{},
			})
		}
		if len(log.levels) > 0 {
			log.last().now = seconds
			log.add(log.last(), line[3])
		}
	}
	return log
}

func (log *gameLog) add(l *level, line string) {
	l.warmUp = l.warmUp || line == "Warmup:"
	if m := loggedUserinfo.FindStringSubmatch(line); m != nil {
		slot, name, team := number(m[1]), colourCode.ReplaceAllString(m[2], ""), teamOfModel[m[4]]
		if p := l.players[slot]; p == nil {
			l.players[slot] = &loggedPlayer{name: name, team: team}
		} else if p.name != name {
			log.renamed[p.name], p.name = name, name
		}
		l.colours[team] = number(m[3])
	} else if m := loggedLeave.FindStringSubmatch(line); m != nil && !l.finished {
		delete(l.players, number(m[1]))
	} else if m := loggedKill.FindStringSubmatch(line); m != nil {
		attacker, victim := l.players[number(m[1])], l.players[number(m[2])]
		if attacker != nil && attacker.team != victim.team {
			attacker.kills++
		}
		victim.deaths++
		l.kills++
	} else if m := loggedResult.FindStringSubmatch(line); m != nil {
		l.finished, l.scores[alpha], l.scores[beta] = true, number(m[l.colours[alpha]]), number(m[l.colours[beta]])
	} else if m := loggedScore.FindStringSubmatch(line); m != nil {
		l.players[number(m[2])].score = number(m[1])
	}
}

func (log *gameLog) last() *level { return log.levels[len(log.levels)-1] }

func (log *gameLog) games() []*level {
	return slices.DeleteFunc(slices.Clone(log.levels), func(l *level) bool { return l.warmUp })
}

// leader returns the team with more, or "".
func leader(points map[string]int) string {
	switch {
	case points[alpha] > points[beta]:
		return alpha
	case points[beta] > points[alpha]:
		return beta
	}
	return ""
}

// series returns the games that each team has won.
func (log *gameLog) series() map[string]int {
	won := map[string]int{alpha: 0, beta: 0}
	for _, g := range log.games() {
		if g.finished {
			won[leader(g.scores)]++
		}
	}
	return won
}

// figures are a player's or a team's, over the finished games.
type figures struct {
	team                              string
	games, wins, score, kills, deaths int
}

// totals adds up each player under their last name, and each team.
func (log *gameLog) totals() (players, teams map[string]figures) {
	players, teams = map[string]figures{}, map[string]figures{}
	for _, g := range log.games() {
		if !g.finished {
			continue
		}
		won := map[string]int{leader(g.scores): 1}
		for _, team := range []string{alpha, beta} {
			f := teams[team]
			teams[team] = figures{team, f.games + 1, f.wins + won[team], 0, f.kills, f.deaths}
		}
		for _, p := range g.players {
			name := p.name
			for log.renamed[name] != "" {
				name = log.renamed[name]
			}
			f, t := players[name], teams[p.team]
			players[name] = figures{p.team, f.games + 1, f.wins + won[p.team], f.score + p.score, f.kills + p.kills, f.deaths + p.deaths}
			t.kills, t.deaths = t.kills+p.kills, t.deaths+p.deaths
			teams[p.team] = t
		}
	}
	return players, teams
}
