// Package service is the recorder's network API: gRPC on one port, and the same calls as JSON, with downloads
// and health checks, on another.
//
// Every call on either port passes through call.go, where the table in rules.go and the limits decide on it,
// and its error becomes a status in errors.go.
//
// Recording comes first. Readers get a share of the processors (turns.go) and of the file descriptors
// (descriptors.go), and none while the node is loaded (shed.go).
package service

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/league"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/spool"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
	"github.com/q3mvd/mvd/service/internal/certs"
	"github.com/q3mvd/mvd/service/internal/sockets"
	"github.com/q3mvd/mvd/storage"
)

// Config is what an operator chooses. docs/configuration.md describes each setting.
type Config struct {
	GRPC, HTTP      string   // the addresses to listen on
	URL             *url.URL // where users reach the HTTP port, as [CheckURL] allows; nil goes by each request
	TLSCert, TLSKey string
	Insecure        bool // listen beyond loopback with no tokens
	Public          bool // let anyone read what a reader can
	Pprof           bool
	AllowOrigins    string // sites whose pages may read the API, as [ParseOrigin] returns them, with spaces between

	TV     string // the address on which a relay in this process listens, or ""
	TVName string // where viewers reach that, if it is another

	LiveDelay  time.Duration
	LinkExpiry time.Duration
	Presign    bool // link to the store itself, if it can do that

	Rate        int // calls a second, for each token or address; 0 is no limit
	MaxStreams  int
	MaxLive     int // matches that viewers follow at once
	Conversions int
}

// DefaultConfig returns the settings of a service on loopback.
func DefaultConfig() Config {
	return Config{
		GRPC: "127.0.0.1:7960", HTTP: "127.0.0.1:7961",
		LiveDelay: 90 * time.Second, LinkExpiry: time.Hour, Presign: true,
		Rate: 500, MaxStreams: 4096, MaxLive: 100, Conversions: 2,
	}
}

// Parts are the components that the service calls.
type Parts struct {
	Recorder *recorder.Recorder
	Archive  *archive.Archive
	Catalog  *catalog.Catalog
	Store    storage.Store
	Spool    *spool.Spool
	Scratch  archive.Scratch
	Log      *slog.Logger
	Metrics  *prometheus.Registry
	Pages    http.Handler // the web page; nil serves only the API
}

// Service serves the API.
type Service struct {
	config Config
	parts  Parts

	keyring     *access.Keyring
	certs       *certs.Pair // nil without TLS
	policy      access.Policy
	sealer      *access.Sealer
	linkKey     []byte // of the links that the first release made
	files       archive.Files
	names       *league.Register
	ports       ports
	sockets     *sockets.Set
	limits      *limits
	turns       *turns
	shedder     *shedder
	refusals    *refusalLog
	readiness   singleflight.Group
	conversions *archive.Cache
	excerpts    *excerpts
	live        *live.Hub
	metrics     *metrics

	// stopping ends when the service begins to drain.
	stopping context.Context
	stop     context.CancelFunc
}

// api has the handlers of the gRPC calls.
type api struct {
	mvdv1.UnimplementedRecorderServiceServer
	mvdv1.UnimplementedRelayServiceServer
	mvdv1.UnimplementedLinkServiceServer
	mvdv1.UnimplementedLeagueServiceServer
	*Service
}

// New loads the tokens and the certificate, and takes both ports. Nothing is
// answered before [Service.Run], which also gives the ports back.
func New(ctx context.Context, config Config, parts Parts) (*Service, error) {
	shares := shareDescriptors(descriptorLimit())
	s := &Service{
		config: config, parts: parts,
		policy:      access.Policy{LiveDelay: config.LiveDelay},
		files:       archive.Files{Matches: parts.Catalog, Store: parts.Store, Decoders: archive.NewDecoders()},
		names:       &league.Register{Store: parts.Store},
		excerpts:    newExcerpts(),
		limits:      newLimits(config, shares),
		turns:       newTurns(runtime.GOMAXPROCS(0)),
		shedder:     newShedder(parts.Recorder),
		refusals:    newRefusalLog(parts.Log, parts.Metrics),
		conversions: archive.NewCache(parts.Scratch, archive.CacheLimits{AtOnce: config.Conversions, Bytes: maxConverted, Files: shares.cachedFiles}),
	}
	s.sockets = sockets.NewSet(shares.connections, func(remote net.Addr) {
		s.refusals.note("idle", reasonDescriptors, "from", remote.String(), "error", "an idle connection was closed to make room for a new one")
	})
	var err error
	if s.keyring, err = access.LoadKeyring(ctx, parts.Catalog); err != nil {
		return nil, err
	}
	key, err := parts.Catalog.Secret(ctx, "links")
	if err != nil {
		return nil, err
	}
	s.linkKey = []byte(key)
	if s.sealer, err = access.NewSealer(ctx, parts.Catalog); err != nil {
		return nil, err
	}
	if config.TLSCert != "" {
		if s.certs, err = certs.Load(config.TLSCert, config.TLSKey, parts.Log); err != nil {
			return nil, fmt.Errorf("tls-cert and tls-key: %w", err)
		}
	}
	s.reserveRoom(ctx)
	if err := s.listen(ctx); err != nil {
		return nil, err
	}
	s.metrics = newMetrics(parts.Metrics, s.certs)
	s.live = live.NewHub(live.Sources{Files: s.files, Spool: parts.Spool}, s.policy.Reader(), min(config.MaxLive, shares.liveMatches), parts.Metrics)
	s.stopping, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}
