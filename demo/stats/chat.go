package stats

import (
	"cmp"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
)

// addChat adds a frame's chat. The game sends a copy of a line to each recipient, and these
// become one entry. If one recipient gets the same line twice, it was said twice.
func (c *Collector) addChat(f *demo.Frame) {
	if c.resultsOnly {
		return
	}
	var said map[mod.Line]int // the latest index in Chat
	for _, command := range f.Commands {
		line, ok := c.mod().Chat(command)
		if !ok {
			continue
		}
		if i, ok := said[line]; ok && !slices.Contains(c.events.Chat[i].To, command.Target) {
			c.events.Chat[i].To = append(c.events.Chat[i].To, command.Target)
			continue
		}
		if said == nil {
			said = map[mod.Line]int{}
		}
		said[line] = len(c.events.Chat)
		c.events.Chat = append(c.events.Chat, c.chatOf(f, command, line))
	}
}

func (c *Collector) chatOf(f *demo.Frame, command demo.Command, line mod.Line) Chat {
	speaker, name := c.occupant(line.Slot), c.mod().Plain(line.Name)
	if speaker == nil && line.Name != "" {
		speaker = cmp.Or(c.named(line.Name), c.namedWithoutOwnCodes(line.Name))
	} else if speaker != nil && name == "" {
		name = speaker.Name
	}
	// A client's demo does not show who else got a line, so there its look has to do.
	if line.Unsure && !c.oneView && !c.mod().WentToEveryone(f, command) {
		line.Kind = mod.ChatPrivate
	}
	return Chat{c.now, string(line.Kind), speaker.id(), name, c.mod().Plain(line.Text), []int{command.Target}, c.gameTime()}
}

// namedWithoutOwnCodes finds the speaker of OSP's team chat, in which the mod adds a code of its own to the name.
func (c *Collector) namedWithoutOwnCodes(name string) *stay {
	name = c.mod().Colored(name)
	return c.present(func(s *stay) bool { return s.ColoredName == name })
}
