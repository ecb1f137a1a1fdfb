// Package tvcheck keeps what a relay has sent to a client, and compares that with the frames of the recording.
package tvcheck

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// OwnSlot is the slot that the relay gives its viewers.
const OwnSlot = msg.MaxClients - 1

// Seen is a snapshot that a client has received.
type Seen struct {
	message.Snapshot
	Delta    bool
	Map      int                 // how many game states came before it
	Table    *demo.Configstrings // as the commands so far have left it
	Commands []string            // since the snapshot before, but for those that set configstrings
}

// Log is all that one client has received. The zero value is ready for use.
type Log struct {
	Seen  []*Seen
	Maps  int
	Table *demo.Configstrings

	reader   message.Reader
	pieces   message.Pieces
	commands []string
}

// Add reads a message. It fails where a client would, as when the server time goes back.
func (l *Log) Add(number int32, data []byte) (*message.Message, error) {
	m, err := l.reader.Read(number, data)
	if err != nil {
		return nil, err
	}
	if m.Gamestate != nil {
		l.Maps, l.Table = l.Maps+1, new(demo.Configstrings)
		for index, value := range m.Gamestate.Configstrings {
			err = errors.Join(err, l.Table.Set(index, value))
		}
	}
	for _, c := range m.Commands {
		if !message.SetsConfigstring(text.Verb(c.Text)) {
			l.commands = append(l.commands, string(c.Text))
		} else if index, value, piecesErr := l.pieces.Read(c.Text); index >= 0 {
			l.Table = l.Table.Clone()
			err = errors.Join(err, l.Table.Set(index, value))
		} else {
			err = errors.Join(err, piecesErr)
		}
	}
	if m.Snapshot != nil {
		seen := &Seen{Delta: m.Base != nil, Map: l.Maps, Table: l.Table, Commands: l.commands}
		seen.CopyFrom(m.Snapshot)
		if n := len(l.Seen); n > 0 && l.Seen[n-1].Map == l.Maps && l.Seen[n-1].ServerTime >= seen.ServerTime {
			err = errors.Join(err, fmt.Errorf("the server time goes from %d to %d", l.Seen[n-1].ServerTime, seen.ServerTime))
		}
		l.Seen, l.commands = append(l.Seen, seen), nil
	}
	return m, err
}

// ReadDemo reads a demo that a client has recorded.
func ReadDemo(t testing.TB, file []byte) *Log {
	t.Helper()
	l := new(Log)
	for len(file) >= 8 {
		number, size := int32(binary.LittleEndian.Uint32(file)), int32(binary.LittleEndian.Uint32(file[4:]))
		if size < 0 {
			break
		}
		if _, err := l.Add(number, file[8:8+size]); err != nil {
			t.Fatalf("message %d: %v", number, err)
		}
		file = file[8+size:]
	}
	return l
}

// Frame is a recorded frame, with the configstrings after it.
type Frame struct {
	demo.Frame
	Table *demo.Configstrings
}

func levelStart(table *demo.Configstrings) int32 {
	return int32(text.Int(table.Get(demo.ConfigLevelStart)))
}

// Source is the frames of a recording.
type Source struct {
	Header demo.Header
	Frames []*Frame

	byClock map[int32][]*Frame // by the time since the level's start, which a shift leaves as it is
}

