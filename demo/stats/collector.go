package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Collect reads a source to its end.
func Collect(src demo.Source) (*Stats, error) {
	c := NewCollector(src.Header())
	if err := demo.Each(src, func(f *demo.Frame) error { c.Add(f); return nil }); err != nil {
		return nil, err
	}
	return c.Stats(), nil
}

// Collector gathers statistics, one frame at a time.
type Collector struct {
	game      game
	summary   *demo.Summarizer
	stats     Stats // its players hold only history, counts and the latest score
	occupants [msg.MaxClients]occupant
	teams     [2]int // the latest scores of red and blue
	tallies   map[[2]int]int

	prev   demo.Frame
	frames int
	start  time.Duration // the elapsed time of the first frame
	now    int64

	decided time.Duration // when the last intermission began, counted from start
}

// occupant is the player who is in a slot, or who was in it last.
type occupant struct {
	player int
	demo.Player
}

// NewCollector begins with the state before the first frame.
func NewCollector(h demo.Header) *Collector {
	c := &Collector{game: gameOf(h.Configstrings), summary: demo.NewSummarizer(h), tallies: map[[2]int]int{}}
	for slot := range c.occupants {
		c.occupants[slot].player = Nobody
		c.updateOccupant(slot)
	}
	return c
}

// Add takes the next frame. Times are the frames' own, so those of a clip stay
// the times of the whole recording.
func (c *Collector) Add(f *demo.Frame) {
	c.now = f.Elapsed.Milliseconds()
	if c.frames == 0 {
		c.start = f.Elapsed
		for i := range c.stats.Players {
			c.stats.Players[i].History[0].ElapsedMS = c.now
		}
	}
	restarts := c.frames > 0 && f.Restarts(c.prev.ServerTime, c.summary.Configstrings())
	if restarts {
		c.stats.RestartsMS = append(c.stats.RestartsMS, c.now)
	}
	c.summary.Add(f)
	for _, change := range f.Configstrings {
		if slot := change.Index - demo.ConfigPlayers; slot >= 0 && slot < msg.MaxClients {
			c.updateOccupant(slot)
		} else if change.Index <= demo.ConfigSystemInfo && len(change.Value) > 0 {
			c.game = gameOf(c.summary.Configstrings())
		} else if change.Index == demo.ConfigIntermission && string(change.Value) == "1" && f.Gap == nil {
			c.decided = f.Elapsed - c.start
		}
	}
	c.addScores(f)
	c.addChat(f)
	// Events are found by comparing a frame with the one before. Skip the first frame:
	// the events in it happened before the recording began.
	if c.game.known && c.frames > 0 {
		c.addKills(f)
		if !restarts && f.Gap == nil {
			c.addPickups(f)
			c.addFlags(f)
		}
	}
	c.prev.CopyFrom(f)
	c.frames++
}

// updateOccupant reads a slot's configstring. A player who has left stays the occupant,
// since a rocket that they fired can still kill.
func (c *Collector) updateOccupant(slot int) {
	player := c.summary.Occupant(slot)
	if player < 0 {
		return
	}
	s := &c.occupants[slot]
	s.player = player
	s.SetInfo(c.summary.Configstrings().Get(demo.ConfigPlayers + slot))
	for len(c.stats.Players) <= player {
		c.stats.Players = append(c.stats.Players, Player{})
	}
	p, now := &c.stats.Players[player], Change{c.now, text.Plain(s.Name), s.Team.String()}
	if n := len(p.History); n == 0 || p.History[n-1].Name != now.Name || p.History[n-1].Team != now.Team {
		p.History = append(p.History, now)
	}
}

func (c *Collector) playerIn(slot int) int {
	if slot >= msg.MaxClients {
		return Nobody
	}
	return c.occupants[slot].player
}

// playerNamed returns the player with this exact name, colour codes included. It returns Nobody if several have the name.
func (c *Collector) playerNamed(name string) int {
	found := Nobody
	for slot := range c.occupants {
		if s := &c.occupants[slot]; s.Name == name && c.summary.Occupant(slot) >= 0 {
			if found != Nobody {
				return Nobody
			}
			found = s.player
		}
	}
	return found
}

// counts returns the counters of a player. For Nobody it returns counters that are thrown away.
func (c *Collector) counts(player int) *Player {
	if player == Nobody {
		return new(Player)
	}
	return &c.stats.Players[player]
}

