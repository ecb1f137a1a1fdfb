package finalize

import (
	"fmt"
	"hash/crc32"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// fingerprint identifies a series of packets.
type fingerprint struct {
	packets  int
	checksum uint32
}

func (f *fingerprint) add(p demo.Packet) {
	f.packets, f.checksum = f.packets+1, crc32.Update(f.checksum, castagnoli, p)
}

// tally is a recording's result, up to some packet. It holds no frame, so it is small.
type tally struct {
	collector *stats.Collector // nil before the first packet
	counted   fingerprint
	elapsed   time.Duration // of the last packet
	err       error         // after which it counts no more
}

// survive is deferred. It keeps a fault in the statistics from ending the process.
func (t *tally) survive() {
	if cause := recover(); cause != nil {
		t.err = fmt.Errorf("working out the result failed: %v", cause)
	}
}

// counter adds packets to a tally. It has the frames that this takes.
type counter struct {
	*tally
	decoder     demo.Decoder
	last, frame *demo.Frame
}

var counters = sync.Pool{New: func() any { return &counter{last: new(demo.Frame), frame: new(demo.Frame)} }}

// newCounter takes a keyframe: the last packet that the tally has counted, or the first if it has counted none.
func newCounter(t *tally, header demo.Header, keyframe demo.Packet) (c *counter) {
	c = counters.Get().(*counter)
	c.tally = t
	defer t.survive()
	if t.err == nil {
		t.err = c.decoder.Begin(keyframe, max(t.counted.packets-1, 0), t.elapsed)
	}
	switch {
	case t.err != nil:
	case t.collector != nil:
		t.err = c.decoder.Decode(keyframe, c.last)
	default:
		header.Configstrings = c.decoder.Configstrings()
		t.collector = stats.NewResultCollector(header)
		c.last.Reset()
		c.add(keyframe)
	}
	return c
}

func (c *counter) release() {
	c.tally = nil
	counters.Put(c)
}

func (c *counter) add(p demo.Packet) {
	defer c.survive()
	if c.err != nil {
		return
	}
	if c.err = c.decoder.Decode(p, c.frame); c.err == nil {
		c.collector.AddAfter(c.last, c.frame)
		c.counted.add(p)
		c.elapsed, c.last, c.frame = c.frame.Elapsed, c.frame, c.last
	}
}

// recount takes all of a recording's packets, and counts those that its tally has not.
type recount struct {
	tally   *tally
	counter *counter // nil while the packets are those that the tally has
	seen    fingerprint
}

func (r *recount) add(header demo.Header, p demo.Packet) {
	r.seen.add(p)
	switch {
	case r.counter != nil:
		r.counter.add(p)
	case r.seen == r.tally.counted, r.tally.counted.packets == 0:
		r.counter = newCounter(r.tally, header, p)
	}
}

// finish returns the outcome. That is nil if the tally had counted other packets, as when the spool has
// lost some since, or if one could not be counted.
func (r *recount) finish() *stats.Outcome {
	if r.counter == nil {
		return nil
	}
	r.counter.release()
	defer r.tally.survive()
	if r.tally.err != nil {
		return nil
	}
	return r.tally.collector.Outcome()
}
