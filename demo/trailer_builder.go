package demo

import (
	"encoding/binary"
	"hash/crc32"
)

// trailerBuilder collects the contents of a trailer from the frames of a file.
type trailerBuilder struct {
	*summarizer
	runs       []Run
	changed    slotMask // the configstrings that changed since the last keyframe
	configLog  []byte
	visibility []byte
}

// addFrame adds the frame that begins at offset in the file. The first frame must be a keyframe.
func (b *trailerBuilder) addFrame(r *parsedPacket, changes []Configstring, offset int64) {
	if r.position == 0 {
		for index := range b.changed.all() {
			b.configLog = appendConfigstring(b.configLog, index, b.table.Get(index))
		}
		b.configLog, b.changed = le.AppendUint16(b.configLog, endOfTable), slotMask{}
		b.runs = append(b.runs, Run{
			Frame: b.clock.frames, Elapsed: b.clock.at(r.serverTime), ServerTime: r.serverTime,
			Offset: offset, visibility: span{offset: int64(len(b.visibility))},
		})
	}
	run := b.lastRun()
	if len(r.visibility) > 0 {
		at := len(b.visibility)
		b.visibility = binary.AppendUvarint(append(b.visibility, byte(run.Frames)), uint64(len(r.visibility)))
		b.visibility = append(b.visibility, r.visibility...)
		run.visibility.size += int64(len(b.visibility) - at)
		run.visibilitySum = crc32.Update(run.visibilitySum, castagnoli, b.visibility[at:])
	}
	run.Frames++
	run.Size += int64(4 + len(r.frame))
	for _, c := range changes {
		b.changed.add(c.Index)
	}
	b.add(r, changes, r.position == 0)
}

func (b *trailerBuilder) lastRun() *Run { return &b.runs[len(b.runs)-1] }

func (b *trailerBuilder) contents() *contents {
	return &contents{summary: b.result(), runs: b.runs, configLog: b.configLog}
}
