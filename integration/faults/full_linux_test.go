package faults

import (
	"os"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

// A real file system fills in mid-match, under the catalog and the store as well as the spool. The
// service restarts on it, and the match is whole once there is room again.
func TestRestartOnAFullDisk(t *testing.T) {
	t.Parallel()
	d := mountSmallDisk(t)
	service := mvdtest.StartServer(t, mvdtest.Options{Data: d.data()})
	api := mvdtest.Connect(t, service.GRPC)

	g := api.Walker("s1")
	g.Match("m", func() {
		g.Play(100)
		g.AwaitAcks()
		d.fill(0)
		g.Play(2000)
	})
	testbed.Eventually(t, "the spool to fail", func() bool { return strings.Contains(service.Log(), "cannot record") })
	service.Restart()
	if _, reason := service.Get("/readyz"); !strings.Contains(string(reason), "no space left") {
		t.Errorf("/readyz says %s", reason)
	}

	must(t, os.Remove(d.filler()))
	if match, _ := api.Stored("m"); match.GetRecordings()[0].GetFrames() != 2100 || len(match.GetRecordings()[0].GetGaps()) > 0 {
		t.Errorf("%v", match)
	}
}
