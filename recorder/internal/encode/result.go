package encode

import (
	"iter"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
)

// resultCounter works out a recording's result from the raw frames, which spares decoding its file. It gives up
// at a gap or a fault. Storing then reads the file, and reports what is wrong with that.
type resultCounter struct {
	header     demo.Header
	collector  *stats.Collector // nil before the first frame
	serverTime int32            // of the last frame
	elapsed    time.Duration    // the same
	gaveUp     bool
}

// BeginResult begins to count the result of a recording that opens with these packets, which may be nil.
// Each frame that is encoded from now on counts too.
func (g *Game) BeginResult(preRoll iter.Seq[demo.Packet]) {
	g.result = &resultCounter{header: g.Header}
	if preRoll != nil {
		g.result.addPackets(preRoll)
	}
}

// EndResult returns what has been counted. That is nil if the stream has not had the recording whole.
func (g *Game) EndResult() *stats.Outcome {
	c := g.result
	if g.result = nil; c == nil || c.gaveUp || c.collector == nil {
		return nil
	}
	defer c.survive()
	return c.collector.Outcome()
}

// survive is deferred. It keeps a panic in the statistics from harming the recording.
func (c *resultCounter) survive() {
	if recover() != nil {
		c.gaveUp = true
	}
}

func (c *resultCounter) addPackets(packets iter.Seq[demo.Packet]) {
	var decoder demo.Decoder
	before, f := new(demo.Frame), new(demo.Frame)
	for p := range packets {
		if c.collector == nil {
			c.gaveUp = decoder.Begin(p) != nil
			c.begin(decoder.Configstrings(), p.ServerTime())
		}
		if c.gaveUp = c.gaveUp || decoder.Decode(p, f) != nil; c.gaveUp {
			return
		}
		c.add(before, f, nil)
		before, f = f, before
	}
}

// addRaw takes a frame just before the encoder does.
func (c *resultCounter) addRaw(e *demo.Encoder, raw *demo.Frame, touched *[16]uint64) {
	before, f := e.Preview(raw, touched)
	if c.collector == nil {
		c.begin(e.Configstrings(), f.ServerTime)
		before = new(demo.Frame)
	} else if f.Gap != nil {
		c.gaveUp = true
	}
	c.add(before, f, touched)
}

func (c *resultCounter) begin(table *demo.Configstrings, serverTime int32) {
	defer c.survive()
	h := c.header
	h.Configstrings = table
	c.collector, c.serverTime = stats.NewResultCollector(h), serverTime
}

func (c *resultCounter) add(before, f *demo.Frame, touched *[16]uint64) {
	if c.gaveUp {
		return
	}
	defer c.survive()
	c.elapsed, c.serverTime = c.elapsed+demo.Step(c.serverTime, f.ServerTime), f.ServerTime
	f.Elapsed = c.elapsed
	c.collector.AddAfter(before, f, touched)
}
