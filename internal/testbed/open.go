package testbed

import (
	"bytes"
	"os"
	"testing"
)

// Content returns a file's bytes as a reader, and their number.
func Content(t testing.TB, path string) (*bytes.Reader, int64) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(data), int64(len(data))
}
