package recorder

import (
	"cmp"
	"time"

	"github.com/q3mvd/mvd/internal/wire"
)

const (
	syncInterval = time.Second
	// syncSlot is the step to which sync times are rounded, so that the disk can serve many syncs at once.
	syncSlot = 100 * time.Millisecond
	// defaultMessageRate keeps a hundred game servers at ten messages a second.
	defaultMessageRate = 1000
)

// batchTime returns how long a game server may collect entries for one message. It divides the sync interval.
func (s *session) batchTime() time.Duration {
	if s.writer != nil && s.writer.Followed() {
		return wire.ShortestBatch
	}
	rate := cmp.Or(s.recorder.config.MessageRate, defaultMessageRate)
	each := time.Duration(int64(rate) / max(s.recorder.streamCount.Load(), 1))
	return syncInterval / min(max(each, syncInterval/wire.LongestBatch), syncInterval/wire.ShortestBatch)
}

// nextSync returns the start of a slot, about a sync interval from now. While a game server sends at longer
// intervals, that is just after one of its messages, so that no frame waits first for its batch and then for the sync.
func (r *Recorder) nextSync(heard time.Time, batch time.Duration) time.Time {
	from := time.Now()
	if batch > wire.ShortestBatch && from.Sub(heard) < batch {
		from = heard.Add(syncSlot + syncSlot/5) // the next message may be a little later than the last
	}
	return r.epoch.Add((from.Sub(r.epoch) + syncInterval).Truncate(syncSlot))
}
