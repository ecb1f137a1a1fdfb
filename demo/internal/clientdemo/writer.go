// Package clientdemo writes one player's view as the demo of a stock client:
// protocol 68, which OpenArena calls 71. It keeps within that client's limits,
// whatever the frames hold. docs/export.md lists them.
package clientdemo

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

// The parts of a server's message.
const (
	opGamestate    = 2
	opConfigstring = 3
	opCommand      = 5
	opSnapshot     = 7
	opEnd          = 8
)

const (
	maxMessage = 16384
	headSize   = 8 // a message's number and length

	// The flag of a snapshot that flips at each map_restart.
	serverCount = 4
)

// Writer turns the frames of a recording into messages. It writes nothing until
// it has a frame with the player in it.
type Writer struct {
	w    io.Writer
	bits msg.Writer
	buf  []byte

	table    *demo.Configstrings // the recording's, after the last frame
	lastTime int32               // of the last frame

	messages  int
	slot      int   // that the last game state gave the client, or -1
	shift     int32 // added to server times, since the client refuses negative ones
	shownTime int32 // of the last snapshot, before the shift
	flags     uint32
	commands  commands
	view      view
}

// NewWriter returns a writer for the frames that follow these configstrings.
func NewWriter(w io.Writer, before *demo.Configstrings) *Writer {
	return &Writer{w: w, table: before.Clone(), slot: -1}
}

// Empty reports whether no frame so far had the player.
func (w *Writer) Empty() bool { return w.messages == 0 }

// Write takes every frame of the recording, with the slot that the player then
// has. A frame in which that slot is not active gives no snapshot.
func (w *Writer) Write(f *demo.Frame, slot int) error {
	restarts := f.Restarts(w.lastTime, w.table)
	w.lastTime = f.ServerTime
	if err := w.table.Apply(f.Configstrings); err != nil {
		return err
	}
	w.commands.stale = w.commands.stale || len(f.Configstrings) > 0
	if restarts && !w.Empty() {
		w.flags ^= serverCount
		w.commands.restart = true
	}
	player := f.Player(slot)
	if player == nil {
		return nil
	}
	// A client needs a new game state when its slot changes or the server time goes back.
	if slot != w.slot || f.ServerTime < w.shownTime || f.ServerTime > math.MaxInt32-w.shift {
		w.slot, w.shift = slot, -min(max(f.ServerTime, -math.MaxInt32), 0)
		if err := w.writeGamestate(); err != nil {
			return err
		}
	}
	w.shownTime = f.ServerTime
	w.commands.collect(f, slot)
	return w.writeSnapshot(f, player)
}

func (w *Writer) writeGamestate() error {
	w.view.forget()
	w.begin()
	w.bits.WriteBits(opGamestate, 8)
	w.bits.WriteBits(uint32(w.commands.sent), 32)
	// What does not fit in the message follows in commands.
	w.commands.reset(w.table, func(index int, value []byte) bool {
		const ending = 32
		if w.bits.BitLen()/8+encodedSize(value)+ending > maxMessage {
			return false
		}
		w.bits.WriteBits(opConfigstring, 8)
		w.bits.WriteBits(uint32(index), 16)
		w.writeString(value)
		return true
	})
	w.bits.WriteBits(opEnd, 8)
	w.bits.WriteBits(uint32(w.slot), 32)
	w.bits.WriteBits(0, 32) // the checksum feed, which only a pure server reads
	return w.send(w.end())
}

func (w *Writer) writeSnapshot(f *demo.Frame, player *msg.Player) error {
	commands := w.commands.due(w.table, f.ServerTime)
	for limit := w.view.choose(f, player); ; limit = limit * 7 / 8 {
		w.begin()
		for i, c := range commands {
			w.bits.WriteBits(opCommand, 8)
			w.bits.WriteBits(uint32(w.commands.sent-len(commands)+i+1), 32)
			w.writeString(c)
		}
		w.bits.WriteBits(opSnapshot, 8)
		w.bits.WriteBits(uint32(f.ServerTime+w.shift), 32)
		w.bits.WriteBits(w.view.deltaAge(), 8)
		w.bits.WriteBits(w.flags, 8)
		w.bits.WriteBits(0, 8) // no area is hidden
		w.view.write(&w.bits, f, player, limit)
		// The loop ends: with no entities, the commands, the player and every removal always fit.
		if message := w.end(); len(message)-headSize < maxMessage {
			w.view.commit(f, player)
			return w.send(message)
		}
	}
}

func (w *Writer) writeString(s []byte) {
	w.bits.WriteData(s)
	w.bits.WriteBits(0, 8)
}

// encodedSize returns the bytes that a text takes in a message, or one more.
func encodedSize(s []byte) int {
	var w msg.Writer
	w.WriteData(s)
	return w.BitLen()/8 + 1
}

func (w *Writer) begin() {
	w.bits.Reset(append(w.buf[:0], make([]byte, headSize)...))
	w.bits.WriteBits(0, 32) // the last command of the client's that the server has
}

func (w *Writer) end() []byte {
	w.bits.WriteBits(opEnd, 8)
	w.buf = w.bits.Bytes()
	return w.buf
}

func (w *Writer) send(message []byte) error {
	w.messages++
	binary.LittleEndian.PutUint32(message, uint32(w.messages))
	binary.LittleEndian.PutUint32(message[4:], uint32(len(message)-headSize))
	_, err := w.w.Write(message)
	return err
}

// Close ends the demo. It does not close the underlying writer.
func (w *Writer) Close() error {
	_, err := w.w.Write(binary.LittleEndian.AppendUint64(nil, math.MaxUint64))
	return err
}
