package demotest

import (
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

// Seeded runs a property for some seeds, each as a subtest named by its seed.
// MVD_SEEDS asks for another number of them.
func Seeded(t *testing.T, seeds int, property func(*testing.T, *rand.Rand)) {
	if n, err := strconv.Atoi(os.Getenv("MVD_SEEDS")); err == nil {
		seeds = n
	}
	for seed := range seeds {
		t.Run("seed="+strconv.Itoa(seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(uint64(seed), 0))) })
	}
}

// Random returns a match whose slots, words, text and times change at random.
func Random(r *rand.Rand, frames int) *Match {
	m := NewMatch()
	for range frames {
		f := m.Step()
		switch r.IntN(60) {
		case 0:
			f.ServerTime -= 50
		case 1:
			f.ServerTime += r.Int32N(10000) - 5000
		}
		for range r.IntN(6) {
			changeEntity(r, f)
		}
		for range r.IntN(3) {
			changePlayer(r, f)
		}
		for r.IntN(5) == 0 {
			Set(f, pick(r, 2, 6, 544, 545, 607, 1023), randomText(r))
		}
		for r.IntN(5) == 0 {
			Send(f, randomText(r), pick(r, 0, 63, demo.Everyone))
		}
	}
	return m
}

func changeEntity(r *rand.Rand, f *demo.Frame) {
	slot := pick(r, 0, 1, 2, 3, 63, 64, 65, 127, 128, 200)
	if r.IntN(400) == 0 {
		slot = msg.MaxEntities - 1
	}
	switch r.IntN(8) {
	case 0:
		f.RemoveEntity(slot)
		f.RemoveEntity(msg.MaxEntities - 1)
	case 1:
		f.AddEntity(slot).Visibility = demo.Visibility{Flags: word(r) &^ demo.FlagNoClient, SingleClient: int32(word(r))}
	default:
		scribble(r, f.AddEntity(slot).State[:])
	}
}

func changePlayer(r *rand.Rand, f *demo.Frame) {
	if slot := pick(r, 0, 1, 7, 63); r.IntN(10) == 0 {
		f.RemovePlayer(slot)
	} else {
		scribble(r, f.AddPlayer(slot)[:])
	}
}

func scribble(r *rand.Rand, words []uint32) {
	for range pick(r, 0, 1, 2, 5, 5, 5, 5, 200) {
		words[r.IntN(len(words))] = word(r)
	}
}

// word favours the values at which an encoding changes.
func word(r *rand.Rand) uint32 {
	switch r.IntN(4) {
	case 0:
		return r.Uint32()
	case 1:
		return 1<<r.IntN(33) - r.Uint32N(2)
	case 2:
		return math.Float32bits(float32(r.IntN(10000) - 5000))
	}
	return math.Float32bits(pick(r, 0, -4096, -4097, 4095, 4096, 0.5, 1e-40, 1<<31, -(1 << 31),
		float32(math.Copysign(0, -1)), float32(math.NaN()), float32(math.Inf(1))))
}

func randomText(r *rand.Rand) string {
	text := make([]byte, pick(r, 0, 1, 9, 40))
	for i := range text {
		text[i] = byte(1 + r.IntN(255))
	}
	return string(text)
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }
