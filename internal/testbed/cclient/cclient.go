// Package cclient builds the C client, and plays raw captures through it in a real process.
package cclient

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/zstd"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Variant is one of the ways in which clients/c/Makefile builds.
type Variant string

// Under a sanitizer, a finding makes the program fail. Bits32 has no TLS.
const (
	Plain   Variant = ""
	Address Variant = "address" // and undefined behaviour
	Thread  Variant = "thread"
	Bits32  Variant = "32"
)

// Exit statuses of the player, besides 0 when the service has everything and 1 for a failure.
const (
	ExitSpilled     = 3 // the rest of the log is in the spill folder
	ExitUndelivered = 4 // the rest of the log is lost
)

var built sync.Map // by target

// out is where builds go, from clients/c.
const out = "../../bin/test/c"

// Build returns the path of a current build of a file such as "mvd-tap.so".
func Build(t testing.TB, variant Variant, name string) string {
	t.Helper()
	target := filepath.Join(out, string(variant), name)
	if _, done := built.Load(target); !done {
		Make(t, variant, target)
		built.Store(target, true)
	}
	return filepath.Join(sources(t), target)
}

// Make runs the C client's Makefile. All packages' tests share what it builds.
func Make(t testing.TB, variant Variant, args ...string) {
	t.Helper()
	if err := exec.Command("pkg-config", "--exists", "libnghttp2", "libssl").Run(); err != nil {
		testbed.Missing(t, "pkg-config, libnghttp2-dev or libssl-dev (make test installs them)")
	}
	// go test notes the folders that are read, and does not answer from its cache once they change.
	for _, pattern := range []string{"*/*.[ch]", "*/*/*.[ch]"} {
		if _, err := filepath.Glob(filepath.Join(sources(t), pattern)); err != nil {
			t.Fatal(err)
		}
	}
	folder := filepath.Join(sources(t), out, string(variant))
	if err := os.MkdirAll(folder, 0o750); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()

	cmd := exec.Command(testbed.Program(t, "make"), append([]string{"BUILD=" + out, "VARIANT=" + string(variant)}, args...)...)
	cmd.Dir, cmd.Env = sources(t), append(os.Environ(), "MAKEFLAGS=")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func sources(t testing.TB) string { return filepath.Join(testbed.Root(t), "clients", "c") }

// Options say what to play, and how. Only Addr is required.
type Options struct {
	Addr   string    // one or more, with commas between
	Server string    // by default "c-client"
	File   string    // a .q3raw or .q3raw.zst
	Input  io.Reader // a .q3raw in place of File; with neither, the run only backfills
	Match  string    // recorded as an exact match; without it the player only streams
	Frames int       // stops after so many
	Speed  float64   // times real speed; 0 is as fast as the service takes it
	Drop   bool      // drop frames when the buffer is full, as a game does, and do not wait
	Flush  bool      // after the last frame, call mvd_flush with no timeout, and log "flushed: " and the outcome

	BufferSize int // at least 1 MiB
	Spill      string
	SpillLimit int
	// CloseWait is how long to wait for the service after the last frame. By default, for ever.
	CloseWait time.Duration

	Token, TokenFile string
	TLS              bool
	CAFile           string

	Variant Variant
}

// Start starts the player. It exits 0 once every entry is durable, which is before the match is
// stored. Its log has the library's notices, and "played N frames, lost M" after the last frame.
func Start(t testing.TB, o Options) *proc.Process {
	t.Helper()
	var args []string
	for name, value := range map[string]any{
		"address": o.Addr, "server": cmp.Or(o.Server, "c-client"), "match": o.Match,
		"frames": o.Frames, "speed": o.Speed, "drop": o.Drop, "flush": o.Flush, "close-ms": o.CloseWait.Milliseconds(),
		"buffer": o.BufferSize, "spill": o.Spill, "spill-limit": o.SpillLimit,
		"token": o.Token, "token-file": o.TokenFile, "tls": o.TLS, "ca": o.CAFile,
	} {
		args = append(args, fmt.Sprint(name, "=", value))
	}
	cmd := exec.Command(Build(t, o.Variant, "play"), args...)
	cmd.Stdin = o.Input
	if o.File != "" {
		cmd.Stdin = Raw(t, o.File)
	}
	return proc.Start(t, cmd)
}

// Play runs the player to its end, and fails the test unless it delivered everything.
func Play(t testing.TB, o Options) {
	t.Helper()
	if player := Start(t, o); player.Wait() != 0 {
		t.Fatalf("the C client exited %d:\n%s", player.Wait(), player.Log())
	}
}

// Raw returns a capture's bytes, uncompressed.
func Raw(t testing.TB, path string) io.Reader {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(path, ".zst") {
		return bytes.NewReader(data)
	}
	// With one decoder and a plain reader it streams, and has no goroutine to close.
	raw, err := zstd.NewReader(struct{ io.Reader }{bytes.NewReader(data)}, zstd.WithDecoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}
