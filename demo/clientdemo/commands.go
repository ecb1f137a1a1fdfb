package clientdemo

import (
	"bytes"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
)

const (
	// MaxUnread is the number of commands that a client can hold before it has run them.
	MaxUnread = 63

	maxBatch  = 8000 // bytes of commands in one message, before coding
	maxQueued = 4096 // beyond this, the oldest commands are dropped
)

// Commands keeps one client's configstrings up to date, and sends it other commands no faster than
// it can hold them. Configstring changes go first, and are never dropped. Begin with [Commands.Gamestate].
type Commands struct {
	last           int32 // the number of the last command released
	unacknowledged []message.Command

	stale       bool                // the configstrings have changed
	restart     bool                // a map_restart is to follow those changes
	clientTable *demo.Configstrings // the client's configstrings, once the pieces are sent
	changes     []demo.Configstring
	pieces      [][]byte // commands that set configstrings or restart the map, not yet released
	queue       [][]byte // all other commands that are not yet released
}

// Gamestate returns a game state for the client in a slot, and forgets all commands that are waiting or
// not acknowledged. It fits a message of its own. Configstrings for which that has no room follow as commands.
func (c *Commands) Gamestate(table *demo.Configstrings, slot int) *message.Gamestate {
	*c = Commands{last: c.last, stale: true, clientTable: new(demo.Configstrings)}
	g := &message.Gamestate{LastCommand: c.last, Configstrings: make([][]byte, demo.MaxConfigstrings), Slot: slot}
	const rest = 48 // bytes in the message besides its configstrings
	space := message.MaxSize - rest
	for index, value := range fit(table).All() {
		if size := message.ConfigstringSize(index, value); size <= space {
			_ = c.clientTable.Set(index, value) // a value from a table is within the limits
			g.Configstrings[index], space = bytes.Clone(value), space-size
		}
	}
	return g
}

// ConfigstringsChanged makes [Commands.Release] compare its table with what the client has.
func (c *Commands) ConfigstringsChanged() { c.stale = true }

// Restart sends map_restart after the configstring changes so far. The caller
// flips [message.FlagServerCount] in its snapshots.
func (c *Commands) Restart() { c.restart = true }

// Add queues a copy of a command. It ignores those that Commands makes itself, those that are
// not safe for someone who watches, and one that is too long, which an engine does not send either.
func (c *Commands) Add(command []byte) {
	command = beforeZero(command)
	verb := text.Verb(command)
	if len(command) > message.MaxCommandLength || message.SetsConfigstring(verb) || verb == "" || verb == "map_restart" ||
		!mod.Of(nil).IsSafe(command) {
		return
	}
	c.queue = append(c.queue[max(len(c.queue)-maxQueued+1, 0):], bytes.Clone(command))
}

// Waiting returns how many commands have not been released yet.
func (c *Commands) Waiting() int { return len(c.pieces) + len(c.queue) }

// Release returns the commands for the next message: those that the client has not acknowledged, and
// then waiting ones, up to limit in all. The limit is at most [MaxUnread]. The table has the present
// configstrings. The result is valid until the next call of a method.
func (c *Commands) Release(table *demo.Configstrings, limit int) []message.Command {
	space := maxBatch
	for _, command := range c.unacknowledged {
		space -= len(command.Text)
	}
	release := func(lines [][]byte) [][]byte {
		for ; len(lines) > 0 && len(c.unacknowledged) < limit && len(lines[0]) <= space; lines = lines[1:] {
			c.last, space = c.last+1, space-len(lines[0])
			c.unacknowledged = append(c.unacknowledged, message.Command{Number: c.last, Text: lines[0]})
		}
		return lines
	}
	if c.pieces = release(c.pieces); len(c.pieces) == 0 {
		c.catchUp(table)
		c.pieces = release(c.pieces)
	}
	if len(c.pieces) == 0 {
		c.queue = release(c.queue)
	}
	return c.unacknowledged
}

// Acknowledge says that the client has the commands up to a number.
func (c *Commands) Acknowledge(number int32) {
	c.unacknowledged = slices.DeleteFunc(c.unacknowledged, func(c message.Command) bool { return c.Number <= number })
}

// catchUp makes the pieces that bring the client's configstrings up to date.
func (c *Commands) catchUp(table *demo.Configstrings) {
	if c.stale {
		c.changes = c.clientTable.Changes(c.changes[:0], fit(table))
		// Send the configstrings that shrink first, so that the client never runs out of space in between.
		for _, shrinking := range []bool{true, false} {
			for _, change := range c.changes {
				if len(change.Value) < len(c.clientTable.Get(change.Index)) == shrinking {
					c.pieces = message.AppendConfigstring(c.pieces, change.Index, change.Value)
				}
			}
		}
		_ = c.clientTable.Apply(c.changes) // values from a table are within the limits
	}
	if c.restart {
		c.pieces = append(c.pieces, []byte("map_restart\n"))
	}
	c.stale, c.restart = false, false
}
