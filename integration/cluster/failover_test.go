// Package cluster tests several nodes on real PostgreSQL and S3.
package cluster

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/clustertest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	capture       = "restarts"
	captureFrames = 3080
	// parts is the number of pieces in which a test plays the capture.
	parts = 14
)

// The game servers' ids, which are also those of their matches.
var clients = []string{"c", "go"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// league is a cluster to which a Go and a C client each play the capture, a piece at a time.
type league struct {
	*clustertest.Cluster
	t *testing.T

	source demo.Source
	log    *mvdclient.Log
	raw    []byte
	input  *os.File
	player *proc.Process
	played int // pieces
}

func startLeague(t *testing.T) *league {
	t.Parallel()
	l := &league{Cluster: clustertest.New(t, 3).Start(), t: t}
	var err error
	l.raw, err = io.ReadAll(cclient.Raw(t, testbed.Capture(t, capture+".q3raw.zst")))
	check(t, err)
	l.source, err = demo.NewSource(bytes.NewReader(l.raw), int64(len(l.raw)))
	check(t, err)

	l.log, err = mvdtest.Connect(t, l.Addr()).OpenLog(t.Context(), "go", mvdclient.LogOptions{Wait: true})
	check(t, err)
	check(t, l.log.BeginMap(l.source.Header()))
	check(t, l.log.Start(mvdv1.StartKind_START_KIND_EXACT, "go", nil))

	output, input, err := os.Pipe()
	check(t, err)
	defer output.Close()
	l.input, l.player = input, cclient.Start(t, cclient.Options{Addr: l.Addr(), Server: "c", Match: "c", Input: output})
	l.play()
	for _, id := range clients {
		mvdtest.Connect(t, l.Addr()).Await(id, "to begin", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	}
	return l
}

// play gives both clients the next piece.
func (l *league) play() {
	l.t.Helper()
	_, err := l.input.Write(l.raw[len(l.raw)*l.played/parts : len(l.raw)*(l.played+1)/parts])
	check(l.t, err)
	var f demo.Frame
	for range captureFrames / parts {
		check(l.t, l.source.Next(&f))
		check(l.t, l.log.WriteFrame(&f))
	}
	l.played++
}

// nodes waits until a witness sees both clients on nodes other than the ones to
// avoid, and returns those nodes' names.
func (l *league) nodes(witness *mvdtest.Server, avoid ...string) (names []string) {
	l.t.Helper()
	api := mvdtest.Connect(l.t, witness.GRPC)
	testbed.Eventually(l.t, "both clients to be recording", func() bool {
		reply, _ := api.ListServers(l.t.Context(), &mvdv1.ListServersRequest{})
		names = nil
		for _, s := range reply.GetServers() {
			if s.GetConnected() && s.GetMatchId() != "" && !slices.Contains(avoid, s.GetNode()) {
				names = append(names, s.GetNode())
			}
		}
		return len(names) == len(clients)
	})
	return names
}

// spooled waits until a node has frames on its disk that the bucket lacks.
func (l *league) spooled(node *mvdtest.Server) {
	l.t.Helper()
	testbed.Eventually(l.t, "frames in the node's spool", func() bool {
		segments, _ := filepath.Glob(filepath.Join(node.Data, "spool", "*", "*.seg"))
		if len(segments) == 0 && l.played < parts-2 && l.log.Status().Backlog == 0 {
			l.play()
		}
		return len(segments) > 0
	})
}

// other returns a node that does not have this name.
func (l *league) other(name string) *mvdtest.Server {
	return l.Nodes[(int(name[0]-'a')+1)%len(l.Nodes)]
}

// finish plays the rest, and checks that both matches are those of an unbroken run.
func (l *league) finish(witness *mvdtest.Server) {
	t := l.t
	t.Helper()
	for l.played < parts {
		l.play()
	}
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	check(t, l.input.Close())
	check(t, l.log.Close(ctx))
	if code := l.player.Wait(); code != 0 {
		t.Fatalf("the C client exited %d", code)
	}
	want := mvdtest.FrameBytes(t, mvdtest.EngineFile(t, capture))
	for _, id := range clients {
		match, files := mvdtest.Connect(t, witness.GRPC).Stored(id)
		if len(files) != 1 || len(match.GetRecordings()[0].GetGaps()) > 0 || !bytes.Equal(mvdtest.FrameBytes(t, files[0]), want) {
			t.Errorf("match %s is not that of an unbroken run: %v", id, match)
		}
	}
	testbed.Eventually(t, "the bucket's spool to be empty", func() bool {
		left, _ := filepath.Glob(filepath.Join(l.S3.Dir, "league", "spool", "*", "*.seg"))
		return len(left) == 0
	})
}

func TestLosingTheRecordingNodeAndItsDisk(t *testing.T) {
	l := startLeague(t)
	testbed.Eventually(t, "frames to be durable", func() bool { return l.log.Status().Backlog == 0 })
	l.play()
	name := l.nodes(l.Nodes[0])[1]
	l.spooled(l.Node(name))
	l.Node(name).Kill()
	check(t, os.RemoveAll(l.Node(name).Data))
	l.play()
	l.finish(l.other(name))
}

func TestFreezingAndThawingANode(t *testing.T) {
	l := startLeague(t)
	l.play()
	name := l.nodes(l.Nodes[0])[1]
	l.spooled(l.Node(name))
	l.Node(name).Freeze()
	l.play()
	l.nodes(l.other(name), name)
	l.Node(name).Thaw()
	l.finish(l.Node(name))
}

func TestARollingRestartAndOneOfPostgreSQL(t *testing.T) {
	l := startLeague(t)
	for _, name := range []string{"a", "b", "c"} {
		l.play()
		if code := l.Node(name).Term(); code != 0 {
			t.Fatalf("node %s exited %d", name, code)
		}
		l.nodes(l.other(name), name)
		l.Node(name).Restart()
	}

	l.Postgres.Stop()
	l.play()
	reply, err := l.Nodes[0].Client.Get(l.Nodes[0].URL + "/v1/matches/go")
	check(t, err)
	defer reply.Body.Close()
	if body, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusServiceUnavailable || !bytes.Contains(body, []byte("database")) {
		t.Errorf("without the database, a call got %s: %s", reply.Status, body)
	}
	testbed.Eventually(t, "frames to be durable without the database", func() bool { return l.log.Status().Backlog == 0 })
	l.Postgres.Restart()
	l.finish(l.Nodes[0])
}

func TestAnOutageOfTheBucket(t *testing.T) {
	l := startLeague(t)
	node := l.Node(l.nodes(l.Nodes[0])[1])
	l.Store.Set(s3test.Fail(http.StatusServiceUnavailable, "SlowDown"))
	puts := l.Store.Count(http.MethodPut)
	l.play()
	l.spooled(node)
	testbed.Eventually(t, "uploads to fail", func() bool { return l.Store.Count(http.MethodPut) > puts+4 })
	if status := l.log.Status(); !status.Connected || status.Backlog == 0 {
		t.Errorf("without the bucket, the client is %+v", status)
	}
	node.Restart()
	puts = l.Store.Count(http.MethodPut)
	testbed.Eventually(t, "an upload to fail after the restart", func() bool { return l.Store.Count(http.MethodPut) > puts })
	l.Store.Set(nil)
	l.finish(node)
}
