package export_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/msg"
)

var must = demotest.Must

func write(ctx context.Context, w io.Writer, file []byte, o export.Options) error {
	return export.Write(ctx, w, bytes.NewReader(file), int64(len(file)), o)
}

func convert(t testing.TB, file []byte, o export.Options) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, write(t.Context(), &out, file, o))
	return out.Bytes()
}

// refused returns the text of the refusal.
func refused(t *testing.T, file []byte, o export.Options) string {
	t.Helper()
	var out bytes.Buffer
	err := write(t.Context(), &out, file, o)
	if !errors.Is(err, export.ErrOptions) || out.Len() > 0 {
		t.Fatalf("%+v: %v after %d bytes, want a refusal before the first", o, err, out.Len())
	}
	return err.Error()
}

func TestConvertingToMVDKeepsTheEnginesBytes(t *testing.T) {
	engine := demotest.Capture(t, "restarts.mvd")
	for _, name := range []string{"restarts.q3raw.zst", "restarts.mvd"} {
		file := demotest.Capture(t, name)
		streamed := convert(t, file, export.Options{Format: export.MVD})
		var seekable demotest.Buffer
		must(t, write(t.Context(), &seekable, file, export.Options{Format: export.MVD}))
		if !bytes.HasPrefix(streamed, engine) || !bytes.Equal(streamed, seekable.Data) || !demotest.Reader(t, streamed).HasTrailer() {
			t.Errorf("%s gives another file", name)
		}
	}
}

func TestClipsStandAlone(t *testing.T) {
	raw := demotest.Capture(t, "restarts.q3raw.zst")
	const from, to = 20 * time.Second, 30 * time.Second
	want := demotest.Load(t, demotest.Open(t, raw))
	want.Frames = slices.DeleteFunc(want.Frames, func(f *demo.Frame) bool {
		if f.Elapsed < from {
			must(t, want.Header.Configstrings.Apply(f.Configstrings))
		}
		return f.Elapsed < from || f.Elapsed > to
	})
	tvd := convert(t, raw, export.Options{Format: export.TVD})
	for _, file := range [][]byte{raw, demotest.Convert(t, demotest.Open(t, raw)), demotest.Capture(t, "restarts.mvd"), tvd} {
		for _, format := range []export.Format{export.MVD, export.TVD} {
			clip := convert(t, file, export.Options{Format: format, From: from, To: to})
			demotest.Same(t, demotest.Open(t, clip), want.Source(), false)
			_, err := demo.Verify(demotest.At(clip))
			must(t, err)
		}
		c := &client{t: t, rest: convert(t, file, export.Options{Format: export.DM71, Player: "=sum(1+1)", From: from, To: to})}
		if c.next(); c.time != want.Frames[0].ServerTime || !c.table.Equal(want.Header.Configstrings) || c.slot != 6 {
			t.Errorf("the view begins at %d in slot %d, or with other names and scores", c.time, c.slot)
		}
	}
}

func TestGapsAndWallTimesSurvive(t *testing.T) {
	m, _ := onePlayer()
	m.Steps(20).Gap = &demo.Gap{Lost: 1}
	m.Steps(20).Gap = &demo.Gap{Lost: 2}
	m.Steps(20)
	start := time.Unix(1e9, 0)
	file := demotest.Write(t, m.Header, func(w *demo.Writer) {
		must(t, demo.Each(m.Source(), func(f *demo.Frame) error { f.Wall = start.Add(f.Elapsed); return w.Write(f) }))
		w.Gap(demo.Gap{Lost: 3})
	})
	for want, o := range map[string]export.Options{"123": {Public: true}, "23": {From: time.Second}, "1": {To: 1500 * time.Millisecond}} {
		o.Format = export.MVD
		report, err := demo.Verify(demotest.At(convert(t, file, o)))
		must(t, err)
		got := ""
		for _, g := range report.Summary.Gaps {
			got += fmt.Sprint(g.Lost)
		}
		if got != want || !report.Summary.StartTime().Equal(start.Add(o.From)) {
			t.Errorf("%+v: gaps %s, want %s; start %v", o, got, want, report.Summary.StartTime())
		}
	}
}

