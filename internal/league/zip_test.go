package league

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
)

func TestFileNames(t *testing.T) {
	names, start := fileNames{}, time.Date(2030, 2, 1, 1, 5, 0, 0, time.FixedZone("", 2*3600))
	for _, test := range []struct{ sides, want string }{
		{"", "round-1_q3dm6"},
		{`<>:"/\?*.|nul. `, "unnamed-vs-nul_q3dm6"},
		{"É|a\u202e\x00b", "é-vs-a-b_q3dm6"},
		{"e\u0301|A B", "é-vs-a-b_q3dm6_2"},
		{"σ|a", "σ-vs-a_q3dm6"},
		{"ς|a", "ς-vs-a_q3dm6_2"},
		{strings.Repeat("戦", 64) + "|a", strings.Repeat("戦", 10) + "-vs-a_q3dm6"},
	} {
		sides := strings.FieldsFunc(test.sides, func(r rune) bool { return r == '|' })
		if got, want := names.recording(start, sides, "Round/1", "Q3DM6"), "2030-01-31_2305_"+test.want; got != want {
			t.Errorf("%q: got %q, want %q", test.sides, got, want)
		}
	}
}

func TestPlainBlocksAreDeflate(t *testing.T) {
	for _, size := range []int{0, 1, 65535, 65536, 200_000} {
		var packed bytes.Buffer
		data, blocks := bytes.Repeat([]byte("abcdefg"), size)[:size], plainBlocks{&packed}
		n, writeErr := blocks.Write(data)
		closeErr := blocks.Close()
		got, err := io.ReadAll(flate.NewReader(&packed))
		if err = errors.Join(err, writeErr, closeErr); err != nil || n != size || !bytes.Equal(got, data) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
	}
}
