// Package export plays exported demos in Debian's OpenArena client.
//
// The client runs its whole game code and draws nothing, which is many times
// quicker. With MVD_SCREENSHOTS=DIR it draws, and leaves a picture of each demo there.
package export

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Where Debian's openarena puts things.
const (
	engine     = "/usr/lib/ioquake3/ioquake3"
	baseFolder = "/usr/lib/openarena"
	quake3Code = "/usr/lib/ioquake3/baseq3"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startDisplay returns the name of an X display that listens on no network.
func startDisplay(t *testing.T) string {
	if _, err := os.Stat(baseFolder); err != nil {
		testbed.Missing(t, "openarena (make test installs it)")
	}
	server := proc.Start(t, exec.Command(testbed.Program(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24"))
	t.Cleanup(func() { server.Term() }) // so that it removes its socket
	number := regexp.MustCompile(`(?m)^(\d+)\n`)
	server.Await("the display is ready", func() bool { return number.MatchString(server.Log()) })
	return ":" + number.FindStringSubmatch(server.Log())[1]
}

var (
	completed = regexp.MustCompile(`(?m)^(\d+) frames [\d.]+ seconds`)
	complaint = regexp.MustCompile(`(?m)^.*(ERROR:|Delta from invalid|too old|truncated|Illegible|Unknown client game command|CL_GetSnapshot).*$`)
)

// quake3Folder returns a base folder with ioquake3's own baseq3 code, and OpenArena's maps and models in place of Quake 3's.
func quake3Folder(t *testing.T) string {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "baseoa"), 0o750))
	files, err := filepath.Glob(filepath.Join(baseFolder, "baseoa", "*.pk3"))
	must(t, err)
	code, err := filepath.Glob(filepath.Join(quake3Code, "*.so"))
	must(t, err)
	for _, file := range append(files, code...) {
		must(t, os.Symlink(file, filepath.Join(folder, "baseoa", filepath.Base(file))))
	}
	return folder
}

// play exports a view and plays it to its end. It returns the frames drawn and the console's text.
func play(t *testing.T, display, file string, flags ...string) (int, string) {
	t.Helper()
	home := t.TempDir()
	demos := filepath.Join(home, "baseoa", "demos")
	must(t, os.MkdirAll(demos, 0o750))
	mvdtest.CLI{}.OK(t, append([]string{"convert", file, filepath.Join(demos, "view.dm_71")}, flags...)...)

	base := baseFolder
	if slices.Contains(flags, "--baseq3") {
		base = quake3Folder(t)
	}
	pictures := os.Getenv("MVD_SCREENSHOTS")
	settings := "r_mode 0\nr_picmip 4\nr_norefresh 1\ncg_draw2D 0"
	script := "demo view\n"
	if pictures != "" {
		settings, script = "r_mode 3", "demo view\nwait 150\n+scores\nwait 50\nscreenshotJPEG view\n"
	}
	settings += "\ns_initsound 0\ncl_motd 0\nr_fullscreen 0\ncl_renderer opengl1\ntimedemo 1\nnextdemo quit\ndeveloper 1\ncom_introplayed 1"
	config := "set " + strings.ReplaceAll(settings, "\n", "\nset ") + "\n"
	must(t, os.WriteFile(filepath.Join(home, "baseoa", "autoexec.cfg"), []byte(config), 0o600))
	must(t, os.WriteFile(filepath.Join(home, "baseoa", "play.cfg"), []byte(script), 0o600))

	cmd := exec.Command(engine, "+set", "net_enabled", "0", "+set", "ttycon", "0", "+set", "com_basegame", "baseoa",
		"+set", "com_protocol", "71", "+set", "com_legacyprotocol", "71",
		"+set", "fs_basepath", base, "+set", "vm_cgame", "0", "+set", "vm_ui", "0", "+set", "fs_homepath", home, "+exec", "play.cfg")
	cmd.Env = proc.Env("DISPLAY="+display, "HOME="+home, "SDL_VIDEODRIVER=x11", "LP_NUM_THREADS=1")
	client := proc.Start(t, cmd)
	// After an error the client waits in its menu.
	client.Await("the demo ends", func() bool { return completed.MatchString(client.Log()) || complaint.MatchString(client.Log()) })
	if line := complaint.FindString(client.Log()); line != "" {
		t.Fatalf("the client says: %s", line)
	}
	if status := client.Wait(); status != 0 {
		t.Fatalf("the client exited %d", status)
	}
	if pictures != "" {
		picture, err := os.ReadFile(filepath.Join(home, "baseoa", "screenshots", "view.jpg"))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(pictures, filepath.Base(t.Name())+".jpg"), picture, 0o600))
	}
	frames, err := strconv.Atoi(completed.FindStringSubmatch(client.Log())[1])
	must(t, err)
	return frames, client.Log()
}

