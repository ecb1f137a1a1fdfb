package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// game is a game server with one player, who walks.
type game struct {
	*mvdclient.Log
	t     *testing.T
	frame demo.Frame
}

var header = demo.Header{FPS: 20, MaxClients: 8, Map: "q3dm6"}

func newGame(t *testing.T, api mvdtest.API, server string) *game {
	log, err := api.OpenLog(t.Context(), server, mvdclient.LogOptions{})
	must(t, err)
	must(t, log.BeginMap(header))
	return &game{Log: log, t: t}
}

// play adds frames, of which the first sets the configstrings.
func (g *game) play(frames int, configstrings ...demo.Configstring) {
	g.t.Helper()
	for g.frame.Configstrings = configstrings; frames > 0; frames-- {
		g.frame.ServerTime += 50
		g.frame.AddPlayer(0)[0] = uint32(g.frame.ServerTime)
		must(g.t, g.WriteFrame(&g.frame))
		g.frame.Configstrings = nil
	}
}

// match records what during plays.
func (g *game) match(id string, during func()) {
	g.t.Helper()
	must(g.t, g.Start(mvdv1.StartKind_START_KIND_CONSOLE, id, nil))
	during()
	must(g.t, g.Stop())
}

func (g *game) quit() { must(g.t, g.Close(g.t.Context())) }

func start(t *testing.T, flags ...string) (*mvdtest.Server, mvdtest.API) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: flags})
	return server, mvdtest.Connect(t, server.GRPC)
}

func serverTimes(t *testing.T, file []byte) (times []int32) {
	var f demo.Frame
	for reader := mvdtest.Reader(t, file); ; times = append(times, f.ServerTime) {
		err := reader.Next(&f)
		if errors.Is(err, io.EOF) {
			return times
		}
		must(t, err)
	}
}

func fetch(t *testing.T, server *mvdtest.Server, url string) []byte {
	t.Helper()
	if strings.HasPrefix(url, "/") {
		url = server.URL + url
	}
	reply, err := server.Client.Get(url)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %.200s %v", url, reply.Status, body, err)
	}
	return body
}

