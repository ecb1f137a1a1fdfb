package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/route"
)

// routeWatched is GetMatch for a match's page. With "public" it gives staff the match as a reader has it, delay included.
const routeWatched = "GET /viewer/matches/{match}"

// gzipFrom is the size from which an answer about a running match is compressed. Smaller ones are the many
// that a crowd asks for every moment.
const gzipFrom = 256 << 10

// watched implements [route.Watched], for one request.
type watched struct {
	service *Service
	ctx     context.Context
	match   *match.Match
	view    access.View
}

// watchView returns the caller's own view or, if the request asks for that, the public's.
func (s *Service) watchView(r *http.Request, parameters []string) (access.View, error) {
	view, public := callerOf(r.Context()).view, false
	err := eachParameter(r.URL, func(name, value string) (err error) {
		if name == "public" {
			public, err = parseSwitch(name, value)
		} else if !slices.Contains(parameters, name) {
			err = refuse(errInvalid, "unknown parameter %q", name)
		}
		return err
	})
	if public {
		view = s.policy.Public(callerOf(r.Context()).grant)
	}
	return view, err
}

func (s *Service) serveWatched(w http.ResponseWriter, r *http.Request) error {
	view, err := s.watchView(r, nil)
	if err != nil {
		return err
	}
	m, err := s.parts.Catalog.Match(r.Context(), r.PathValue("match"))
	if err != nil {
		return err
	}
	c := *callerOf(r.Context())
	if c.view = view; view.Public && c.among(insiders) {
		c.is = readers
	}
	body, err := jsonOutput.Marshal(s.view(context.WithValue(r.Context(), callerKey{}, &c), m))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, err = w.Write(body)
	return err
}

// Live implements [route.Host].
func (h host) Live(read func(*http.Request, route.Watched) ([]byte, error), parameters ...string) route.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		ctx := r.Context()
		view, err := h.watchView(r, parameters)
		if err != nil {
			return err
		}
		m, err := h.findMatch(ctx, r.PathValue("match"))
		if err != nil {
			return err
		}
		var body []byte
		header := http.Header{"Content-Type": {"application/json"}}
		err = h.turns.replays.pass(ctx, func() error {
			return h.turns.compute(ctx, func() (err error) {
				if body, err = read(r, watched{h.Service, ctx, view.Match(m), view}); len(body) >= gzipFrom && route.WantsGzip(r) {
					body = route.Gzipped(body)
					route.LabelGzip(header, true)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		return h.sendFile(w, r, header, bytes.NewReader(body))
	}
}

func (w watched) Match() *match.Match { return w.match }
func (w watched) View() access.View   { return w.view }

func (w watched) Join(format *live.Format) (*live.Viewer, error) {
	return w.service.live.Join(w.match.Key, w.view, format)
}

func (w watched) Reread(name string, number int, from time.Time, read func(demo.Source) ([]byte, error)) ([]byte, error) {
	s, recording := w.service, w.match.Recording(number)
	if recording == nil {
		return nil, refuse(errNotFound, "match %q has no recording %d", w.match.ID, number)
	}
	key := fmt.Sprint(w.match.FileKey(number), " live ", name, " ", w.view.Public)
	if body, kept := s.excerpts.Get(key); kept {
		return body, nil
	}
	src := live.Sources{Files: s.files, Spool: s.parts.Spool}.OpenAt(w.ctx, w.match, recording, w.view, from)
	defer src.Close()
	body, err := read(src)
	if errors.Is(err, library.ErrCaughtUp) { // the store is away, or the recording is on its way there
		return nil, refuse(errNotYet, "this part of the match cannot be read just now")
	} else if err != nil {
		return nil, err
	}
	s.excerpts.keep(key, body)
	return body, nil
}
