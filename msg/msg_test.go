package msg

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// words draws values that favour those at which an encoding changes.
var words = rapid.OneOf(
	rapid.Uint32(),
	rapid.Map(rapid.IntRange(-4100, 4100), func(n int) uint32 { return math.Float32bits(float32(n)) }),
	rapid.SampledFrom([]uint32{0, negativeZero, 0x7FC00000, 0x7F800000, 0x4F000000, 0xCF000000, math.MaxUint32}),
)

func scribble(t *rapid.T, state []uint32) {
	for index, word := range rapid.MapOf(rapid.IntRange(0, len(state)-1), words).Draw(t, "changes") {
		state[index] = word
	}
}

func readerOf(w *Writer) *Reader {
	r := new(Reader)
	r.Reset(w.Bytes())
	return r
}

func checkEnd(t *rapid.T, r *Reader, w *Writer) {
	if r.Err() != nil || r.BitLen() != w.BitLen() {
		t.Fatalf("read %d bits of %d: %v", r.BitLen(), w.BitLen(), r.Err())
	}
}

func TestBitsAndDataRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		widths := rapid.SliceOf(rapid.IntRange(1, 32)).Draw(t, "widths")
		values := rapid.SliceOfN(words, len(widths), len(widths)).Draw(t, "values")
		data := append(make([]byte, rapid.IntRange(0, 20).Draw(t, "zeros")), rapid.SliceOf(rapid.Byte()).Draw(t, "data")...)
		var w Writer
		w.Reset(bytes.Repeat([]byte{0xFF}, 64)[:0]) // what was in the buffer must not show
		for i, n := range widths {
			w.WriteBits(values[i], n)
		}
		w.WriteData(data)
		if stream := w.Bytes(); len(stream) != w.BitLen()/8+1 || stream[len(stream)-1]>>(w.BitLen()%8) != 0 {
			t.Fatalf("%d bits gave %x", w.BitLen(), stream)
		}
		r := readerOf(&w)
		for i, n := range widths {
			if got, want := r.ReadBits(n), uint32(uint64(values[i])%(1<<n)); got != want {
				t.Fatalf("value %d is %#x, want %#x", i, got, want)
			}
		}
		got := make([]byte, len(data))
		if r.ReadData(got); !bytes.Equal(got, data) {
			t.Fatalf("data is %x, want %x", got, data)
		}
		checkEnd(t, r, &w)
	})
}

func TestEntityRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var from Entity
		scribble(t, from[:])
		to, slot := from, rapid.IntRange(0, MaxEntities-1).Draw(t, "slot")
		scribble(t, to[:])
		var w Writer
		w.WriteEntity(slot, &from, &to, true)
		r, got := readerOf(&w), from.Decoded(slot)
		if int(r.ReadBits(SlotBits)) != slot || r.ReadEntity(&got) || got != to.Decoded(slot) {
			t.Fatalf("read %v, want %v", got, to.Decoded(slot))
		}
		checkEnd(t, r, &w)
	})
}

func TestPlayerRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var from Player
		scribble(t, from[:])
		to := from
		scribble(t, to[:])
		var w Writer
		w.WritePlayer(&from, &to)
		r, got := readerOf(&w), from.Decoded()
		if r.ReadPlayer(&got); got != to.Decoded() {
			t.Fatalf("read %v, want %v", got, to.Decoded())
		}
		checkEnd(t, r, &w)
	})
}

// A signed field has the same bits in the stream as an unsigned one, so the engine's files cannot
// show a wrong sign. They check the widths and the order, in the tests of package demo.
func TestWhichFieldsAreSigned(t *testing.T) {
	var allSet, got Player
	for i := range allSet {
		allSet[i] = math.MaxUint32
	}
	var w Writer
	w.WritePlayer(nil, &allSet)
	w.WriteEntity(0, nil, (*Entity)(allSet[:]), true)
	r, entity := readerOf(&w), Entity{}
	r.ReadPlayer(&got)
	r.ReadBits(SlotBits)
	r.ReadEntity(&entity)

	negative := func(state []uint32, fields []Field) (names []string) {
		for _, f := range fields {
			if f.Bits != 0 && f.Bits != 32 && int32(state[f.Word]) < 0 {
				names = append(names, f.Name)
			}
		}
		return names
	}
	want := []string{"weaponTime", "pm_time", "viewheight", "stats", "persistant", "ammo"}
	if names := negative(got[:], append(PlayerFields(), PlayerArrays()...)); !slices.Equal(names, want) {
		t.Errorf("a player's signed fields are %q, want %q", names, want)
	}
	if names := negative(entity[:], EntityFields()); len(names) > 0 {
		t.Errorf("an entity's signed fields are %q, want none", names)
	}
}

