package recorder

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/q3mvd/mvd/catalog"
)

type metrics struct {
	frames, gaps, lostFrames prometheus.Counter
	streams, recordings      prometheus.Gauge
	ackDelay                 prometheus.Histogram
}

func newMetrics(r *Recorder, registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.GaugeOpts { return prometheus.GaugeOpts{Name: name, Help: help} }
	// A database that is away gives NaN, rather than a figure that looks healthy.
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

	factory.NewGaugeFunc(gauge("mvd_spool_bytes", "Bytes of unfinished recordings on this node's disk."),
		func() float64 { return float64(r.spool.Size()) })
	for resource, d := range r.load.byResource() {
		options := gauge("mvd_wait_seconds", "How long work waits of late, on average. Too long a wait refuses new matches.")
		options.ConstLabels = prometheus.Labels{"for": resource}
		factory.NewGaugeFunc(options, func() float64 { return d.average().Seconds() })
	}
	factory.NewGaugeFunc(gauge("mvd_uploads_waiting", "Matches that have something to put in the store."),
		backlog(func(count int, _ time.Time) float64 { return float64(count) }))
	factory.NewGaugeFunc(gauge("mvd_oldest_upload_age_seconds", "How long the oldest of those has waited."),
		backlog(func(_ int, oldest time.Time) float64 { return time.Since(oldest).Seconds() }))
	return &metrics{
		frames:     counter("mvd_frames_total", "Frames encoded, for a match or for pre-roll."),
		gaps:       counter("mvd_gaps_total", "Gaps declared in recordings."),
		lostFrames: counter("mvd_lost_frames_total", "Frames in those gaps, where their number is known."),
		streams:    factory.NewGauge(gauge("mvd_streams", "Open streams from game servers.")),
		recordings: factory.NewGauge(gauge("mvd_recordings", "Recordings being written.")),
		ackDelay: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "mvd_ack_delay_seconds",
			Help:    "Age of the oldest entry in each acknowledgement, from its capture.",
			Buckets: []float64{0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10, 30, 120},
		}),
	}
}
