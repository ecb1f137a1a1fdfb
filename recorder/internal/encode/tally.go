package encode

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
)

var errGap = errors.New("frames are missing")

// tally works out a recording's result from the raw frames, which spares decoding its file. It gives up
// wherever the file could show something else.
type tally struct {
	header     demo.Header
	collector  *stats.Collector // nil before the first frame
	serverTime int32            // of the last frame
	elapsed    time.Duration    // the same
	err        error            // why it has given up
}

// BeginResult begins to count the result of a recording that opens with these packets, which may be nil.
// Each frame that is encoded from now on counts too.
func (g *Game) BeginResult(preRoll iter.Seq[demo.Packet]) {
	g.tally = &tally{header: g.Header}
	if preRoll != nil {
		g.tally.addPackets(preRoll)
	}
}

// EndResult returns what has been counted. That is nil if the stream has not had the recording whole.
func (g *Game) EndResult() *stats.Outcome {
	t := g.tally
	if g.tally = nil; t == nil || t.err != nil || t.collector == nil {
		return nil
	}
	defer t.survive()
	return t.collector.Outcome()
}

// survive is deferred. It keeps a fault in the statistics from harming the recording.
func (t *tally) survive() {
	if cause := recover(); cause != nil {
		t.err = fmt.Errorf("working out the result failed: %v", cause)
	}
}

func (t *tally) addPackets(packets iter.Seq[demo.Packet]) {
	var decoder demo.Decoder
	before, f := new(demo.Frame), new(demo.Frame)
	for p := range packets {
		if t.collector == nil {
			t.err = decoder.Begin(p)
			t.begin(decoder.Configstrings(), p.ServerTime())
		}
		if t.err = errors.Join(t.err, decoder.Decode(p, f)); t.err != nil {
			return
		}
		t.add(before, f, nil)
		before, f = f, before
	}
}

// addRaw takes a frame just before the encoder does.
func (t *tally) addRaw(e *demo.Encoder, raw *demo.Frame, touched *[16]uint64) {
	before, f := e.Preview(raw, touched)
	if t.collector == nil {
		t.begin(e.Configstrings(), f.ServerTime)
		before = new(demo.Frame)
	} else if f.Gap != nil {
		t.err = errGap
	}
	t.add(before, f, touched)
}

func (t *tally) begin(table *demo.Configstrings, serverTime int32) {
	defer t.survive()
	h := t.header
	h.Configstrings = table
	t.collector, t.serverTime = stats.NewResultCollector(h), serverTime
}

func (t *tally) add(before, f *demo.Frame, touched *[16]uint64) {
	if t.err != nil {
		return
	}
	defer t.survive()
	t.elapsed, t.serverTime = t.elapsed+demo.Step(t.serverTime, f.ServerTime), f.ServerTime
	f.Elapsed = t.elapsed
	t.collector.AddAfter(before, f, touched)
}
