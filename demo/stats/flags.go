package stats

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// flagNames are in the order of the flags' power-ups.
var flagNames = [...]string{"red", "blue", "neutral"}

const (
	flagTaken    = "taken"
	flagDropped  = "dropped"
	flagCaptured = "captured"
	flagReturned = "returned"
)

// flagEvent is a Flag without its player and its time.
type flagEvent struct{ flag, event string }

func (c *Collector) addFlags(f *demo.Frame) {
	var found []flagEvent
	for _, p := range c.changes.players {
		if c.oneView && (p.before == nil || p.now == nil) { // a view can turn to another player
			continue
		}
		for i, name := range flagNames {
			if event := c.flagChange(p, mod.PlayerRedFlag+i); event != "" {
				found = append(found, flagEvent{name, event})
				c.addFlag(c.occupants[p.slot], name, event)
			}
		}
	}
	for _, command := range f.Commands {
		if !bytes.Contains(command.Text, []byte(" flag")) || !c.oneView && !c.mod().WentToEveryone(f, command) {
			continue
		}
		s, e, ok := c.flagAnnouncement(command)
		if ok && c.game() != nil {
			c.game().flagsAnnounced = true
		}
		if ok && !slices.Contains(found, e) {
			found = append(found, e)
			c.addFlag(s, e.flag, e.event)
			if e.event == flagTaken && s != nil && !c.oneView {
				c.addFlag(s, e.flag, flagDropped) // no state shows the flag, so it was lost within the frame
			}
		}
	}
}

// flagChange returns what two states of a player show of one flag, or "".
func (c *Collector) flagChange(p stateChange, powerup int) string {
	before, now := p.before, p.now
	had, has := before != nil && before[powerup] != 0, now != nil && now[powerup] != 0
	switch {
	case had == has:
		return ""
	case has:
		return flagTaken
	case now == nil:
		return flagDropped
	case int16(now[mod.PlayerCaptures]) > int16(before[mod.PlayerCaptures]), now.Health() > 0 && c.teamScored(c.occupants[p.slot]):
		return flagCaptured
	case uint8(now[msg.PlayerMoveType]) == mod.MoveIntermission:
		return "" // the game's end clears what everyone holds
	}
	return flagDropped
}

// teamScored reports whether a player's team has scored in this frame. It shows a capture in a mod that does not count them in the state.
func (c *Collector) teamScored(s *stay) bool {
	return s != nil && (s.seat.Team == demo.TeamRed && c.state.Red > c.teams[0] || s.seat.Team == demo.TeamBlue && c.state.Blue > c.teams[1])
}

// announcement matches what the game prints about flags. No player's state shows a return.
var announcement = regexp.MustCompile(`^(?:(.*)\^7 (got|captured|returned) the (?:(RED|BLUE) )?flag|The (?:(RED|BLUE) )?flag has returned)!\n$`)

func (c *Collector) flagAnnouncement(command demo.Command) (by *stay, e flagEvent, ok bool) {
	words := text.Words(command.Text)
	if len(words) != 2 || words[0] != "print" {
		return nil, e, false
	}
	match := announcement.FindStringSubmatch(words[1])
	if match == nil {
		return nil, e, false
	}
	e = flagEvent{cmp.Or(strings.ToLower(match[3]+match[4]), "neutral"), strings.Replace(cmp.Or(match[2], flagReturned), "got", flagTaken, 1)}
	if match[2] != "" {
		by = c.named(match[1])
	}
	return by, e, true
}

func (c *Collector) addFlag(s *stay, flag, event string) {
	keep(c, &c.events.Flags, Flag{c.now, s.id(), flag, event, c.gameTime()})
	if event == flagCaptured {
		whole, inGame := c.counters(s)
		whole.Captures++
		inGame.captures++
	}
	c.noteFlag(s, flag, event)
}
