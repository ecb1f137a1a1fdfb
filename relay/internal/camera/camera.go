// Package camera makes what one viewer is sent: a game state, snapshots and commands. It keeps
// the viewer's position in a recording, and whom they follow. It does no I/O, and reads no clock.
//
// A client needs a server time that only rises. So it has a time of its own, which begins
// at [Start] with each map and runs as a clock does, and each recorded time is shifted to that.
package camera

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/history"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

const (
	// Start is the client's time at the start of a map. It leaves room for the times before it.
	Start = 3_600_000
	// ownSlot is the slot that the client believes it has. Servers give it out last.
	ownSlot = msg.MaxClients - 1
	// maxAge is how many messages back a snapshot's base may lie.
	maxAge = message.MaxAge - 3
)

// Camera is one viewer's camera.
type Camera struct {
	recording *history.Recording
	head      playhead
	director  director
	flight    flight
	console   console

	// live says that the viewer has not left the newest play by a command.
	live  bool
	flags uint8

	shots  [message.MaxAge + 1]shot // by the low bits of the message's number
	last   shot
	base   int32 // the number of the snapshot that the client has, or 0
	oldest int32 // the shots before this one have let go of their frames

	// jumped says that the next snapshot does not follow from the last. From then until the client has one of
	// them, snapshots are disguised as another player's. disguisedFrom is the first of those, or 0.
	jumped        bool
	disguisedFrom int32
}

// New returns a camera that follows the first player at normal speed.
func New() *Camera { return &Camera{head: playhead{speed: 1}} }

// Load returns the game state that begins a recording, which must be ready: at its start, or with live at its newest play.
func (c *Camera) Load(r *history.Recording, live bool, serverID int) *message.Gamestate {
	c.recording, c.head = r, playhead{contents: r.Contents(), clock: Start, speed: 1}
	c.live, c.flight, c.base, c.last, c.disguisedFrom = live, flight{}, 0, shot{}, 0
	clear(c.shots[:])
	c.begin()
	return c.console.gamestate(c.head.frame.Table, Start-c.head.frame.ServerTime, serverID)
}

// Enter is for when the client has loaded the map. Its time is [Start] at this moment.
func (c *Camera) Enter() {
	c.head.contents = c.recording.Contents()
	c.begin()
	f := c.head.frame
	if slot := after(f, nobody, 1); slot != nobody {
		c.flight.moveTo(f.Player(slot))
	} else if len(f.Players) > 0 {
		c.flight.moveTo(&f.Players[0].State)
	}
}

func (c *Camera) begin() {
	if c.live {
		c.jump(c.head.liveFrame())
	} else {
		c.jump(0)
	}
}

func (c *Camera) jump(frame int) {
	c.head.jump(frame)
	c.jumped, c.console.board, c.director.holdUntil = true, nil, 0
}

// Live reports whether the viewer keeps to the newest play.
func (c *Camera) Live() bool { return c.live }

// AtEnd reports whether the recording has ended, and the viewer has played all of it.
func (c *Camera) AtEnd() bool {
	return c.head.starved && !c.head.paused && c.head.contents.Ended && c.head.frame.Number == len(c.head.contents.Entries)-1
}

// Receive takes a message that the client sent at about a time of its own.
func (c *Camera) Receive(in *netchan.Input, now int32) {
	c.console.acknowledge(in.LastCommand)
	if c.disguisedFrom != 0 && in.LastMessage >= c.disguisedFrom {
		c.disguisedFrom = 0
	}
	if len(in.Moves) == 0 {
		return
	}
	if c.base = in.LastMessage; in.NoDelta {
		c.base = 0
	}
	for c.oldest = max(c.oldest, in.LastMessage-message.MaxAge); c.oldest < in.LastMessage; c.oldest++ {
		if s := &c.shots[c.oldest&message.MaxAge]; s.number < in.LastMessage {
			s.frame, s.next = nil, nil // no later snapshot builds on it
		}
	}
	for _, m := range in.Moves {
		if m.Time = min(max(m.Time, 0), now+200); m.Time <= c.flight.last.Time {
			continue
		}
		if pressed := m.Buttons &^ c.flight.last.Buttons; pressed&buttonAttack != 0 {
			c.Cycle(1)
		} else if pressed&buttonUse != 0 { // as OpenArena's HUD promises
			c.Fly()
		}
		if c.director.shown == nobody {
			c.flight.fly(m)
		}
		c.flight.last = m
	}
}

