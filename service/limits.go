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
	// maxRanges is for one request. Each can cost a request to the store, and the decoding of a compact block.
	maxRanges = 16
	// maxCompactDownloads is for each kind of reader. Such a download holds a few megabytes for as long as it lasts.
	maxCompactDownloads = 32

	// greetingTime is for a handshake, a request's header and a stream's first message.
	greetingTime = 10 * time.Second
	// stallTime is how long a peer may leave a transfer standing.
	stallTime = 30 * time.Second
	// idleTime is how long a connection with no calls is kept.
	idleTime = 5 * time.Minute
	// burstTime says how many seconds' worth of calls may come at once.
	burstTime = 10
	// An unknown token costs a query. These are the queries allowed a second, for one address and in all.
	tokenQueriesEach, tokenQueriesAll = 5, 50
	// fairShare limits one reader to this many times the places still free in its pool. A reader who is alone
	// can so take three quarters of the pool.
	fairShare = 3
)

// limits count what callers use.
type limits struct {
	rate                          *rateLimit
	tokenQueries, allTokenQueries *rateLimit
	// streams has a pool for game servers' streams, and one for each kind of caller's
	// other long calls. So a crowd of viewers shuts out no game server and no bot.
	streams *quota
	// calls and downloads keep readers to their file descriptors.
	calls, downloads *quota
	compactDownloads *quota
}

func newLimits(config Config, shares descriptorShares) *limits {
	return &limits{
		rate:             newRateLimit(config.Rate, reasonRate, "calls"),
		tokenQueries:     newRateLimit(tokenQueriesEach, reasonTokens, "calls with unknown tokens from this address"),
		allTokenQueries:  newRateLimit(tokenQueriesAll, reasonTokens, "calls with unknown tokens"),
		streams:          newQuota(config.MaxStreams, reasonStreams, "open streams"),
		calls:            newQuota(shares.calls, reasonDescriptors, "readers' calls at once"),
		downloads:        newQuota(shares.downloads, reasonDescriptors, "downloads at once"),
		compactDownloads: newQuota(maxCompactDownloads, reasonProcessor, "downloads of compacted recordings at once"),
	}
}

func (l *limits) mayQueryToken(c *caller) error {
	if err := l.tokenQueries.take(c.account()); err != nil {
		return err
	}
	return l.allTokenQueries.take("")
}

// quotasOf returns the quotas in which a call takes a place.
func (l *limits) quotasOf(c *caller, r rule) (quotas []*quota) {
	long := r.kind == transfer || r.kind == feed || r.kind == frames
	if long {
		quotas = append(quotas, l.streams)
	}
	if c.yields() && (long || r.cost != light) {
		quotas = append(quotas, l.calls)
	}
	if c.yields() && r.kind == transfer {
		quotas = append(quotas, l.downloads)
	}
	return quotas
}

// rateLimit keeps a bucket for each account that has called lately.
type rateLimit struct {
	perSecond int
	reason    reason
	what      string

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	swept   time.Time
}

func newRateLimit(perSecond int, why reason, what string) *rateLimit {
	return &rateLimit{perSecond: perSecond, reason: why, what: what, buckets: map[string]*rate.Limiter{}}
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
		return turnAway(l.reason, "too many %s: the limit is %d a second, and %d at once", l.what, l.perSecond, burst)
	}
	return nil
}

// quota counts calls in progress, in a pool for each kind of caller. No one
// reader can fill its pool.
type quota struct {
	limit  int
	reason reason
	what   string

	mu       sync.Mutex
	pools    map[audience]int
	accounts map[poolAccount]int
}

type poolAccount struct {
	pool    audience
	account string
}

func newQuota(limit int, why reason, what string) *quota {
	return &quota{limit: limit, reason: why, what: what, pools: map[audience]int{}, accounts: map[poolAccount]int{}}
}

func (q *quota) enter(c *caller, k kind) (leave func(), err error) {
	own := poolAccount{c.pool(), c.account()}
	if k == frames {
		own.pool = 0
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch left := q.limit - q.pools[own.pool]; {
	case left <= 0:
		return nil, turnAway(q.reason, "too many %s: this node's limit is %d", q.what, q.limit)
	case c.yields() && q.accounts[own] >= fairShare*left:
		return nil, turnAway(q.reason, "too many %s: this caller has %d, and the rest of this node's %d are kept for others", q.what, q.accounts[own], q.limit)
	}
	q.pools[own.pool]++
	q.accounts[own]++
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.pools[own.pool]--
		if q.accounts[own]--; q.accounts[own] == 0 {
			delete(q.accounts, own)
		}
	}, nil
}
