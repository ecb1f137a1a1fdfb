package demo

import (
	"cmp"
	"errors"
	"io"

	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// ClientReader reads the demo that a game client recorded: a .dm_66, .dm_67, .dm_68, .dm_71 or .urtdemo.
// It gives a frame for each snapshot, and [Configstrings.ViewOf] says what such a frame holds.
// Commands after the last snapshot come in one more frame, which repeats the last state.
//
// It reads the first map of the demo; [Split] finds the others. A demo that was cut off ends with
// io.EOF after its last whole message, as it does in the game.
type ClientReader struct {
	file   *clientFile
	header Header
	slot   int // the recording client's
	clock  clock
	err    error

	snapshots int // read so far, without those that a client does not show
	pieces    message.Pieces
	pending   Frame // the last snapshot, and the configstrings and commands that no frame has had yet
	size      int   // bytes in the commands behind those
}

// NewClientReader reads the start of a demo of this size.
func NewClientReader(file io.ReaderAt, size int64) (*ClientReader, error) {
	// The header has the frame rate, so another reader first measures it from the snapshots.
	ahead, err := startClientReader(file, size)
	if err != nil {
		return nil, err
	}
	c, err := startClientReader(file, size)
	if err != nil {
		return nil, err
	}
	c.header.FPS = cmp.Or(ahead.measureFPS(), c.header.FPS)
	return c, nil
}

// startClientReader reads up to the first snapshot, since a client can get several game states before it plays.
func startClientReader(file io.ReaderAt, size int64) (*ClientReader, error) {
	messages, err := openClientFile(file, size)
	if err != nil {
		return nil, err
	}
	c := &ClientReader{file: messages}
	for c.snapshots == 0 && c.err == nil {
		c.err = c.readMessage()
	}
	switch {
	case c.header.Configstrings != nil:
		return c, nil // an error comes from Next
	case errors.Is(c.err, io.EOF):
		return nil, errorf(ErrTruncated, "the demo ends before its first game state is whole")
	case errors.Is(c.err, ErrFormat):
		return nil, c.err
	}
	return nil, atByte("game state", messages.at, c.err)
}

// measureFPS reads the first frames, and returns the rate of their most common step, or 0.
// A client may get fewer snapshots than the server has frames, so sv_fps does not tell.
func (c *ClientReader) measureFPS() int {
	const enough = 100
	var steps stepCounts
	for f := new(Frame); c.clock.frames < enough && c.Next(f) == nil; {
		steps.add(f)
	}
	return steps.usualFPS()
}

// Header describes the recording. A demo does not say when it was recorded, so the timestamp is empty.
func (c *ClientReader) Header() Header { return c.header }

// UrbanTerror reports whether the file is a .urtdemo.
func (c *ClientReader) UrbanTerror() bool { return c.file.urbanTerror() }

// CutOff reports, once Next has returned io.EOF, whether the file ends in the middle of a message.
func (c *ClientReader) CutOff() bool { return c.file.cutOff }

// Next overwrites into with the next frame, or returns io.EOF.
func (c *ClientReader) Next(into *Frame) error {
	for c.snapshots <= c.clock.frames {
		if c.err != nil {
			return c.end(into)
		}
		c.err = c.readMessage()
	}
	c.fill(into)
	return nil
}

// end gives a frame with the commands after the last snapshot, or else the error that ends the recording.
func (c *ClientReader) end(into *Frame) error {
	switch {
	case !errors.Is(c.err, io.EOF):
		return atFrame(c.clock.frames, c.file.at, c.err)
	case c.snapshots == 0 || len(c.pending.Commands)+len(c.pending.Configstrings) == 0:
		return io.EOF
	}
	c.fill(into)
	return nil
}

// readMessage returns io.EOF at the end of the file, and at the game state that begins the next map.
func (c *ClientReader) readMessage() error {
	m, err := c.file.next()
	if err != nil {
		return err
	}
	for _, command := range m.Commands {
		if err := c.addCommand(command.Text); err != nil {
			return err
		}
	}
	if m.Gamestate != nil {
		if c.snapshots > 0 {
			return io.EOF
		}
		if err := c.begin(m.Gamestate); err != nil {
			return err
		}
	}
	if isShown(m.Snapshot) && c.header.Configstrings != nil {
		c.keep(m.Snapshot)
	}
	return nil
}

// begin makes the header from a game state, and forgets the commands before that.
func (c *ClientReader) begin(g *message.Gamestate) error {
	table := new(Configstrings)
	g.Configstrings[ConfigSystemInfo] = markView(g.Configstrings[ConfigSystemInfo], g.Slot)
	for index, value := range g.Configstrings {
		if err := table.Set(index, value); err != nil {
			return err
		}
	}
	server := table.Get(ConfigServerInfo)
	number := func(key string, fallback, limit int) int {
		if n := text.Int(text.InfoValue(server, key)); n >= 1 && n <= limit {
			return n
		}
		return fallback
	}
	name := text.InfoValue(server, "mapname")
	c.header = Header{
		FPS:           number("sv_fps", usualFPS, MaxFPS),
		MaxClients:    max(number("sv_maxclients", msg.MaxClients, msg.MaxClients), g.Slot+1),
		Map:           name[:min(len(name), MaxHeaderText)],
		Configstrings: table,
	}
	c.slot, c.pieces = g.Slot, message.Pieces{}
	c.clearPending()
	return nil
}

func (c *ClientReader) addCommand(line []byte) error {
	f, verb := &c.pending, text.Verb(line)
	switch {
	case message.SetsConfigstring(verb):
		index, value, err := c.pieces.Read(line)
		if err != nil {
			return errorf(ErrCorrupt, "%v", err)
		}
		if index == ConfigSystemInfo {
			value = markView(value, c.slot)
		}
		if index >= 0 {
			f.Configstrings = append(f.Configstrings, Configstring{index, value})
		}
	case verb == "map_restart":
		f.Commands = append(f.Commands, Command{Everyone, line})
	default:
		f.Commands = append(f.Commands, Command{c.slot, line})
	}
	if count := len(f.Commands) + len(f.Configstrings); count > MaxCommands {
		return overLimit("the number of commands between two snapshots", count, MaxCommands)
	}
	c.size += len(line)
	return validateCommand(c.slot, len(line), c.size)
}

func (c *ClientReader) clearPending() {
	c.pending.Commands, c.pending.Configstrings, c.size = c.pending.Commands[:0], c.pending.Configstrings[:0], 0
}

// keep makes a snapshot the state of the next frame.
func (c *ClientReader) keep(s *message.Snapshot) {
	f := &c.pending
	f.ServerTime, f.entities.active, f.players.active = s.ServerTime, slotMask{}, slotMask{}
	for _, e := range s.Entities {
		f.AddEntity(e.Slot).State = *e.State
	}
	*f.AddPlayer(c.slot) = s.Player
	// A spectator is sent the state of the player whom they follow, with one flag added.
	if followed := s.Player.ClientNum(); followed != c.slot && followed < msg.MaxClients && s.Player.Following() {
		p := f.AddPlayer(followed)
		*p = s.Player
		p[msg.PlayerMoveFlags] &^= msg.FollowFlag
	}
	c.snapshots++
}

func (c *ClientReader) fill(into *Frame) {
	into.CopyFrom(&c.pending)
	c.clock.stamp(into)
	c.clearPending()
}

// FinalGap returns the gap after the last frame of a source that has been read to its end, or nil if
// there is none. A client's demo that was cut off has one, and an MVD1 file may declare one.
func FinalGap(src Source) *Gap {
	switch src := src.(type) {
	case *Reader:
		if src.trailer != nil {
			return src.contents.summary.gapBefore(src.contents.summary.Frames)
		}
	case *ClientReader:
		if src.CutOff() {
			return new(src.clock.place(Gap{Cause: GapDamaged}))
		}
	}
	return nil
}