// Due returns the client's time for the next snapshot, which is not before earliest.
func (c *Camera) Due(earliest int32) int32 {
	c.head.contents = c.recording.Contents()
	return c.head.due(earliest)
}

// Snapshot moves on to the time that [Camera.Due] has just returned. It fills in m, and appends it to dst.
// number is that of the message, and delayed says that the client's rate has held it back.
func (c *Camera) Snapshot(dst []byte, m *message.Message, number, now int32, delayed bool, scratch *Scratch) []byte {
	var commands [][]byte
	c.head.advance(now, func() { commands = c.pass(commands) })
	s := shot{number: number, frame: c.head.frame, timing: c.head.timing(), flags: c.flags}
	if delayed {
		s.flags |= message.FlagRateDelayed
	}
	c.console.update(s.frame.Table, c.head.contents.Board(s.frame.Number), &s.timing)
	for _, command := range commands {
		c.console.forward(command)
	}
	m.Commands = c.console.release(now)

	before := &c.last
	if c.jumped {
		if before, c.jumped = nil, false; c.last.player.Following() {
			c.disguisedFrom = number
		}
	}
	viewer := c.aim(&s)
	if base := &c.shots[c.base&message.MaxAge]; base.number == c.base && base.frame != nil && number-c.base <= maxAge {
		m.Base = base.render(&scratch.base)
	}
	for limit := clientdemo.MaxEntities; ; limit = len(m.Snapshot.Entities) * 7 / 8 {
		s.look(viewer, limit, scratch)
		s.mute(before)
		m.Snapshot = s.render(&scratch.snapshot)
		if out := m.Append(dst); len(out)-len(dst) <= message.MaxSize || limit == 0 {
			c.last, c.shots[number&message.MaxAge] = s, s
			return out
		}
	}
}

// pass takes a frame that the playhead has reached, and appends the commands that the viewer gets of it.
func (c *Camera) pass(commands [][]byte) [][]byte {
	entry := c.head.entry()
	if entry.Restart && !c.console.closed {
		c.flags ^= message.FlagServerCount
		c.console.commands.Restart()
	}
	c.jumped = c.jumped || entry.Gap
	for _, command := range c.head.frame.Commands {
		if command.Target == demo.Everyone || command.Target == c.director.shown {
			commands = append(commands, command.Text)
		}
	}
	return commands
}

// aim gives a shot its player, and returns the slot whose entities it shows.
func (c *Camera) aim(s *shot) (viewer int) {
	if c.director.direct(c.head.contents, s.frame); c.director.shown == nobody {
		if c.last.player.Following() {
			c.flight.moveTo(&c.last.player)
		}
		s.player = c.flight.state()
		return ownSlot
	}
	viewer = c.director.shown
	s.player = *s.frame.Player(viewer)
	s.timing.player(viewer, &s.player)
	s.player[msg.PlayerMoveFlags] |= msg.FollowFlag
	// A client plays a sound for each difference between two states of one player: hits, pain, awards
	// and events. It plays none where the player changes, so a jump goes by way of another slot.
	if c.disguisedFrom != 0 {
		s.player[msg.PlayerClientNum] = ownSlot
		if viewer == ownSlot {
			s.player[msg.PlayerClientNum]--
		}
	}
	return viewer
}

