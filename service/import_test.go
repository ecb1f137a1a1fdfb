package service

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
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
