package demo

import (
	"encoding/binary"
	"hash/crc32"
)

// ledger gathers a trailer's contents as the frames of a file go by.
type ledger struct {
	*summarizer
	runs       []Run
	changed    slotMask // configstrings, since the last keyframe
	configLog  []byte
	visibility []byte
}

// enter takes the frame whose size stands at offset. The first is a keyframe.
func (l *ledger) enter(r *record, changes []Configstring, offset int64) {
	if r.position == 0 {
		for index := range l.changed.all() {
			l.configLog = appendConfigstring(l.configLog, index, l.table.Get(index))
		}
		l.configLog, l.changed = le.AppendUint16(l.configLog, endOfTable), slotMask{}
		l.runs = append(l.runs, Run{
			Frame: l.clock.frames, Elapsed: l.clock.at(r.serverTime), ServerTime: r.serverTime,
			Offset: offset, visibility: span{offset: int64(len(l.visibility))},
		})
	}
	run := l.lastRun()
	if len(r.visibility) > 0 {
		at := len(l.visibility)
		l.visibility = binary.AppendUvarint(append(l.visibility, byte(run.Frames)), uint64(len(r.visibility)))
		l.visibility = append(l.visibility, r.visibility...)
		run.visibility.size += int64(len(l.visibility) - at)
		run.visibleSum = crc32.Update(run.visibleSum, castagnoli, l.visibility[at:])
	}
	run.Frames++
	run.Size += int64(4 + len(r.frame))
	for _, c := range changes {
		l.changed.add(c.Index)
	}
	l.add(r, changes, r.position == 0)
}

func (l *ledger) lastRun() *Run { return &l.runs[len(l.runs)-1] }

func (l *ledger) contents() *contents {
	return &contents{summary: l.result(), runs: l.runs, configLog: l.configLog}
}
