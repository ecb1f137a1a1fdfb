package compact_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/msg"
)

var (
	must = demotest.Must
	le   = binary.LittleEndian
)

func code(t testing.TB, file []byte) []byte {
	t.Helper()
	var coded bytes.Buffer
	w := compact.NewWriter(&coded)
	_, err := w.Write(file)
	must(t, errors.Join(err, w.Close()))
	return coded.Bytes()
}

func decode(coded []byte) ([]byte, error) {
	r, err := compact.NewReader(demotest.At(coded))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(r, 0, r.Size()))
}

// roundTrip returns the file's coding, which must decode to the file.
func roundTrip(t *testing.T, file []byte) []byte {
	t.Helper()
	coded := code(t, file)
	back, err := decode(coded)
	if must(t, err); !bytes.Equal(back, file) {
		t.Fatalf("%d bytes came back as %d others", len(file), len(back))
	}
	return coded
}

// modelled fails unless the model coded the file's frames. The writer keeps a block whole even if the model gets it wrong.
func modelled(t *testing.T, file []byte, frames, escaped int) []byte {
	t.Helper()
	coded := roundTrip(t, file)
	if gotFrames, gotEscaped, _ := compact.Inspect(t, coded); gotFrames != frames || gotEscaped != escaped {
		t.Fatalf("the model took %d frames and kept %d as bytes, want %d and %d", gotFrames, gotEscaped, frames, escaped)
	}
	return coded
}

// framesOf returns where the frames of a finished file begin, and each with its size. They share the file's bytes.
func framesOf(t testing.TB, file []byte) (start int, frames [][]byte) {
	runs, err := demotest.Reader(t, file).Runs()
	must(t, err)
	for rest := file[runs[0].Offset:le.Uint64(file[16:])]; len(rest) > 0; rest = rest[4+le.Uint32(rest):] {
		frames = append(frames, rest[:4+le.Uint32(rest)])
	}
	return int(runs[0].Offset), frames
}

// unfinished returns a file's header, as it is while there is no index, and then some frames.
func unfinished(header []byte, frames ...[]byte) []byte {
	file := slices.Concat(append([][]byte{header}, frames...)...)
	le.PutUint64(file[16:], 0)
	return file
}

// The model's streams must never change, on any platform. Its text is left out, which zstd may pack in other ways.
func TestTheEnginesFiles(t *testing.T) {
	for name, want := range map[string]uint32{
		"duel": 0x5d4af33c, "ctf-6v6": 0xb9a4ccd1, "ffa-64": 0x6c0825f6, "restarts": 0x42243c6c, "edges": 0x837ad6e8,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := demotest.Capture(t, name+".mvd")
			_, frames := framesOf(t, file)
			if _, _, sum := compact.Inspect(t, modelled(t, file, len(frames), 0)); sum != want {
				t.Errorf("the streams have checksum %#x, want %#x", sum, want)
			}
		})
	}
}

func TestAFifthOfTheSize(t *testing.T) {
	for _, name := range []string{"duel", "restarts", "long-duel", "long-tdm-4v4", "long-ctf-6v6"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := demotest.Capture(t, name+".mvd")
			if size := len(roundTrip(t, file)); 5*size > len(file) {
				t.Errorf("%d bytes take %d", len(file), size)
			}
		})
	}
}

