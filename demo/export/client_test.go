package export_test

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// client reads a demo as the game does, and fails the test where the game would
// stop or one of its limits is passed.
type client struct {
	t    *testing.T
	rest []byte
	bits msg.Reader

	message, command int
	gamestates       int
	slot             int
	table            demo.Configstrings
	big              string
	unread           []int32 // the time of each recent command

	// The last snapshot.
	valid    bool
	time     int32
	flags    uint32
	player   msg.Player
	entities map[int]msg.Entity
	commands []string // that came with it, configstrings aside
}

// next reads up to and including a snapshot, and reports false at the demo's end.
func (c *client) next() bool {
	c.t.Helper()
	c.commands = nil
	for {
		number, size := int32(binary.LittleEndian.Uint32(c.rest)), int32(binary.LittleEndian.Uint32(c.rest[4:]))
		if c.rest = c.rest[8:]; number == -1 && size == -1 && len(c.rest) == 0 {
			return false
		}
		if c.message++; int(number) != c.message || size > 16384 {
			c.t.Fatalf("message %d has number %d and %d bytes", c.message, number, size)
		}
		c.bits.Reset(c.rest[:size])
		if c.rest = c.rest[size:]; c.readMessage() {
			return true
		}
	}
}

func (c *client) readMessage() (snapshot bool) {
	c.bits.ReadBits(32)
	before := c.command
	for op := c.bits.ReadBits(8); op != 8; op = c.bits.ReadBits(8) {
		switch op {
		case 2:
			c.readGamestate()
		case 5:
			c.readCommand()
		case 7:
			c.readSnapshot(c.command - before)
			snapshot = true
		default:
			c.t.Fatalf("message %d has a part %d: %v", c.message, op, c.bits.Err())
		}
	}
	must(c.t, c.bits.Err())
	return snapshot
}

func (c *client) readString(limit int) string {
	var s []byte
	for b := c.bits.ReadBits(8); b != 0; b = c.bits.ReadBits(8) {
		s = append(s, byte(b))
	}
	if len(s) >= limit {
		c.t.Fatalf("message %d has a string of %d bytes", c.message, len(s))
	}
	return string(s)
}

func (c *client) set(index int, value string) {
	must(c.t, c.table.Set(index, []byte(value)))
	size := 1
	for _, v := range c.table.All() {
		size += len(v) + 1
	}
	if size > 16000 {
		c.t.Fatalf("message %d brings the configstrings to %d bytes", c.message, size)
	}
}

func (c *client) readGamestate() {
	c.gamestates++
	c.table, c.valid, c.time, c.unread = demo.Configstrings{}, false, 0, nil
	c.command = int(c.bits.ReadBits(32))
	for c.bits.ReadBits(8) == 3 {
		c.set(int(c.bits.ReadBits(16)), c.readString(8191))
	}
	c.slot = int(c.bits.ReadBits(32))
	c.bits.ReadBits(32)
}

func (c *client) readCommand() {
	if c.command++; int(c.bits.ReadBits(32)) != c.command {
		c.t.Fatalf("command %d has another number", c.command)
	}
	line := c.readString(1024)
	switch words := text.Words(line); words[0] {
	case "cs":
		c.set(text.Int(words[1]), strings.Join(words[2:], " "))
	case "bcs0":
		c.big = words[2]
	case "bcs1":
		c.big += words[2]
	case "bcs2":
		if len(`cs  ""`+words[1]+c.big+words[2]) >= 8192 {
			c.t.Fatal("a configstring in pieces is too long")
		}
		c.set(text.Int(words[1]), c.big+words[2])
	case "disconnect":
		c.t.Fatal("the client is disconnected")
	default:
		c.commands = append(c.commands, line)
	}
}

func (c *client) readSnapshot(commands int) {
	now, age := int32(c.bits.ReadBits(32)), c.bits.ReadBits(8)
	if now < c.time || age > 1 || age == 1 && !c.valid {
		c.t.Fatalf("message %d has time %d after %d, and a baseline of age %d", c.message, now, c.time, age)
	}
	c.unread = slices.DeleteFunc(append(c.unread, slices.Repeat([]int32{now}, commands)...), func(at int32) bool { return at < now-100 })
	if len(c.unread) > 64 {
		c.t.Fatalf("message %d makes %d commands in 100 ms", c.message, len(c.unread))
	}
	if c.valid, c.time, c.flags = true, now, c.bits.ReadBits(8); age == 0 {
		c.player, c.entities = msg.Player{}, map[int]msg.Entity{}
	}
	c.bits.ReadData(make([]byte, c.bits.ReadBits(8)))
	c.bits.ReadPlayer(&c.player)
	for last := -1; ; {
		slot := int(c.bits.ReadBits(msg.SlotBits))
		if slot == msg.NoSlot {
			break
		}
		if slot <= last {
			c.t.Fatalf("message %d has entity %d after %d", c.message, slot, last)
		}
		e := c.entities[slot]
		if e[msg.EntityNumber], last = uint32(slot), slot; c.bits.ReadEntity(&e) {
			delete(c.entities, slot)
		} else {
			c.entities[slot] = e
		}
	}
	if len(c.entities) > 256 {
		c.t.Fatalf("message %d has %d entities", c.message, len(c.entities))
	}
}

func (c *client) slots() []int { return slices.Sorted(maps.Keys(c.entities)) }

// all reads to the end, and returns the commands.
func (c *client) all() (commands []string) {
	for c.next() {
		commands = append(commands, c.commands...)
	}
	return commands
}
