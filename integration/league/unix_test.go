//go:build unix

package league

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

func TestSignalEndsAServiceThatHangs(t *testing.T) {
	t.Parallel()
	stuck := filepath.Join(t.TempDir(), "cert.pem")
	if err := syscall.Mkfifo(stuck, 0o600); err != nil {
		t.Fatal(err)
	}
	server := mvdtest.NewServer(t, mvdtest.Options{Flags: []string{"--tls-cert", stuck, "--tls-key", stuck}})
	server.Launch()
	server.Await("a read that never ends", func() bool {
		writer, err := os.OpenFile(stuck, os.O_WRONLY|syscall.O_NONBLOCK, 0) // fails until there is a reader
		if err == nil {
			t.Cleanup(func() { _ = writer.Close() })
		}
		return err == nil
	})
	if code := server.Term(); code != 0 || !strings.Contains(server.Log(), "leaving before all work has ended") {
		t.Errorf("it exited %d after:\n%s", code, server.Log())
	}
}

// The catalog has the key that signs links, so whoever reads it can download any original.
func TestCatalogIsHiddenFromOtherUsers(t *testing.T) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{})
	for _, name := range []string{"catalog.db", "catalog.db-wal"} {
		info, err := os.Stat(filepath.Join(server.Data, name))
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode()&0o007 != 0 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}

// SIGQUIT ends a Go program the way a panic does.
func TestTheShippedUnitRestartsAfterACrash(t *testing.T) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{})
	server.Signal(syscall.SIGQUIT)
	unit := read(t, "deploy/mvd-server.service")
	prevented := regexp.MustCompile(fmt.Sprintf(`(?m)^RestartPreventExitStatus=.*\b%d\b`, server.Wait()))
	if !strings.Contains(unit, "\nRestart=always\n") || prevented.MatchString(unit) {
		t.Errorf("a crash exits %d, and the unit is:\n%s", server.Wait(), unit)
	}
}
