package game

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed/cclient"
)

// stopwatch times a game library from outside it.
type stopwatch string

type timedFrame struct {
	serverTime int32
	game, bots time.Duration
}

func installStopwatch(t testing.TB, path, library string) stopwatch {
	t.Helper()
	// A copy, since the loader takes two links to one file for one library.
	watch, err := os.ReadFile(cclient.Build(t, cclient.Plain, "stopwatch.so"))
	must(t, err)
	must(t, os.WriteFile(path, watch, 0o600))
	must(t, os.Symlink(library, path+".game"))
	return stopwatch(path)
}

// maps returns each map's frames, without the settling ones.
func (w stopwatch) maps(t testing.TB) (maps [][]timedFrame) {
	t.Helper()
	times, err := os.ReadFile(string(w) + ".times")
	must(t, err)
	settling := 0
	for lines := bufio.NewScanner(bytes.NewReader(times)); lines.Scan(); settling-- {
		switch line := lines.Text(); {
		case line == "load":
			maps, settling = append(maps, nil), settlingFrames+1
		case line == "restart":
			settling = settlingFrames + 1
		case settling <= 0:
			var f timedFrame
			_, err := fmt.Sscan(line, &f.serverTime, &f.game, &f.bots)
			must(t, err)
			maps[len(maps)-1] = append(maps[len(maps)-1], f)
		}
	}
	return maps
}