// Farewell fills in a message that makes the client leave, and shows it a reason. A
// client runs a command only once it has gone past a snapshot, so it takes two of these.
func (c *Camera) Farewell(m *message.Message, number int32, reason string, scratch *Scratch) {
	m.Commands = append(slices.Clone(c.console.unacknowledged), message.Command{
		Number: c.console.released + 1, Text: fmt.Appendf(nil, `disconnect "%.200s"`, Quotable(reason)),
	})
	c.last.number, c.last.time = number, max(c.last.time, Start)+1
	m.Snapshot = &scratch.snapshot.Snapshot
	*m.Snapshot = message.Snapshot{Number: number, ServerTime: c.last.time, Flags: c.flags, Player: c.flight.state()}
}

// Follow follows a player, by slot or by name.
func (c *Camera) Follow(who string) error {
	slot, err := findPlayer(c.head.frame, who)
	if err == nil {
		c.director.chosen, c.director.automatic = slot, false
	}
	return err
}

// Cycle follows the next player with step 1, and the one before with -1.
func (c *Camera) Cycle(step int) {
	from := c.director.chosen
	if !plays(c.head.frame.Player(from)) {
		from = c.director.shown
	}
	if slot := after(c.head.frame, from, step); slot != nobody {
		c.director.chosen, c.director.automatic = slot, false
	}
}

// Fly frees the camera where it is.
func (c *Camera) Fly() { c.director.chosen, c.director.automatic = nobody, false }

// Auto follows the action.
func (c *Camera) Auto() {
	c.director = director{chosen: max(c.director.shown, 0), shown: c.director.shown, automatic: true}
}

// Paused reports whether the viewer has paused.
func (c *Camera) Paused() bool { return c.head.paused }

// Pause stops the play, or lets it go on.
func (c *Camera) Pause(on bool) { c.head.paused, c.live = on, c.live && !on }

// SetSpeed plays at a multiple of the normal speed.
func (c *Camera) SetSpeed(speed float64) {
	c.head.speed, c.head.paused, c.live = speed, false, c.live && speed >= 1
}

// Skip jumps by some playing time, as far as the recording goes.
func (c *Camera) Skip(by time.Duration) {
	frame := c.head.contents.At(int64(c.head.position) + by.Milliseconds())
	if c.live = c.live && by >= 0; !c.head.contents.Ended {
		frame = min(frame, max(c.head.liveFrame(), c.head.frame.Number))
	}
	c.jump(frame)
}

// Seek jumps to a time on the game's clock.
func (c *Camera) Seek(clock time.Duration) error {
	frame, first, last := c.head.contents.FindClock(c.head.frame.Number, clock.Milliseconds())
	if frame < 0 {
		return fmt.Errorf("there is no %s: this game is here from %s to %s", text.Clock(clock), clockText(first), clockText(last))
	}
	c.live = false
	c.jump(frame)
	return nil
}

// GoLive returns to the newest play.
func (c *Camera) GoLive() {
	c.live, c.head.paused, c.head.speed = true, false, 1
	c.jump(c.head.liveFrame())
}

func clockText(milliseconds int32) string {
	return text.Clock(time.Duration(milliseconds) * time.Millisecond)
}

// Clock returns what the game's clock shows.
func (c *Camera) Clock() string { return clockText(c.head.entry().Clock) }

// SendScores sends the scoreboard again.
func (c *Camera) SendScores() { c.console.board = nil }

// Print shows lines in the client's console.
func (c *Camera) Print(lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		c.console.add(fmt.Appendf(nil, "print \"%.900s\n\"", Quotable(line)))
	}
}

// Chat shows a viewer's line, unless the client is behind with the commands of the game.
func (c *Camera) Chat(command []byte) {
	if c.console.commands.Waiting() < maxWaiting/4 {
		c.console.add(command)
	}
}

// Close stops the play and the commands, before another map is loaded.
func (c *Camera) Close() { c.console.closed, c.head.paused = true, true }

// Flushed reports whether the client has every command. It must before a new game
// state, since each side makes its keys from the text of the last command.
func (c *Camera) Flushed() bool {
	return len(c.console.unacknowledged) == 0 && c.console.commands.Waiting() == 0
}
