package faults

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

// smallDisk is a real file system of 16 MiB.
type smallDisk struct {
	t    *testing.T
	path string
}

const smallDiskSize = 16 << 20

func mountSmallDisk(t *testing.T) smallDisk {
	d := smallDisk{t, t.TempDir()}
	if err := syscall.Mount("tmpfs", d.path, "tmpfs", 0, fmt.Sprint("size=", smallDiskSize)); err != nil {
		t.Skipf("this user may not mount a small file system: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(d.path, syscall.MNT_DETACH)) })
	return d
}

func (d smallDisk) data() string   { return filepath.Join(d.path, "data") }
func (d smallDisk) filler() string { return filepath.Join(d.path, "filler") }

func (d smallDisk) free() int64 {
	free, _ := local.Space(d.path)
	return free
}

// fill takes all but some bytes of the room that is free.
func (d smallDisk) fill(leave int64) {
	file, err := os.OpenFile(d.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.Write(make([]byte, max(d.free()-leave, 0)))
		_ = file.Close() // only its size matters
	}
	if err != nil && !errors.Is(err, syscall.ENOSPC) {
		d.t.Error(err)
	}
}

// keepFull takes whatever room comes free, until stop is called.
func (d smallDisk) keepFull() (stop func()) {
	d.fill(0)
	done := make(chan struct{})
	var filling sync.WaitGroup
	filling.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				d.fill(0)
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		filling.Wait()
	})
	d.t.Cleanup(stop)
	return stop
}

func importGame(t *testing.T, api mvdtest.API, id string, frames int, labels map[string]string) {
	file := toygame.Game{Map: id, Players: []string{"Sarge", "Doom"}}.File(t, frames)
	_, err := api.Import(t.Context(), id+".mvd", labels, bytes.NewReader(file))
	must(t, err)
}

func TestAdminCanFreeAFullDisk(t *testing.T) {
	t.Parallel()
	d := mountSmallDisk(t)
	service := mvdtest.StartServer(t, mvdtest.Options{Data: d.data(), Flags: []string{"--retain", "scrim:1s"}})
	api, mvd := mvdtest.Connect(t, service.GRPC), service.CLI()
	for _, id := range []string{"first", "second", "expired"} {
		importGame(t, api, id, 9000, nil)
	}
	stored := func(id string) bool {
		files, err := filepath.Glob(filepath.Join(d.data(), "store", "matches", id+"*", "*"))
		must(t, err)
		return len(files) > 0
	}
	g := api.Walker("s1")
	mvd.OK(t, "start", "--server", "s1", "--match", "running")
	g.Play(100)
	g.AwaitAcks()
	d.fill(0)
	service.Term() // which gives up the write-ahead log, whose room the restart has to take back
	service.Restart()

	stopFilling := d.keepFull()
	g.Play(2000)
	testbed.Eventually(t, "the node to notice", func() bool {
		code, _ := service.Get("/readyz")
		return code == http.StatusServiceUnavailable
	})
	if code, body := service.Get("/v1/matches/first/recordings/1?format=tvd"); code != http.StatusServiceUnavailable || !strings.Contains(string(body), "data disk is too full") {
		t.Errorf("a conversion: %d %.200s", code, body)
	}
	// These updates write far more than the catalog's spare room, so the catalog has to reuse that room.
	for i := range 300 {
		_, err := api.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "expired", Labels: map[string]string{"scrim": fmt.Sprint(i)}})
		must(t, err)
	}
	mvd.OK(t, "stop", "running")
	mvd.OK(t, "delete", "first")
	if out := mvd.OK(t, "retention"); !strings.Contains(out, "expired") {
		t.Errorf("retention says %q", out)
	}
	testbed.Eventually(t, "the files to go", func() bool { return !stored("first") && !stored("expired") })

	// What the next delete frees is enough for the match that was waiting.
	stopFilling()
	mvd.OK(t, "delete", "second")
	if match, _ := api.Stored("running"); match.GetRecordings()[0].GetFrames() != 2100 || len(match.GetRecordings()[0].GetGaps()) > 0 {
		t.Errorf("%v", match)
	}
}

func TestCatalogThatOutgrowsAFullDiskNamesIt(t *testing.T) {
	t.Parallel()
	d := mountSmallDisk(t)
	service := mvdtest.StartServer(t, mvdtest.Options{Data: d.data()})
	api := mvdtest.Connect(t, service.GRPC)
	importGame(t, api, "old", 40, nil)
	d.fill(0)
	update := func(round int) error {
		labels := map[string]string{}
		for i := range 32 {
			labels[fmt.Sprint(i)] = fmt.Sprintf("%0256d", round)
		}
		_, err := api.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "old", Labels: labels})
		return err
	}
	var err error
	for round := 0; err == nil && round < 2000; round++ {
		err = update(round)
	}
	if err == nil || !strings.Contains(err.Error(), "the catalog's disk is full") {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(d.filler()))
	testbed.Eventually(t, "the catalog to work again", func() bool { return update(-1) == nil })
}

func TestConversionsLeaveRoomForTheSpool(t *testing.T) {
	t.Parallel()
	const reserve = smallDiskSize / 4
	d := mountSmallDisk(t)
	service := mvdtest.StartServer(t, mvdtest.Options{Data: d.data()})
	api := mvdtest.Connect(t, service.GRPC)
	importGame(t, api, "old", 9000, nil)
	d.fill(reserve + 1<<20)

	// Together these are several times the room, so each takes the place of earlier ones.
	for i := range 20 {
		testbed.Eventually(t, "a clip", func() bool {
			code, _ := service.Get(fmt.Sprintf("/v1/matches/old/recordings/1?from=%ds", i+1))
			return code == http.StatusOK
		})
		if free := d.free(); free < reserve-64<<10 {
			t.Fatalf("after %d clips, %d bytes are free", i+1, free)
		}
	}
	_, err := api.Import(t.Context(), "large.mvd", nil, bytes.NewReader(make([]byte, 2<<20)))
	if err == nil || !strings.Contains(err.Error(), "the last 4 MiB are kept for recording") {
		t.Errorf("an import that does not fit: %v", err)
	}

	d.fill(0)
	testbed.Eventually(t, "the cache to give its room back", func() bool { return d.free() > 512<<10 })
}
