// Package upgrade tests that what earlier releases stored opens whole.
//
// Each archive in testdata has a data folder and a spill folder as a release
// left them. From 3.zip on, it also has the data folder of a league.
// An archive never changes. When a format does, add one with:
//
//	go test ./integration/upgrade -run Write -write testdata/N.zip
package upgrade

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

var write = flag.String("write", "", "write an archive of what this release stores")

// Each match has this many frames, 50 ms apart from 50 on.
const frames = 200

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachRelease(t *testing.T, test func(t *testing.T, data, spill string)) {
	t.Parallel()
	names, err := filepath.Glob("testdata/*.zip")
	if check(t, err); len(names) == 0 {
		t.Fatal("there is no archive")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := zip.OpenReader(name)
			check(t, err)
			defer archive.Close()
			dir := t.TempDir()
			check(t, os.CopyFS(dir, archive))
			test(t, filepath.Join(dir, "data"), filepath.Join(dir, "spill"))
		})
	}
}

func expectWhole(t *testing.T, server *mvdtest.Server, id string) *mvdv1.Match {
	t.Helper()
	var want []int32
	for n := range int32(frames) {
		want = append(want, 50*(n+1))
	}
	match, files := mvdtest.Connect(t, server.GRPC).Stored(id)
	if len(files) != 1 || !slices.Equal(mvdtest.ServerTimes(t, files[0]), want) {
		t.Errorf("match %s is not whole: %v", id, match)
	}
	return match
}

func TestCatalogSpoolAndSpill(t *testing.T) {
	eachRelease(t, func(t *testing.T, data, spill string) {
		server := mvdtest.StartServer(t, mvdtest.Options{Data: data, Flags: []string{"--grace", "2s"}})
		expectWhole(t, server, "stored")
		expectWhole(t, server, "spooled")
		cclient.Play(t, cclient.Options{Addr: server.GRPC, Spill: spill})
		expectWhole(t, server, "spilled")
		testbed.Eventually(t, "the stored match to get this release's result", func() bool {
			manifests, err := filepath.Glob(filepath.Join(data, "store", "matches", "stored-*", "manifest-*.json"))
			check(t, err)
			latest, err := os.ReadFile(slices.Max(manifests))
			check(t, err)
			m, err := match.ParseManifest(latest)
			check(t, err)
			return !m.Recordings[0].ResultOutdated()
		})
	})
}

func TestSpoolWithoutItsCatalog(t *testing.T) {
	eachRelease(t, func(t *testing.T, data, _ string) {
		check(t, os.Remove(filepath.Join(data, "catalog.db")))
		server := mvdtest.StartServer(t, mvdtest.Options{Data: data, Flags: []string{"--grace", "1s"}})
		if expectWhole(t, server, "spooled"); server.Metric("mvd_gaps_total") != 1 {
			t.Error("the gap at its end is not counted")
		}
	})
}

// rebuilt starts a service with a catalog that is made from the store in a data folder.
func rebuilt(t *testing.T, data string) *mvdtest.Server {
	fresh, store := t.TempDir(), filepath.Join(data, "store")
	rebuild := exec.Command(mvdtest.Binary(t, "mvd-server"), "rebuild", "--data", fresh, "--storage", store)
	rebuild.Env = proc.Env()
	if code := proc.Start(t, rebuild).Wait(); code != 0 {
		t.Fatalf("rebuild exited %d", code)
	}
	return mvdtest.StartServer(t, mvdtest.Options{Data: fresh, Flags: []string{"--storage", store}})
}

func TestManifests(t *testing.T) {
	eachRelease(t, func(t *testing.T, data, _ string) {
		if match := expectWhole(t, rebuilt(t, data), "stored"); match.GetServerId() != "s1" || match.GetEndReason() != mvdv1.EndReason_END_REASON_STOPPED {
			t.Errorf("it came back as %v", match)
		}
	})
}

func TestWriteAnArchive(t *testing.T) {
	if *write == "" {
		t.Skip("it only adds a fixture, when given -write")
	}
	dir := t.TempDir()
	server := mvdtest.StartServer(t, mvdtest.Options{Data: filepath.Join(dir, "data")})
	api := mvdtest.Connect(t, server.GRPC)
	first, second := api.Walker("s1"), api.Walker("s2")
	first.Match("stored", func() { first.Play(frames) })
	first.Quit()
	api.Stored("stored")
	check(t, second.Start(mvdv1.StartKind_START_KIND_CONSOLE, "spooled", nil))
	second.Play(frames)
	second.AwaitAcks()
	server.Term()

	spill := filepath.Join(dir, "spill")
	check(t, os.Mkdir(spill, 0o750))
	options := cclient.Options{Addr: testbed.FreeAddr(t), Match: "spilled", Input: emptyCapture(), Spill: spill, CloseWait: time.Millisecond}
	if code := cclient.Start(t, options).Wait(); code != cclient.ExitSpilled {
		t.Fatalf("the C client exited %d", code)
	}

	writeLeague(t, filepath.Join(dir, leagueFolder))

	file, err := os.OpenFile(*write, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	check(t, err)
	archive := zip.NewWriter(file)
	check(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
}

// emptyCapture returns a raw capture of frames with nothing in them.
func emptyCapture() *bytes.Reader {
	raw := []byte("Q3RW\x01\x00\x00\x00\x14\x00\x00\x00\x08\x00\x00\x00q3dm6\x00\x00\xff\xff")
	for n := range uint32(frames) {
		raw = append(binary.LittleEndian.AppendUint32(raw, 50*(n+1)), make([]byte, 7)...)
	}
	return bytes.NewReader(raw)
}
