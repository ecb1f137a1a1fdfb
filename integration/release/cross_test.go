package release

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

// testCrossBuilds covers what only the whole archive has. Its 64-bit tap is run by testInstall.
func testCrossBuilds(t *testing.T, unpacked string) {
	if os.Getenv("CROSS") != "1" || runtime.GOARCH != "amd64" {
		t.Skip("the cross builds take minutes (make test-dist tests them, on x86-64)")
	}
	for name, want := range map[string][]string{
		"windows-amd64/mvd.exe": {"GOOS=windows", "GOARCH=amd64"},
		"darwin-amd64/mvd":      {"GOOS=darwin", "GOARCH=amd64"},
		"darwin-arm64/mvd":      {"GOOS=darwin", "GOARCH=arm64"},
	} {
		info, err := buildinfo.ReadFile(filepath.Join(unpacked, "bin", name))
		must(t, err)
		wantText(t, name, info.String(), want...)
	}
	for name, want := range map[string][]string{
		"NOTICES":         {"mousetrap"}, // a module that only Windows needs
		"lib/mvd/NOTICES": {"OpenSSL Project", "Apache License", "Tatsuhiro Tsujikawa"},
	} {
		notices, err := os.ReadFile(filepath.Join(unpacked, name))
		must(t, err)
		wantText(t, name, string(notices), want...)
	}

	t.Run("the check refuses a tap that is not portable", func(t *testing.T) {
		sources := filepath.Join(testbed.Root(t), "clients", "c")
		out, err := exec.Command(filepath.Join(sources, "portable", "check"), filepath.Join(sources, "build", "dist", "mvd-tap.so"), "Intel 80386", "2.17").CombinedOutput()
		if err == nil {
			t.Error("it passed")
		}
		wantText(t, "its output", string(out), "the processor", "libssl.so", "the newest symbol version", "nghttp2_session_send")
	})

	t.Run("i386", func(t *testing.T) {
		// These cannot be installed beside the 64-bit ones.
		root := t.TempDir()
		unpack := exec.Command("sh", "-ec", `apt-get download ioquake3-server:i386 openarena-server:i386 zlib1g:i386
			for package in *.deb; do dpkg --extract "$package" .; done`)
		unpack.Dir = root
		run(t, unpack)
		t.Setenv("LD_LIBRARY_PATH", filepath.Join(root, "lib/i386-linux-gnu"))
		installAndRecord(t, unpacked, filepath.Join(root, "usr/lib/ioquake3/ioq3ded"), filepath.Join(root, "usr/lib/openarena-server/baseoa/qagamex86.so"))
	})
}

func wantText(t *testing.T, name, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q", name, part)
		}
	}
}
