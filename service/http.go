package service

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/pprof"
	"path"
	"strings"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	"github.com/q3mvd/mvd/internal/route"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// The routes that the gateway does not serve. Each pattern names its rule.
const (
	routeDownload  = "GET /v1/matches/{match}/recordings/{number}"
	routeStats     = "GET /v1/matches/{match}/recordings/{number}/stats"
	routeLink      = "GET /v1/links/{link}/{name}"
	routeZip       = "GET /v1/matches.zip"
	routeTotalsCSV = "GET /v1/totals.csv"
	routeOpenAPI   = "GET /v1/openapi.json"
	routeHealth    = "GET /healthz"
	routeReady     = "GET /readyz"
	routeLoad      = "GET /loadz"
	routeMetrics   = "GET /metrics"
	routePprof     = "GET /debug/pprof/"
)

func (s *Service) routes() map[string]route.Handler {
	routes := map[string]route.Handler{
		routeDownload:  s.serveDownload,
		routeStats:     s.serveStats,
		routeLink:      s.serveLink,
		routeZip:       s.serveZip,
		routeTotalsCSV: s.serveTotalsCSV,
		routeOpenAPI:   s.serveOpenAPI,
		routeHealth:    serveHealth,
		routeReady:     s.serveReady,
		routeLoad:      s.serveLoad,
		routeMetrics:   route.Plain(s.metricsHandler()),
	}
	if s.parts.Pages != nil {
		routes[routeWhoAmI], routes[routeSignIn], routes[routeSignOut] = s.serveWhoAmI, s.serveSignIn, s.serveSignOut
		routes[routeScoreboard] = s.serveScoreboard
		routes[routeWatched] = s.serveWatched
	}
	if pages, ok := s.parts.Pages.(route.Pages); ok {
		maps.Copy(routes, pages.Routes(host{s}))
	} else if s.parts.Pages != nil { // a program's own
		for _, pattern := range []string{route.Home, route.Match, route.Servers, route.Assets} {
			routes[pattern] = route.Plain(s.parts.Pages)
		}
	}
	if s.config.Pprof {
		routes[routePprof] = route.Plain(http.HandlerFunc(servePprof))
	}
	return routes
}

func (s *Service) httpServer(ctx context.Context) (*http.Server, error) {
	gateway, err := s.gateway(ctx)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/v1/", gateway)
	for pattern, handle := range s.routes() {
		guarded := s.guard(pattern, handle)
		if pattern == routeLink {
			guarded = s.withLink(guarded)
		}
		mux.Handle(pattern, guarded)
	}
	server := &http.Server{
		Handler:           s.front(s.guideStrays(mux)),
		ReadHeaderTimeout: greetingTime,
		ReadTimeout:       stallTime,
		IdleTimeout:       idleTime,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          slog.NewLogLogger(s.parts.Log.Handler(), slog.LevelDebug),
	}
	if s.certs != nil {
		server.TLSConfig = s.certs.Config()
	}
	return server, nil
}

// front is what every HTTP request passes first.
func (s *Service) front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if s.config.AllowOrigins != "" {
			w.Header().Add("Vary", "Origin")
		}
		r = s.withoutPrefix(r)
		link, isGuest := takeLink(r)
		allowed := s.fromAllowedSite(r)
		if allowed && allowSite(w, r) {
			return
		}
		if err := s.checkSite(r, allowed); err != nil {
			writeError(w, err)
			return
		}
		if r.ContentLength > maxBody {
			err := refuse(errLimit, "the request has %d bytes, and the limit is %d", r.ContentLength, maxBody)
			writeError(w, &runtime.HTTPStatusError{HTTPStatus: http.StatusRequestEntityTooLarge, Err: err})
			return
		}
		if isGuest {
			s.serveGuest(w, r, link, next)
			return
		}
		ctx := s.identify(r.Context(), s.secretOf(r), r.RemoteAddr, r.Host)
		if allowed && callerOf(ctx).grant == s.keyring.OpenGrant() {
			ctx = s.asVisitor(ctx)
		}
		handOn(w, r.WithContext(ctx), next)
	})
}

// handOn passes on a request whose caller is known, with limits on its body and on its answer.
func handOn(w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	next.ServeHTTP(&response{ResponseWriter: w, control: http.NewResponseController(w), prefix: r.Header.Get(prefixHeader)}, r)
}

// secretOf returns the request's token, or "".
func (s *Service) secretOf(r *http.Request) string {
	switch scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); {
	case strings.EqualFold(scheme, "bearer"):
		return strings.TrimSpace(secret)
	case s.fromOtherSite(r):
		return ""
	}
	return s.cookieSecret(r)
}

// guard puts a handler behind the rule for its pattern.
func (s *Service) guard(pattern string, handle route.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		about := func() any { return &mvdv1.GetMatchRequest{MatchId: r.PathValue("match")} }
		err := s.call(r.Context(), pattern, about, func(ctx context.Context) error { return handle(w, r.WithContext(ctx)) })
		if err == nil {
			return
		}
		if sent, ok := w.(*response); ok && sent.begun {
			panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
		}
		writeError(w, err)
	})
}

// response gives up on a peer that stops reading, however long the answer is.
// It also keeps a redirect under the service's path.
type response struct {
	http.ResponseWriter
	control *http.ResponseController
	prefix  string
	begun   bool
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) WriteHeader(code int) {
	if to := w.Header().Get("Location"); strings.HasPrefix(to, "/") {
		w.Header().Set("Location", w.prefix+to)
	}
	w.begun = true
	w.ResponseWriter.WriteHeader(code)
}

func (w *response) Write(p []byte) (n int, err error) {
	err = w.send(func() (err error) {
		n, err = w.ResponseWriter.Write(p)
		return err
	})
	return n, err
}

func (w *response) FlushError() error { return w.send(w.control.Flush) }

func (w *response) send(write func() error) error {
	w.begun = true
	err := w.control.SetWriteDeadline(time.Now().Add(stallTime))
	if err == nil {
		err = write()
	}
	if err == nil {
		err = w.control.SetWriteDeadline(time.Time{})
	}
	if err != nil {
		return fmt.Errorf("%w by the peer: %w", context.Canceled, err)
	}
	return nil
}

func serveHealth(w http.ResponseWriter, _ *http.Request) error {
	_, err := io.WriteString(w, "ok\n")
	return err
}

func (s *Service) serveReady(w http.ResponseWriter, r *http.Request) error {
	if s.stopping.Err() != nil {
		return errStopping
	}
	// Anyone may ask at any rate, so those who ask at once share a query.
	_, err, _ := s.readiness.Do("", func() (any, error) { return nil, s.parts.Recorder.Ready(context.WithoutCancel(r.Context())) })
	if err != nil {
		return err
	}
	return serveHealth(w, r)
}

func (s *Service) serveOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	description := mvdv1.OpenAPI
	if prefix := s.prefix(); prefix != "" {
		description = strings.Replace(description, "{", fmt.Sprintf("{\n  \"basePath\": %q,", prefix), 1)
	}
	w.Header().Set("Content-Type", "application/json")
	_, err := io.WriteString(w, description)
	return err
}

// servePprof leaves out the command line, which may hold secrets.
func servePprof(w http.ResponseWriter, r *http.Request) {
	switch path.Base(r.URL.Path) {
	case "profile":
		pprof.Profile(w, r)
	case "trace":
		pprof.Trace(w, r)
	default:
		pprof.Index(w, r)
	}
}
