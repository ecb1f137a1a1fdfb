package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

func start(t *testing.T, flags ...string) (*mvdtest.Server, mvdtest.API) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: flags})
	return server, mvdtest.Connect(t, server.GRPC)
}

// A player's name holds bytes that are not UTF-8. The file keeps them, and lists and JSON stay valid.
func TestNameThatIsNotText(t *testing.T) {
	server, api := start(t)
	const name = "\xff\xd0\"%\x1b[2J"
	g := api.Walker("s1")
	g.Match("m", func() { g.Play(3, demo.Configstring{Index: 544, Value: []byte(`n\` + name + `\t\0`)}) })
	match, _ := api.Stored("m")
	if got := match.GetRecordings()[0].GetPlayers()[0].GetRawName(); string(got) != name {
		t.Errorf("the name is %q", got)
	}
	if code, list := server.Get("/v1/matches"); code != http.StatusOK || !json.Valid(list) || !json.Valid([]byte(server.CLI().OK(t, "list", "--json"))) {
		t.Error("a list is not JSON")
	}
	if out := server.CLI().OK(t, "get", "m"); !strings.Contains(out, `"%\x1b[2J`) {
		t.Errorf("the name is printed as in %q", out)
	}
}

// Three matches start and stop without a map load between them, and each gets a valid file.
func TestThreeMatchesOnOneMap(t *testing.T) {
	_, api := start(t)
	g := api.Walker("s1")
	for i := range 3 {
		g.Play(7)
		g.Match(fmt.Sprint(i), func() { g.Play(200) })
	}
	for i := range int32(3) {
		_, files := api.Stored(fmt.Sprint(i))
		if times := mvdtest.ServerTimes(t, files[0]); len(files) != 1 || len(times) != 200 || times[0] != (207*i+8)*50 {
			t.Errorf("match %d has %d files, and %d frames from time %d", i, len(files), len(times), times[0])
		}
	}
}

// Two servers start unnamed matches on the same map in the same second, and none overwrites another.
// The first server does it twice, so even its id and the time are the same.
func TestUnnamedMatchesInOneSecond(t *testing.T) {
	_, api := start(t)
	first, second := api.Walker("s1"), api.Walker("s2")
	for i, g := range []*mvdtest.Walker{first, second, first} {
		g.Match("", func() { g.Play(i + 1) })
	}
	first.Quit()
	second.Quit()
	var lengths []int
	for match, err := range api.Matches(t.Context(), nil) {
		must(t, err)
		_, files := api.Stored(match.GetMatchId())
		lengths = append(lengths, len(mvdtest.ServerTimes(t, files[0])))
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

// Ids that are awkward as file names or in URLs each start, stop and download, under distinct and safe names.
func TestAwkwardMatchIDs(t *testing.T) {
	server, api := start(t, "--pre-roll", "0s")
	cli, folder := server.CLI(), t.TempDir()
	var games []*mvdtest.Walker
	for i, id := range awkwardIDs {
		if got := cli.OK(t, "start", id, "--server", fmt.Sprint(i)); got != id+"\n" {
			t.Errorf("%q was started as %q", id, got)
		}
		games = append(games, api.Walker(fmt.Sprint(i)))
	}
	for i, g := range games {
		testbed.Eventually(t, "the server to be in its match", func() bool { return g.Status().MatchID != "" })
		g.Play(i + 1)
	}
	for i, id := range awkwardIDs {
		games[i].AwaitAcks()
		cli.OK(t, "stop", id)
	}
	for i, id := range awkwardIDs {
		path := strings.TrimSpace(cli.OK(t, "get", id, "-o", folder))
		match, _ := api.Stored(id)
		file := readFile(t, path)
		if _, linked := server.Get(match.GetRecordings()[0].GetDownloadUrl()); len(mvdtest.ServerTimes(t, file)) != i+1 || !bytes.Equal(file, linked) {
			t.Errorf("%q gives another match's file", id)
		}
	}
	if saved, stored := wantPortable(t, folder), wantPortable(t, server.Data); saved != len(awkwardIDs) || stored != saved {
		t.Errorf("%d files were saved, and %d stored", saved, stored)
	}
}

// Configstrings up to the limit come back exactly, and a longer one is refused with the limit's name.
// TestBadStreams has the service's own refusal.
func TestConfigstringLengths(t *testing.T) {
	_, api := start(t)
	g := api.Walker("s1")
	lengths := []int{999, 0, 1000, 1024, 8191}
	g.Match("m", func() {
		for _, n := range lengths {
			g.Play(1, demo.Configstring{Index: 700, Value: bytes.Repeat([]byte{0xfe}, n)})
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

// The server time starts high and jumps back, or starts below zero. The duration and seeking stay right.
func TestTimeThatJumpsOrIsNegative(t *testing.T) {
	_, api := start(t)
	g := api.Walker("s1")
	for _, times := range [][2]int32{{0x77FF0000, 350}, {-12000, -2000}} {
		id := fmt.Sprint(times[0])
		g.Match(id, func() {
			for _, g.Frame.ServerTime = range times {
				g.Play(200)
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
