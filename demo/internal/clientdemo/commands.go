package clientdemo

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

const (
	maxCommandLength = 1022
	maxPiece         = 999   // bytes of a long configstring in one command
	maxValue         = 8180  // bytes in a configstring that commands set; the client's buffer also holds the command
	maxText          = 16000 // bytes in all configstrings, with a zero byte after each and one before

	// A client has room for 64 commands that it has not run, and runs them each time it draws.
	// A client that draws at least 5 times a second has run all that are older than the window.
	maxUnread = 63
	window    = 200 // ms

	maxBatch  = 8000 // bytes of commands in one message, before coding
	maxQueued = 4096 // beyond this, the oldest commands are dropped
)

// commands queues the server commands for a client, and sends no more at a time than the
// client can hold. Configstring changes are sent first, and are never dropped.
type commands struct {
	sent    int
	stale   bool // the recording's configstrings have changed
	restart bool

	clientTable *demo.Configstrings // the client's configstrings, once the pieces are sent
	changes     []demo.Configstring
	pieces      [][]byte // commands that set configstrings or restart the map, not yet sent
	queue       [][]byte
	batch       [][]byte
	recent      []burst
}

// burst counts the commands sent at one server time.
type burst struct {
	time  int32
	count int
}

// reset begins a new game state. It calls put with each configstring, and later sends
// in commands those for which put reports no room.
func (c *commands) reset(table *demo.Configstrings, put func(index int, value []byte) bool) {
	*c = commands{sent: c.sent, stale: true, clientTable: new(demo.Configstrings)}
	for index, value := range fit(table).All() {
		if put(index, value) {
			_ = c.clientTable.Set(index, value) // a value from a table is within the limits
		}
	}
}

// collect queues a frame's commands for a slot.
func (c *commands) collect(f *demo.Frame, slot int) {
	for _, command := range f.Commands {
		if command.Target != slot && command.Target != demo.Everyone {
			continue
		}
		line := cString(command.Text, maxCommandLength)
		switch text.Verb(line) {
		case "", "cs", "bcs0", "bcs1", "bcs2", "map_restart": // catchUp makes these from the frames
		case "disconnect", "clientLevelShot": // would end the demo, or take a picture
		default:
			c.queue = append(c.queue, bytes.Clone(line))
		}
	}
	c.queue = c.queue[max(len(c.queue)-maxQueued, 0):]
}

// due returns the commands for the snapshot at a server time, and counts them as sent.
func (c *commands) due(table *demo.Configstrings, now int32) [][]byte {
	room, space := c.room(now), maxBatch
	c.batch = c.batch[:0]
	drain := func(lines [][]byte) [][]byte {
		for ; len(lines) > 0 && len(c.batch) < room && len(lines[0]) <= space; lines = lines[1:] {
			c.batch, space = append(c.batch, lines[0]), space-len(lines[0])
		}
		return lines
	}
	if c.pieces = drain(c.pieces); len(c.pieces) == 0 {
		c.catchUp(table)
		c.pieces = drain(c.pieces)
	}
	if len(c.pieces) == 0 {
		c.queue = drain(c.queue)
	}
	c.sent += len(c.batch)
	c.recent[len(c.recent)-1].count += len(c.batch)
	return c.batch
}

// room returns how many commands may be sent now. The commands of the last two snapshots
// always count as not yet run, even after a jump in time.
func (c *commands) room(now int32) int {
	if len(c.recent) == 0 || c.recent[len(c.recent)-1].time != now {
		c.recent = append(c.recent, burst{time: now})
	}
	for len(c.recent) > 3 && int64(now)-int64(c.recent[0].time) > window {
		c.recent = c.recent[:copy(c.recent, c.recent[1:])]
	}
	room := maxUnread
	for _, b := range c.recent {
		room -= b.count
	}
	return room
}

// catchUp makes the pieces that bring the client's configstrings up to date.
func (c *commands) catchUp(table *demo.Configstrings) {
	if c.stale {
		c.changes = c.clientTable.Changes(c.changes[:0], fit(table))
		// Send the configstrings that shrink first, so that the client never runs out of space in between.
		for _, shrinking := range []bool{true, false} {
			for _, change := range c.changes {
				if len(change.Value) < len(c.clientTable.Get(change.Index)) == shrinking {
					c.pieces = appendPieces(c.pieces, change)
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

func appendPieces(pieces [][]byte, c demo.Configstring) [][]byte {
	// A quote would end the command's word.
	value := bytes.ReplaceAll(cString(c.Value, maxValue), []byte(`"`), []byte(`'`))
	verb := "cs"
	for first := true; len(value) > maxPiece; first, verb = false, "bcs2" {
		if verb = "bcs1"; first {
			verb = "bcs0"
		}
		pieces, value = append(pieces, fmt.Appendf(nil, "%s %d \"%s\"\n", verb, c.Index, value[:maxPiece])), value[maxPiece:]
	}
	return append(pieces, fmt.Appendf(nil, "%s %d \"%s\"\n", verb, c.Index, value))
}

// cString cuts text at a zero byte and at a length.
func cString(s []byte, limit int) []byte {
	s, _, _ = bytes.Cut(s, []byte{0})
	return s[:min(len(s), limit)]
}

// fit returns configstrings that a client has room for: usually the table itself.
// If they are too long, it drops the lists of pak files, which playback never
// reads. If that is not enough, the game's settings and the players are kept before the rest.
func fit(table *demo.Configstrings) *demo.Configstrings {
	size, plain := 1, true
	for _, value := range table.All() {
		size, plain = size+len(value)+1, plain && bytes.IndexByte(value, 0) < 0
	}
	if size <= maxText && plain {
		return table
	}
	out, space := new(demo.Configstrings), maxText-1
	const settings, players = 32, demo.ConfigPlayers + 64
	for _, span := range [][2]int{{0, settings}, {demo.ConfigPlayers, players}, {settings, demo.ConfigPlayers}, {players, demo.MaxConfigstrings}} {
		for index := span[0]; index < span[1]; index++ {
			value := cString(table.Get(index), demo.MaxConfigstringLength)
			if index == demo.ConfigSystemInfo && size > maxText {
				value = withoutPaks(value)
			}
			if len(value) > 0 && len(value) < space && out.Set(index, value) == nil {
				space -= len(value) + 1
			}
		}
	}
	return out
}

func withoutPaks(info []byte) []byte {
	var out []byte
	for key, value := range text.Info(info) {
		if !strings.Contains(strings.ToLower(key), "pak") {
			out = append(out, `\`+key+`\`+value...)
		}
	}
	return out
}
