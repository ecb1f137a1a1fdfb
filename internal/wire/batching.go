package wire

import (
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// A client collects entries for between these times, and then sends them as one message. A game server that
// crashes loses what it has collected.
const (
	ShortestBatch = 100 * time.Millisecond
	LongestBatch  = 500 * time.Millisecond
)

// BatchTime returns how long an acknowledgement lets a client collect entries. ack may be nil.
func BatchTime(ack *mvdv1.StreamFramesResponse) time.Duration {
	return min(max(time.Duration(ack.GetBatchMs())*time.Millisecond, ShortestBatch), LongestBatch)
}