func TestOurOwnFiles(t *testing.T) {
	for _, name := range []string{"reconnect", "rematch", "baseq3a"} {
		file := testbed.Game(t, name)
		_, frames := framesOf(t, file)
		coded := modelled(t, file, len(frames), 0)
		if _, err := demo.Verify(demotest.At(coded)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRandomStates(t *testing.T) {
	demotest.Seeded(t, 12, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 200)
		modelled(t, m.File(t), len(m.Frames), 0)
	})
}

func TestSpectatorsCostLittle(t *testing.T) {
	m := demotest.Load(t, demotest.Open(t, demotest.Capture(t, "duel.mvd")))
	alone := len(code(t, m.File(t)))
	for _, f := range m.Frames {
		for slot := 10; slot < 14; slot++ {
			follower := f.AddPlayer(slot)
			*follower = *f.Player(slot % 2)
			follower[msg.PlayerMoveFlags] |= msg.FollowFlag
		}
	}
	if watched := len(modelled(t, m.File(t), len(m.Frames), 0)); watched > alone*5/4 {
		t.Errorf("four spectators take a duel from %d bytes to %d", alone, watched)
	}
}

func TestOldDataInSpareBytes(t *testing.T) {
	file := demotest.Capture(t, "duel.mvd")
	_, frames := framesOf(t, file)
	spoiled := 0
	for i, frame := range frames {
		if last := &frame[len(frame)-1]; *last == 0 { // a stream ends with the code of a zero, which has a 1 in it
			*last, spoiled = byte(i|1), spoiled+1
		}
	}
	if _, err := demo.Verify(demotest.At(file)); err != nil || spoiled == 0 {
		t.Fatalf("with %d spare bytes: %v", spoiled, err)
	}
	modelled(t, file, len(frames), 0)
}

// oddFrame returns a valid delta frame with one entity, whose delta no engine would write in this way.
func oddFrame(delta func(*msg.Writer)) []byte {
	var w msg.Writer
	w.WriteBits(0, 32)
	w.WriteBits(0, 16)
	w.WriteData(append([]byte{1}, make([]byte, 127)...))
	w.WriteBits(0, msg.SlotBits)
	delta(&w)
	w.WriteBits(msg.NoSlot, msg.SlotBits)
	w.WriteData(make([]byte, 8+4))
	return append(le.AppendUint32(nil, uint32(len(w.Bytes()))), w.Bytes()...)
}

func oddFrames() [][]byte {
	return [][]byte{
		oddFrame(func(w *msg.Writer) { w.WriteBits(0, 2) }),                                       // forced, outside a keyframe
		oddFrame(func(w *msg.Writer) { w.WriteBits(2, 2); w.WriteBits(3, 8); w.WriteBits(0, 3) }), // a count past the last change
		oddFrame(func(w *msg.Writer) { // a small whole number in 32 bits
			w.WriteBits(2, 2)
			w.WriteBits(2, 8)
			w.WriteBits(0b1110, 4)
			w.WriteBits(math.Float32bits(7), 32)
		}),
	}
}

func TestUnusualFramesAreKeptAsBytes(t *testing.T) {
	whole := demotest.Capture(t, "duel.mvd")
	start, frames := framesOf(t, whole)
	frames = slices.Insert(frames, 150, oddFrames()...)
	file := unfinished(whole[:start], frames...)
	if got := len(demotest.Load(t, demotest.Open(t, file)).Frames); got != len(frames) {
		t.Fatalf("it has %d frames", got)
	}
	modelled(t, file, len(frames), len(oddFrames()))
}

func TestCutOffAndDamagedFiles(t *testing.T) {
	file := testbed.Game(t, "osp-name")
	start, frames := framesOf(t, file)
	open := unfinished(file[:start], frames...)
	for _, size := range []int{4, 5, 20, 30, start - 1, start, start + 2, start + 9, len(open) - 1, len(open)} {
		roundTrip(t, open[:size])
		roundTrip(t, file[:size])
	}
	demotest.Seeded(t, 4, func(t *testing.T, r *rand.Rand) {
		for range 10 {
			damaged := bytes.Clone(file)
			damaged[4+r.IntN(len(file)-4)] ^= byte(1 + r.IntN(255))
			roundTrip(t, damaged)
		}
	})
}

func TestAFrameLargerThanABlock(t *testing.T) {
	m := demotest.NewMatch()
	m.Steps(3)
	demotest.Send(m.Step(), strings.Repeat("\xf7", demo.MaxCommandLength), make([]int, 60)...)
	m.Steps(3)
	modelled(t, m.File(t), 6, 0)
}

func TestOnlyMVD1IsCoded(t *testing.T) {
	for _, file := range []string{"", "MV", "TVD1 and more"} {
		var out bytes.Buffer
		w := compact.NewWriter(&out)
		_, _ = io.WriteString(w, file) // Close repeats the error
		if err := w.Close(); !errors.Is(err, demo.ErrFormat) || out.Len() > 0 {
			t.Errorf("%q: %v, and %d bytes were written", file, err, out.Len())
		}
	}
}

// severalBlocks returns a file of three blocks of frames, with the frame number in a command of each, and its coding.
func severalBlocks(t *testing.T) (file, coded []byte) {
	m := demotest.NewMatch()
	for i := range 900 {
		demotest.Send(m.Step(), fmt.Sprint(i, strings.Repeat("M", 3000)), 0)
	}
	file = m.File(t)
	return file, modelled(t, file, 900, 0)
}

func TestWritesOfAnySizeGiveTheSameFile(t *testing.T) {
	file, want := severalBlocks(t)
	var got bytes.Buffer
	w := compact.NewWriter(&got)
	_, err := io.Copy(w, io.MultiReader(iotest.OneByteReader(bytes.NewReader(file[:200])), iotest.HalfReader(bytes.NewReader(file[200:]))))
	if must(t, errors.Join(err, w.Close())); !bytes.Equal(got.Bytes(), want) {
		t.Error("the files differ")
	}
}

type countingFile struct {
	io.ReaderAt
	reads int
}

func (c *countingFile) ReadAt(p []byte, offset int64) (int, error) {
	c.reads++
	return c.ReaderAt.ReadAt(p, offset)
}

func TestReadingAnywhere(t *testing.T) {
	file, coded := severalBlocks(t)
	counted := &countingFile{ReaderAt: bytes.NewReader(coded)}
	r, err := compact.NewReader(counted, int64(len(coded)))
	must(t, err)
	read := func(offset, size int) {
		got := make([]byte, size)
		n, err := r.ReadAt(got, int64(offset))
		if want := file[offset:min(offset+size, len(file))]; !bytes.Equal(got[:n], want) || (n < size) != errors.Is(err, io.EOF) {
			t.Fatalf("%d bytes at %d: got %d, %v", size, offset, n, err)
		}
	}
	counted.reads = 0
	if read(len(file)/2, 100); counted.reads != 1 {
		t.Errorf("100 bytes took %d blocks", counted.reads)
	}
	read(0, len(file)+1)
	demotest.Seeded(t, 1, func(_ *testing.T, r *rand.Rand) {
		for range 30 {
			read(r.IntN(len(file)), r.IntN(len(file)/2))
		}
	})
}

func TestEveryDamagedByteIsFound(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "Sarge", "")
	m.Steps(5)
	coded := code(t, m.File(t))
	for at := range coded {
		damaged := bytes.Clone(coded)
		damaged[at] ^= 1 << (at % 8)
		for _, file := range [][]byte{damaged, coded[:at]} {
			if _, err := decode(file); err == nil || !strings.Contains(err.Error(), "byte") {
				t.Fatalf("at byte %d of %d: %v", at, len(file), err)
			}
		}
	}
}

