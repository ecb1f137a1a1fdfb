package finalize

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
)

func TestADraftHoldsWhatAFileWould(t *testing.T) {
	for _, size := range []int{8, pageSize - 1, pageSize, 2*pageSize + 1, maxDraft} {
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		var d draft
		for piece := range slices.Chunk(want, 50_000) {
			_, _ = d.Write(piece)
		}
		// An assembler goes back to fill in its header. This place can lie across two pages.
		at := min(pageSize-4, size-8)
		copy(want[at:], "12345678")
		if _, err := d.Seek(int64(at-size), io.SeekCurrent); err != nil {
			t.Fatal(err)
		}
		_, _ = d.Write(want[at:][:8])

		if sum := fmt.Sprintf("%x", sha256.Sum256(want)); d.tooLong() || d.sum() != sum {
			t.Fatalf("%d bytes: the draft is too long, or has another sum", size)
		}
		if size < maxDraft { // it reads byte by byte
			if err := iotest.TestReader(d.content(), want); err != nil {
				t.Errorf("%d bytes: %.200s", size, err)
			}
		}
		d.release()
	}
}

func TestADraftThatIsTooLongKeepsNothing(t *testing.T) {
	var d draft
	_, _ = d.Write(make([]byte, maxDraft))
	_, _ = d.Write([]byte{1})
	if _, err := d.Seek(-maxDraft, io.SeekCurrent); err != nil {
		t.Fatal(err)
	}
	if n, err := d.Write([]byte{1}); n != 1 || err != nil || !d.tooLong() || len(d.pages) != 0 {
		t.Errorf("wrote %d (%v), and kept %d pages", n, err, len(d.pages))
	}
}
