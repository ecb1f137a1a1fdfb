package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/q3mvd/mvd/internal/retry"
)

const (
	// headroom is how far a steady heap may grow between two collections, in bytes.
	headroom = 64 << 20
	// leastPercent lets a very large heap grow further, since collecting it takes longer.
	leastPercent, mostPercent = 4, 100
)

// paceCollector stands in for an unset GOGC, until ctx ends. No one percentage suits every node: a busy one's heap
// is mostly pre-roll, which makes no garbage and must not be doubled, and a small one would be collected all the time.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	var pacer heapPacer
	live, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	retry.Repeat(ctx, time.Second/4, func() bool {
		metrics.Read(live)
		if next := pacer.percent(int64(live[0].Value.Uint64())); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
		return false
	})
}

type heapPacer struct {
	settled int64 // follows the live heap, about four seconds behind
}

// percent takes the bytes that are live now. A heap that is growing, as when a round starts, gets its recent growth
// as more headroom: collecting it would free little, and take the processors when the starts need them.
func (p *heapPacer) percent(live int64) int {
	p.settled += (live - p.settled) / 16
	room := headroom + max(live-p.settled, 0)
	return int(min(max(100*room/max(live, 1), leastPercent), mostPercent))
}