// Scenario A.
func TestNameThatIsNotText(t *testing.T) {
	server, api := start(t)
	const name = "\xff\xd0\"%\x1b[2J"
	g := newGame(t, api, "s1")
	g.match("m", func() { g.play(3, demo.Configstring{Index: 544, Value: []byte(`n\` + name + `\t\0`)}) })
	match, _ := api.Stored("m")
	if got := match.GetRecordings()[0].GetPlayers()[0].GetRawName(); string(got) != name {
		t.Errorf("the name is %q", got)
	}
	if !json.Valid(fetch(t, server, "/v1/matches")) || !json.Valid([]byte(server.CLI().OK(t, "list", "--json"))) {
		t.Error("a list is not JSON")
	}
	if out := server.CLI().OK(t, "get", "m"); !strings.Contains(out, `"%\x1b[2J`) {
		t.Errorf("the name is printed as in %q", out)
	}
}

// Scenario B.
func TestThreeMatchesOnOneMap(t *testing.T) {
	_, api := start(t)
	g := newGame(t, api, "s1")
	for i := range 3 {
		g.play(7)
		g.match(fmt.Sprint(i), func() { g.play(200) })
	}
	for i := range int32(3) {
		_, files := api.Stored(fmt.Sprint(i))
		if times := serverTimes(t, files[0]); len(files) != 1 || len(times) != 200 || times[0] != (207*i+8)*50 {
			t.Errorf("match %d has %d files, and %d frames from time %d", i, len(files), len(times), times[0])
		}
	}
}

// Scenario C. The first server does it twice, so even its id and the time are the same.
func TestUnnamedMatchesInOneSecond(t *testing.T) {
	_, api := start(t)
	first, second := newGame(t, api, "s1"), newGame(t, api, "s2")
	for i, g := range []*game{first, second, first} {
		g.match("", func() { g.play(i + 1) })
	}
	first.quit()
	second.quit()
	var lengths []int
	for match, err := range api.Matches(t.Context(), nil) {
		must(t, err)
		_, files := api.Stored(match.GetMatchId())
		lengths = append(lengths, len(serverTimes(t, files[0])))
	}
	if slices.Sort(lengths); !slices.Equal(lengths, []int{1, 2, 3}) {
		t.Errorf("the matches have %v frames", lengths)
	}
}

var (
	unsafeOnWindows = regexp.MustCompile(`[<>:"\\|?*\x00-\x1f]|[. ]$|^(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	awkwardIDs      = []string{"a>b", "x..y", "../x", "a/b", "CON", "^1^7", "a b+#[1]%2F", "決勝", "Final", "final"}
)

// wantPortable returns the number of .mvd files under dir, all of which Windows could hold.
func wantPortable(t *testing.T, dir string) (files int) {
	seen := map[string]bool{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != "." && (unsafeOnWindows.MatchString(entry.Name()) || seen[strings.ToLower(path)]) {
			t.Errorf("%s would not do on Windows", path)
		}
		if seen[strings.ToLower(path)] = true; strings.HasSuffix(path, ".mvd") {
			files++
		}
		return err
	}))
	return files
}

// Scenario D.
func TestAwkwardMatchIDs(t *testing.T) {
	server, api := start(t, "--pre-roll", "0s")
	cli, folder := server.CLI(), t.TempDir()
	var games []*game
	for i, id := range awkwardIDs {
		if got := cli.OK(t, "start", id, "--server", fmt.Sprint(i)); got != id+"\n" {
			t.Errorf("%q was started as %q", id, got)
		}
		games = append(games, newGame(t, api, fmt.Sprint(i)))
	}
	for i, g := range games {
		testbed.Eventually(t, "the server to be in its match", func() bool { return g.Status().MatchID != "" })
		g.play(i + 1)
	}
	for i, id := range awkwardIDs {
		testbed.Eventually(t, "the frames to arrive", func() bool { return games[i].Status().Backlog == 0 })
		cli.OK(t, "stop", id)
	}
	for i, id := range awkwardIDs {
		path := strings.TrimSpace(cli.OK(t, "get", id, "-o", folder))
		match, _ := api.Stored(id)
		file := readFile(t, path)
		if len(serverTimes(t, file)) != i+1 || !bytes.Equal(file, fetch(t, server, match.GetRecordings()[0].GetDownloadUrl())) {
			t.Errorf("%q gives another match's file", id)
		}
	}
	if saved, stored := wantPortable(t, folder), wantPortable(t, server.Data); saved != len(awkwardIDs) || stored != saved {
		t.Errorf("%d files were saved, and %d stored", saved, stored)
	}
}

// Scenario E. TestBadStreams has the service's own refusal.
func TestConfigstringLengths(t *testing.T) {
	_, api := start(t)
	g := newGame(t, api, "s1")
	lengths := []int{999, 0, 1000, 1024, 8191}
	g.match("m", func() {
		for _, n := range lengths {
			g.play(1, demo.Configstring{Index: 700, Value: bytes.Repeat([]byte{0xfe}, n)})
		}
		err := g.WriteFrame(&demo.Frame{Configstrings: []demo.Configstring{{Index: 700, Value: make([]byte, 8192)}}})
		if !errors.Is(err, demo.ErrLimit) || !strings.Contains(err.Error(), "8191") {
			t.Errorf("8192 bytes: %v", err)
		}
	})
	_, files := api.Stored("m")
	reader := mvdtest.Reader(t, files[0])
	for _, n := range lengths {
		must(t, reader.Next(new(demo.Frame)))
		if got := reader.Configstrings().Get(700); !bytes.Equal(got, bytes.Repeat([]byte{0xfe}, n)) {
			t.Errorf("%d bytes came back as %d", n, len(got))
		}
	}
}

// Scenario G.
func TestTimeThatJumpsOrIsNegative(t *testing.T) {
	_, api := start(t)
	g := newGame(t, api, "s1")
	for _, times := range [][2]int32{{0x77FF0000, 350}, {-12000, -2000}} {
		id := fmt.Sprint(times[0])
		g.match(id, func() {
			for _, g.frame.ServerTime = range times {
				g.play(200)
			}
		})
		match, files := api.Stored(id)
		if d := match.GetRecordings()[0].GetDuration().AsDuration(); d < 398*50*time.Millisecond || d > 399*50*time.Millisecond {
			t.Errorf("from %s: the duration is %v", id, d)
		}
		reader, f := mvdtest.Reader(t, files[0]), new(demo.Frame)
		must(t, errors.Join(reader.Seek(16*time.Second), reader.Next(f)))
		if f.Elapsed != 16*time.Second || f.ServerTime != times[1]+int32(f.Number-199)*50 {
			t.Errorf("from %s: a seek gave frame %d at %v, with time %d", id, f.Number, f.Elapsed, f.ServerTime)
		}
	}
}
