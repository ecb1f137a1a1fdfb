package faults

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

// Scenario P on a real file system, which fills under the catalog and the store as well as the spool.
func TestRestartOnAFullDisk(t *testing.T) {
	t.Parallel()
	const size = 16 << 20
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=16m"); err != nil {
		t.Skipf("this user may not mount a small file system: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	service := mvdtest.StartServer(t, mvdtest.Options{Data: filepath.Join(disk, "data")})
	api := mvdtest.Connect(t, service.GRPC)

	g, filler := api.Walker("s1"), filepath.Join(disk, "filler")
	g.Match("m", func() {
		g.Play(100)
		g.AwaitAcks()
		if err := os.WriteFile(filler, make([]byte, size), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
		g.Play(2000)
	})
	testbed.Eventually(t, "the spool to fail", func() bool { return strings.Contains(service.Log(), "cannot record") })
	service.Restart()
	if _, reason := service.Get("/readyz"); !strings.Contains(string(reason), "no space left") {
		t.Errorf("/readyz says %s", reason)
	}

	must(t, os.Remove(filler))
	if match, _ := api.Stored("m"); match.GetRecordings()[0].GetFrames() != 2100 || len(match.GetRecordings()[0].GetGaps()) > 0 {
		t.Errorf("%v", match)
	}
}
