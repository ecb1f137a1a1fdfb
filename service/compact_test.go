package service

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/demo/compact"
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
