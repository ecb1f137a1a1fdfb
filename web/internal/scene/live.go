package scene

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/live"
)

// Live is the form in which the page gets a running match: each batch is a [Chunk.Line].
// A new feed first reads some minutes, to learn the floor plan.
var Live = &live.Format{
	WarmUp: 3 * time.Minute,
	New:    func(p *live.Progress) live.Batcher { return &batcher{progress: p} },
}

type batcher struct {
	progress *live.Progress
	floor    Floor
	builder  *Builder // nil until a frame is added

	// The next batch. Its collector is nil while it is empty.
	chunk      Chunk
	collector  *stats.Collector
	knownCells int
}

func (b *batcher) WarmUp(f *demo.Frame) { b.floor.Add(f) }

func (b *batcher) Add(f *demo.Frame) int {
	p := b.progress
	if b.builder == nil {
		if b.builder = NewBuilder(p.Tracker); p.Frames > 0 {
			b.builder.addEntities(new(Frame), &p.Last) // each opening so far has had these items
		}
	}
	if b.collector == nil {
		if b.collector, b.knownCells = p.Collector(), len(b.floor.Cells()); p.Frames == 0 {
			b.chunk.Begins = p.Recording
		}
	}
	b.chunk.Frames = append(b.chunk.Frames, b.builder.Add(f))
	b.collector.Add(f)
	b.floor.Add(f)
	const perFrame, perPlayer = 256, 96
	return perFrame + perPlayer*f.PlayerCount()
}

func (b *batcher) Cut() live.Batch {
	chunk := b.chunk
	chunk.Events, chunk.Floor = Events(b.collector.Stats()), b.floor.Cells()[b.knownCells:]
	b.chunk, b.collector = Chunk{}, nil
	return chunk.Line()
}

func (b *batcher) Opening() live.Batch {
	p := b.progress
	chunk := Chunk{Begins: p.Recording, Frames: []Frame{NewBuilder(p.Tracker).Add(&p.Last)}, Floor: b.floor.Cells()}
	return chunk.Line()
}
