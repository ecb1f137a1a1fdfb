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
	maxPiece         = 999   // of a long configstring
	maxValue         = 8180  // of a configstring that commands set: the client puts the command around it
	maxText          = 16000 // of all configstrings, with a zero byte after each and one before

	// A client holds 64 commands that it has not run. It runs them when it draws,
	// so at 5 frames a second or more they never pile up beyond this window.
	maxUnread = 63
	window    = 200 // ms

	maxBatch  = 8000 // bytes of commands in one message, before coding
	maxQueued = 4096 // beyond this, the oldest commands go
)

// commands paces what a client is told. Configstrings go first, and so are never dropped.
type commands struct {
	sent    int
	stale   bool // the recording's configstrings have changed
	restart bool

	told    *demo.Configstrings // what the client has once the pieces are sent
	changes []demo.Configstring
	pieces  [][]byte
	queue   [][]byte
	batch   [][]byte
	recent  []burst
}

// burst counts the commands sent at one server time.
type burst struct {
	time  int32
	count int
}

// reset begins a game state, and offers put each configstring for it.
func (c *commands) reset(table *demo.Configstrings, put func(index int, value []byte) bool) {
	*c = commands{sent: c.sent, stale: true, told: new(demo.Configstrings)}
	for index, value := range fit(table).All() {
		if put(index, value) {
			_ = c.told.Set(index, value) // it comes from a table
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
		case "", "cs", "bcs0", "bcs1", "bcs2", "map_restart": // made afresh from the frames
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

// room returns how many commands may be sent now. However far time leaps, the
// client may not yet have run those of the two snapshots before.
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
		c.changes = c.told.Changes(c.changes[:0], fit(table))
		// Those that shrink go first, so that the client's space suffices all the way.
		for _, shrinking := range []bool{true, false} {
			for _, change := range c.changes {
				if len(change.Value) < len(c.told.Get(change.Index)) == shrinking {
					c.pieces = appendPieces(c.pieces, change)
				}
			}
		}
		_ = c.told.Apply(c.changes) // they come from a table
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
// If they are too many, the lists of pak files go first, which playback never
// reads. Then the game's settings and the players have first call on the space.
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
