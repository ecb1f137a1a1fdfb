// Package release unpacks the archive of make dist elsewhere, and uses it as its reader would.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

func TestArchive(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the C library needs Linux")
	}
	testbed.Program(t, "pkg-config")
	dist, home := t.TempDir(), t.TempDir()
	grpc, http := testbed.FreeAddr(t), testbed.FreeAddr(t)
	release := "mvd-v9.9.9-linux-" + runtime.GOARCH
	unpacked := filepath.Join(home, release)
	command := func(dir, script string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, proc.Env("MAKEFLAGS=", "DIST="+dist, "UNPACKED="+unpacked, "MVD_ADDR="+grpc)
		return cmd
	}
	sh := func(dir, script string) string {
		t.Helper()
		out, err := command(dir, script).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}

	sh(testbed.Root(t), `make dist VERSION=v9.9.9 CROSS="${CROSS:-0}"`)
	sh(dist, `sha256sum --check *.sha256`)
	sh(home, `tar -xzf "$DIST"/*.tar.gz`)
	if out := sh(unpacked, `bin/mvd --version; bin/mvd-server --version`); strings.Count(out, "v9.9.9") != 2 {
		t.Errorf("the versions are %q", out)
	}
	for _, name := range []string{"LICENSE", "NOTICES", "docs/cli.md", "deploy/mvd-server.service", "proto/mvd/v1/stream.proto", "share/mvd/sv_mvd.c"} {
		if info, err := os.Stat(filepath.Join(unpacked, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
	if out := sh(unpacked, `nm -D --defined-only lib/mvd/mvd-tap.so`); !strings.Contains(out, "vmMain") || !strings.Contains(out, "dllEntry") {
		t.Errorf("the tap is not a game library:\n%s", out)
	}

	t.Run("install", func(t *testing.T) { testInstall(t, unpacked) })
	t.Run("cross builds", func(t *testing.T) { testCrossBuilds(t, unpacked) })

	server := proc.Start(t, command(home, `exec env -i "$UNPACKED"/bin/mvd-server --grpc `+grpc+` --http `+http))
	sh(home, `cc "$UNPACKED"/share/mvd/circle.c -o circle -lm $(PKG_CONFIG_PATH="$UNPACKED"/lib/pkgconfig pkg-config --cflags --libs mvd)`)
	sh(home, `./circle "$MVD_ADDR" circle`)
	mvdtest.Connect(t, grpc).Stored("circle")
	sh(home, `"$UNPACKED"/bin/mvd get circle -o circle.mvd; "$UNPACKED"/bin/mvd verify circle.mvd; test -d mvd-data`)
	if code := server.Term(); code != 0 {
		t.Errorf("the service exited %d", code)
	}
}
