package stats

import (
	"maps"
	"slices"

	"github.com/q3mvd/mvd/demo/text"
)

// Stats describes the frames so far, and shares no list with the collector.
func (c *Collector) Stats() *Stats {
	folder, gameType := c.tracker.table.Game()
	out := &Stats{
		Map: text.UTF8(c.mapName), Mod: text.UTF8(folder), GameType: gameType,
		Frames: c.frames, DurationMS: c.duration.Milliseconds(), RestartsMS: listOf(c.events.RestartsMS),
		Omitted: []string{}, Games: []Game{}, Players: []Player{}, Teams: []Team{}, Matrix: c.matrix(),
	}
	for _, s := range c.stays {
		out.Players = append(out.Players, c.playerOf(s))
	}
	numbers := c.gameNumbers()
	for i, r := range c.games {
		if numbers[1+i] != 0 {
			out.Games = append(out.Games, r.result(c.mod(), c.oneView))
		}
	}
	c.addResult(out)
	c.copyEvents(out, numbers)
	out.Highlights = c.highlights(numbers)
	return out
}

// gameNumbers returns the final number for each that an event has. It is 0 for a warm-up.
func (c *Collector) gameNumbers() []int {
	numbers := make([]int, 1+len(c.games))
	for i, r := range c.games {
		if r.isListed() && c.mod().Known() {
			numbers[1+i] = r.number
		}
	}
	return numbers
}

func (c *Collector) copyEvents(out *Stats, numbers []int) {
	out.Scores, out.Kills, out.Hits = numbered(c.events.Scores, numbers), numbered(c.events.Kills, numbers), numbered(c.events.Hits, numbers)
	out.Pickups, out.Flags, out.Chat = numbered(c.events.Pickups, numbers), numbered(c.events.Flags, numbers), numbered(c.events.Chat, numbers)
}

func (c *Collector) playerOf(s *stay) Player {
	p := s.Player
	if p.History = listOf(p.History); s.present {
		p.LeftMS = c.start + c.duration.Milliseconds()
	}
	if s.result != nil {
		p.Team, p.Score = s.result.team.String(), s.result.score
	}
	if s.unseen {
		p.Omitted = c.unknownOf(s)
	}
	return p
}

// unknownOf lists the figures that are not known of a player whose state a client's demo lacks.
func (c *Collector) unknownOf(s *stay) (keys []string) {
	if !s.scoreKnown {
		keys = append(keys, "score")
	}
	if !c.state.Frags && !slices.ContainsFunc(c.games, func(r *record) bool { return r.flagsAnnounced }) {
		keys = append(keys, "captures")
	}
	return append(keys, "pickups")
}

// decisive returns the last finished game, or nil.
func (c *Collector) decisive() *record {
	for _, r := range slices.Backward(c.games) {
		if r.isListed() && r.finished {
			return r
		}
	}
	return nil
}

// addResult gives the recording the result of its last finished game, or with none, that of the last frame.
func (c *Collector) addResult(out *Stats) {
	decisive := c.decisive()
	out.Ended = decisive != nil || c.moment.Phase == Intermission
	switch game := LastFinished(out.Games); {
	case !c.mod().Known():
		out.Omitted = []string{"teams", "winner", "kills", "killMatrix", "pickups", "flags", "games", "hits", "highlights"}
	case game != nil:
		if out.Teams = listOf(game.Teams); game.Winner == nil {
			return
		}
		if out.Winner = new(*game.Winner); out.Winner.Player != Nobody {
			out.Winner.Player = slices.Max(game.Players[out.Winner.Player].Stays)
		}
	case c.state.Teams:
		now := span{rules: c.state.Rules}
		now.takeScores(&c.state, c.now)
		out.Teams = now.teams(c.mod())
		out.Winner = betterTeam(out.Teams)
	default:
		out.Winner = c.leader()
	}
}

func (c *Collector) leader() *Winner {
	var contenders []contender
	for _, s := range c.occupants {
		if s != nil && s.present && s.seat.plays() {
			contenders = append(contenders, contender{index: s.index, name: s.Name})
			if s.scoreKnown {
				contenders[len(contenders)-1].score = &s.Score
			}
		}
	}
	return bestPlayer(contenders)
}

// listOf returns a copy that is a list in JSON even when it is empty.
func listOf[T any](list []T) []T { return append([]T{}, list...) }

// numbered returns a copy of a list of events, with their games' final numbers.
func numbered[T any, P interface {
	*T
	renumber([]int)
}](events []T, numbers []int) []T {
	events = listOf(events)
	for i := range events {
		P(&events[i]).renumber(numbers)
	}
	return events
}

func (t *GameTime) renumber(numbers []int) {
	if t.Game = numbers[t.Game]; t.Game == 0 {
		t.ClockMS = nil
	}
}

func (c *Collector) matrix() []Tally {
	out := []Tally{}
	for _, pair := range slices.SortedFunc(maps.Keys(c.killCounts), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		out = append(out, Tally{pair[0], pair[1], c.killCounts[pair]})
	}
	return out
}
