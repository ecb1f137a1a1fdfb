package history

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

const (
	// longestStep is the longest time between two frames that is played as it is. A longer one is a restart or a gap.
	longestStep = 250 * time.Millisecond
	// maxCommands bounds the commands that are kept of one frame. No client could take more.
	maxCommands = 1024
	// entrySize is the memory that a frame takes besides its packet.
	entrySize = 64
)

var errTooLong = errors.New("the recording is too long to play")

// Writer fills a [Recording].
type Writer struct {
	contents Contents

	step     int32 // the usual time between two frames
	encoder  *demo.Encoder
	tracker  *stats.Tracker
	scores   *export.Scoreboard
	standing [][]byte

	lastTime   int32
	lastGame   int
	last       *Frame       // once the recording is live
	obituaries map[int]bool // the slots that had one in the last frame
	packet     []byte
	commands   []demo.Command
}

// NewWriter returns the writer of an empty recording.
func NewWriter(r *Recording) *Writer {
	return &Writer{contents: Contents{recording: r}, obituaries: map[int]bool{}}
}

func (w *Writer) publish() { w.contents.recording.contents.Store(new(w.contents)) }

// CaughtUp says that the frames from now on come as they are played.
func (w *Writer) CaughtUp() {
	w.contents.Live = true
	w.publish()
}

// End says that no more frames come, and why: io.EOF at the recording's end.
func (w *Writer) End(cause error) {
	if w.contents.Live, w.contents.Ended = false, true; !errors.Is(cause, io.EOF) {
		w.contents.Err = cause
	}
	w.publish()
}

// Add takes a frame that a source has just given, and may change it.
func (w *Writer) Add(src demo.Source, f *demo.Frame) error {
	if w.encoder == nil {
		h := src.Header()
		w.step = int32(1000 / min(max(h.FPS, 4), demo.MaxFPS))
		w.encoder, w.tracker, w.scores = demo.NewEncoder(h.Configstrings), stats.NewTracker(h.Configstrings), export.NewScoreboard(h.Configstrings)
	}
	entry, err := w.place(f)
	if err != nil {
		return err
	}
	f.Elapsed = time.Duration(entry.Time) * time.Millisecond
	scores, err := w.scores.Add(f)
	if err != nil {
		return err
	}
	moment := w.tracker.Add(f)
	entry.Clock, entry.Restart = int32(moment.Clock.Milliseconds()), w.tracker.Restarted()
	w.keepCommands(f)
	hideOwnEvents(f)
	if w.packet, err = w.encoder.Encode(w.packet[:0], f); err != nil {
		return err
	}
	entry.packet = bytes.Clone(w.packet)

	c := &w.contents
	number := len(c.Entries)
	w.noteGame(number, moment.Game, entry.Clock)
	w.noteBoard(number, scores, f)
	w.noteKills(f, entry.Time)
	if c.Live {
		w.last = freeze(number, f, w.encoder.Configstrings(), w.last)
		c.recording.newest[number%shared].Store(w.last)
	}
	c.Entries, c.Size, w.lastTime = append(c.Entries, entry), c.Size+len(entry.packet)+entrySize, f.ServerTime
	w.publish()
	return nil
}

// place gives a frame its playing time.
func (w *Writer) place(f *demo.Frame) (Entry, error) {
	if len(w.contents.Entries) == 0 {
		return Entry{}, nil
	}
	step := w.step
	if real := demo.Step(w.lastTime, f.ServerTime); real > 0 && real <= longestStep {
		step = int32(real.Milliseconds())
	}
	if w.contents.End() > math.MaxInt32/2 {
		return Entry{}, errTooLong
	}
	return Entry{Time: w.contents.End() + step, Gap: f.Gap != nil, Still: f.ServerTime == w.lastTime}, nil
}

// keepCommands leaves only the commands that a viewer may be sent. A game sends some lines to each
// client in turn. Those become one command for everyone, so that a viewer who follows nobody gets them too.
func (w *Writer) keepCommands(f *demo.Frame) {
	m := w.tracker.Mod()
	_, oneView := w.tracker.Configstrings().ViewOf()
	kept := w.commands[:0]
	for _, c := range f.Commands[:min(len(f.Commands), 4*maxCommands)] {
		if len(kept) == maxCommands || !m.IsForViewers(c.Text) || m.IsScoreboard(c.Text) {
			continue
		}
		if oneView {
			c.Target = demo.Everyone
		} else if c.Target != demo.Everyone && isForAll(m, f, c) {
			if slices.ContainsFunc(kept, func(k demo.Command) bool { return k.Target == demo.Everyone && bytes.Equal(k.Text, c.Text) }) {
				continue
			}
			c.Target = demo.Everyone
		}
		kept = append(kept, c)
	}
	w.commands, f.Commands = kept, append(f.Commands[:0], kept...)
}

func isForAll(m *mod.Mod, f *demo.Frame, c demo.Command) bool {
	switch text.Verb(c.Text) {
	case "chat":
		return m.IsPublic(f, c)
	case "print", "cp":
		return m.WentToEveryone(f, c)
	}
	return m.IsStanding(c.Text)
}

// hideOwnEvents supplies a flag that a file without a trailer lacks. It keeps from a
// player the entities that tell the others of that player's events, which would play twice.
func hideOwnEvents(f *demo.Frame) {
	const playerEvent = 0x10
	for _, e := range f.Entities() {
		if e.Visibility == (demo.Visibility{}) && e.State[msg.EntityFlags]&playerEvent != 0 && uint8(e.State[msg.EntityType]) > mod.TypeEvents {
			e.Visibility = demo.Visibility{Flags: demo.FlagNotSingleClient, SingleClient: int32(e.State[msg.EntityOther])}
		}
	}
}

func (w *Writer) noteGame(frame, number int, clock int32) {
	c, goesOn := &w.contents, number == w.lastGame
	switch w.lastGame = number; {
	case number == 0:
	case goesOn && clock >= c.Entries[frame-1].Clock:
		c.games = slices.Clone(c.games) // readers have the old list
		c.games[len(c.games)-1].last = frame
	default:
		c.games = append(c.games, game{frame, frame})
	}
}

func (w *Writer) noteBoard(frame int, scores []byte, f *demo.Frame) {
	c := &w.contents
	changed := frame == 0 || !bytes.Equal(scores, c.boards[len(c.boards)-1].Scores)
	for _, command := range f.Commands {
		if w.tracker.Mod().IsStanding(command.Text) {
			others := slices.DeleteFunc(slices.Clone(w.standing), func(old []byte) bool { return text.Verb(old) == text.Verb(command.Text) })
			w.standing, changed = append(others, bytes.Clone(command.Text)), true
		}
	}
	if changed {
		c.boards, c.Size = append(c.boards, &Board{scores, w.standing, frame}), c.Size+len(scores)+entrySize
	}
}

func (w *Writer) noteKills(f *demo.Frame, now int32) {
	isObituary := func(e *demo.Entity) bool { return e != nil && uint8(e.State[msg.EntityType]) == mod.TypeObituary }
	for slot := range w.obituaries {
		if !isObituary(f.Entity(slot)) {
			delete(w.obituaries, slot)
		}
	}
	for slot, e := range f.Entities() {
		if !isObituary(e) || w.obituaries[slot] {
			continue
		}
		w.obituaries[slot] = true
		if attacker := e.State[msg.EntityOther2]; attacker < msg.MaxClients && attacker != e.State[msg.EntityOther] {
			w.contents.kills = append(w.contents.kills, Kill{now, int(attacker)})
		}
	}
}
