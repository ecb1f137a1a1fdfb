package demo_test

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

// small has three runs, a gap, visibility flags and wall-clock times in few bytes.
func small(t testing.TB) []byte {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "A", "")
	m.Steps(3).AddEntity(70).Flags = demo.FlagBroadcast
	m.Step().Gap = &demo.Gap{Lost: 1}
	demotest.Set(m.Steps(2), 6, "1")
	m.Step().Gap = &demo.Gap{}
	m.Step().Wall = time.Unix(1e9, 0)
	return m.File(t)
}

func isContentError(err error) bool {
	kinds := []error{demo.ErrFormat, demo.ErrVersion, demo.ErrTruncated, demo.ErrCorrupt, demo.ErrChecksum, demo.ErrLimit, demo.ErrInvalid}
	return !errors.Is(err, io.EOF) && slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func TestEveryFlippedByteIsFoundAndPlaced(t *testing.T) {
	file, place := small(t), regexp.MustCompile(`bytes? \d+|header`)
	for i := range file {
		for _, flip := range []byte{0x01, 0x80, 0xFF} {
			file[i] ^= flip
			if _, err := demo.Verify(at(file)); !isContentError(err) || !place.MatchString(err.Error()) {
				t.Fatalf("byte %d of %d flipped by %#x: %v", i, len(file), flip, err)
			}
			file[i] ^= flip
		}
	}
}

func TestEveryCutIsFound(t *testing.T) {
	m := demotest.Random(rand.New(rand.NewPCG(0, 0)), 5)
	mvd := m.File(t)
	for _, file := range [][]byte{mvd, writeTVD(t, m.Source())} {
		for size := range len(file) {
			// Cut just there, it is a whole file as the engine writes it.
			if _, err := demo.Verify(at(file[:size])); !isContentError(err) && !bytes.Equal(file[:size], withoutTrailer(mvd)) {
				t.Fatalf("%s cut to %d bytes of %d: %v", file[:4], size, len(file), err)
			}
		}
	}
	raw := demotest.Capture(t, "edges.q3raw.zst")
	if _, err := demo.Verify(at(raw[:len(raw)/2])); !errors.Is(err, demo.ErrTruncated) {
		t.Errorf("half a capture: %v", err)
	}
}

func TestVerifyChecksATVDsTrailer(t *testing.T) {
	file := writeTVD(t, seedMatch().Source())
	verify(t, file)
	start := bytes.LastIndex(file, []byte("TVDt"))
	for i := start; i < len(file); i++ {
		if i >= start+4 && i < start+7 { // another key is no damage
			continue
		}
		file[i] ^= 0x10
		if _, err := demo.Verify(at(file)); !isContentError(err) {
			t.Errorf("byte %d of the trailer: %v", i-start, err)
		}
		file[i] ^= 0x10
	}
}

func TestForeignFiles(t *testing.T) {
	for want, start := range map[string]string{
		".urtdemo or a raw capture":     "MVD2\x10\x00",
		"gzip archive must be unpacked": "\x1f\x8b\x08\x00",
		`"<html>`:                       "<html><body>Not found",
		"empty":                         "",
		"version 2":                     "MVD1\x02\x00\x00\x00" + strings.Repeat("\x00", 30),
	} {
		if _, err := demo.NewSource(at([]byte(start))); !isContentError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestVerifyWithoutATrailer(t *testing.T) {
	m := threeRuns()
	sound := withoutTrailer(m.File(t))
	index := int(le.Uint64(sound[16:]))
	runs, err := demotest.Reader(t, sound).Runs()
	must(t, err)
	// drop takes a frame out and mends the offsets, so that only the spacing is wrong.
	drop := func(file []byte, offset int64) []byte {
		size := 4 + int64(le.Uint32(file[offset:]))
		le.PutUint64(file[16:], uint64(int64(index)-size))
		return slices.Delete(file, int(offset), int(offset+size))
	}
	for want, spoil := range map[string]func(file []byte) []byte{
		"index entry 1":      func(f []byte) []byte { f[index+4+12]++; return f },
		"index entry 2":      func(f []byte) []byte { f[index+4+24+4]++; return f },
		"lists 2 keyframes":  func(f []byte) []byte { f[index]--; return f[:len(f)-12] },
		"never finished":     func(f []byte) []byte { clear(f[16:24]); return f[:index] },
		"no whole trailer":   func(f []byte) []byte { return append(f, 0) },
		"do not fit sv_fps":  func(f []byte) []byte { f[8] = 40; return f },
		"keyframe is due":    func(f []byte) []byte { return drop(f, runs[1].Offset) },
		"no keyframe before": func(f []byte) []byte { return drop(f, runs[0].Offset) },
		"149 frames after":   func(f []byte) []byte { return drop(f, runs[0].Offset+4+int64(le.Uint32(f[runs[0].Offset:]))) },
		"frame 150 at byte":  func(f []byte) []byte { le.PutUint32(f[runs[1].Offset:], 1<<31); return f },
	} {
		if _, err := demo.Verify(at(spoil(bytes.Clone(sound)))); !isContentError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// sections takes a trailer apart as docs/format.md describes it.
func sections(file []byte) (tags []string, payloads map[string][]byte) {
	payloads = map[string][]byte{}
	for rest := file[len(withoutTrailer(file)) : len(file)-20]; len(rest) > 0; {
		tag, size := string(rest[:4]), le.Uint32(rest[4:])
		tags, payloads[tag], rest = append(tags, tag), bytes.Clone(rest[8:8+size]), rest[12+size:]
	}
	return tags, payloads
}

// withTrailer gives a file another trailer, whose checksums are right.
func withTrailer(file []byte, major, minor uint16, tags []string, payloads map[string][]byte) []byte {
	var trailer []byte
	for _, tag := range tags {
		section := append(le.AppendUint32([]byte(tag), uint32(len(payloads[tag]))), payloads[tag]...)
		trailer = le.AppendUint32(append(trailer, section...), crc32.Checksum(section, castagnoli))
	}
	footer := le.AppendUint16(le.AppendUint16(le.AppendUint64(nil, uint64(len(trailer)+20)), major), minor)
	return slices.Concat(withoutTrailer(file), trailer, le.AppendUint32(footer, crc32.Checksum(footer, castagnoli)), []byte("MVDt"))
}

func TestLaterTrailerVersions(t *testing.T) {
	file := small(t)
	tags, payloads := sections(file)
	if !bytes.Equal(withTrailer(file, 1, 0, tags, payloads), file) {
		t.Fatal("the trailer is not laid out as documented")
	}
	payloads["NEWS"], payloads["SUMM"] = []byte("unknown"), append(payloads["SUMM"], "more"...)
	tags = append([]string{"NEWS"}, tags...)
	minor := withTrailer(file, 1, 7, tags, payloads)
	verify(t, minor)
	demotest.Same(t, demotest.Open(t, minor), demotest.Open(t, file), true)

	major := withTrailer(file, 2, 0, tags, payloads)
	_, opened := demo.NewReader(at(major))
	_, repaired := demo.Repair(io.Discard, bytes.NewReader(major), int64(len(major)))
	if !errors.Is(opened, demo.ErrVersion) || !errors.Is(repaired, demo.ErrVersion) {
		t.Errorf("a later major version: %v and %v", opened, repaired)
	}
}

func TestVerifyWorksTheTrailerOutAgain(t *testing.T) {
	file := small(t)
	for want, c := range map[string]struct {
		tag    string
		offset int
	}{
		"decoded state": {"RUNS", 20 + 28},
		"its runs":      {"RUNS", 20 + 12},
		"it counts":     {"SUMM", 0},
		"configstrings": {"CSTR", 6},
	} {
		tags, payloads := sections(file)
		payloads[c.tag][c.offset]++
		if _, err := demo.Verify(at(withTrailer(file, 1, 0, tags, payloads))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// countingFile fails once it has given some bytes.
type countingFile struct {
	data  []byte
	given int
	limit int
}

var errStore = errors.New("the store is away")

func (c *countingFile) ReadAt(p []byte, offset int64) (int, error) {
	if c.given += len(p); c.given > c.limit {
		return 0, errStore
	}
	return bytes.NewReader(c.data).ReadAt(p, offset)
}

func TestFailureToReadIsNotDamage(t *testing.T) {
	for _, data := range [][]byte{demotest.Capture(t, "duel.mvd"), demotest.Capture(t, "duel.tvd"), demotest.Capture(t, "duel.q3raw.zst")} {
		if _, err := demo.Verify(&countingFile{data: data, limit: len(data) * 3 / 4}, int64(len(data))); !errors.Is(err, errStore) || isContentError(err) {
			t.Errorf("verify: %v", err)
		}
	}
	engine := demotest.Capture(t, "restarts.mvd")
	for _, data := range [][]byte{engine, demotest.Convert(t, demotest.Open(t, engine))} {
		if _, err := demo.Repair(io.Discard, &countingFile{data: data, limit: 200_000}, int64(len(data))); !errors.Is(err, errStore) {
			t.Errorf("repair: %v", err)
		}
	}
}

func TestInfoAndSeekReadLittle(t *testing.T) {
	data := demotest.Repeat(t, "restarts", 5)
	r, err := demo.NewReader(&countingFile{data: data, limit: len(data) / 16}, int64(len(data)))
	must(t, err)
	s, err := r.Summary()
	must(t, err)
	must(t, r.Seek(s.Duration-time.Minute))
	must(t, r.Next(new(demo.Frame)))
}
