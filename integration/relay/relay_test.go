// Package relay has Debian's OpenArena client watch a match on the relay.
//
// The client draws as little as a server without cheats allows. With MVD_SCREENSHOTS=DIR it leaves pictures there.
package relay

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/tvcheck"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recordSeries stores a match of two maps, and returns them as a reader gets them.
func recordSeries(t *testing.T, api mvdtest.API) (maps []*tvcheck.Source) {
	log := must(api.OpenLog(t.Context(), "arena", mvdclient.LogOptions{Wait: true}))
	for i, name := range []string{"restarts", "duel"} {
		src := must(demo.NewSource(testbed.Content(t, testbed.Capture(t, name+".q3raw.zst"))))
		src = must(demo.Clip(src, time.Duration(1-i)*20*time.Second, 55*time.Second))
		if must(0, log.BeginMap(src.Header())); i == 0 {
			must(0, log.Start(mvdv1.StartKind_START_KIND_EXACT, "final", nil))
		}
		must(0, demo.Each(src, log.WriteFrame))
	}
	must(0, log.Stop())
	must(0, log.Close(t.Context()))
	_, files := api.Stored("final")
	for _, file := range files {
		maps = append(maps, tvcheck.Load(t, public.Source(mvdtest.Reader(t, file))))
	}
	return maps
}

var complaint = regexp.MustCompile(`(?m)^.*(ERROR|Delta from invalid|too old|Illegible|Unknown client game command|not allowed to set|Server disconnected).*$`)

type viewer struct {
	*game.Client
	t *testing.T
}

// do types a line, and waits for some text. Then it lets the client run some frames.
func (v viewer) do(line, answer string, frames int) {
	v.t.Helper()
	before := len(v.Log())
	v.Type(line)
	v.Await("the client showed "+answer, func() bool { return strings.Contains(v.Log()[before:], answer) || complaint.MatchString(v.Log()) })
	if found := complaint.FindString(v.Log()); found != "" {
		v.t.Fatalf("the client says: %s", found)
	}
	v.Command(fmt.Sprint("wait ", 2*frames)) // it runs its commands twice a frame
}

func (v viewer) picture(name string) {
	if folder := os.Getenv("MVD_SCREENSHOTS"); folder != "" {
		v.do("cg_viewsize 100; cg_draw2D 1; wait 4; screenshotJPEG "+name+"; wait 2; cg_viewsize 30; cg_draw2D 0", "Wrote", 1)
		picture := must(os.ReadFile(filepath.Join(v.Folder, "screenshots", name+".jpg")))
		must(0, os.WriteFile(filepath.Join(folder, filepath.Base(v.t.Name())+"-"+name+".jpg"), picture, 0o600))
	}
}

func TestRealClientWatches(t *testing.T) {
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--tv", "127.0.0.1:0", "--live-delay", "0s"}})
	api := mvdtest.Connect(t, server.GRPC)
	maps := recordSeries(t, api)

	t.Run("legacy", func(t *testing.T) {
		t.Parallel()
		ticket := must(api.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "final"}))
		watch(t, maps, ticket.GetCommand(), "71")
	})
	t.Run("ioquake3", func(t *testing.T) {
		t.Parallel()
		tv, line := server.CLI().Start(t, "tv", "final", "--listen", "127.0.0.1:0"), regexp.MustCompile(`/connect \S+\n`)
		tv.Await("mvd tv said what to type", func() bool { return line.MatchString(tv.Stdout()) })
		watch(t, maps, strings.TrimSpace(line.FindString(tv.Stdout())), "0")
	})
}

