package clientdemo

import (
	"io"
	"math"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
)

// Writer writes one player's view of a recording as the demo of a stock client.
// It writes nothing until it has a frame with the player in it.
type Writer struct {
	file     file
	table    *demo.Configstrings // the recording's, after the last frame
	lastTime int32               // of the last frame

	slot      int   // that the last game state gave the client, or -1
	shift     int32 // added to server times, since the client refuses negative ones
	shownTime int32 // of the last snapshot, before the shift
	commands  Commands
	pace      pace
	snapshot  message.Snapshot
	base      *message.Snapshot // a copy of the last snapshot, or nil after a game state
}

// NewWriter returns a writer of a .dm_68 or a .dm_71, which are alike, for the frames that follow these configstrings.
func NewWriter(w io.Writer, before *demo.Configstrings) *Writer {
	return &Writer{file: file{w: w}, table: before.Clone(), slot: -1}
}

// NewUrbanTerrorWriter is like [NewWriter], but writes a .urtdemo.
func NewUrbanTerrorWriter(w io.Writer, before *demo.Configstrings) *Writer {
	out := NewWriter(w, before)
	out.file.header = urbanTerrorHeader(before)
	return out
}

// Empty reports whether no frame so far had the player.
func (w *Writer) Empty() bool { return w.file.messages == 0 }

// Write takes every frame of the recording, with the slot that the player then
// has. A frame in which that slot is not active gives no snapshot.
func (w *Writer) Write(f *demo.Frame, slot int) error {
	if f.Restarts(w.lastTime, w.table) && !w.Empty() {
		w.snapshot.Flags ^= message.FlagServerCount
		w.commands.Restart()
	}
	w.lastTime = f.ServerTime
	if err := w.table.Apply(f.Configstrings); err != nil {
		return err
	}
	if len(f.Configstrings) > 0 {
		w.commands.ConfigstringsChanged()
	}
	if f.Player(slot) == nil {
		return nil
	}
	// A client needs a new game state when its slot changes or the server time goes back.
	if slot != w.slot || f.ServerTime < w.shownTime || f.ServerTime > math.MaxInt32-w.shift {
		w.slot, w.shift, w.base, w.pace = slot, -min(max(f.ServerTime, -math.MaxInt32), 0), nil, nil
		m := message.Message{Gamestate: w.commands.Gamestate(w.table, slot)}
		if err := w.file.write(m.Append); err != nil {
			return err
		}
	}
	w.shownTime = f.ServerTime
	for _, c := range f.Commands {
		if Receives(w.table, slot, c) {
			w.commands.Add(c.Text)
		}
	}
	return w.writeSnapshot(f)
}

// Receives reports whether a command belongs in the view of a slot. A recording of one
// player's view has only one client's commands, and they also serve for the players whom it followed.
func Receives(table *demo.Configstrings, slot int, c demo.Command) bool {
	if c.Target == slot || c.Target == demo.Everyone {
		return true
	}
	client, oneView := table.ViewOf()
	return oneView && c.Target == client
}

func (w *Writer) writeSnapshot(f *demo.Frame) error {
	s := &w.snapshot
	s.Number, s.ServerTime, s.Player = w.file.messages+1, f.ServerTime+w.shift, *f.Player(w.slot)
	m := message.Message{Commands: w.commands.Release(w.table, w.pace.room(f.ServerTime)), Snapshot: s, Base: w.base}
	err := w.file.write(func(dst []byte) []byte { return AppendSnapshot(dst, &m, f) })
	w.pace.sent(len(m.Commands))
	w.commands.Acknowledge(math.MaxInt32) // a file loses no message
	if w.base == nil {
		w.base = new(message.Snapshot)
	}
	w.base.CopyFrom(s)
	return err
}

// Close ends the demo. It does not close the underlying writer.
func (w *Writer) Close() error { return w.file.close() }

// pace counts the commands that a client may not have run yet, since one that plays a demo acknowledges none.
type pace []burst

// burst counts the commands sent at one server time.
type burst struct {
	time  int32
	count int
}

// room returns how many commands may be sent now. The commands of the last two snapshots
// always count as not yet run, even after a jump in time.
func (p *pace) room(now int32) int {
	// A client runs its commands each time it draws. If it draws 5 times a second, it has run all that are older than this.
	const window = 200 // ms
	recent := *p
	if len(recent) == 0 || recent[len(recent)-1].time != now {
		recent = append(recent, burst{time: now})
	}
	for len(recent) > 3 && int64(now)-int64(recent[0].time) > window {
		recent = recent[:copy(recent, recent[1:])]
	}
	*p = recent
	room := MaxUnread
	for _, b := range recent {
		room -= b.count
	}
	return room
}

// sent counts commands at the time last given to room.
func (p *pace) sent(count int) { (*p)[len(*p)-1].count += count }
