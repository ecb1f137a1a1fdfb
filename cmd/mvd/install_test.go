package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

// host is a game server's machine. integration/release installs the real tap into the real game.
type host struct {
	t                      *testing.T
	home, mod, token, taps string
}

func newHost(t *testing.T) host {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the taps are for Linux on x86")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	h := host{t: t, home: home, mod: filepath.Join(home, ".q3a", "cpma"), token: filepath.Join(home, "eu-1.token"), taps: t.TempDir()}
	h.must(os.MkdirAll(h.mod, 0o750))
	writeFile(t, h.token, []byte("\uFEFFsecret\r\n"))
	h.compile(filepath.Join(h.taps, "64"), "-m64", "vmMain", "mvd_tap")
	h.compile(filepath.Join(h.taps, "32"), "-m32", "vmMain", "mvd_tap")
	return h
}

func (h host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// compile makes a library that exports some names, and returns its bytes.
func (h host) compile(path, arch string, names ...string) []byte {
	h.t.Helper()
	cc := exec.Command(testbed.Program(h.t, "cc"), arch, "-shared", "-nostdlib", "-xc", "-", "-o", path)
	cc.Stdin = strings.NewReader("int " + strings.Join(names, "=1,") + "=1;")
	if out, err := cc.CombinedOutput(); err != nil {
		h.t.Fatalf("%v: %s", err, out)
	}
	return readFile(h.t, path)
}

func (h host) in(name string) string { return filepath.Join(h.mod, name) }

func (h host) install(want int, args ...string) (stdout, stderr string) {
	h.t.Helper()
	return expectExit(h.t, want, append([]string{"install", "--tap", filepath.Join(h.taps, "64"), "--tap", filepath.Join(h.taps, "32")}, args...)...)
}

func (h host) wantFile(path string, want []byte) {
	h.t.Helper()
	if got := readFile(h.t, path); !bytes.Equal(got, want) {
		h.t.Errorf("%s holds %.400q, want %.400q", path, got, want)
	}
}

// files returns everything in the home folder.
func (h host) files() map[string]string {
	all := map[string]string{}
	h.must(filepath.WalkDir(h.home, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		all[path] = string(content)
		return err
	}))
	return all
}

func TestInstallWritesTapsAndSettings(t *testing.T) {
	h := newHost(t)
	t.Setenv("MVD_ADDR", "elsewhere.example.org")
	t.Chdir(h.home)
	out, notes := h.install(exitDone, ".q3a/cpma/", "--addr", "a.example.org, b.example.org", "--tls", "--server", "eu-1", "--token-file", "eu-1.token")
	if out != "exec mvd-eu-1.cfg\n" || strings.Contains(notes, "secret") {
		t.Errorf("it printed %q and %q", out, notes)
	}
	for name, bits := range map[string]string{"qagamex86_64.so": "64", "qagamex64.so": "64", "qagamei386.so": "32", "qagamex86.so": "32"} {
		h.wantFile(h.in(name), readFile(t, filepath.Join(h.taps, bits)))
	}
	spill := filepath.Join(h.home, ".local/state/mvd-spill/mvd-eu-1")
	_, config, _ := strings.Cut(string(readFile(t, h.in("mvd-eu-1.cfg"))), "\n")
	if want := `set vm_game "0"
set sv_mvdaddr "a.example.org, b.example.org"
set sv_mvdtls "1"
set sv_mvdca ""
set sv_mvdserver "eu-1"
set sv_mvdtokenfile "` + h.token + `"
set sv_mvdspill "` + spill + `"
set sv_mvdfixed "1"
`; config != want {
		t.Errorf("the cfg is\n%s\nwant\n%s", config, want)
	}
	h.wantFile(h.token+".fixed", []byte("sv_mvdaddr=a.example.org, b.example.org\nsv_mvdtls=1\nsv_mvdca=\n"))
	if entries, _ := os.ReadDir(h.mod); len(entries) != 5 {
		t.Errorf("the mod's folder has %v", entries)
	}

	before := h.files()
	if _, made := before[spill]; !made {
		t.Error("there is no spill folder")
	}
	if again, _ := h.install(exitDone, h.mod); again != out || !maps.Equal(h.files(), before) {
		t.Errorf("installing with no settings changed something, or printed %q", again)
	}
}

func TestInstallFixesTheTokenThatALinkLeadsTo(t *testing.T) {
	h := newHost(t)
	link := filepath.Join(h.home, "current.token")
	h.must(os.Symlink(filepath.Base(h.token), link))
	h.install(exitDone, h.mod, "--addr", "a.example.org", "--server", "eu-1", "--token-file", link)
	h.wantFile(h.token+".fixed", []byte("sv_mvdaddr=a.example.org\nsv_mvdtls=0\nsv_mvdca=\n"))
}

