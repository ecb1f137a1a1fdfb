package recorder

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

type metrics struct {
	frames, gaps, lostFrames prometheus.Counter
	recordings               prometheus.Gauge
	ackDelay                 prometheus.Histogram
	refusals, cutShort       *prometheus.CounterVec
}

func newMetrics(r *Recorder, registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.GaugeOpts { return prometheus.GaugeOpts{Name: name, Help: help} }
	// Report NaN while the database is down. A zero would look healthy.
	backlog := func(pick func(count int, oldest time.Time) float64) func() float64 {
		return func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			switch count, oldest, err := r.catalog.Backlog(ctx, catalog.JobFinalize); {
			case err != nil:
				return math.NaN()
			case count > 0:
				return pick(count, oldest)
			}
			return 0
		}
	}

	factory.NewGaugeFunc(gauge("mvd_streams", "Open streams from game servers."),
		func() float64 { return float64(r.streamCount.Load()) })
	factory.NewGaugeFunc(gauge("mvd_spool_bytes", "Bytes of unfinished recordings on this node's disk."),
		func() float64 { return float64(r.spool.Size()) })
	for resource, d := range r.load.ByResource() {
		options := gauge("mvd_wait_seconds", "How long work waits of late, on average. Too long a wait refuses new matches.")
		options.ConstLabels = prometheus.Labels{"for": resource}
		factory.NewGaugeFunc(options, func() float64 { return d.Average().Seconds() })
	}
	factory.NewGaugeFunc(gauge("mvd_uploads_waiting", "Matches that have something to put in the store."),
		backlog(func(count int, _ time.Time) float64 { return float64(count) }))
	factory.NewGaugeFunc(gauge("mvd_oldest_upload_age_seconds", "How long the oldest of those has waited."),
		backlog(func(_ int, oldest time.Time) float64 { return time.Since(oldest).Seconds() }))
	// Start each counter at zero, or an alert would miss its first increase.
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		all := factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			all.WithLabelValues(value)
		}
		return all
	}
	return &metrics{
		refusals:   counters("mvd_refusals_total", "Starts and streams that were refused for want of room.", "what", refusedMatch, refusedStart, refusedStream),
		cutShort:   counters("mvd_cut_short_total", "Matches that a limit or an absent server ended.", "reason", slices.Sorted(maps.Keys(cutShort))...),
		frames:     counter("mvd_frames_total", "Frames encoded, for a match or for pre-roll."),
		gaps:       counter("mvd_gaps_total", "Gaps declared in recordings, and recordings declared lost."),
		lostFrames: counter("mvd_lost_frames_total", "Frames in those gaps, where their number is known."),
		recordings: factory.NewGauge(gauge("mvd_recordings", "Recordings being written.")),
		ackDelay: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "mvd_ack_delay_seconds",
			Help:    "Age of the oldest entry in each acknowledgement, from its capture.",
			Buckets: []float64{0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10, 30, 120},
		}),
	}
}

// What can be refused: a bot's match, a game server's own start, and a new server's stream.
const refusedMatch, refusedStart, refusedStream = "match", "start", "stream"

// refuse logs and counts a refusal, and returns its cause.
func (r *Recorder) refuse(what, serverID string, cause error) error {
	r.metrics.refusals.WithLabelValues(what).Inc()
	r.logger.Warn("refused a "+what, "server", serverID, "cause", cause)
	return cause
}

// noteGap logs and counts a loss that a match has declared.
func (r *Recorder) noteGap(m *match.Match, gap demo.Gap) {
	r.metrics.gaps.Inc()
	r.metrics.lostFrames.Add(float64(gap.Lost))
	r.logger.Warn("frames were lost", "match", m.ID, "server", m.ServerID, "frames", gap.Lost, "cause", gap.Cause.String())
}

const continuesLater = "what is played until its stop will go into a continuation"

// cutShort has the advice to log for each way in which a match can end without a stop.
var cutShort = map[string]string{
	string(match.EndServerLost):  continuesLater,
	string(match.EndWaitLimit):   continuesLater,
	string(match.EndIdleLimit):   "recording goes on when people come back",
	string(match.EndLengthLimit): "later play is not part of it",
}

// noteEnd logs and counts a match that has just ended, unless somebody asked for that.
func (r *Recorder) noteEnd(m *match.Match, reason match.EndReason) {
	if outlook, unasked := cutShort[string(reason)]; unasked {
		r.metrics.cutShort.WithLabelValues(string(reason)).Inc()
		r.logger.Warn("a match ended without a stop: "+outlook, "match", m.ID, "server", m.ServerID, "reason", reason)
	}
}
