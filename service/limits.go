package service

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The limits that are not settings. docs/api.md states them.
const (
	maxMessage            = 16 << 20
	maxBody               = 1 << 20
	maxHeader             = 64 << 10
	maxImport             = 2 << 30
	maxConverted          = 1 << 30 // on disk at once
	maxCallsPerConnection = 1024

	// greetingTime is for a handshake, a request's header and a stream's first message.
	greetingTime = 10 * time.Second
	// stallTime is how long a peer may leave a transfer standing.
	stallTime = 30 * time.Second
	// idleTime is how long a connection with no calls is kept.
	idleTime = 5 * time.Minute
	// burstTime says how many seconds' worth of calls may come at once.
	burstTime = 10
)

// rateLimit keeps a bucket for each account that has called lately.
type rateLimit struct {
	perSecond int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	swept   time.Time
}

func newRateLimit(perSecond int) *rateLimit {
	return &rateLimit{perSecond: perSecond, buckets: map[string]*rate.Limiter{}}
}

func (l *rateLimit) take(account string) error {
	if l.perSecond == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, burst := time.Now(), l.perSecond*burstTime
	if now.Sub(l.swept) > burstTime*time.Second {
		l.swept = now
		maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(burst) })
	}
	bucket := l.buckets[account]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), burst)
		l.buckets[account] = bucket
	}
	if !bucket.AllowN(now, 1) {
		return refuse(errLimit, "too many calls: the limit is %d a second, and %d at once", l.perSecond, burst)
	}
	return nil
}

// streamLimit counts game servers' streams, and each kind of caller's other long
// calls, apart. So a crowd of viewers shuts out no game server and no bot.
type streamLimit struct {
	limit int

	mu   sync.Mutex
	open map[audience]int
}

func newStreamLimit(limit int) *streamLimit {
	return &streamLimit{limit: limit, open: map[audience]int{}}
}

func (l *streamLimit) enter(who audience, k kind) (leave func(), err error) {
	if k == frames {
		who = 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[who] >= l.limit {
		return nil, refuse(errLimit, "too many open streams: this node's limit is %d", l.limit)
	}
	l.open[who]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.open[who]--
	}, nil
}
