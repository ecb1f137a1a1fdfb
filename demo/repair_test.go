package demo_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

// repair also checks that the result verifies.
func repair(t testing.TB, file []byte) ([]byte, demo.Repaired) {
	t.Helper()
	var out bytes.Buffer
	result, err := demo.Repair(&out, bytes.NewReader(file), int64(len(file)))
	must(t, err)
	if s := verify(t, out.Bytes()).Summary; s.Frames != result.Summary.Frames {
		t.Fatalf("repair reports %d frames, and wrote %d", result.Summary.Frames, s.Frames)
	}
	return out.Bytes(), result
}

// frameEnds returns where the header and each frame end.
func frameEnds(t *testing.T, file []byte) []int {
	runs, err := demotest.Reader(t, file).Runs()
	must(t, err)
	ends := []int{int(runs[0].Offset)}
	for end := ends[0]; end < int(le.Uint64(file[16:])); ends = append(ends, end) {
		end += 4 + int(le.Uint32(file[end:]))
	}
	return ends
}

func checkCut(t *testing.T, m *demotest.Match, file []byte, ends []int, size int, finished bool) {
	t.Helper()
	cut := bytes.Clone(file[:size])
	if !finished {
		clear(cut[16:24])
	}
	out, result := repair(t, cut)
	whole, last := sort.SearchInts(ends, size+1)-1, ends[len(ends)-1]
	if result.Summary.Frames != whole || !bytes.HasPrefix(out[ends[0]:], file[ends[0]:ends[whole]]) {
		t.Fatalf("cut at %d: %d frames kept, want the first %d bit for bit", size, result.Summary.Frames, whole)
	}
	if whole > 0 && result.Summary.Duration != m.Frames[whole-1].Elapsed {
		t.Fatalf("cut at %d: duration %v, want %v", size, result.Summary.Duration, m.Frames[whole-1].Elapsed)
	}
	// With no offset in the header, the first bytes of an index could be those of a frame.
	lost, unclear := size < last && (finished || size != ends[whole]), !finished && size > last && size < last+8
	if !unclear && (len(result.Losses) > 0) != lost {
		t.Fatalf("cut at %d, finished %v: losses %+v", size, finished, result.Losses)
	}
}

func TestRepairKeepsEveryWholeFrame(t *testing.T) {
	file := demotest.Random(rand.New(rand.NewPCG(3, 0)), 6).File(t)
	m, ends := demotest.Load(t, demotest.Open(t, file)), frameEnds(t, file)
	for size := range len(file) {
		if size >= ends[0] {
			checkCut(t, m, file, ends, size, true)
			checkCut(t, m, file, ends, size, false)
		} else if _, err := demo.Repair(io.Discard, bytes.NewReader(file), int64(size)); !isContentError(err) {
			t.Fatalf("cut at %d, in the header: %v", size, err)
		}
	}
}

func TestRepairOfTheEnginesFile(t *testing.T) {
	file := demotest.Capture(t, "restarts.mvd")
	m, ends := demotest.Load(t, demotest.Open(t, file)), frameEnds(t, file)
	for _, size := range []int{ends[150], ends[150] + 3, ends[601] - 1, len(file) - 5, len(file)} {
		checkCut(t, m, file, ends, size, false)
	}

	clear(file[ends[400]+10 : ends[460]])
	out, result := repair(t, file)
	want := demo.Loss{
		Gap:    demo.Gap{Frame: 400, Elapsed: m.Frames[399].Elapsed, Duration: m.Frames[600].Elapsed - m.Frames[399].Elapsed, Cause: demo.GapDamaged},
		Offset: int64(ends[400]), Size: int64(ends[600] - ends[400]),
	}
	if !slices.Equal(result.Losses, []demo.Loss{want}) || result.Summary.Duration != m.Frames[3079].Elapsed {
		t.Errorf("losses %+v, want %+v; duration %v", result.Losses, want, result.Summary.Duration)
	}
	kept := slices.Delete(m.Frames, 400, 600)
	must(t, demo.Each(demotest.Open(t, out), func(f *demo.Frame) error { return demotest.SameStates(f, kept[f.Number], true) }))
}