// span returns the game time from a slot's first frame in a range to its last.
func span(t *testing.T, path string, slot int, from, to time.Duration) time.Duration {
	file, err := demo.NewSource(testbed.Content(t, path))
	must(t, err)
	var times []time.Duration
	must(t, demo.Each(file, func(f *demo.Frame) error {
		if f.Player(slot) != nil && f.Elapsed >= from && f.Elapsed <= to {
			times = append(times, f.Elapsed)
		}
		return nil
	}))
	return times[len(times)-1] - times[0]
}

func TestRealClientPlaysExports(t *testing.T) {
	display := startDisplay(t)
	for _, c := range []struct {
		name, file string
		slot       int
		from, to   time.Duration
		restarts   int
	}{
		{"tap", filepath.Join(testbed.Root(t), "cmd/mvd-server/internal/sample/match.mvd"), 2, 0, time.Hour, 0},
		{"restarts", "restarts.q3raw.zst", 6, 0, 60 * time.Second, 1},
		{"ffa-64", "ffa-64.q3raw.zst", 40, 0, time.Hour, 0},
		{"long-ffa-64", "long-ffa-64.q3raw.zst", 40, 20 * time.Second, 28 * time.Second, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !filepath.IsAbs(c.file) {
				c.file = testbed.Capture(t, c.file)
			}
			frames, console := play(t, display, c.file, "--player", strconv.Itoa(c.slot), "--from", c.from.String(), "--to", c.to.String())
			// A timedemo draws a frame for each 50 ms that has begun.
			if want := int((span(t, c.file, c.slot, c.from, c.to) + 49*time.Millisecond) / (50 * time.Millisecond)); frames != want {
				t.Errorf("the client drew %d frames, want %d", frames, want)
			}
			if got := strings.Count(console, ": map_restart"); got != c.restarts {
				t.Errorf("the client ran map_restart %d times, want %d", got, c.restarts)
			}
		})
	}
}

func TestQuake3sOwnClientPlaysAViewMadeForIt(t *testing.T) {
	frames, console := play(t, startDisplay(t), testbed.Capture(t, "duel.mvd"), "--player", "1", "--baseq3", "--from", "1s", "--to", "7s")
	if boards := strings.Count(console, ": scores 2 "); frames < 119 || boards < 6 {
		t.Errorf("in 6 s the client drew %d frames, and got %d scoreboards", frames, boards)
	}
}

// A real match is given a pause, a flood of commands, a long configstring, and time that jumps back.
func TestRealClientPlaysAnAwkwardMatch(t *testing.T) {
	display, path := startDisplay(t), filepath.Join(t.TempDir(), "awkward.mvd")
	src, err := demo.NewSource(testbed.Content(t, filepath.Join(testbed.Root(t), "cmd/mvd-server/internal/sample/match.mvd")))
	must(t, err)
	src, err = demo.Clip(src, 20*time.Second, 40*time.Second)
	must(t, err)
	const flood = 200
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	w, err := demo.NewWriter(file, src.Header())
	must(t, err)
	n, lag := 0, int32(0)
	must(t, demo.Each(src, func(f *demo.Frame) error {
		switch n++; {
		case n == 5:
			f.Configstrings = append(f.Configstrings, demo.Configstring{Index: 900, Value: bytes.Repeat([]byte("x"), demo.MaxConfigstringLength)})
			for range flood {
				f.Commands = append(f.Commands, demo.Command{Target: demo.Everyone, Text: []byte("print \"\nflood\n\"")})
			}
		case n > 10 && n < 50:
			lag += 50
		case n == 120:
			lag += 10_000
		}
		f.ServerTime -= lag
		return w.Write(f)
	}))
	must(t, w.Close())

	_, console := play(t, display, path, "--player", "2")
	printed := len(regexp.MustCompile(`serverCommand: \d+ : print "\s+flood`).FindAllString(console, -1))
	if loads := strings.Count(console, "CL_InitCGame:"); loads != 2 || printed != flood || !strings.Contains(console, ": bcs2 900") {
		t.Errorf("the client loaded the game %d times and ran %d of %d commands, or missed the configstring", loads, printed, flood)
	}
}
