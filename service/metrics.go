package service

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/service/internal/certs"
)

type metrics struct {
	calls   *prometheus.CounterVec
	seconds *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer, pair *certs.Pair) *metrics {
	factory := promauto.With(registry)
	if pair != nil {
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "mvd_tls_expiry_timestamp_seconds", Help: "When the TLS certificate in use runs out.",
		}, func() float64 { return float64(pair.Expiry().Unix()) })
	}
	return &metrics{
		calls: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "mvd_calls_total", Help: "Calls that have ended, on either port.",
		}, []string{"call", "code"}),
		seconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mvd_call_seconds", Help: "How long calls other than streams took.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"call"}),
	}
}

func (m *metrics) count(call string, k kind, code codes.Code, took time.Duration) {
	m.calls.WithLabelValues(call, code.String()).Inc()
	if k == query || k == change {
		m.seconds.WithLabelValues(call).Observe(took.Seconds())
	}
}

// metricsHandler is never shed, since monitoring matters most under load. A reader's token can ask for it, so it takes a turn.
func (s *Service) metricsHandler() http.Handler {
	handler := promhttp.HandlerFor(s.parts.Metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, DisableCompression: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		end, err := s.turns.take(r.Context())
		defer end()
		if err == nil { // or else the caller has gone
			handler.ServeHTTP(w, r)
		}
	})
}
