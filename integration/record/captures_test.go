// Package record drives the real commands, from a stream to a downloaded file.
package record

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

var captures = []string{"duel", "ctf-6v6", "ffa-64", "restarts", "edges"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

func raw(t *testing.T, capture string) string { return testbed.Capture(t, capture+".q3raw.zst") }

func TestConvertGivesTheEnginesBytes(t *testing.T) {
	t.Parallel()
	cli := mvdtest.CLI{Dir: t.TempDir()}
	for _, name := range captures {
		cli.OK(t, "convert", raw(t, name), name+".mvd")
		if !bytes.HasPrefix(readFile(t, cli.Dir, name+".mvd"), mvdtest.EngineFile(t, name)) {
			t.Errorf("%s differs before the end of its index", name)
		}
	}
}

func TestStreamingGivesTheEnginesFrames(t *testing.T) {
	t.Parallel()
	cli := mvdtest.StartServer(t, mvdtest.Options{}).CLI()
	cli.Dir = t.TempDir()
	for _, form := range []string{"--whole-frames=false", "--whole-frames=true"} {
		var streams []*mvdtest.Command
		for _, name := range captures {
			streams = append(streams, cli.Start(t, "stream", raw(t, name), "--server", name, "--match", name+form, "--speed", "0", form))
		}
		for i, name := range captures {
			if r := streams[i].Result(); r.Code != 0 {
				t.Fatalf("%s %s: %+v", name, form, r)
			}
			cli.OK(t, "get", name+form, "-o", "got.mvd")
			cli.OK(t, "verify", "got.mvd")
			if !bytes.Equal(mvdtest.FrameBytes(t, readFile(t, cli.Dir, "got.mvd")), mvdtest.FrameBytes(t, mvdtest.EngineFile(t, name))) {
				t.Errorf("%s %s: the frames differ", name, form)
			}
		}
	}
}
