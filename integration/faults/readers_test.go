package faults

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestReadersLeaveDescriptorsToRecording(t *testing.T) {
	t.Parallel()
	const limit = 400
	service := mvdtest.StartServer(t, mvdtest.Options{Files: limit})
	api := mvdtest.Connect(t, service.GRPC)
	first := api.Walker("s1")
	first.Match("old", func() { first.Play(limit) })
	api.Stored("old")

	for i := range limit {
		clip := fmt.Sprintf("/v1/matches/old/recordings/1?to=%dms", 50*(i+1))
		testbed.Eventually(t, clip, func() bool { // a busy test machine may shed it for a moment
			code, body := service.Get(clip)
			if code != http.StatusOK && !strings.Contains(string(body), "recording comes first") {
				t.Fatalf("%s: %d %s", clip, code, body)
			}
			return code == http.StatusOK
		})
	}
	for _, addr := range []string{service.HTTP, service.GRPC} {
		for range limit {
			idle, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
			must(t, err)
			defer idle.Close()
		}
	}

	// A new bot and new game servers get in, and each match has a file to write to.
	bot := mvdtest.Connect(t, service.GRPC)
	var games []*mvdtest.Walker
	for i := range 20 {
		g := bot.Walker(fmt.Sprint("late", i))
		must(t, g.Start(mvdv1.StartKind_START_KIND_CONSOLE, fmt.Sprint("m", i), nil))
		g.Play(20)
		games = append(games, g)
	}
	for _, g := range games {
		g.AwaitAcks()
	}
	for i, g := range games {
		must(t, g.Stop())
		if match, _ := bot.Stored(fmt.Sprint("m", i)); match.GetRecordings()[0].GetFrames() != 20 {
			t.Errorf("%v", match)
		}
	}
	if log := service.Log(); strings.Contains(log, "too many open files") || !strings.Contains(log, "caller=idle reason=descriptors") {
		t.Error("the service ran out of descriptors, or did not log the connections that it closed")
	}
}
