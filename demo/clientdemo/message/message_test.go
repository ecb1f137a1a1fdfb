package message_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/msg"
)

func randomEntities(r *rand.Rand) (list []message.Entity) {
	for slot := r.IntN(100); slot < msg.MaxEntities; slot += 1 + r.IntN(3)*73 {
		list = append(list, message.Entity{Slot: slot, State: &msg.Entity{
			msg.EntityNumber: uint32(slot), msg.EntityModel: r.Uint32N(3), msg.EntityTime: r.Uint32N(2) << 20,
		}})
	}
	return list
}

func sameEntities(a, b []message.Entity) bool {
	return slices.EqualFunc(a, b, func(a, b message.Entity) bool { return a.Slot == b.Slot && *a.State == *b.State })
}

// A third of the messages are lost. Each snapshot is a delta of any recent one, whether that arrived or not.
func TestSnapshotsAgainstAnyEarlierOne(t *testing.T) {
	demotest.Seeded(t, 5, func(t *testing.T, r *rand.Rand) {
		var client message.Reader
		g := &message.Gamestate{Baselines: randomEntities(r), Slot: 7, ChecksumFeed: -5, Configstrings: [][]byte{nil, []byte("one")}}
		got, err := client.Read(0, (&message.Message{Gamestate: g}).Append(nil))
		demotest.Must(t, err)
		if h := got.Gamestate; h.Slot != 7 || h.ChecksumFeed != -5 || string(h.Configstrings[1]) != "one" || !sameEntities(h.Baselines, g.Baselines) {
			t.Fatalf("the game state is %+v", h)
		}
		var sent []*message.Snapshot
		arrived := map[*message.Snapshot]bool{nil: true}
		for number := int32(1); number < 200; number++ {
			s := &message.Snapshot{Number: number, ServerTime: 50 * number, Flags: 4, AreaMask: []byte{byte(number)}, Entities: randomEntities(r)}
			s.Player[msg.PlayerWeapon] = r.Uint32N(9)
			m := message.Message{Acknowledged: number, Snapshot: s, Baselines: g.Baselines}
			if age := r.IntN(message.MaxAge + 1); age > 0 && age <= len(sent) && r.IntN(3) > 0 {
				m.Base = sent[len(sent)-age]
			}
			if sent = append(sent, s); r.IntN(3) == 0 {
				continue
			}
			got, err := client.Read(number, m.Append(nil))
			demotest.Must(t, err)
			if arrived[s] = got.Snapshot != nil; arrived[s] != arrived[m.Base] {
				t.Fatalf("snapshot %d was read: %v, and its base arrived: %v", number, arrived[s], arrived[m.Base])
			}
			if c := got.Snapshot; c != nil && (got.Acknowledged != number || c.ServerTime != s.ServerTime || c.Flags != 4 ||
				!slices.Equal(c.AreaMask, s.AreaMask) || c.Player != s.Player || !sameEntities(c.Entities, s.Entities)) {
				t.Fatalf("snapshot %d has another state", number)
			}
		}
	})
}

func TestRepeatedCommandsAreReadOnce(t *testing.T) {
	var client message.Reader
	var got []byte
	for i, numbers := range [][]int32{{1, 2}, {1, 2, 3}, {3}, {3, 4}} {
		var m message.Message
		for _, n := range numbers {
			m.Commands = append(m.Commands, message.Command{Number: n, Text: []byte{'0' + byte(n)}})
		}
		read, err := client.Read(int32(i), m.Append(nil))
		demotest.Must(t, err)
		for _, c := range read.Commands {
			got = append(got, c.Text...)
		}
	}
	if string(got) != "1234" {
		t.Errorf("commands %s", got)
	}
}

func TestVoiceIsSkipped(t *testing.T) {
	var w msg.Writer
	w.WriteBits(0, 32)
	w.WriteData([]byte{5, 1, 0, 0, 0, 'h', 'i', 0, 10, 99, 98, 97}) // a command, and then Opus
	m, err := new(message.Reader).Read(1, w.Bytes())
	if err != nil || len(m.Commands) != 1 || string(m.Commands[0].Text) != "hi" {
		t.Errorf("%+v, %v", m, err)
	}
}

func TestConfigstringsInPieces(t *testing.T) {
	var pieces message.Pieces
	if index, _, err := pieces.Read([]byte(`bcs2 5 "the end of one whose start came before the demo"`)); index != -1 || err != nil {
		t.Errorf("a stray piece sets configstring %d: %v", index, err)
	}
	for _, length := range []int{0, 999, 1000, 1998, 1999, 8180} {
		want := strings.Repeat("a //b", 2000)[:length]
		commands := message.AppendConfigstring(nil, 30, []byte(want))
		for i, c := range commands {
			index, value, err := pieces.Read(c)
			if last := i == len(commands)-1; err != nil || len(c) > message.MaxCommandLength || last != (index == 30) || last && string(value) != want {
				t.Errorf("%d bytes: piece %d gives configstring %d of %d bytes: %v", length, i, index, len(value), err)
			}
		}
	}
	for _, bad := range []string{`cs 1024 "x"`, `cs -1 "x"`, "cs 1 " + strings.Repeat("x", 8192)} {
		if _, _, err := pieces.Read([]byte(bad)); !errors.Is(err, message.ErrMalformed) {
			t.Errorf("%.20s: %v", bad, err)
		}
	}
}

// FuzzRead wants a clear error, or a snapshot that is the same after it is written and read again.
func FuzzRead(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	first := &message.Snapshot{Number: 2, Entities: randomEntities(r)}
	f.Add((&message.Message{Gamestate: &message.Gamestate{Baselines: randomEntities(r), Configstrings: [][]byte{[]byte("x")}}}).Append(nil),
		(&message.Message{Snapshot: first, Commands: []message.Command{{Number: 1, Text: []byte(`bcs0 1 "x"`)}}}).Append(nil),
		(&message.Message{Snapshot: &message.Snapshot{Number: 3, Entities: randomEntities(r)}, Base: first}).Append(nil))
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		var client message.Reader
		for i, data := range [][]byte{a, b, c} {
			m, err := client.Read(int32(i+1), data)
			if err != nil && !errors.Is(err, message.ErrMalformed) {
				t.Fatal(err)
			}
			if err == nil && m.Snapshot != nil {
				again, err := new(message.Reader).Read(1, (&message.Message{Snapshot: m.Snapshot}).Append(nil))
				if err != nil || !slices.EqualFunc(again.Snapshot.Entities, m.Snapshot.Entities, func(a, b message.Entity) bool {
					return a.Slot == b.Slot && *a.State == b.State.Decoded(b.Slot)
				}) {
					t.Fatalf("message %d has other entities when it is written again: %v", i+1, err)
				}
			}
		}
	})
}
