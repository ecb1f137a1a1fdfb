package mvdtest

import (
	"context"
	"testing"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// WalkerMap is the map on which a [Walker] begins.
var WalkerMap = demo.Header{FPS: 20, MaxClients: 8, Map: "q3dm6"}

// Walker is the least game server: one player, and a clock that moves 50 ms a frame.
type Walker struct {
	*mvdclient.Log
	Frame demo.Frame // the last one played
	// Crash drops the connection and all that was not delivered.
	Crash context.CancelFunc

	t testing.TB
}

// Walker connects a game server.
func (a API) Walker(serverID string) *Walker {
	a.t.Helper()
	ctx, crash := context.WithCancel(a.t.Context())
	log, err := a.OpenLog(ctx, serverID, mvdclient.LogOptions{})
	w := &Walker{Log: log, Crash: crash, t: a.t}
	w.must(err)
	w.must(log.BeginMap(WalkerMap))
	return w
}

// Play adds frames, of which the first sets the configstrings.
func (w *Walker) Play(frames int, configstrings ...demo.Configstring) {
	w.t.Helper()
	for w.Frame.Configstrings = configstrings; frames > 0; frames-- {
		w.Frame.ServerTime += 50
		w.Frame.AddPlayer(0)[0] = uint32(w.Frame.ServerTime)
		w.must(w.WriteFrame(&w.Frame))
		w.Frame.Configstrings = nil
	}
}

// Match records what during plays, as an admin at the console would.
func (w *Walker) Match(id string, during func()) {
	w.t.Helper()
	w.must(w.Start(mvdv1.StartKind_START_KIND_CONSOLE, id, nil))
	during()
	w.must(w.Stop())
}

// AwaitAcks returns once all that was played is durable.
func (w *Walker) AwaitAcks() {
	w.t.Helper()
	testbed.Eventually(w.t, "acknowledgements", func() bool { return w.Status().Backlog == 0 })
}

// Quit ends the run, and returns once the service has all of it.
func (w *Walker) Quit() {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), testbed.Patience)
	defer cancel()
	w.must(w.Close(ctx))
}

func (w *Walker) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
