package sample

import (
	"bytes"
	"testing"

	"github.com/q3mvd/mvd/demo"
)

func TestIsASmallWholeMatch(t *testing.T) {
	if _, err := demo.Verify(bytes.NewReader(match), int64(len(match))); err != nil || len(match) >= 1e6 {
		t.Fatalf("%d bytes: %v", len(match), err)
	}
	source, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	summary, err := demo.Summarize(source)
	if err != nil || !summary.Ended || len(summary.Players) != 6 || len(summary.Gaps) > 0 {
		t.Fatalf("%+v: %v", summary, err)
	}
}
