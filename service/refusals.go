package service

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/live"
)

// summaryInterval is how often a flood of refusals is logged.
const summaryInterval = 10 * time.Second

// reason is the limit that a caller was turned away for. docs/load.md describes each.
type reason string

const (
	reasonLoad        reason = "load"
	reasonProcessor   reason = "processor"
	reasonDescriptors reason = "descriptors"
	reasonDisk        reason = "disk"
	reasonConversions reason = "conversions"
	reasonLive        reason = "live"
	reasonStreams     reason = "streams"
	reasonRate        reason = "rate"
	reasonTokens      reason = "unknown_tokens"
)

// overload is a refusal for one of the node's limits.
type overload struct {
	refusal
	reason reason
}

func turnAway(why reason, format string, args ...any) error {
	return overload{refusal{errLimit, fmt.Sprintf(format, args...)}, why}
}

// reasonOf returns "" for an error that is not about one of the service's limits.
func reasonOf(err error) reason {
	switch o, ok := errors.AsType[overload](err); {
	case ok:
		return o.reason
	case errors.Is(err, archive.ErrNoRoom):
		return reasonDisk
	case errors.Is(err, archive.ErrCacheBusy):
		return reasonConversions
	case errors.Is(err, live.ErrFull):
		return reasonLive
	}
	return ""
}

// refusalLog counts every caller that is turned away. It logs the first of a
// kind at once, and those that follow in summaries.
type refusalLog struct {
	log     *slog.Logger
	counter *prometheus.CounterVec

	mu     sync.Mutex
	floods map[refusalKind]*flood
}

type refusalKind struct {
	caller string
	reason reason
}

// flood is the refusals of a kind since the last line about them.
type flood struct {
	count  int
	latest []any
}

func newRefusalLog(log *slog.Logger, registry prometheus.Registerer) *refusalLog {
	counter := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "mvd_turned_away_total", Help: "Calls refused or ended, and idle connections closed, for one of the node's limits.",
	}, []string{"caller", "reason"})
	counter.WithLabelValues(audienceNames[visitors], string(reasonLoad)) // so that a node which has refused nobody shows a zero
	return &refusalLog{log: log, counter: counter, floods: map[refusalKind]*flood{}}
}

// note counts one refusal, which attrs describe in the log line.
func (l *refusalLog) note(caller string, why reason, attrs ...any) {
	l.counter.WithLabelValues(caller, string(why)).Inc()
	l.mu.Lock()
	defer l.mu.Unlock()
	kind := refusalKind{caller, why}
	if f := l.floods[kind]; f != nil {
		f.count, f.latest = f.count+1, attrs
		return
	}
	l.floods[kind] = new(flood)
	l.write(kind, flood{1, attrs})
}

// summarize logs the refusals that no line has counted yet.
func (l *refusalLog) summarize() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for kind, f := range l.floods {
		if f.count == 0 {
			delete(l.floods, kind)
			continue
		}
		l.write(kind, *f)
		*f = flood{}
	}
}

func (l *refusalLog) write(kind refusalKind, f flood) {
	l.log.Warn("turned callers away", append([]any{"caller", kind.caller, "reason", string(kind.reason), "count", f.count}, f.latest...)...)
}