// On amd64 this compares the assembly with the code that other machines run.
func TestFastCodeAgreesWithPortable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var from, to Player
		scribble(t, to[:])
		a, b := (*Entity)(from[:]), (*Entity)(to[:])
		low, high := diffPlayer(&from, &to)
		if l, h := diffPlayerPortable(&from, &to); l != low || h != high || diffEntity(a, b) != diffEntityPortable(a, b) {
			t.Fatal("the comparisons differ")
		}
		for _, l := range []*layout{&entityLayout, &playerLayout} {
			changed, lead := rapid.Uint64Range(1, 1<<l.count-1).Draw(t, "changed"), rapid.IntRange(1, 8).Draw(t, "lead")
			var fast, portable Writer
			for _, w := range []*Writer{&fast, &portable} {
				w.WriteBits(math.MaxUint32, lead)
				w.reserve(maxDeltaSize)
			}
			fast.writeChanged(l, changed, to[:])
			portable.writeChangedPortable(l, changed, to[:])
			if fast.BitLen() != portable.BitLen() || !bytes.Equal(fast.Bytes(), portable.Bytes()) {
				t.Fatalf("wrote %x and %x", fast.Bytes(), portable.Bytes())
			}
			if err := readBothWays(l, fast.Bytes()); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func readBothWays(l *layout, data []byte) error {
	var fast, portable Reader
	var a, b Player
	fast.Reset(data)
	portable.Reset(data)
	fast.readChanged(l, l.count, a[:])
	portable.readChangedPortable(l, l.count, b[:])
	if a != b || fast.pos != portable.pos || fast.seen&noByte != portable.seen&noByte {
		return fmt.Errorf("read %v up to bit %d, and %v up to bit %d", a, fast.pos, b, portable.pos)
	}
	return nil
}

func TestLargestDeltaFitsItsBound(t *testing.T) {
	var e Entity
	var p Player
	const longest = 0xF7F7F7F7 // the byte with the longest code
	for i := range p {
		p[i], e[i%len(e)] = longest, longest
	}
	var we, wp Writer
	we.WriteEntity(MaxEntities-1, nil, &e, true)
	wp.WritePlayer(nil, &p)
	if size := max(we.BitLen(), wp.BitLen())/8 + 1; size+8 > maxDeltaSize {
		t.Errorf("a delta takes %d bytes, and the bound is %d", size, maxDeltaSize)
	}
}

func TestUnchangedAndRemovedEntities(t *testing.T) {
	from, to := Entity{EntityNumber: 1}, Entity{EntityNumber: 2}
	var w Writer
	if w.WriteEntity(5, &from, &to, false) || w.BitLen() != 0 {
		t.Errorf("a change of the number alone wrote %d bits", w.BitLen())
	}
	w.WriteEntityRemoval(700)
	if r := readerOf(&w); r.ReadBits(SlotBits) != 700 || !r.ReadEntity(&from) {
		t.Error("a removal did not read back")
	}
}

func TestReaderErrors(t *testing.T) {
	var tooMany, cut Writer
	tooMany.WriteBits(uint32(len(playerFields)+1), 8)
	cut.WritePlayer(nil, &Player{PlayerLoopSound: 0xF7F7})
	unused := 0
	for symbols[unused]&noByte == 0 {
		unused++
	}
	for want, stream := range map[error][]byte{
		ErrFieldCount: tooMany.Bytes(),
		ErrTruncated:  cut.Bytes()[:cut.BitLen()/8-1],
		ErrBadCode:    {byte(unused), byte(unused >> 8), 0, 0},
	} {
		var r Reader
		r.Reset(stream)
		r.ReadPlayer(new(Player))
		if r.ReadBits(32) != 0 || !errors.Is(r.Err(), want) {
			t.Errorf("got %v, want %v and then zeros", r.Err(), want)
		}
	}
}

// FuzzReader checks that whatever reads without an error survives being written again.
func FuzzReader(f *testing.F) {
	var w Writer
	w.WritePlayer(nil, &Player{PlayerOrigin: 0x3F000000, PlayerStats: 100, PlayerPowerups: 7})
	w.WriteEntity(3, nil, &Entity{EntityType: 2, EntityFrame: 9}, true)
	f.Add(w.Bytes())
	f.Add(bytes.Repeat([]byte{0xFF}, 40))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := errors.Join(readBothWays(&entityLayout, data), readBothWays(&playerLayout, data)); err != nil {
			t.Fatal(err)
		}
		var r Reader
		var p, again Player
		r.Reset(data)
		r.ReadPlayer(&p)
		r.ReadBits(SlotBits)
		r.ReadEntity(new(Entity))
		if r.Err() != nil {
			return
		}
		var w Writer
		w.WritePlayer(nil, &p)
		if readerOf(&w).ReadPlayer(&again); again != p.Decoded() {
			t.Errorf("read %v, and then %v", p, again)
		}
	})
}
