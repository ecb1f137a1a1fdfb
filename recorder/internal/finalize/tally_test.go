package finalize

import (
	"bytes"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/internal/testbed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// played is a recording as the spool has it, and the outcome of its file.
type played struct {
	meta    spool.Meta
	packets []demo.Packet
	want    *stats.Outcome
}

func play(t *testing.T, src demo.Source) (p played) {
	h := src.Header()
	p.meta = spool.Meta{Map: []byte(h.Map), FPS: h.FPS, MaxClients: h.MaxClients, Start: time.Now()}
	file := newDraft()
	defer file.release()
	encoder, assembler := demo.NewEncoder(h.Configstrings), demo.NewAssembler(file, p.meta.Header())
	err := demo.Each(src, func(f *demo.Frame) error {
		f.Wall = p.meta.Start.Add(f.Elapsed)
		p.packets = append(p.packets, must(encoder.Encode(nil, f)))
		return assembler.Add(p.packets[len(p.packets)-1])
	})
	if err := errors.Join(err, assembler.Close()); err != nil {
		t.Fatal(err)
	}
	p.want = must(stats.ReadFullOutcome(must(demo.NewReader(bytes.NewReader(file.data), int64(len(file.data))))))
	return p
}

func playGame(t *testing.T, name string) played {
	data := testbed.Game(t, name)
	return play(t, must(demo.NewSource(bytes.NewReader(data), int64(len(data)))))
}

// store counts as storing does, on top of a tally.
func (p played) store(t *tally, packets []demo.Packet) *stats.Outcome {
	count := &recount{tally: t}
	for _, packet := range packets {
		count.add(p.meta.Header(), packet)
	}
	return count.finish()
}

func TestReadingAheadGivesTheResultOfTheFile(t *testing.T) {
	games := must(filepath.Glob(filepath.Join(testbed.Root(t), "testdata", "games", "*.mvd.zst")))
	if len(games) == 0 {
		t.Fatal("there are no games")
	}
	for _, path := range games {
		name := strings.TrimSuffix(filepath.Base(path), ".mvd.zst")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, key := playGame(t, name), spool.Key{Match: "m", Number: 1}
			segments := must(spool.Open(t.TempDir(), nil))
			defer segments.Close()
			ahead, writer := &Ahead{Spool: segments}, must(segments.Create(key, p.meta))
			defer writer.Release()
			turn := func() {
				for _, r := range ahead.open() {
					r.readOn(t.Context(), segments, new(keyframeRun))
				}
			}
			turn() // nothing is synced yet

			var newest, want int
			for i, packet := range p.packets[:len(p.packets)*9/10] {
				if packet.Keyframe() {
					newest = i
				}
				if writer.Add(packet, uint64(i+1)); i%97 == 0 && i%5 != 1 {
					want = newest + 1
					if err := writer.Flush(); err != nil {
						t.Fatal(err)
					}
					turn()
				}
			}
			counted := ahead.take(key)
			if counted.counted.packets != want {
				t.Errorf("%d packets were read ahead, want %d (%v)", counted.counted.packets, want, counted.err)
			}
			if got := p.store(counted, p.packets); !reflect.DeepEqual(got, p.want) {
				t.Errorf("got %+v, want %+v", got, p.want)
			}
		})
	}
}

func TestATallyOfOtherPacketsIsNotUsed(t *testing.T) {
	p := playGame(t, "warm-up")
	const half = 2*demo.KeyframeInterval + 1
	changed := slices.Clone(p.packets)
	changed[3] = slices.Clone(changed[3])
	changed[3][len(changed[3])-1]++
	for name, final := range map[string][]demo.Packet{
		"fewer": p.packets[:half-1], "as many": changed[:half], "more": changed, "one missing": slices.Delete(slices.Clone(p.packets), half+1, half+2),
	} {
		early := new(tally)
		p.store(early, p.packets[:half])
		if got := p.store(early, final); got != nil {
			t.Errorf("%s: got a result", name)
		}
	}
	if got := p.store(new(tally), p.packets); !reflect.DeepEqual(got, p.want) {
		t.Errorf("with nothing read ahead, got %+v, want %+v", got, p.want)
	}
}