func TestRefusals(t *testing.T) {
	m, _ := onePlayer()
	m.Steps(20)
	file := m.File(t)
	for want, o := range map[string]export.Options{
		"none of":         {Format: "avi"},
		"negative":        {Format: export.MVD, From: -1},
		"before it":       {Format: export.MVD, From: 2, To: 1},
		"every player":    {Format: export.TVD, Player: "2"},
		"of format dm_71": {Format: export.DM68, Baseq3: true},
		"from 1":          {Format: export.MVD, Game: -1},
	} {
		if got := refused(t, file, o); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for format, player := range map[export.Format]string{export.MVD: "", export.TVD: "", export.DM68: "2", export.CSV: "2"} {
		if got := refused(t, file, export.Options{Format: format, Player: player, From: time.Minute}); !strings.Contains(got, "lasts 1s") {
			t.Errorf("%s beyond the end: %s", format, got)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := write(ctx, io.Discard, file, export.Options{Format: format, Player: player}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s when cancelled: %v", format, err)
		}
		damaged := bytes.Clone(file)
		damaged[300] ^= 1
		if err := write(t.Context(), io.Discard, damaged, export.Options{Format: format, Player: player}); !errors.Is(err, demo.ErrChecksum) {
			t.Errorf("%s of a damaged file: %v", format, err)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]float64{"90s": 90, "1:30": 90, "1m30s": 90, "90": 90, "75:00.0": 4500, "1:02:03": 3723, "0": 0} {
		if got, err := export.ParseTime(text); err != nil || got.Seconds() != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1s", "1:60", "1:5", "1:2:3:4", "soon", "9999999999999:00"} {
		if got, err := export.ParseTime(text); !errors.Is(err, export.ErrOptions) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestPublicCopyInEveryFormat(t *testing.T) {
	const guid = "0123456789ABCDEF0123456789ABCDEF"
	m := demotest.NewMatch()
	must(t, m.Header.Configstrings.Set(544, []byte(`n\Early\id\`+guid)))
	for range 2 { // and so in the trailer's configstrings too
		f := m.Steps(160)
		demotest.Join(f, 2, "Viewer 10.1.2.3", `\id\`+guid+`\t\1`)
		demotest.Send(f, "tchat \"\x19(A^7\x19)\x19: ^5SECRET\"", 2)
		demotest.Send(f, `chat "^6console: SECRET"`, 2)
		demotest.Send(f, "chat \"A^7\x19: ^2hello\"", 2)
	}
	for _, public := range []bool{false, true} {
		for format, player := range map[export.Format]string{export.MVD: "", export.TVD: "", export.DM68: "2"} {
			file := convert(t, m.File(t), export.Options{Format: format, Player: player, Public: public})
			all := string(file)
			if format == export.DM68 {
				c := &client{t: t, rest: file}
				all += strings.Join(c.all(), "\n") + string(c.table.Get(544)) + string(c.table.Get(546))
			} else {
				all += dump(t, file, export.DumpOptions{})
			}
			for _, private := range []string{guid, "^5SECRET", "console: SECRET", "10.1.2.3"} {
				if strings.Contains(all, private) == public || !strings.Contains(all, "hello") {
					t.Errorf("%s, public %v: wrong about %q", format, public, private)
				}
			}
		}
	}
	if got := refused(t, m.File(t), export.Options{Format: export.DM68, Public: true}); strings.Contains(got, "10.1.2.3") {
		t.Errorf("the list of players has an address: %s", got)
	}
}

func TestAimTable(t *testing.T) {
	m, _ := onePlayer()
	p := m.Step().Player(2)
	p.SetVector(msg.PlayerViewAngles, [3]float32{-12.5, 179.99451, 0})
	p.SetVector(msg.PlayerOrigin, [3]float32{1, 2, 3.125})
	rows, err := csv.NewReader(bytes.NewReader(convert(t, m.File(t), export.Options{Format: export.CSV, Player: "viewer"}))).ReadAll()
	must(t, err)
	if len(rows) != 3 || strings.Join(rows[0][5:11], ",") != "pitch,yaw,roll,x,y,z" || strings.Join(rows[2][:11], ",") != "1,50,1050,2,0,-12.5,179.9945,0,1,2,3.125" {
		t.Errorf("rows: %v", rows)
	}
}

func dump(t *testing.T, file []byte, o export.DumpOptions) string {
	t.Helper()
	var out strings.Builder
	must(t, export.Dump(t.Context(), &out, bytes.NewReader(file), int64(len(file)), o))
	return out.String()
}

func TestDumpIsJSONAndTheSameFromAnywhere(t *testing.T) {
	demotest.Seeded(t, 2, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 170)
		f := m.Step()
		demotest.Join(f, 9, "\xff\xd0\x22\x25", "")
		f.Player(9)[msg.PlayerAmmo+15] = 0x1FFFF // -1 at its width
		file := m.File(t)
		all := dump(t, file, export.DumpOptions{AllConfigstrings: true})
		var last struct {
			Frame   int
			Players []struct {
				Slot int
				Name string
				Ammo []int
			}
		}
		for line := range strings.Lines(all) {
			must(t, json.Unmarshal([]byte(line), &last))
		}
		p := last.Players[bits.OnesCount64(f.PlayerMask()%(1<<9))]
		if last.Frame != 170 || p.Slot != 9 || p.Name != "ÿÐ\"%" || p.Ammo[15] != -1 {
			t.Errorf("the last line has %+v", last)
		}
		s, err := demotest.Reader(t, file).Summary()
		must(t, err)
		if tail := dump(t, file, export.DumpOptions{From: s.Duration - 500*time.Millisecond, AllConfigstrings: true}); tail == all || !strings.HasSuffix(all, tail) {
			t.Error("a dump from near the end is not the end of the whole dump")
		}
	})
}

// heapWatch notes the most live memory that it finds at every megabyte written.
type heapWatch struct {
	written int
	peak    uint64
}

func liveHeap() uint64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m.HeapAlloc
}

func (h *heapWatch) Write(p []byte) (int, error) {
	if h.written>>20 != (h.written+len(p))>>20 {
		h.peak = max(h.peak, liveHeap())
	}
	h.written += len(p)
	return len(p), nil
}

// BenchmarkView exports one player of tdm-4v4, and of that ten times over.
func BenchmarkView(b *testing.B) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dmin", 5*times), func(b *testing.B) {
			file, o := demotest.Repeat(b, "long-tdm-4v4", times), export.Options{Format: export.DM68, Player: "3"}
			idle, watch := liveHeap(), new(heapWatch)
			must(b, write(b.Context(), watch, file, o))
			for b.Loop() {
				must(b, write(b.Context(), io.Discard, file, o))
			}
			b.ReportMetric(float64(watch.peak-idle)/1e3, "live-kB")
		})
	}
}

func Example() {
	// Any io.ReaderAt will do, such as an *os.File.
	file := bytes.NewReader([]byte("Q3RW\x01\x00\x00\x00\x14\x00\x00\x00\x08\x00\x00\x00q3dm17\x00\x00" +
		"\x20\x02\x07\x00n\\Sarge\xff\xff"))

	err := export.Write(context.Background(), io.Discard, file, file.Size(), export.Options{
		Format: export.DM68,
		Player: "Doom",
		Public: true,
	})
	fmt.Println(err)
	// Output:
	// cannot export: there is no player "Doom". The players are:
	//   slot 0: Sarge (0:00 to 0:00)
}