func (c *Collector) teamGame() bool {
	return c.game.known && hasTeams(text.Int(text.InfoValue(c.summary.Configstrings().Get(demo.ConfigServerInfo), "g_gametype")))
}

func (c *Collector) addScores(f *demo.Frame) {
	for slot, p := range f.Players() {
		if p.Following() || c.occupants[slot].Team == demo.TeamSpectator {
			continue
		}
		if player := c.summary.Occupant(slot); player >= 0 && p.Score() != c.counts(player).Score {
			c.counts(player).Score = p.Score()
			c.stats.Scores = append(c.stats.Scores, Score{c.now, player, "", p.Score()})
		}
	}
	if c.frames > 0 && len(f.Configstrings) == 0 || !c.teamGame() {
		return
	}
	for i, team := range []demo.Team{demo.TeamRed, demo.TeamBlue} {
		if score := text.Int(c.summary.Configstrings().Get(demo.ConfigRedScore + i)); score != c.teams[i] {
			c.teams[i] = score
			c.stats.Scores = append(c.stats.Scores, Score{c.now, Nobody, team.String(), score})
		}
	}
}

// Stats describes the frames so far, and shares no list with the collector.
func (c *Collector) Stats() *Stats {
	s, all := c.summary.Summary(), &c.stats
	out := &Stats{
		Map: text.UTF8(s.Map), Mod: text.UTF8(s.Mod), GameType: s.GameType,
		Frames: s.Frames, DurationMS: s.Duration.Milliseconds(), Ended: s.Ended,
		RestartsMS: listOf(all.RestartsMS), Omitted: []string{}, Players: listOf(all.Players), Teams: []Team{},
		Scores: listOf(all.Scores), Kills: listOf(all.Kills), Matrix: c.matrix(),
		Pickups: listOf(all.Pickups), Flags: listOf(all.Flags), Chat: listOf(all.Chat),
	}
	for i, from := range s.Players {
		if i == len(out.Players) { // came and went within one frame
			out.Players = append(out.Players, Player{})
		}
		p := &out.Players[i]
		p.Slot, p.Name, p.ColoredName, p.Team = from.Slot, text.Plain(from.Name), text.UTF8(from.Name), from.Team.String()
		p.Bot, p.Score, p.History = from.Bot, from.Score, listOf(p.History)
		p.JoinedMS, p.LeftMS = (c.start + from.Joined).Milliseconds(), (c.start + from.Left).Milliseconds()
	}
	switch {
	case !c.game.known:
		out.Omitted = []string{"teams", "winner", "kills", "killMatrix", "pickups", "flags"}
	case c.teamGame():
		out.Teams = []Team{{demo.TeamRed.String(), s.RedScore}, {demo.TeamBlue.String(), s.BlueScore}}
		out.Winner = &Winner{Draw: s.RedScore == s.BlueScore, Player: Nobody}
		if !out.Winner.Draw {
			out.Winner.Team = slices.MaxFunc(out.Teams, func(a, b Team) int { return cmp.Compare(a.Score, b.Score) }).Team
		}
	default:
		out.Winner = c.bestPlayer(&s)
	}
	return out
}

// listOf returns a copy that is a list in JSON even when it is empty.
func listOf[T any](list []T) []T { return append([]T{}, list...) }

// bestPlayer returns the winner among those who were playing when the game ended.
func (c *Collector) bestPlayer(s *demo.Summary) *Winner {
	decided := s.Duration
	if c.decided > 0 {
		decided = c.decided
	}
	var winner *Winner
	best := math.MinInt
	for i, p := range s.Players {
		if p.Team == demo.TeamSpectator || p.Score < best || p.Left < decided || p.Joined > decided {
			continue
		}
		if winner = (&Winner{Player: i, Name: text.Plain(p.Name)}); p.Score == best {
			winner = &Winner{Draw: true, Player: Nobody}
		}
		best = p.Score
	}
	return winner
}

func (c *Collector) matrix() []Tally {
	out := []Tally{}
	for _, pair := range slices.SortedFunc(maps.Keys(c.tallies), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		out = append(out, Tally{pair[0], pair[1], c.tallies[pair]})
	}
	return out
}
