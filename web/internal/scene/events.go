package scene

import (
	"cmp"
	"slices"

	"github.com/q3mvd/mvd/demo/stats"
)

// Event is a line in the viewer's feed, and a mark on its timeline.
type Event struct {
	Time int64  `json:"t"`
	Kind string `json:"kind"` // "kill", "flag" or "chat"
	By   *Seat  `json:"by,omitempty"`
	// Text is the weapon, what happened to the flag, or what was said.
	Text   string `json:"text"`
	Victim *Seat  `json:"victim,omitempty"`
	// Detail is the flag's colour, or the kind of chat.
	Detail string `json:"detail,omitempty"`
}

// Events lists the kills, the flag events and the chat by time.
func Events(s *stats.Stats) []Event {
	events := []Event{}
	for _, k := range s.Kills {
		events = append(events, Event{
			Time: k.ElapsedMS, Kind: "kill", Text: k.Weapon,
			By: seatAt(s, k.AttackerPlayer, k.ElapsedMS), Victim: seatAt(s, k.VictimPlayer, k.ElapsedMS),
		})
	}
	for _, f := range s.Flags {
		events = append(events, Event{Time: f.ElapsedMS, Kind: "flag", By: seatAt(s, f.Player, f.ElapsedMS), Text: f.Event, Detail: f.Flag})
	}
	for _, c := range s.Chat {
		by := seatAt(s, c.Player, c.ElapsedMS)
		if by == nil && c.Name != "" {
			by = &Seat{Slot: stats.Nobody, Name: c.Name}
		}
		events = append(events, Event{Time: c.ElapsedMS, Kind: "chat", By: by, Text: c.Text, Detail: c.Kind})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
}

// seatAt gives a player the name and the team that they had at a time.
func seatAt(s *stats.Stats, player int, at int64) *Seat {
	if player == stats.Nobody {
		return nil
	}
	p := &s.Players[player]
	seat := &Seat{p.Slot, p.ColoredName, p.Team}
	for _, change := range p.History {
		if change.ElapsedMS > at {
			break
		}
		if seat.Name, seat.Team = change.Name, change.Team; change.Name == p.Name {
			seat.Name = p.ColoredName // only the last name is kept with its colours
		}
	}
	return seat
}
