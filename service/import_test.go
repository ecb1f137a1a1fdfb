package service

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/internal/testbed/s3test"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/s3"
)

// zeros is a file of any size.
type zeros struct{}

func (zeros) ReadAt(p []byte, _ int64) (int, error) { return len(p), nil }

func TestImportPastALimitIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	refused := func(size int64, labels map[string]string, text string) {
		t.Helper()
		file := io.NewSectionReader(zeros{}, 0, size)
		_, err := u.Import(t.Context(), "big.mvd", labels, file)
		wantCode(t, err, codes.InvalidArgument, text)
		if sent := must(file.Seek(0, io.SeekCurrent)); sent > 4*window {
			t.Errorf("%d bytes were sent before the refusal", sent)
		}
	}
	refused(3<<30, nil, "has 3221225472 bytes, and the limit is 2147483648")
	refused(1<<30, map[string]string{"note": strings.Repeat("x", 257)}, "256")
}

func TestImportFromAPipe(t *testing.T) {
	t.Parallel()
	u, file := startNode(t).as(""), duel.File(t, 40)
	r, w, err := os.Pipe()
	defer must(r, err).Close()
	go func() {
		defer w.Close()
		_, _ = io.Copy(w, bytes.NewReader(file)) // a failure shows in the hash
	}()
	if m := must(u.Import(t.Context(), "piped.mvd", nil, r)).GetMatch(); m.GetRecordings()[0].GetSha256() != sum(file) {
		t.Errorf("got %v", m)
	}
}

func TestOnlyStaffGetTheOriginal(t *testing.T) {
	t.Parallel()
	admin := startNode(t, func(s *setup) { s.LiveDelay = 0 }).admin()
	reader, file := admin.invite(mvdv1.Role_ROLE_READER), toygame.ClientDemo(t, 40, duel, duel)
	m := must(admin.Import(t.Context(), "old.dm_68", nil, bytes.NewReader(file))).GetMatch()
	route := matchPath("old") + "/recordings/1?format=original"
	name, byGRPC, err := admin.download(&mvdv1.DownloadRecordingRequest{MatchId: "old", Format: "original"})
	if must(0, err); !strings.HasSuffix(name, ".dm_68") || m.GetOriginal().GetSha256() != sum(file) {
		t.Errorf("the original is %s, and %v", name, m.GetOriginal())
	}
	stranger := admin.node.as("")
	for _, got := range [][]byte{byGRPC, admin.get(route).body, stranger.get(m.GetOriginal().GetDownloadUrl()).body} {
		if !bytes.Equal(got, file) {
			t.Errorf("got %.100q", got)
		}
	}
	if seen := reader.match("old"); !seen.GetOneView() || !seen.GetRecordings()[1].GetOneView() || seen.GetOriginal() != nil {
		t.Errorf("a reader sees %v", seen)
	}
	wantReply(t, reader.get(route), 403, "private text")
	wantReply(t, stranger.get(m.GetRecordings()[0].GetPublicUrl()+"?format=original"), 403, "private text")
	wantReply(t, stranger.get(m.GetRecordings()[0].GetDownloadUrl()+"?format=original"), 403, "one recording")
	wantReply(t, admin.get(route+"&public"), 400, "as it is")
	wantReply(t, admin.get(admin.importOld("plain", nil).GetDownloadUrl()+"?format=original"), 404, "no original")
}

func TestTheOriginalsLinkLeadsToTheBucket(t *testing.T) {
	useBucket(t)
	u, file := startNode(t, func(s *setup) { s.store = must(s3.New(t.Context(), s3test.URL("league"))) }).as(""), toygame.ClientDemo(t, 5, duel)
	link := must(u.Import(t.Context(), "old.dm_68", nil, bytes.NewReader(file))).GetMatch().GetOriginal().GetDownloadUrl()
	if r := u.get(link); !strings.Contains(link, "X-Amz-Signature") || !bytes.Equal(r.body, file) || !strings.Contains(r.header.Get("Content-Disposition"), ".dm_68") {
		t.Errorf("%s answers %d, with %v", link, r.code, r.header)
	}
}
