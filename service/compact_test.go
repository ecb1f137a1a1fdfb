package service

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/storage"
)

func expanded(file []byte) []byte {
	content := must(compact.NewReader(bytes.NewReader(file), int64(len(file))))
	return must(io.ReadAll(io.NewSectionReader(content, 0, content.Size())))
}

func TestCompactDownloadsAndImports(t *testing.T) {
	t.Parallel()
	admin := startNode(t).admin()
	recording, route := admin.record("final", duel), matchPath("final")+"/recordings/1"
	coded := admin.get(route + "?format=mvdz").body
	if sum(expanded(coded)) != recording.GetSha256() {
		t.Error("the download does not hold the stored file")
	}
	public := admin.get(route + "?public=true").body
	if !bytes.Equal(expanded(admin.get(route+"?format=mvdz&public=true").body), public) {
		t.Error("the public download does not hold the public copy")
	}
	if z := admin.unzip("matchId=final&format=mvdz"); !strings.HasSuffix(z.names[0], ".mvdz") || !bytes.Equal(expanded(z.files[z.names[0]]), public) {
		t.Errorf("the archive has %q", z.names)
	}

	other := startNode(t).admin()
	m := must(other.Import(t.Context(), "final.mvdz", nil, bytes.NewReader(coded))).GetMatch()
	if m.GetMatchId() != "final" || sum(other.get(route).body) != recording.GetSha256() {
		t.Errorf("it was imported as %v", m)
	}
	coded[len(coded)/2] ^= 1
	_, err := other.Import(t.Context(), "final.mvdz", nil, bytes.NewReader(coded))
	wantCode(t, err, codes.InvalidArgument, "compact block")
}

func TestACompactedMatchIsServedAsBefore(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	admin, ctx := n.admin(), t.Context()
	file := testbed.Game(t, "baseq3a")
	must(admin.Import(ctx, "final.mvd", nil, bytes.NewReader(file)))
	route, m := matchPath("final")+"/recordings/1", must(n.parts.Catalog.Match(ctx, "final"))

	compactor := archive.NewCompactor(n.parts.Archive, 10*time.Millisecond, func(context.Context) bool { return true }, n.parts.Metrics)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = compactor.Run(ctx) })
	testbed.Eventually(t, "the original to go", func() bool {
		_, err := n.parts.Store.Stat(ctx, m.FileKey(1))
		return errors.Is(err, storage.ErrNotFound)
	})

	plain := startNode(t).admin()
	must(plain.Import(ctx, "final.mvd", nil, bytes.NewReader(file)))
	for _, target := range readingFile("final") {
		if got, want := admin.get(target), plain.get(target); got.code != http.StatusOK || !bytes.Equal(got.body, want.body) {
			t.Errorf("%s: %d %.200q", target, got.code, got.body)
		}
	}
	r := admin.match("final").GetRecordings()[0]
	if r.GetSha256() != sum(file) || r.GetSizeBytes() != uint64(len(file)) || !bytes.Equal(n.as("").get(r.GetDownloadUrl()).body, file) {
		t.Errorf("the recording is %v", r)
	}
	if got := admin.get(route, "Range", "bytes=70000-70099", "If-Range", strconv.Quote(sum(file))); got.code != http.StatusPartialContent || !bytes.Equal(got.body, file[70000:70100]) {
		t.Errorf("a range: %d", got.code)
	}
	if z := admin.unzip("matchId=final&original=true"); !bytes.Equal(z.files[z.names[0]], file) {
		t.Error("the archive has other bytes")
	}

	wantFewDownloadsAtOnce(t, n.Service, must(n.parts.Catalog.Match(ctx, "final")))

	must(0, n.parts.Recorder.Delete(ctx, "final"))
	testbed.Eventually(t, "the compact file to go", func() bool {
		_, err := n.parts.Store.Stat(ctx, m.CompactKey(1))
		return errors.Is(err, storage.ErrNotFound)
	})
}

// wantFewDownloadsAtOnce opens a compacted recording for a crowd of readers who never read.
func wantFewDownloadsAtOnce(t *testing.T, s *Service, m *catalog.Match) {
	open := func(kind audience) (*download, error) {
		return s.openStored(context.WithValue(t.Context(), callerKey{}, &caller{is: kind}), m, &m.Recordings[0])
	}
	var files []*download
	for range maxCompactDownloads + 1 {
		if file, err := open(linkUsers); err == nil {
			files = append(files, file)
		}
	}
	if len(files) == 0 || len(files) > maxCompactDownloads {
		t.Errorf("%d downloads are open", len(files))
	}
	must(0, must(open(bots)).Close())
	for _, file := range files {
		must(0, file.Close())
	}
	must(0, must(open(linkUsers)).Close())
}
