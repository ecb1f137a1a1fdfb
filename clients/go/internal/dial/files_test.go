package dial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTokenFileAsEditorsSaveIt(t *testing.T) {
	for _, content := range []string{"ab", " ab\r\n\r\n", "\ufeffab\n", "\xff\xfea\x00b\x00\r\x00\n\x00", "\xfe\xff\x00a\x00b"} {
		got, err := bearer{file: writeFile(t, content)}.GetRequestMetadata(t.Context())
		if err != nil || got["authorization"] != "Bearer ab" {
			t.Errorf("%q gave %v, %v", content, got, err)
		}
	}
	for _, content := range []string{"", "\n", "a\x00b\x00", "token: ab", "ab\nab"} {
		path := writeFile(t, content)
		if got, err := (bearer{file: path}).GetRequestMetadata(t.Context()); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q gave %v, %v", content, got, err)
		}
	}
}

func TestCAFileWithAByteOrderMark(t *testing.T) {
	pem, err := os.ReadFile(tlstest.New(t).CAFile)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := New("localhost", Options{CAFile: writeFile(t, "\ufeff"+string(pem))}); err != nil {
		t.Error(err)
	}
}
