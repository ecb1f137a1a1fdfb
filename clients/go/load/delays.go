package load

import (
	"math"
	"sync/atomic"
	"time"
)

// delays counts durations by the millisecond, rounded up. Those over five minutes count as that.
type delays [5 * 60 * 1000]atomic.Uint32

func (d *delays) add(delay time.Duration) {
	d[min(max(int((delay+time.Millisecond-1)/time.Millisecond), 1), len(d))-1].Add(1)
}

// quantile returns the milliseconds that a share of the durations do not exceed, or 0 with none.
func (d *delays) quantile(share float64) int64 {
	var total int64
	for i := range d {
		total += int64(d[i].Load())
	}
	left := int64(math.Ceil(share * float64(total)))
	var ms int64
	for ; left > 0; ms++ {
		left -= int64(d[ms].Load())
	}
	return ms
}
