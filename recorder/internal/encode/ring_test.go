package encode

import (
	"bytes"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
)

func TestTheRingKeepsWholeRunsWithinItsSpanAndItsCap(t *testing.T) {
	for name, c := range map[string]struct{ text, first int }{
		"span":                    {10, 600},
		"cap":                     {15_000, 900},
		"a run that is too large": {30_000, 1050},
	} {
		r, encoder, epoch := Ring{Span: 400 * time.Second}, demo.NewEncoder(nil), time.Now()
		for n := range 1060 {
			f := demo.Frame{ServerTime: int32(n), Commands: []demo.Command{{Text: bytes.Repeat([]byte{'x'}, c.text)}}}
			p, err := encoder.Encode(nil, &f)
			if r.add(p, epoch.Add(time.Duration(n)*time.Second)); err != nil || r.size > maxRingBytes {
				t.Fatalf("%s: %d bytes, %v", name, r.size, err)
			}
		}
		_, packets := r.Since(epoch)
		due := c.first
		for p := range packets {
			if int(p.ServerTime()) != due {
				t.Fatalf("%s: frame %d came for frame %d", name, p.ServerTime(), due)
			}
			due++
		}
		if r.clear(); due != 1060 || r.size != 0 {
			t.Errorf("%s: it ended at frame %d, and has %d bytes when cleared", name, due, r.size)
		}
	}
}