func TestDamageIsPlacedAndRepaired(t *testing.T) {
	file, coded := severalBlocks(t)
	from, to := compact.BlockAt(t, coded, 2)
	damaged := bytes.Clone(coded)
	damaged[(from+to)/2] ^= 1
	_, err := demo.Verify(demotest.At(damaged))
	if want := fmt.Sprintf("compact block 2 in bytes %d to %d", from, to-1); !errors.Is(err, demo.ErrChecksum) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want it to name %s", err, want)
	}
	for name, c := range map[string]struct {
		coded          []byte
		frames, losses int
	}{
		"a damaged block": {damaged, 600, 1},
		"cut off":         {coded[:to+5], 600, 1},
		"no index":        {coded[:len(coded)-1], 900, 0},
	} {
		var saved bytes.Buffer
		got, err := demo.Repair(&saved, bytes.NewReader(c.coded), int64(len(c.coded)))
		if err != nil || got.Summary.Frames != c.frames || len(got.Losses) != c.losses || !strings.Contains(fmt.Sprint(got.Warnings), "compact") {
			t.Errorf("%s: %d frames, %v, %q, %v", name, got.Summary.Frames, got.Losses, got.Warnings, err)
		}
		if c.losses == 0 && !bytes.Equal(saved.Bytes(), file) {
			t.Errorf("%s: the file did not come back", name)
		}
	}
	if _, err := demo.Repair(io.Discard, bytes.NewReader(coded[:20]), 20); !errors.Is(err, demo.ErrTruncated) {
		t.Errorf("with no header: %v", err)
	}
}

func TestALaterVersionIsRefusedByName(t *testing.T) {
	coded := code(t, testbed.Game(t, "osp-name"))
	coded[4] = 2
	if _, err := demo.NewSource(demotest.At(coded)); !errors.Is(err, demo.ErrVersion) || !strings.Contains(err.Error(), "MVDZ version 2") {
		t.Error(err)
	}
}
