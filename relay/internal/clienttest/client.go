// Package clienttest is a game client for the relay's tests. Of the relay's own
// code it uses only the compression of the connect packet. The real client is in integration/relay.
package clienttest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/tvcheck"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

const (
	mark = "\xff\xff\xff\xff"
	// frameTime gives the game's default of 30 packets a second.
	frameTime = 33 * time.Millisecond
)

var le = binary.LittleEndian

// Options are a client's settings. All may be left out.
type Options struct {
	Legacy   bool
	UserInfo string // such as `\name\Ann\snaps\40`
	// Count keeps no snapshot but counts them, which takes far less time and memory.
	Count bool
}

// Keys is what the viewer holds down.
type Keys struct {
	Forward int8
	Yaw     uint16
	Buttons uint16
}

// Client connects to a relay, and goes on until its test ends. It is safe for concurrent use.
type Client struct {
	t       testing.TB
	conn    io.ReadWriteCloser
	options Options
	qport   uint16

	mu        sync.Mutex
	challenge int32
	connected bool
	asked     time.Time
	silent    bool
	console   strings.Builder
	log       tvcheck.Log
	keys      Keys

	received, sent uint32
	gathering      uint32
	fragments      []byte
	serverID       int32
	serverCommand  int32 // the last one received
	serverCommands [64]string
	commands       []string // the client's own, from number 0
	acknowledged   int
	hasSnapshot    bool // the last message had one
	bits           msg.Reader

	snapshots, bytes int
	wasted           int
	serverTime       int32
	serverTimeAt     time.Time
}

// Start begins to connect.
func Start(t testing.TB, conn io.ReadWriteCloser, options Options) *Client {
	c := &Client{t: t, conn: conn, options: options, qport: uint16(rand.Uint32()), commands: []string{""}}
	var running sync.WaitGroup
	running.Go(func() {
		for packet := make([]byte, 2048); ; {
			n, err := conn.Read(packet)
			if t.Context().Err() != nil {
				return
			} else if err == nil {
				c.receive(packet[:n])
			}
		}
	})
	running.Go(func() {
		for tick := time.Tick(frameTime); t.Context().Err() == nil; <-tick {
			c.frame()
		}
		_ = conn.Close()
	})
	t.Cleanup(running.Wait)
	return c
}

func (c *Client) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// Type sends a command.
func (c *Client) Type(line string) { c.locked(func() { c.commands = append(c.commands, line) }) }

// Hold changes the keys.
func (c *Client) Hold(keys Keys) { c.locked(func() { c.keys = keys }) }

// Silence makes the client send nothing, as if it hung.
func (c *Client) Silence(on bool) { c.locked(func() { c.silent = on }) }

// Console returns the relay's notices and every command but those that set configstrings, each on a line.
func (c *Client) Console() (text string) {
	c.locked(func() { text = c.console.String() })
	return text
}

// Seen returns the snapshots so far.
func (c *Client) Seen() (seen []*tvcheck.Seen) {
	c.locked(func() { seen = slices.Clip(c.log.Seen) })
	return seen
}

// Last returns the last snapshot, or an empty one.
func (c *Client) Last() *tvcheck.Seen {
	if seen := c.Seen(); len(seen) > 0 {
		return seen[len(seen)-1]
	}
	return new(tvcheck.Seen)
}

// Counts returns how many snapshots and bytes have come, and the server time of the last snapshot.
func (c *Client) Counts() (snapshots, bytes int, serverTime int32) {
	c.locked(func() { snapshots, bytes, serverTime = c.snapshots, c.bytes, c.serverTime })
	return snapshots, bytes, serverTime
}

// Wasted returns how many messages during play gave no snapshot, as happens with a delta of one that was lost.
func (c *Client) Wasted() (messages int) {
	c.locked(func() { messages = c.wasted })
	return messages
}

// AwaitMap waits for a snapshot of the nth map.
func (c *Client) AwaitMap(n int) {
	c.t.Helper()
	testbed.Eventually(c.t, fmt.Sprintf("map %d", n), func() bool { return c.Last().Map >= n })
}

// AwaitText waits until the console has shown some text.
func (c *Client) AwaitText(want string) {
	c.t.Helper()
	found := false
	defer func() {
		if !found {
			c.t.Log(c.Console())
		}
	}()
	testbed.Eventually(c.t, want, func() bool { found = strings.Contains(c.Console(), want); return found })
}

// Ask sends a command, and waits for an answer with some text in it.
func (c *Client) Ask(line, want string) {
	c.t.Helper()
	before := len(c.Console())
	c.Type(line)
	testbed.Eventually(c.t, "the answer to "+line, func() bool { return strings.Contains(c.Console()[before:], want) })
}

func (c *Client) frame() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.silent:
	case c.connected:
		c.transmit()
	case time.Since(c.asked) < time.Second:
	case c.challenge == 0:
		c.asked = time.Now()
		_, _ = io.WriteString(c.conn, mark+"getchallenge 7 Quake3Arena")
	default:
		c.asked = time.Now()
		info := fmt.Appendf(nil, `"%s\protocol\71\qport\%d\challenge\%d\snaps\40\rate\90000"`, c.options.UserInfo, c.qport, c.challenge)
		_, _ = c.conn.Write(append([]byte(mark+"connect "), netchan.Compress(info)...))
	}
}

func (c *Client) receive(packet []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += len(packet)
	line, outside := strings.CutPrefix(string(packet), mark)
	switch verb := text.Verb(line[:min(len(line), 32)]); {
	case !outside:
		if number, data := c.unwrap(packet); data != nil {
			c.read(number, data)
		}
	case verb == "challengeResponse" && c.challenge == 0:
		c.challenge, c.asked = int32(text.Int(text.Words(line)[1])), time.Time{}
	case verb == "connectResponse":
		c.connected = true
	case verb == "print":
		c.console.WriteString(line)
	}
}

func (c *Client) takeCommand(number int32, command string) {
	if number <= c.serverCommand {
		return
	}
	if number != c.serverCommand+1 {
		c.t.Errorf("command %d follows command %d", number, c.serverCommand)
	}
	c.serverCommand, c.serverCommands[number&63] = number, command
	if !c.options.Count && !strings.HasPrefix(command, "cs ") {
		c.console.WriteString(command + "\n")
	}
}

func (c *Client) read(number int32, data []byte) {
	if c.options.Count && c.serverID != 0 {
		c.skim(data)
		return
	}
	m, err := c.log.Add(number, data)
	if err != nil {
		c.t.Errorf("message %d: %v", number, err)
		return
	}
	c.acknowledged, c.hasSnapshot = int(m.Acknowledged), m.Snapshot != nil
	for _, command := range m.Commands {
		c.takeCommand(command.Number, string(command.Text))
	}
	if g := m.Gamestate; g != nil {
		c.serverCommand, c.serverTime = g.LastCommand, 0
		c.serverID = int32(text.Int(text.InfoValue(g.Configstrings[demo.ConfigSystemInfo], "sv_serverid")))
	}
	if m.Snapshot != nil {
		c.noteSnapshot(m.Snapshot.ServerTime)
	} else if c.serverTime != 0 {
		c.wasted++
	}
}

func (c *Client) noteSnapshot(serverTime int32) {
	c.snapshots, c.serverTime, c.serverTimeAt = c.snapshots+1, serverTime, time.Now()
}

// now returns the client's guess of the server's time.
func (c *Client) now() int32 {
	return cmp.Or(min(c.serverTime, 1)*(c.serverTime+int32(time.Since(c.serverTimeAt).Milliseconds())), 1)
}
