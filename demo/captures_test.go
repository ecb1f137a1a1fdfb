package demo_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

var (
	le   = binary.LittleEndian
	must = demotest.Must
	at   = demotest.At
)

func TestCaptures(t *testing.T) {
	for name, frames := range map[string]int{
		"duel": 600, "ctf-6v6": 340, "ffa-64": 30, "restarts": 3080, "edges": 320,
		"long-duel": 7200, "long-tdm-4v4": 9000, "long-ctf-6v6": 3600, "long-ffa-64": 1200,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			raw, engine := demotest.Capture(t, name+".q3raw.zst"), demotest.Capture(t, name+".mvd")
			ours := demotest.Convert(t, demotest.Open(t, raw))
			if !bytes.HasPrefix(ours, engine) {
				t.Fatal("the file is not the engine's up to the end of the index")
			}
			demotest.Same(t, demotest.Open(t, engine), demotest.Open(t, raw), false)
			demotest.Same(t, demotest.Open(t, ours), demotest.Open(t, raw), true)

			scanned, told := verify(t, engine), verify(t, ours)
			if scanned.HasTrailer || !told.HasTrailer || told.Summary.Frames != frames {
				t.Errorf("trailers: %v and %v; %d frames", scanned.HasTrailer, told.HasTrailer, told.Summary.Frames)
			}
			if !reflect.DeepEqual(scanned.Summary, told.Summary) {
				t.Errorf("a scan gives %+v, and the trailer %+v", scanned.Summary, told.Summary)
			}
			checkSeeks(t, engine, rand.New(rand.NewPCG(1, 0)))
			checkSeeks(t, ours, rand.New(rand.NewPCG(2, 0)))
		})
	}
}

func verify(t testing.TB, file []byte) demo.Report {
	t.Helper()
	report, err := demo.Verify(at(file))
	must(t, err)
	return report
}

// checkSeeks has one reader jump about while another reads on, and compares them
// wherever the elapsed time has just grown.
func checkSeeks(t *testing.T, file []byte, r *rand.Rand) {
	t.Helper()
	sequential, seeker := demotest.Reader(t, file), demotest.Reader(t, file)
	s, err := seeker.Summary()
	must(t, err)
	var got demo.Frame
	last := time.Duration(-1)
	must(t, demo.Each(sequential, func(want *demo.Frame) error {
		grown := want.Elapsed > last
		edge := want.Number < 2 || want.Number == s.Frames-1 || (want.Number+1)%demo.KeyframeInterval < 3 && want.Number < 400
		if last = want.Elapsed; !grown || !edge && r.IntN(s.Frames) >= 20 {
			return nil
		}
		must(t, seeker.Seek(time.Duration(r.Int64N(int64(s.Duration)+1))))
		must(t, seeker.Seek(want.Elapsed-time.Duration(r.IntN(2))))
		must(t, seeker.Next(&got))
		if got.Number != want.Number || got.Elapsed != want.Elapsed || !seeker.Configstrings().Equal(sequential.Configstrings()) {
			t.Fatalf("a seek to frame %d at %v gave frame %d at %v, or other configstrings", want.Number, want.Elapsed, got.Number, got.Elapsed)
		}
		return demotest.SameStates(&got, want, true)
	}))
	must(t, seeker.Seek(s.Duration+1))
	if err := seeker.Next(&got); !errors.Is(err, io.EOF) {
		t.Errorf("after a seek beyond the end: %v", err)
	}
}

func writeTVD(t testing.TB, src demo.Source) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := demo.NewTVDWriter(&file, src.Header())
	must(t, err)
	must(t, demo.Each(src, w.Write))
	must(t, w.Close())
	return file.Bytes()
}

// splitTVD returns the header, the decompressed frames and the trailer.
func splitTVD(t *testing.T, file []byte) [3][]byte {
	start, end := bytes.Index(file, []byte("\xff\xff\x28\xb5\x2f\xfd"))+2, len(file)-int(le.Uint32(file[len(file)-4:]))
	dec, err := zstd.NewReader(nil)
	must(t, err)
	defer dec.Close()
	frames, err := dec.DecodeAll(file[start:end], nil)
	must(t, err)
	return [3][]byte{file[:start], frames, file[end:]}
}

func TestTVDEqualsTrinitys(t *testing.T) {
	for _, name := range []string{"duel", "long-duel", "long-restarts"} {
		t.Run(name, func(t *testing.T) {
			theirs := demotest.Capture(t, name+".tvd")
			got, want := splitTVD(t, writeTVD(t, demotest.Open(t, demotest.Capture(t, name+".q3raw.zst")))), splitTVD(t, theirs)
			for i, part := range []string{"header", "frames", "trailer"} {
				if !bytes.Equal(got[i], want[i]) {
					t.Errorf("another %s, of %d bytes for %d", part, len(got[i]), len(want[i]))
				}
			}
			demotest.Same(t, demotest.Open(t, theirs), demotest.Open(t, demotest.Capture(t, name+".mvd")), true)
		})
	}
}

func TestSummaryOfRestarts(t *testing.T) {
	report := verify(t, demotest.Capture(t, "restarts.mvd"))
	if len(report.Notes) != 1 || report.Notes[0].Kind != demo.NoteRestart || report.Notes[0].Frame != 550 {
		t.Errorf("notes: %v", report.Notes)
	}
	// The scores are reset during the intermission, which must not show.
	s := report.Summary
	if !s.Ended || s.RedScore != 7 || s.BlueScore != 8 || s.Players[0].Score != 6 || s.Mod != "baseoa" || s.GameType != 3 {
		t.Errorf("summary: %+v", s)
	}
	if first, second := s.Players[1], s.Players[6]; first.Name != "Ayumi" || second.Slot != first.Slot || second.Joined <= first.Left {
		t.Errorf("the reused slot: %+v and %+v", first, second)
	}
}
