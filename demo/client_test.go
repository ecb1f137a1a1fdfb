package demo_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/msg"
)

func gamestate(slot int, serverInfo string) message.Message {
	return message.Message{Gamestate: &message.Gamestate{Slot: slot, Configstrings: [][]byte{[]byte(serverInfo), []byte(`\sv_pure\1`)}}}
}

func snapshot(serverTime int32) message.Message {
	return message.Message{Snapshot: &message.Snapshot{ServerTime: serverTime}}
}

// withCommands numbers the commands from first.
func withCommands(m message.Message, first int32, lines ...string) message.Message {
	for i, line := range lines {
		m.Commands = append(m.Commands, message.Command{Number: first + int32(i), Text: []byte(line)})
	}
	return m
}

// outline describes each recording of a file as its map, and then the time and the commands of each frame.
func outline(t *testing.T, file []byte) string {
	t.Helper()
	recordings, err := demo.Split(at(file))
	must(t, err)
	var out strings.Builder
	for _, r := range recordings {
		src, err := demo.NewSource(r, r.Size())
		must(t, err)
		fmt.Fprintf(&out, "[%s", src.Header().Map)
		must(t, demo.Each(src, func(f *demo.Frame) error {
			fmt.Fprintf(&out, " %d", f.ServerTime)
			for _, c := range f.Commands {
				fmt.Fprintf(&out, ",%s>%d", c.Text, c.Target)
			}
			return nil
		}))
		out.WriteString("]")
	}
	return out.String()
}

// countEvents returns the maps of a demo, and its obituaries and lines of chat.
func countEvents(t *testing.T, file []byte) (maps, kills, chat int) {
	recordings, err := demo.Split(at(file))
	must(t, err)
	for _, r := range recordings {
		_, err := demo.Verify(r, r.Size())
		must(t, err)
		src, err := demo.NewSource(r, r.Size())
		must(t, err)
		var before []int
		must(t, demo.Each(src, func(f *demo.Frame) error {
			var now []int
			for slot, e := range f.Entities() {
				const obituary = 73
				if e.State[msg.EntityType] == obituary {
					if now = append(now, slot); !slices.Contains(before, slot) {
						kills++
					}
				}
			}
			before = now
			for _, c := range f.Commands {
				if slices.Contains([]string{"chat", "tchat", "mm2"}, text.Verb(c.Text)) {
					chat++
				}
			}
			return nil
		}))
	}
	return len(recordings), kills, chat
}

// The counts are those that UberDemoTools reads.
func TestDemosOfRealClients(t *testing.T) {
	if maps, kills, _ := countEvents(t, testbed.OpenArenaDemo(t)); maps != 1 || kills != 77 {
		t.Errorf("OpenArena's demo has %d maps and %d kills", maps, kills)
	}
	for name, want := range map[string][3]int{
		"baseq3-two-games.dm_68": {1, 3, 9}, "cpma-2v2.dm_68": {1, 82, 62}, "cpma-rounds.dm_68": {1, 26, 112},
		"cpma-two-maps.dm_68": {2, 87, 64}, "osp-duel.dm_68": {1, 66, 27}, "osp-tdm-4v4.dm_67": {1, 236, 221},
	} {
		t.Run(name, func(t *testing.T) {
			if maps, kills, chat := countEvents(t, demotest.HumanDemo(t, name)); [3]int{maps, kills, chat} != want {
				t.Errorf("%d maps, %d kills and %d lines of chat, want %v", maps, kills, chat, want)
			}
		})
	}
}

func urbanTerrorDemo(t testing.TB, src demo.Source, slot int) []byte {
	var file bytes.Buffer
	w := clientdemo.NewUrbanTerrorWriter(&file, src.Header().Configstrings)
	must(t, demo.Each(src, func(f *demo.Frame) error { return w.Write(f, slot) }))
	must(t, w.Close())
	return file.Bytes()
}