func watch(t *testing.T, maps []*tvcheck.Source, connect, legacyProtocol string) {
	settings := []string{"com_legacyprotocol", legacyProtocol, "com_maxfps", "40", "snaps", "40", "cg_drawTimer", "1", "cg_viewsize", "30", "cg_draw2D", "0"}
	settings = append(settings, "r_subdivisions", "90")
	if os.Getenv("MVD_SCREENSHOTS") != "" {
		settings = append(settings, "r_mode", "3", "r_picmip", "0", "r_vertexLight", "0")
	}
	v := viewer{game.StartClient(t, settings...), t}
	v.do(strings.TrimPrefix(connect, "/"), "/tv lists the commands", 1) // only the console's own input line takes the slash off
	v.do("r_subdivisions", `is:"90^7"`, 1)                              // the recorded server would have had the client overwrite that
	v.do("tv seek 0:02; wait 10; record view", "recording to", 10)
	v.do("follow 2", "", 15)
	v.picture("follow")
	v.do("+attack; wait 6; -attack", "", 15)
	v.do("tv seek 0:24; +scores", "At 0:24.", 15)
	v.picture("scores")
	v.do("-scores; tv seek -20", "At 0:", 15)
	v.do("say hello, 100% there", "hello, 100. there", 1)

	v.do("team s", "", 10)
	v.do("cg_showmiss 1; +back; +moveup; +left", "", 15)
	v.do("-moveup; -left; +moveright; +lookdown", "", 10)
	v.do("-back; -moveright; -lookdown; cg_showmiss 0", "", 1)
	v.picture("fly")
	for _, miss := range regexp.MustCompile(`Prediction miss: ([\d.]+)`).FindAllStringSubmatch(v.Log(), -1) {
		if must(strconv.ParseFloat(miss[1], 64)) > 1 {
			t.Errorf("the flight was not as the client predicted it: %s", miss[0])
		}
	}
	v.do("stoprecord; follow 1; tv speed 0.25", "", 10)
	v.do("tv pause", "Paused at", 10)
	v.picture("pause")
	v.do("tv speed 1; tv seek 0:15", "At 0:15.", 1)
	v.do("tv seek +600", "Next: final: map "+maps[1].Header.Map, 0)
	v.Await("the client loaded the next map", func() bool { return strings.Count(v.Log(), "CL_InitCGame:") == 2 })
	testbed.Eventually(t, "play on the next map", func() bool { return strings.Contains(v.Command("tv seek -60; wait 20"), "At 0:") })
	v.do("record next", "recording to", 20) // the client ends a demo at a new map
	v.do("stoprecord", "Stopped demo", 1)
	v.picture("next")
	if err := errors.Join(checkFirst(tvcheck.ReadDemo(t, v.demo("view")), maps[0]), checkNext(tvcheck.ReadDemo(t, v.demo("next")), maps[1])); err != nil {
		t.Error(err)
	}
}

func (v viewer) demo(name string) []byte {
	return must(os.ReadFile(filepath.Join(v.Folder, "demos", name+".dm_71")))
}

// checkFirst wants every snapshot to be exactly a frame.
func checkFirst(log *tvcheck.Log, source *tvcheck.Source) error {
	var story []string
	var last tvcheck.Shown
	flown := 0.0
	for i, seen := range log.Seen {
		shown, err := source.Find(seen)
		if err != nil {
			return fmt.Errorf("snapshot %d: %w", i, err)
		}
		switch {
		case i == 0 || shown.Slot != last.Slot:
			story = append(story, strconv.Itoa(shown.Slot))
		case shown.Number < last.Number:
			story = append(story, "back")
		case shown.Number > last.Number+300:
			story = append(story, "forth")
		case shown.Slot < 0:
			from, to := log.Seen[i-1].Player.Origin(), seen.Player.Origin()
			flown += math.Hypot(float64(to[0]-from[0]), float64(to[1]-from[1]))
		}
		last = shown
	}
	if got, want := strings.Join(story, " "), "0 2 3 forth back -1"; got != want || log.Maps != 1 || flown < 100 {
		return fmt.Errorf("the demo goes %q, want %q; it has %d maps, and %.0f units of flight", got, want, log.Maps, flown)
	}
	return nil
}

func checkNext(log *tvcheck.Log, source *tvcheck.Source) error {
	for i, seen := range log.Seen {
		if _, err := source.Find(seen); err != nil {
			return fmt.Errorf("snapshot %d, of the next map: %w", i, err)
		}
	}
	if len(log.Seen) < 5 {
		return fmt.Errorf("the demo has %d snapshots of the next map", len(log.Seen))
	}
	return nil
}
