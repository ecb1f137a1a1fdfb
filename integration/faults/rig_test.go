// Package faults breaks real processes, links, stores and disks, and looks for lost frames.
package faults

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/netfault"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// rig is a service on S3, with a way to break each thing around it.
type rig struct {
	t       *testing.T
	service *mvdtest.Server
	api     mvdtest.API     // straight to the service
	link    *netfault.Proxy // for game servers
	s3      *s3test.Server
	store   *s3test.Proxy

	diskFault string // the file that steers internal/spool/faults.go
}

func newRig(t *testing.T, flags ...string) *rig {
	t.Parallel()
	mvdtest.Binary(t, "mvd") // now, or a build would take the time that is meant for faults
	cclient.Build(t, cclient.Plain, "play")
	r := &rig{t: t, s3: s3test.Start(t), diskFault: filepath.Join(t.TempDir(), "fault")}
	r.store = r.s3.Proxy()
	r.service = mvdtest.StartServer(t, mvdtest.Options{
		Tag:   "faults",
		Flags: append([]string{"--storage", s3test.URL("league"), "--pre-roll", "0s"}, flags...),
		Env:   append(r.store.Env(), "SPOOL_FAULT_FILE="+r.diskFault),
	})
	r.api, r.link = mvdtest.Connect(t, r.service.GRPC), netfault.Start(t, r.service.GRPC)
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) setDisk(fault string) { must(r.t, os.WriteFile(r.diskFault, []byte(fault), 0o600)) }

// stream starts the Go client on a capture.
func (r *rig) stream(t *testing.T, capture, server, speed string, flags ...string) *mvdtest.Command {
	args := []string{"stream", testbed.Capture(t, capture+".q3raw.zst"), "--addr", r.link.Addr, "--server", server, "--speed", speed, "--connect-timeout", "1h"}
	return mvdtest.CLI{}.Start(t, append(args, flags...)...)
}

// play starts the C client on a capture. With a spill folder, its buffer is the smallest.
func (r *rig) play(t *testing.T, capture, server, id string, speed float64, spill string) *proc.Process {
	o := cclient.Options{Addr: r.link.Addr, File: testbed.Capture(t, capture+".q3raw.zst"), Server: server, Match: id, Speed: speed, Spill: spill}
	if spill != "" {
		o.BufferSize = 1 << 20
	}
	return cclient.Start(t, o)
}

// start and stop are a bot that tries until it is answered.
func (r *rig) start(t *testing.T, server, id string) {
	testbed.Eventually(t, "the start of "+id, func() bool {
		_, err := r.api.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: server, MatchId: id})
		return err == nil
	})
}

func (r *rig) stop(t *testing.T, id string) {
	testbed.Eventually(t, "the stop of "+id, func() bool {
		_, err := r.api.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: id})
		return err == nil
	})
}

func (r *rig) awaitFrames(n float64) {
	r.t.Helper()
	testbed.Eventually(r.t, "frames to arrive", func() bool { return r.service.Metric("mvd_frames_total") >= n })
}

// awaitServers waits until a condition holds for exactly want of the game servers that the service lists.
func (r *rig) awaitServers(what string, want int, holds func(*mvdv1.Server) bool) {
	r.t.Helper()
	testbed.Eventually(r.t, what, func() bool {
		reply, err := r.api.ListServers(r.t.Context(), &mvdv1.ListServersRequest{})
		n := 0
		for _, s := range reply.GetServers() {
			if holds(s) {
				n++
			}
		}
		return err == nil && n == want
	})
}

// wantUnbroken checks that a match is one recording of just the frames that the engine made of a capture.
func (r *rig) wantUnbroken(id, capture string) *mvdv1.Recording {
	r.t.Helper()
	match, files := r.api.Stored(id)
	recording := match.GetRecordings()[0]
	if len(files) != 1 || len(recording.GetGaps()) > 0 || !bytes.Equal(mvdtest.FrameBytes(r.t, files[0]), engineFrames(r.t, capture)) {
		r.t.Errorf("%s is not %s unbroken: %v", id, capture, match)
	}
	return recording
}

func engineFrames(t *testing.T, capture string) []byte {
	return mvdtest.FrameBytes(t, mvdtest.EngineFile(t, capture))
}

// segments returns the files in the folders of the spool's recordings.
func (r *rig) segments() (paths []string) {
	spool := filepath.Join(r.service.Data, "spool")
	_ = filepath.WalkDir(spool, func(path string, entry fs.DirEntry, err error) error { // folders come and go meanwhile
		if err == nil && !entry.IsDir() && filepath.Dir(filepath.Dir(path)) == spool {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func (r *rig) awaitEmptySpool() {
	r.t.Helper()
	testbed.Eventually(r.t, "an empty spool", func() bool { return len(r.segments()) == 0 })
}