func TestInstallKeepsServersOfOneFolderApart(t *testing.T) {
	h := newHost(t)
	var lines []string
	for _, id := range []string{"", "eu-1", "host:1", "host_1", "../;x", strings.Repeat("é", 50), strings.Repeat("é", 51)} {
		line, _ := h.install(exitDone, h.mod, "--server", id)
		name := strings.TrimSpace(strings.TrimPrefix(line, "exec "))
		if !strings.Contains(string(readFile(t, h.in(name))), `sv_mvdserver "`+id+`"`) || len(name) > 63 || strings.ContainsAny(name, "/;: ") || slices.Contains(lines, line) {
			t.Errorf("the server %q got %q, after %q", id, line, lines)
		}
		lines = append(lines, line)
	}
}

func TestInstallNeverDestroysAGame(t *testing.T) {
	h := newHost(t)
	neutral := h.compile(h.in("qagame.so"), "-m32", "vmMain")
	var versions [][]byte
	for _, version := range []string{"first", "second", "third"} {
		versions = append(versions, h.compile(h.in("qagamex86_64.so"), "-m64", "vmMain", version))
		h.install(exitDone, h.mod)
		h.install(exitDone, h.mod)
	}
	h.wantFile(h.in("qagamex86_64.real.so"), versions[2])
	h.wantFile(h.in("qagamex86_64.real.so.1"), versions[0])
	h.wantFile(h.in("qagamex86_64.real.so.2"), versions[1])
	h.wantFile(h.in("qagame.real.so"), neutral)
	h.wantFile(h.in("qagame.so"), readFile(t, filepath.Join(h.taps, "32")))

	// A link to a game is kept as a link, and nothing is written through it.
	shared := filepath.Join(h.home, "shared.so")
	game := h.compile(shared, "-m64", "vmMain")
	h.must(os.Remove(h.in("qagamex64.so")))
	h.must(os.Symlink(shared, h.in("qagamex64.so")))
	h.install(exitDone, h.mod)
	h.wantFile(shared, game)
	h.wantFile(h.in("qagamex64.real.so"), game)
}

func TestInstallRefusesAndChangesNothing(t *testing.T) {
	h := newHost(t)
	root := filepath.Dir(h.mod)
	h.install(exitDone, h.mod, "--server", "old", "--addr", "mvd.example.org")
	h.must(os.Mkdir(filepath.Join(root, "baseq3"), 0o750))
	inside, utf16, link := filepath.Join(root, "token"), filepath.Join(h.home, "utf16"), filepath.Join(h.home, "link")
	writeFile(t, inside, []byte("secret"))
	writeFile(t, utf16, []byte("\xff\xfes\x00"))
	h.must(os.Symlink(inside, link))
	writeFile(t, h.in("ca.pem"), readFile(t, tlstest.New(t).CAFile))
	writeFile(t, h.in("mvd-mine.cfg"), []byte("set sv_mvdauto 1\n"))
	cutOff := filepath.Join(root, "osp")
	h.must(os.Mkdir(cutOff, 0o750))
	writeFile(t, filepath.Join(cutOff, "qagamex86_64.so"), readFile(t, filepath.Join(h.taps, "64"))[:1000])
	before := h.files()

	for _, c := range []struct {
		status int
		want   string
		args   []string
	}{
		{exitFailed, "is not a folder", []string{h.mod + "x"}},
		{exitFailed, "is the engine's folder", []string{root}},
		{exitFailed, "nor a whole tap", []string{cutOff}},
		{exitFailed, "is not the tap", []string{h.mod, "--tap", h.token}},
		{exitFailed, "a second tap", []string{h.mod, "--tap", filepath.Join(h.taps, "32")}},
		{exitFailed, "was not written by mvd install", []string{h.mod, "--server", "mine", "--addr", "a"}},
		{exitFailed, "no such file", []string{h.mod, "--server", "s", "--token-file", h.token + "x"}},
		{exitFailed, "in ASCII or UTF-8", []string{h.mod, "--server", "s", "--token-file", utf16}},
		{exitFailed, "move it out of " + root, []string{h.mod, "--server", "s", "--token-file", inside}},
		{exitFailed, "move it out of " + root, []string{h.mod, "--server", "s", "--token-file", link}},
		{exitFailed, "move it out of " + root, []string{h.mod, "--ca", h.in("ca.pem")}},
		{exitFailed, "making the spill folder", []string{h.mod, "--spill", h.token}},
		{exitUsage, "would replace mvd-old.cfg", []string{h.mod, "--server", "old", "--tls"}},
		{exitUsage, "needs --server", []string{h.mod, "--token-file", h.token}},
		{exitUsage, "holds no PEM", []string{h.mod, "--ca", h.token}},
		{exitUsage, "is not HOST or HOST:PORT", []string{h.mod, "--addr", "https://mvd.example.org"}},
		{exitUsage, "more than 16", []string{h.mod, "--addr", strings.Repeat("a,", 16) + "a"}},
		{exitUsage, "cannot go in a cfg", []string{h.mod, "--server", `a";quit`}},
		{exitUsage, "cannot go in a cfg", []string{h.mod, "--spill", "a\nquit"}},
	} {
		if _, message := h.install(c.status, c.args...); !strings.Contains(message, c.want) || !maps.Equal(h.files(), before) {
			t.Errorf("%q changed a file, or did not say %q:\n%s", c.args, c.want, message)
		}
	}
}