// Load reads all of a source.
func Load(t testing.TB, src demo.Source) *Source {
	t.Helper()
	s := &Source{Header: src.Header(), byClock: map[int32][]*Frame{}}
	table := s.Header.Configstrings
	err := demo.Each(src, func(f *demo.Frame) (err error) {
		if len(f.Configstrings) > 0 {
			table = table.Clone()
			err = table.Apply(f.Configstrings)
		}
		kept := &Frame{Table: table}
		kept.CopyFrom(f)
		clock := f.ServerTime - levelStart(table)
		kept.Number, s.Frames, s.byClock[clock] = len(s.Frames), append(s.Frames, kept), append(s.byClock[clock], kept)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Shown says what a snapshot shows.
type Shown struct {
	*Frame
	Slot  int // of the player who is followed, or -1 in free flight
	Muted int // how many events were taken out
}

// Find returns the frame that a snapshot at normal speed shows. It fails unless the snapshot has all of that frame,
// as an export would, with every time shifted by the same amount as the level's start. Events may be missing.
func (s *Source) Find(seen *Seen) (Shown, error) {
	err := fmt.Errorf("no frame lies %d ms after a level's start", seen.ServerTime-levelStart(seen.Table))
	for _, f := range s.byClock[seen.ServerTime-levelStart(seen.Table)] {
		shown := Shown{Frame: f}
		if err = shown.compare(seen); err == nil {
			return shown, nil
		}
		err = fmt.Errorf("frame %d: %w", f.Number, err)
	}
	return Shown{}, err
}

func (s *Shown) compare(seen *Seen) error {
	shift := seen.ServerTime - s.ServerTime
	eye := seen.Player
	if s.Slot = -1; eye.Following() {
		for slot, p := range s.Players() {
			want := shiftPlayer(*p, shift)
			if eye.ClientNum() == OwnSlot { // just after a jump
				want[msg.PlayerClientNum] = OwnSlot
			}
			if want == seen.Player && !p.Following() {
				s.Slot, eye = slot, *p
			}
		}
		if s.Slot < 0 {
			return fmt.Errorf("no player has the state of slot %d", eye.ClientNum())
		}
	}
	got := seen.Entities
	for _, e := range clientdemo.AppendVisible(nil, &s.Frame.Frame, &eye, clientdemo.MaxEntities) {
		want := shiftEntity(*e.State, shift)
		switch present := len(got) > 0 && got[0].Slot == e.Slot; {
		case !present && want[msg.EntityType] > mod.TypeEvents:
			s.Muted++
			continue
		case !present:
			return fmt.Errorf("entity %d is missing", e.Slot)
		case got[0].State[msg.EntityEvent] == 0 && want[msg.EntityEvent] != 0:
			s.Muted, want[msg.EntityEvent] = s.Muted+1, 0
		}
		if *got[0].State != want {
			return fmt.Errorf("entity %d is %v, want %v", e.Slot, *got[0].State, want)
		}
		got = got[1:]
	}
	if len(got) > 0 {
		return fmt.Errorf("entity %d should not be there", got[0].Slot)
	}
	return s.compareTables(seen.Table, shift)
}

// videoFlags matches the one key of the server info that a viewer does not get.
var videoFlags = regexp.MustCompile(`\\videoflags\\\d*`)

func (s *Shown) compareTables(got *demo.Configstrings, shift int32) error {
	const countdown = 5
	for index := range demo.MaxConfigstrings {
		want := s.Table.Get(index)
		if index == countdown && text.Int(want) > 0 {
			want = fmt.Append(nil, int32(text.Int(want))+shift)
		}
		if index == demo.ConfigServerInfo {
			want = videoFlags.ReplaceAll(want, nil)
		}
		own := slices.Contains([]int{demo.ConfigSystemInfo, demo.ConfigLevelStart, demo.ConfigPlayers + OwnSlot}, index)
		if !own && !bytes.Equal(asRead(got.Get(index)), asRead(want)) {
			return fmt.Errorf("configstring %d is %q, want %q", index, got.Get(index), want)
		}
	}
	return nil
}

// asRead returns text as a client keeps it, and so writes it at the start of a demo. No command can hold a double quote.
func asRead(value []byte) []byte {
	value = bytes.Clone(value)
	for i, b := range value {
		if b > 127 || b == '%' || b == '"' || b == '\'' {
			value[i] = '.'
		}
	}
	return value
}

func shiftPlayer(p msg.Player, shift int32) msg.Player {
	p[msg.PlayerCommandTime] += uint32(shift)
	p[msg.PlayerMoveFlags] |= msg.FollowFlag
	for i := msg.PlayerPowerups; i < mod.PlayerRedFlag; i++ {
		if p[i] != 0 && p[i] != math.MaxInt32 {
			p[i] += uint32(shift)
		}
	}
	return p
}

func shiftEntity(e msg.Entity, shift int32) msg.Entity {
	for _, kind := range []int{msg.EntityPosType, msg.EntityAposType} {
		if e[kind+1] != 0 || e[kind] > 1 { // the first two kinds of trajectory need no time
			e[kind+1] += uint32(shift)
		}
	}
	return e
}
