package encode

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lostBits returns, for each word of a state, the bits that a file does not keep.
func lostBits[S ~[52]uint32 | ~[117]uint32](decoded func(S) S) (lost S) {
	var base S
	for i := range len(base) {
		base[i] = 0x3F800001 // as a float, not a whole number
	}
	for i := range len(base) {
		for bit := range 32 {
			flipped := base
			if flipped[i] ^= 1 << bit; decoded(flipped)[i] == decoded(base)[i] {
				lost[i] |= 1 << bit
			}
		}
	}
	return lost
}

var (
	lostOfEntity = lostBits(func(e msg.Entity) msg.Entity { return e.Decoded(0) })
	lostOfPlayer = lostBits(func(p msg.Player) msg.Player { return p.Decoded() })
)

// soil puts noise wherever a game may have what no file shows: above the fields' widths, and in hidden entities.
func soil(f *demo.Frame, random *rand.Rand) {
	noise := func(words, lost []uint32) {
		for i := range words {
			words[i] ^= lost[i] & random.Uint32()
		}
	}
	var copied demo.Entity
	for slot, e := range f.Entities() {
		copied = *e
		noise(e.State[:], lostOfEntity[:])
		e.State[msg.EntityNumber] = uint32(slot)
	}
	for _, p := range f.Players() {
		noise(p[:], lostOfPlayer[:])
	}
	if slot := 900 + random.IntN(100); f.Entity(slot) == nil {
		copied.Flags |= demo.FlagNoClient
		*f.AddEntity(slot) = copied
	}
}

// record plays a source's frames, of which the recording gets the first preRoll from the ring. It returns
// the result that was counted, and that of the file.
func record(t *testing.T, src demo.Source, preRoll int) (counted, ofFile *stats.Outcome) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random, header := rand.New(rand.NewPCG(seed, 0)), src.Header()
	g := Game{PreRoll: Ring{Span: time.Hour}}
	g.Begin(header, 1)
	if preRoll == 0 {
		g.BeginResult(nil)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "1.mvd"))
	check(t, err)
	defer file.Close()
	assembler := demo.NewAssembler(file, g.Header)

	var last, next demo.Frame
	check(t, demo.Each(src, func(f *demo.Frame) error {
		next.CopyFrom(f)
		soil(&next, random)
		message := new(mvdv1.Frame)
		wire.Changes(message, &last, &next)
		last, next = next, last
		check(t, g.Apply(message))
		packet, err := g.Encode(time.Unix(1e9, 0).Add(f.Elapsed), f.Gap)
		if f.Number == preRoll-1 {
			_, packets := g.PreRoll.Since(time.Time{})
			g.BeginResult(packets)
		}
		return errors.Join(err, assembler.Add(packet))
	}))
	check(t, assembler.Close())
	size, err := file.Seek(0, io.SeekEnd)
	check(t, err)
	reader, err := demo.NewReader(file, size)
	check(t, err)
	ofFile, err = stats.ReadFullOutcome(reader)
	check(t, err)
	return g.EndResult(), ofFile
}

func open(t *testing.T, data []byte) demo.Source {
	src, err := demo.NewSource(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	return src
}

// whole gives a client's demo as if a server had recorded it.
type whole struct{ demo.Source }

func (w whole) Header() demo.Header {
	h := w.Source.Header()
	return demo.Header{FPS: h.FPS, MaxClients: h.MaxClients, Map: h.Map, Configstrings: h.Configstrings}
}

func (w whole) Next(into *demo.Frame) error {
	err := w.Source.Next(into)
	into.Gap = nil
	return err
}

func expectTheFilesResult(t *testing.T, data []byte, preRoll int) {
	t.Parallel()
	if counted, ofFile := record(t, whole{open(t, data)}, preRoll); !reflect.DeepEqual(counted, ofFile) {
		t.Errorf("counted %+v,\nand the file has %+v", counted.Stats, ofFile.Stats)
	}
}

func TestRawFramesGiveTheResultOfTheFile(t *testing.T) {
	games, err := filepath.Glob(filepath.Join(testbed.Root(t), "testdata", "games", "*.mvd.zst"))
	if check(t, err); len(games) == 0 {
		t.Fatal("there are no games")
	}
	for i, path := range games {
		name := strings.TrimSuffix(filepath.Base(path), ".mvd.zst")
		t.Run(name, func(t *testing.T) { expectTheFilesResult(t, testbed.Game(t, name), i%2*3) })
	}
	for _, name := range []string{"restarts.mvd", "ctf-6v6.mvd", "edges.mvd"} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(testbed.Capture(t, name))
			check(t, err)
			expectTheFilesResult(t, data, 160)
		})
	}
	for _, name := range []string{"cpma-rounds.dm_68", "osp-duel.dm_68"} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(testbed.HumanDemo(t, name))
			check(t, err)
			expectTheFilesResult(t, data, 0)
		})
	}
}

func TestAGapLeavesTheResultToTheFile(t *testing.T) {
	if counted, _ := record(t, open(t, testbed.Game(t, "slot-changes-in-gap")), 0); counted != nil {
		t.Errorf("counted %+v", counted)
	}
}

func TestAGapInThePreRollGivesTheResultOfTheFile(t *testing.T) {
	game := testbed.Game(t, "slot-changes-in-gap")
	summary, err := demo.Summarize(open(t, game))
	check(t, err)
	if counted, ofFile := record(t, open(t, game), summary.Gaps[0].Frame+10); !reflect.DeepEqual(counted, ofFile) {
		t.Errorf("counted %+v,\nand the file has %+v", counted, ofFile)
	}
}
