package compact

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/demo/internal/fault"
	"github.com/q3mvd/mvd/internal/testbed"
)

func openBytes(t testing.TB, coded []byte) *Reader {
	r, err := NewReader(bytes.NewReader(coded), int64(len(coded)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// BlockAt returns where a block begins and ends.
func BlockAt(t testing.TB, coded []byte, number int) (from, to int) {
	places := openBytes(t, coded).places
	return int(places[number].block), int(places[number+1].block)
}

// Inspect counts the frames that went through the model, and those of them that it kept as bytes. It also returns a checksum of the model's streams.
func Inspect(t testing.TB, coded []byte) (frames, escaped int, sum uint32) {
	places, space := openBytes(t, coded).places, new(workspace)
	for _, at := range places[:len(places)-1] {
		head := parseBlockHead(coded[at.block:])
		streams := coded[at.block+blockHeadSize:][:head.coded+head.plain]
		frames, sum = frames+int(head.frames), crc32.Update(sum, castagnoli, streams)
		space.model = model{}
		space.model.beginDecoding(streams[:head.coded], streams[head.coded:])
		for range head.frames {
			if space.model.escape(false) {
				escaped++
			} else {
				space.model.frame(&space.frame)
			}
		}
	}
	return frames, escaped, sum
}

func TestFixedAgreesWithFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		word := r.Uint32()
		f, v := float64(math.Float32frombits(word)), toFixed(word)
		if !(math.Abs(f) < 1<<20) {
			f = 0
		}
		if want := fixed(math.Ldexp(f, 32)); v != want || math.Abs(f) >= 1.0/256 && v.float() != word {
			t.Fatalf("%#x is %d and then %#x, want %d", word, v, v.float(), want)
		}
	}
}

func TestForgedBlocksAreRefused(t *testing.T) {
	space := workspaces.Get().(*workspace)
	nested := space.appendBlock(nil, []byte(Signature), 0, 0, false)
	if _, err := space.appendContent(nil, nested, 0, int64(len(Signature))); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("a compact file in a compact file: %v", err)
	}

	frame := []byte{1, 0, 0, 0, 7}
	block := space.appendBlock(nil, frame, 100, 1, true)
	head := parseBlockHead(block)
	for padding, want := range map[int]error{0: nil, 1 << 20: fault.ErrCorrupt} {
		text := space.packer.EncodeAll(append(frame, make([]byte, padding)...), nil)
		head.text = uint32(len(text))
		padded := slices.Concat(head.appendTo(nil), block[blockHeadSize:][:head.coded+head.plain], text)
		if _, err := space.appendContent(nil, le.AppendUint32(padded, checksum(padded)), 100, int64(len(frame))); !errors.Is(err, want) {
			t.Errorf("%d spare bytes of text: %v", padding, err)
		}
	}
}

func addSeeds(f *testing.F, add func(file, coded []byte)) {
	for _, name := range []string{"duel.mvd", "edges.mvd", "ctf-6v6.mvd"} {
		file, err := os.ReadFile(testbed.Capture(f, name))
		if err != nil {
			f.Fatal(err)
		}
		file = file[:12<<10]
		var coded bytes.Buffer
		w := NewWriter(&coded)
		if _, err := w.Write(file); err != nil || w.Close() != nil {
			f.Fatal(err, w.err)
		}
		add(file, coded.Bytes())
	}
}

func FuzzReader(f *testing.F) {
	addSeeds(f, func(_, coded []byte) { f.Add(coded) })
	f.Fuzz(func(t *testing.T, coded []byte) {
		for _, open := range []func(io.ReaderAt, int64) (*Reader, error){NewReader, Salvage} {
			if r, err := open(bytes.NewReader(coded), int64(len(coded))); err == nil {
				if n, err := io.Copy(io.Discard, io.NewSectionReader(r, 0, r.Size())); err == nil && n != r.Size() {
					t.Errorf("got %d of %d bytes, and no error", n, r.Size())
				}
			}
		}
	})
}

// FuzzFrames gets past the checksums, which would stop nearly every input before the model.
func FuzzFrames(f *testing.F) {
	space := workspaces.Get().(*workspace)
	addSeeds(f, func(_, coded []byte) {
		from, to := BlockAt(f, coded, 1)
		head, streams := parseBlockHead(coded[from:]), coded[from+blockHeadSize:to-checksumSize]
		text, _ := space.unpacker.DecodeAll(streams[head.coded+head.plain:], nil) // the writer has checked it
		f.Add(streams[:head.coded], streams[head.coded:][:head.plain], text, uint8(head.frames))
	})
	f.Fuzz(func(t *testing.T, coded, plain, text []byte, frames uint8) {
		space.text = bytes.Clone(text)
		head := blockHead{size: 16 << 10, frames: uint32(frames)}
		if content, err := space.appendFrames(nil, head, coded, plain); err == nil && len(content) > int(head.size) {
			t.Errorf("it gave %d bytes", len(content))
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	addSeeds(f, func(file, _ []byte) { f.Add(file[len(mvdSignature):]) })
	f.Fuzz(func(t *testing.T, rest []byte) {
		var coded bytes.Buffer
		file, w := append([]byte(mvdSignature), rest...), NewWriter(&coded)
		if _, err := w.Write(file); err != nil || w.Close() != nil {
			t.Fatal(w.err)
		}
		r := openBytes(t, coded.Bytes())
		if back, err := io.ReadAll(io.NewSectionReader(r, 0, r.Size())); err != nil || !bytes.Equal(back, file) {
			t.Errorf("it did not come back: %v", err)
		}
	})
}
