package stats

import (
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// seat is what a slot's configstring says.
type seat struct {
	demo.Player
	taken  bool
	losses int // in duels on this server
}

func readSeat(table *demo.Configstrings, slot int) seat {
	info := table.Get(demo.ConfigPlayers + slot)
	s := seat{Player: demo.Player{Slot: slot}, taken: len(info) > 0, losses: text.Int(text.InfoValue(info, "l"))}
	s.SetInfo(info)
	return s
}

// plays reports whether the seat is taken by someone who is not watching.
func (s *seat) plays() bool { return s.taken && s.Team >= demo.TeamFree && s.Team < demo.TeamSpectator }

// stay is one client's time in a slot.
type stay struct {
	Player
	index      int
	seat       seat // the last that it had
	present    bool
	scoreKnown bool      // in a client's demo, the others' scores are not known until the mod sends them
	unseen     bool      // the client has played in a frame of a client's demo that lacks their state
	result     *standing // when the last finished game ended, if the client was there

	airborne  int64             // since when, or -1 on the ground
	lastFired [maxWeapons]int64 // when, plus 1, or 0 for never
	feats     feats
}

type standing struct {
	team  demo.Team
	score int
}

// team returns the side that the stay has in the recording's result.
func (s *stay) team() demo.Team {
	if s.result != nil {
		return s.result.team
	}
	return s.seat.Team
}

// updateRoster brings the stays in line with the slots' configstrings. A player who has left
// remains the slot's occupant, since a rocket that they fired can still kill.
func (c *Collector) updateRoster(f *demo.Frame) {
	for slot := range c.occupants {
		now, s := c.tracker.seats[slot], c.occupants[slot]
		if s != nil && s.present && (!now.taken || c.changedHands(f, s, now)) {
			s.present, s.LeftMS = false, c.now
		}
		if !now.taken {
			continue
		}
		if s == nil || !s.present {
			s = &stay{Player: Player{Slot: slot, JoinedMS: c.now}, index: len(c.stays), present: true, airborne: -1}
			// One who joins later begins at 0, but only a known mod shows how that changes.
			s.scoreKnown = !c.oneView || c.frames > 0 && c.mod().Known()
			c.stays, c.occupants[slot] = append(c.stays, s), s
		}
		if s.seat != now {
			s.seat, s.Name, s.ColoredName = now, c.mod().Plain(now.Name), c.mod().Colored(now.Name)
			s.Team, s.Bot = now.Team.String(), now.Bot
		}
		if n := len(s.History); n == 0 || s.History[n-1].Name != s.Name || s.History[n-1].Team != s.Team {
			s.History = append(s.History, Change{c.now, s.Name, s.Team})
		}
	}
}

// noteUnseen marks those who play in a frame of a client's demo, but have no state in it.
func (c *Collector) noteUnseen(f *demo.Frame) {
	for slot, s := range c.occupants {
		if s != nil && s.present && s.seat.plays() && f.Player(slot) == nil {
			s.unseen = true
		}
	}
}

// changedHands tells a new occupant from a rename, where no frame shows the slot empty in between.
// Across a gap nothing tells them apart, and two rows for one person are better than one for two.
// A bot can take another's slot within one frame, so its new name is a rename only if the game says so.
func (c *Collector) changedHands(f *demo.Frame, s *stay, now seat) bool {
	if now.Bot != s.Bot {
		return true
	}
	connecting := !c.oneView && c.prevMask>>s.Slot&1 != 0 && f.Player(s.Slot) == nil
	name := c.mod().Plain(now.Name)
	return now.Name != s.seat.Name && name != s.Name && (f.Gap != nil || now.Bot || connecting) &&
		!slices.ContainsFunc(f.Commands, func(command demo.Command) bool { return c.mod().AnnouncesRename(command.Text, s.Name, name) })
}

// occupant returns who is in a slot or was in it last, or nil.
func (c *Collector) occupant(slot int) *stay {
	if slot < 0 || slot >= msg.MaxClients {
		return nil
	}
	return c.occupants[slot]
}

// id returns the index in [Stats.Players], or Nobody for nil.
func (s *stay) id() int {
	if s == nil {
		return Nobody
	}
	return s.index
}

// present returns the one client who is there and fits, or nil if none does or several do.
func (c *Collector) present(fits func(*stay) bool) (found *stay) {
	for _, s := range c.occupants {
		if s != nil && s.present && fits(s) {
			if found != nil {
				return nil
			}
			found = s
		}
	}
	return found
}

// named returns the client with this exact name, colour codes included.
func (c *Collector) named(name string) *stay {
	return c.present(func(s *stay) bool { return s.seat.Name == name })
}

// allies reports whether two players are on one team.
func (c *Collector) allies(a, b *stay) bool {
	return c.tracker.state.Teams && a != nil && b != nil && a.seat.Team == b.seat.Team
}

// ownState returns the state in a slot, or nil if there is none or it is a spectator's copy of another player's.
// In a time-out, CPMA has each player follow themselves.
func ownState(f *demo.Frame, slot int) *msg.Player {
	if p := f.Player(slot); p != nil && (!p.Following() || p.ClientNum() == slot) {
		return p
	}
	return nil
}
