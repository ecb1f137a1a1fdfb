package scene

import (
	"cmp"
	"slices"

	"github.com/q3mvd/mvd/demo/stats"
)

// Event is something that happened. The feed, the timeline, the referee's list and the charts are made from these.
type Event struct {
	Time int64  `json:"t"`
	Kind string `json:"kind"` // "hit", "kill", "flag", "pickup", "chat" or "score"
	By   *Actor `json:"by,omitempty"`
	// Text is the weapon, what happened to the flag, the item's class name, what was said, or the team that scored.
	Text   string `json:"text"`
	Victim *Actor `json:"victim,omitempty"`
	// Detail is the flag's colour, or the kind of chat.
	Detail string `json:"detail,omitempty"`
	// Amount is a hit's damage, or the score from then on.
	Amount int `json:"amount,omitempty"`
	// At is where a kill's victim stood, and From where the killer did, if that is known.
	At   *stats.Position `json:"at,omitempty"`
	From *stats.Position `json:"from,omitempty"`
}

// Actor is a player as they were at the time of an event.
type Actor struct {
	Seat
	Player int `json:"player"` // an index in the statistics' players
}

// Events lists all that happened, by time.
func Events(s *stats.Stats) []Event {
	events := []Event{}
	add := func(e Event, by, victim int) {
		e.By, e.Victim = cmp.Or(actorAt(s, by, e.Time), e.By), actorAt(s, victim, e.Time)
		events = append(events, e)
	}
	for _, h := range s.Hits {
		add(Event{Time: h.ElapsedMS, Kind: "hit", Text: h.Weapon, Amount: h.Damage}, h.AttackerPlayer, h.VictimPlayer)
	}
	for _, k := range s.Kills {
		e := Event{Time: k.ElapsedMS, Kind: "kill", Text: k.Weapon, From: k.AttackerPosition}
		if k.Position != stats.Nowhere {
			e.At = new(k.Position)
		}
		add(e, k.AttackerPlayer, k.VictimPlayer)
	}
	for _, f := range s.Flags {
		add(Event{Time: f.ElapsedMS, Kind: "flag", Text: f.Event, Detail: f.Flag}, f.Player, stats.Nobody)
	}
	for _, p := range s.Pickups {
		add(Event{Time: p.ElapsedMS, Kind: "pickup", Text: p.Item}, p.Player, stats.Nobody)
	}
	for _, c := range s.Chat {
		e := Event{Time: c.ElapsedMS, Kind: "chat", Text: c.Text, Detail: c.Kind}
		if c.Name != "" { // for a speaker who is in no slot
			e.By = &Actor{Seat{Slot: stats.Nobody, Name: c.Name}, stats.Nobody}
		}
		add(e, c.Player, stats.Nobody)
	}
	for _, step := range s.Scores {
		add(Event{Time: step.ElapsedMS, Kind: "score", Text: step.Team, Amount: step.Score}, step.Player, stats.Nobody)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
}

// actorAt gives a player the name and the team that they had at a time.
func actorAt(s *stats.Stats, player int, at int64) *Actor {
	if player == stats.Nobody {
		return nil
	}
	p := &s.Players[player]
	actor := &Actor{Seat{p.Slot, p.ColoredName, p.Team}, player}
	for _, change := range p.History {
		if change.ElapsedMS > at {
			break
		}
		if actor.Name, actor.Team = change.Name, change.Team; change.Name == p.Name {
			actor.Name = p.ColoredName // only the last name is kept with its colours
		}
	}
	return actor
}