func TestAnExportedViewReadsBack(t *testing.T) {
	const slot = 7
	raw := demotest.Capture(t, "ctf-6v6.q3raw.zst")
	for _, write := range []func(testing.TB, demo.Source, int) []byte{demotest.ClientDemo, urbanTerrorDemo} {
		got, want := demotest.Open(t, write(t, demotest.Open(t, raw), slot)), demotest.Open(t, raw)
		if g, w := got.Header(), want.Header(); g.Map != w.Map || g.FPS != w.FPS || g.MaxClients != w.MaxClients {
			t.Errorf("the header is %+v, want %+v", g, w)
		}
		gotTable, wantTable := got.Header().Configstrings.Clone(), want.Header().Configstrings.Clone()
		var g demo.Frame
		must(t, demo.Each(want, func(w *demo.Frame) error {
			for other := range w.Players() {
				if other != slot {
					w.RemovePlayer(other)
				}
			}
			for number, e := range w.Entities() {
				if number == slot || !e.VisibleTo(slot) {
					w.RemoveEntity(number)
				}
			}
			must(t, errors.Join(got.Next(&g), gotTable.Apply(g.Configstrings), wantTable.Apply(w.Configstrings)))
			if changes := wantTable.Changes(nil, gotTable); len(changes) != 1 || changes[0].Index != demo.ConfigSystemInfo {
				t.Fatalf("frame %d: these configstrings differ: %v", w.Number, changes)
			}
			return demotest.SameStates(&g, w, false)
		}))
		if err := got.Next(&g); !errors.Is(err, io.EOF) {
			t.Errorf("after the last frame: %v", err)
		}
	}
}

func TestEachMapIsARecording(t *testing.T) {
	loading := snapshot(5)
	loading.Snapshot.Flags = message.FlagNotActive
	file := demotest.Messages(
		gamestate(1, `\mapname\skipped`), loading,
		gamestate(2, `\mapname\first`), withCommands(message.Message{}, 1, "early"), snapshot(100), withCommands(snapshot(150), 2, "map_restart"),
		withCommands(gamestate(3, `\mapname\second`), 2, "map_restart", "late"), withCommands(snapshot(10), 4, "hello"),
		gamestate(3, `\mapname\left`),
	)
	if got, want := outline(t, file), "[first 100,early>2 150,map_restart>255 150,late>2][second 10,hello>3]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "A", "")
	m.Step().ServerTime = 20 // which takes a new game state
	if got, want := outline(t, urbanTerrorDemo(t, m.Source(), 0)), "[oa_dm5 1000][oa_dm5 20]"; got != want {
		t.Errorf("Urban Terror: got %s, want %s", got, want)
	}

	tooMany := demotest.Messages(slices.Repeat([]message.Message{gamestate(0, ""), snapshot(1)}, demo.MaxRecordings+1)...)
	if _, err := demo.Split(at(tooMany)); !errors.Is(err, demo.ErrLimit) {
		t.Errorf("too many maps: %v", err)
	}
}

func TestACutOffDemoGivesItsWholeMessages(t *testing.T) {
	messages := []message.Message{gamestate(0, `\mapname\q3dm6`), snapshot(50), snapshot(100), snapshot(150)}
	file, whole := demotest.Messages(messages...), 0
	for size := range len(file) + 1 {
		boundary := size == len(demotest.Messages(messages[:whole+1]...))
		if boundary {
			whole++
		}
		src, err := demo.NewSource(at(file[:size]))
		if whole == 0 {
			if !errors.Is(err, demo.ErrTruncated) && !errors.Is(err, demo.ErrFormat) {
				t.Errorf("%d bytes: %v", size, err)
			}
			continue
		}
		must(t, err)
		s, err := demo.Summarize(src)
		_, verdict := demo.Verify(at(file[:size]))
		repaired, repairErr := demo.Repair(io.Discard, bytes.NewReader(file[:size]), int64(size))
		must(t, errors.Join(err, repairErr))
		if s.Frames != whole-1 || (len(s.Gaps) == 0) != boundary || (verdict == nil) != boundary || (len(repaired.Losses) == 0) != boundary {
			t.Errorf("%d bytes: %d frames, want %d; gaps %v; losses %v; verify says %v", size, s.Frames, whole-1, s.Gaps, repaired.Losses, verdict)
		}
	}
	if got := outline(t, append(file, make([]byte, 4096)...)); got != "[q3dm6 50 100 150]" {
		t.Errorf("with zeros at the end: %s", got)
	}
}

func TestDamageHidesNoOtherMap(t *testing.T) {
	first := []message.Message{gamestate(0, `\mapname\first`), snapshot(50)}
	file := demotest.Messages(append(first, snapshot(100), gamestate(0, `\mapname\second`), snapshot(50))...)
	damagedAt := len(demotest.Messages(first...))
	copy(file[damagedAt+8:], "\xff\xff\xff\xff\xff")
	recordings, err := demo.Split(at(file))
	must(t, err)
	if len(recordings) != 2 {
		t.Fatalf("%d recordings", len(recordings))
	}
	if _, err := demo.Verify(recordings[0], recordings[0].Size()); !errors.Is(err, demo.ErrCorrupt) || !strings.Contains(err.Error(), fmt.Sprint("frame 1 at byte ", damagedAt)) {
		t.Errorf("the first map: %v", err)
	}
	_, err = demo.Verify(recordings[1], recordings[1].Size())
	must(t, err)
}

