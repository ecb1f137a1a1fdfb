package service

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/s3"
)

// hookedStore calls a test before it looks at or reads a file. An error takes the answer's place.
type hookedStore struct {
	storage.Store
	hook atomic.Pointer[func(ctx context.Context, call string) error]
}

func (h *hookedStore) install(s *setup) { h.Store, s.store = s.store, h }

func (h *hookedStore) before(hook func(ctx context.Context, call string) error) { h.hook.Store(&hook) }

func (h *hookedStore) run(ctx context.Context, call string) error {
	if hook := h.hook.Load(); hook != nil {
		return (*hook)(ctx, call)
	}
	return nil
}

func (h *hookedStore) Stat(ctx context.Context, key string) (storage.Object, error) {
	if err := h.run(ctx, "stat"); err != nil {
		return storage.Object{}, err
	}
	return h.Store.Stat(ctx, key)
}

func (h *hookedStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := h.run(ctx, "get"); err != nil {
		return nil, err
	}
	return h.Store.Get(ctx, key, offset, length)
}

// readingFile lists the routes that read a match's first file.
func readingFile(id string) []string {
	file := matchPath(id) + "/recordings/1"
	return append(aboutRecording(id), file, file+"?format=tvd")
}

// deleteDuring deletes a match, and waits for its file to go, just before the store's next call of a kind.
func (h *hookedStore) deleteDuring(when string, n *node, id string) {
	m := must(n.parts.Catalog.Match(n.t.Context(), id))
	var done atomic.Bool
	h.before(func(ctx context.Context, call string) error {
		if call == when && !done.Swap(true) {
			must(0, n.parts.Recorder.Delete(ctx, id))
			must(0, h.Delete(ctx, m.FileKey(1)))
		}
		return nil
	})
}

func (n *node) awaitIdleJobs() {
	testbed.Eventually(n.t, "the manifest", func() bool {
		waiting, _, err := n.parts.Catalog.Backlog(n.t.Context(), "finalize")
		return waiting == 0 && err == nil
	})
}

func TestDownloadThatRacesADeleteIsNotFound(t *testing.T) {
	t.Parallel()
	store := new(hookedStore)
	n := startNode(t, store.install)
	u := n.as("")
	for _, when := range []string{"stat", "get"} {
		arm := func() {
			u.importOld("old", nil)
			n.awaitIdleJobs()
			store.deleteDuring(when, n, "old")
		}
		for _, route := range readingFile("old") {
			arm()
			r := u.get(route)
			if wantReply(t, r, 404, "has just been deleted"); r.header.Get("Content-Disposition")+r.header.Get("Content-Encoding") != "" {
				t.Errorf("%s: the refusal has the file's header: %v", route, r.header)
			}
		}
		arm()
		_, _, err := u.download(&mvdv1.DownloadRecordingRequest{MatchId: "old"})
		wantCode(t, err, codes.NotFound, "has just been deleted")
	}
}

func TestLiveViewThatRacesADeleteEnds(t *testing.T) {
	t.Parallel()
	store := new(hookedStore)
	n := startNode(t, store.install, func(s *setup) { s.LiveDelay = time.Hour })
	u := n.as("")
	u.record("game", duel)
	n.awaitIdleJobs()
	store.deleteDuring("stat", n, "game")
	if lines := must(io.ReadAll(openStream(u, matchPath("game")+":follow?public"))); bytes.Contains(lines, []byte(`"error"`)) {
		t.Errorf("the stream ends with a failure: %s", lines)
	}
}

// useBucket starts an S3 server, and makes it the one that this process talks to.
func useBucket(t *testing.T) *s3test.Proxy {
	proxy := s3test.Start(t).Proxy()
	for _, variable := range proxy.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return proxy
}

func TestStoreThatRefusesIsNamedAsTheCause(t *testing.T) {
	proxy := useBucket(t)
	n := startNode(t, func(s *setup) { s.store = must(s3.New(t.Context(), s3test.URL("league"))) })
	u := n.as("")
	u.importOld("old", nil)
	n.awaitIdleJobs()
	refusal := s3test.Fail(http.StatusForbidden, "AccessDenied")
	for _, method := range []string{http.MethodHead, http.MethodGet} {
		proxy.Set(s3test.On(method, refusal))
		for _, route := range readingFile("old") {
			r := u.get(route)
			if wantReply(t, r, 503, "the store is unavailable: it answered 403"); r.says("127.0.0.1") {
				t.Errorf("%s gives the store's address away", route)
			}
		}
	}
	proxy.Set(refusal)
	_, err := u.Import(t.Context(), "new.mvd", nil, bytes.NewReader(duel.File(t, 40)))
	wantCode(t, err, codes.Unavailable, "the store is unavailable: it answered 403")
}

func TestFolderThatRefusesIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	store := new(hookedStore)
	u := startNode(t, store.install).as("")
	link := u.importOld("old", nil).GetDownloadUrl()
	store.before(func(context.Context, string) error {
		return &fs.PathError{Op: "open", Path: "/private", Err: syscall.EACCES}
	})
	r := u.get(link)
	if wantReply(t, r, 503, "the store is unavailable: permission denied"); r.says("/private") {
		t.Error("the answer gives a path away")
	}
}

func TestRemovedScratchFolderIsMadeAgain(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	u, remove := n.as(""), func() { must(0, os.RemoveAll(string(n.parts.Scratch))) }
	remove()
	link := u.importOld("old", nil).GetDownloadUrl()
	remove()
	wantReply(t, u.get(link+"?format=tvd"), 200, "TVD1")
	remove()
	must(0, os.WriteFile(string(n.parts.Scratch), nil, 0o600))
	wantReply(t, u.get(link+"?public"), 503, "cannot use its data or storage folder: not a directory")
}
