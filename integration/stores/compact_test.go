package stores

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/clustertest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// importFinal imports a file, and returns its bytes.
func importFinal(t *testing.T, server *mvdtest.Server) []byte {
	path := filepath.Join(t.TempDir(), "final.mvd")
	file := testbed.Game(t, "reconnect")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	server.CLI().OK(t, "import", path)
	return file
}

func inBucket(t *testing.T, store *s3test.Server, name string) bool {
	found, err := filepath.Glob(filepath.Join(store.Dir, "league", "matches", "final-*", name))
	if err != nil {
		t.Fatal(err)
	}
	return len(found) > 0
}

func downloadURL(t *testing.T, server *mvdtest.Server) string {
	match := mvdtest.Connect(t, server.GRPC).Await("final", "it is there", func(*mvdv1.Match) bool { return true })
	return match.GetRecordings()[0].GetDownloadUrl()
}

func wantFile(t *testing.T, server *mvdtest.Server, url string, file []byte) {
	t.Helper()
	if code, got := server.Get(url); code != http.StatusOK || !bytes.Equal(got, file) {
		t.Fatalf("%s: status %d, and %.200q", url, code, got)
	}
}

// freezeAt leaves the requests of a kind unanswered, after they have reached the store or before. It
// holds up any other removal of an original, which a later pass could otherwise come to meanwhile.
func freezeAt(method, suffix string, reachesStore bool) (_ s3test.Fault, reached context.Context) {
	reached, tell := context.WithCancel(context.Background())
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		is := func(method, suffix string) bool { return r.Method == method && strings.HasSuffix(r.URL.Path, suffix) }
		switch {
		case is(method, suffix):
			if reachesStore {
				store.ServeHTTP(httptest.NewRecorder(), r)
			}
			tell()
		case !is(http.MethodDelete, ".mvd"):
			store.ServeHTTP(w, r)
			return
		}
		s3test.Hold(nil)(w, r, store)
	}, reached
}

func TestCompactionKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	store := s3test.Start(t)
	proxy := store.Proxy()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", s3test.URL("league"), "--presign=false"}, Env: proxy.Env()})
	file := importFinal(t, server)
	server.Flags = append(server.Flags, "--compact-after", "1s")
	for _, step := range []struct {
		method, suffix string
		reachesStore   bool
	}{
		{http.MethodPut, ".mvdz", false},
		{http.MethodPut, ".mvdz", true},
		{http.MethodGet, ".mvdz", false},
		{http.MethodPut, "manifest-000002.json", false},
		{http.MethodPut, "manifest-000002.json", true},
		{http.MethodDelete, ".mvd", false},
		{http.MethodDelete, ".mvd", true},
	} {
		if !inBucket(t, store, "1.mvd") {
			t.Fatalf("the original has gone before %v", step)
		}
		server.Kill()
		fault, reached := freezeAt(step.method, step.suffix, step.reachesStore)
		proxy.Set(fault)
		server.Restart()
		server.Await("it came to "+step.method+" "+step.suffix, func() bool { return reached.Err() != nil })
		wantFile(t, server, "/v1/matches/final/recordings/1", file)
	}
	server.Kill()
	proxy.Set(nil)

	server.Data = t.TempDir()
	rebuild := exec.Command(mvdtest.Binary(t, "mvd-server"), "rebuild", "--data", server.Data, "--storage", s3test.URL("league"))
	rebuild.Env = proc.Env(store.Env()...)
	if code := proc.Start(t, rebuild).Wait(); code != 0 || inBucket(t, store, "1.mvd") {
		t.Fatalf("rebuild exited %d, or the original is still there", code)
	}
	server.Restart()
	wantFile(t, server, downloadURL(t, server), file)
}

func TestCompactionInACluster(t *testing.T) {
	t.Parallel()
	c := clustertest.New(t, 2)
	linker, compactor := c.Node("a"), c.Node("b")
	linker.Flags = append(linker.Flags, "--link-expiry", "3s")
	compactor.Flags = append(compactor.Flags, "--compact-after", "1s", "--presign=false")
	c.Start()

	// While the node records, it leaves old matches alone.
	var file []byte
	var presigned string
	walker := mvdtest.Connect(t, compactor.GRPC).Walker("one")
	walker.Match("running", func() {
		walker.Play(10)
		compactor.Await("it was recording", func() bool { return strings.Contains(compactor.Log(), "recording began") })
		file = importFinal(t, linker)
		time.Sleep(2500 * time.Millisecond) // two passes are due, and nothing shows that they did nothing
		if presigned = downloadURL(t, linker); inBucket(t, c.S3, "1.mvdz") || !strings.HasPrefix(presigned, c.Store.Endpoint) {
			t.Fatalf("the match was compacted, or its link is %s", presigned)
		}
	})
	walker.Quit()

	var lastPresigned time.Time
	compactor.Await("the original was removed", func() bool {
		if asked := time.Now(); strings.HasPrefix(downloadURL(t, linker), c.Store.Endpoint) {
			lastPresigned = asked
		}
		return !inBucket(t, c.S3, "1.mvd")
	})
	if since := time.Since(lastPresigned); since < 3*time.Second {
		t.Errorf("the original was removed %v after a link to it was given out", since)
	}
	wantFile(t, linker, downloadURL(t, linker), file)
	compactor.Await("it was counted", func() bool { return compactor.Metric("mvd_compacted_saved_bytes_total") > float64(len(file))/2 })
}