func TestOtherGamesAreRefusedByName(t *testing.T) {
	for protocol, want := range map[int]string{73: "Quake Live", 90: "Quake Live", 91: "Quake Live demo (.dm_91)", 84: "protocol 84"} {
		// Slot 999 makes the game state invalid for Quake 3, as a real one of these games would be.
		_, err := demo.NewSource(at(demotest.Messages(gamestate(999, fmt.Sprintf(`\protocol\%d`, protocol)))))
		if !errors.Is(err, demo.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("protocol %d: %v", protocol, err)
		}
	}
}

func TestAFollowedPlayerHasAState(t *testing.T) {
	following := snapshot(50)
	following.Snapshot.Player = msg.Player{msg.PlayerClientNum: 4, msg.PlayerMoveFlags: msg.FollowFlag | 1, msg.PlayerPersistant: 9}
	frames := demotest.Load(t, demotest.Open(t, demotest.Messages(gamestate(0, ""), following, snapshot(100)))).Frames
	if f := frames[0]; f.PlayerMask() != 1|1<<4 || *f.Player(0) != following.Snapshot.Player || f.Player(4).Score() != 9 || f.Player(4)[msg.PlayerMoveFlags] != 1 {
		t.Errorf("while following: players %b", f.PlayerMask())
	}
	if mask := frames[1].PlayerMask(); mask != 1 {
		t.Errorf("afterwards: players %b", mask)
	}
}

func TestTheMarkOfOneViewIsNeverLost(t *testing.T) {
	file := demotest.Messages(gamestate(5, ""), snapshot(50), withCommands(snapshot(100), 1, `cs 1 "\sv_pure\0\sv_token\x"`), snapshot(150))
	mvd := demotest.Convert(t, demotest.Open(t, file))
	clip, err := demo.Clip(demotest.Open(t, mvd), demo.Step(50, 150), 0)
	must(t, err)
	for name, src := range map[string]demo.Source{
		"the demo": demotest.Open(t, file), "mvd": demotest.Open(t, mvd), "no trailer": demotest.Open(t, withoutTrailer(mvd)),
		"tvd": demotest.Open(t, writeTVD(t, demotest.Open(t, file))), "a public clip": public.Source(clip),
		"a view": demotest.Open(t, demotest.ClientDemo(t, demotest.Open(t, file), 5)),
	} {
		table := src.Header().Configstrings
		slot, ok := table.ViewOf()
		s, err := demo.Summarize(src)
		if info := string(table.Get(demo.ConfigSystemInfo)); slot != 5 || !ok || !s.OneView || err != nil || strings.Count(info, "viewOf") != 1 || !strings.Contains(info, `\sv_pure\`) {
			t.Errorf("%s: slot %d, %v, %v, system info %q: %v", name, slot, ok, s.OneView, info, err)
		}
	}
	if demotest.Open(t, demotest.Capture(t, "duel.mvd")).Header().OneView() {
		t.Error("a server's recording has the mark")
	}
}

func FuzzClientDemo(f *testing.F) {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "A", "")
	demotest.Join(m.Step(), 1, strings.Repeat("B", 1000), "")
	demotest.Send(m.Step(), "print hello", demo.Everyone)
	m.Step().ServerTime = 0
	f.Add(demotest.ClientDemo(f, m.Source(), 0))
	f.Add(urbanTerrorDemo(f, m.Source(), 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		recordings, err := demo.Split(at(data))
		if err != nil && !isContentError(err) {
			t.Fatal(err)
		}
		for _, r := range recordings {
			part, err := io.ReadAll(r)
			must(t, err)
			checkFile(t, part)
			checkRepair(t, part)
		}
	})
}

// BenchmarkReadClientDemo reads one player's view of a 4v4 that lasts 15 minutes, and one that lasts an hour.
// As the commands do, it first goes through the file to find its maps.
func BenchmarkReadClientDemo(b *testing.B) {
	for _, minutes := range []int{15, 60} {
		b.Run(fmt.Sprintf("%dmin", minutes), func(b *testing.B) {
			file := demotest.ClientDemo(b, demotest.Open(b, demotest.Repeat(b, "long-tdm-4v4", minutes/5)), 3)
			liveHeap := func() float64 {
				var m runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&m)
				return float64(m.HeapAlloc)
			}
			idle := liveHeap()
			var src demo.Source
			for b.Loop() {
				recordings, err := demo.Split(at(file))
				must(b, err)
				src, err = demo.NewSource(recordings[0], recordings[0].Size())
				must(b, err)
				must(b, demo.Each(src, func(*demo.Frame) error { return nil }))
			}
			b.ReportMetric((liveHeap()-idle)/1e3, "live-kB")
			runtime.KeepAlive(src)
		})
	}
}