func TestRepairDropsOnlyTheDamagedRun(t *testing.T) {
	for run := range 3 {
		m := threeRuns()
		m.Frames[399].Entity(70).Flags = demo.FlagBroadcast
		file := m.File(t)
		file[frameEnds(t, file)[150*run+60]+5] ^= 1
		out, result := repair(t, file)

		from, to := 150*run, min(150*run+150, 400)
		if len(result.Losses) != 1 || result.Losses[0].Frame != from || result.Losses[0].Lost != to-from {
			t.Errorf("run %d: losses %+v", run, result.Losses)
		}
		if to < 400 { // the trailer knows the configstrings that changed in the lost frames
			for _, f := range m.Frames[from:to] {
				m.Frames[to].Configstrings = append(m.Frames[to].Configstrings, f.Configstrings...)
			}
		}
		m.Frames = slices.Delete(m.Frames, from, to)
		demotest.Same(t, demotest.Open(t, out), m.Source(), true)
	}
}

func TestRepairAfterAnyFlippedByte(t *testing.T) {
	file := small(t)
	ends := frameEnds(t, file)
	for i := 16; i < len(file); i++ {
		if i >= 24 && i < ends[0] {
			continue
		}
		file[i] ^= 0x10
		_, result := repair(t, file)
		inFrames := i >= ends[0] && i < ends[len(ends)-1]
		if lost := len(ends) - 1 - result.Summary.Frames; lost > 4 || (lost > 0) != inFrames || (len(result.Losses) > 0) != inFrames || result.HeaderDamaged {
			t.Fatalf("byte %d of %d: %d frames lost, %+v", i, len(file), lost, result)
		}
		file[i] ^= 0x10
	}
	file[24] ^= 1 // in the map's name
	if _, result := repair(t, file); !result.HeaderDamaged {
		t.Error("a damaged header was not reported")
	}
}

// The header's sv_fps is in bytes 8 to 11, and its max clients in 12 to 15.
func TestRepairMendsTheHeadersNumbers(t *testing.T) {
	m := demotest.NewMatch()
	m.Steps(200)
	whole := m.File(t)
	for bit := 8 * 8; bit < 16*8; bit++ {
		flipped := bytes.Clone(whole)
		flipped[bit/8] ^= 1 << (bit % 8)
		if out, result := repair(t, flipped); !bytes.Equal(out, whole) || result.HeaderDamaged || len(result.Warnings) != 1 {
			t.Errorf("bit %d: the trailer's checksum should restore the file, and the result is %+v", bit, result)
		}
		if _, result := repair(t, withoutTrailer(flipped)); result.Summary.FPS != 20 || bit < 12*8 && len(result.Warnings) == 0 {
			t.Errorf("bit %d with no trailer: sv_fps is %d, with the warnings %q", bit, result.Summary.FPS, result.Warnings)
		}
	}

	m.Header.FPS = 40 // as a server might have claimed, so that every checksum is right
	for _, file := range [][]byte{m.File(t), writeTVD(t, m.Source())} {
		want := []string{"the frames do not fit sv_fps 40, so it is now 20"}
		if _, result := repair(t, file); result.Summary.FPS != 20 || !slices.Equal(result.Warnings, want) {
			t.Errorf("%s: sv_fps is %d, with the warnings %q", file[:4], result.Summary.FPS, result.Warnings)
		}
	}
}

func TestRepairOfTheOtherFormats(t *testing.T) {
	for _, c := range []struct {
		name   string
		inHalf int // the whole frames that the zstd command gets out of the file's first half
	}{{"restarts.q3raw.zst", 836}, {"our TVD1", 629}, {"long-restarts.tvd", 629}} {
		t.Run(c.name, func(t *testing.T) {
			var file []byte
			if c.name == "our TVD1" {
				file = writeTVD(t, demotest.Open(t, demotest.Capture(t, "restarts.mvd")))
			} else {
				file = demotest.Capture(t, c.name)
			}
			for _, size := range []int{len(file), len(file) / 2} {
				out, result := repair(t, file[:size])
				n, cut := result.Summary.Frames, size < len(file)
				if n < c.inHalf || (n < 3080) != cut || (len(result.Losses) == 1) != cut || len(result.Summary.Gaps) != len(result.Losses) {
					t.Fatalf("%d bytes: %d frames, losses %+v", size, n, result.Losses)
				}
				want, err := demo.Clip(demotest.Open(t, file), 0, result.Summary.Duration)
				must(t, err)
				demotest.Same(t, demotest.Open(t, out), want, true)
			}
		})
	}
}
