package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/internal/version"
)

// The excerpts that were last asked for are kept, so that a crowd which watches
// one replay costs little more than one viewer.
const maxExcerpts, maxExcerptBytes = 256, 32 << 20

type excerpts struct {
	*lru.Cache[string, []byte]
	bytes atomic.Int64
}

func newExcerpts() *excerpts {
	e := new(excerpts)
	e.Cache, _ = lru.NewWithEvict(maxExcerpts, func(_ string, body []byte) { e.bytes.Add(-int64(len(body))) }) // fails only for no room
	return e
}

func (e *excerpts) keep(key string, body []byte) {
	if kept, _ := e.ContainsOrAdd(key, body); !kept {
		e.bytes.Add(int64(len(body)))
	}
	for e.bytes.Load() > maxExcerptBytes && e.Len() > 0 {
		e.RemoveOldest()
	}
}

// host implements [route.Host].
type host struct{ *Service }

// subject is a stored recording that the caller may have.
type subject struct {
	match     *match.Match
	recording *match.Recording
	view      access.View
	gzip      bool // the answer is wanted compressed
}

func (s subject) key() string { return s.match.FileKey(s.recording.Number) }

// about makes a route that answers with JSON about a recording. Since a
// recording never changes, a browser that has the answer costs only the checks.
func (s *Service) about(parse func(*url.URL) (public bool, err error), answer func(*http.Request, subject) (io.ReadSeeker, error)) route.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		public, err := parse(r.URL)
		if err != nil {
			return err
		}
		of, err := s.subjectOf(r, public)
		if err != nil {
			return err
		}
		tag := strconv.Quote(fmt.Sprintf("%.16s-%t-%x", of.recording.SHA256, of.view.Public, version.String()))
		var body io.ReadSeeker = bytes.NewReader(nil) // ServeContent then answers 304
		if r.Header.Get("If-None-Match") != tag {
			if body, err = answer(r, of); err != nil {
				return err
			}
		}
		if file, ok := body.(io.Closer); ok {
			defer file.Close()
		}
		header := http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"private, no-cache"}, "Etag": {tag}}
		route.LabelGzip(header, of.gzip)
		return s.sendFile(w, r, header, body)
	}
}

func (s *Service) subjectOf(r *http.Request, public bool) (of subject, err error) {
	number, err := recordingNumber(r)
	if err != nil {
		return of, err
	}
	of.view, of.gzip = callerOf(r.Context()).view, route.WantsGzip(r)
	of.view.Public = of.view.Public || public
	if of.match, err = s.findMatch(r.Context(), r.PathValue("match")); err == nil {
		of.recording, err = of.view.Recording(of.match, number)
	}
	return of, err
}

// Excerpt keeps its answers in memory.
func (h host) Excerpt(read func(r *http.Request, key string, file *io.SectionReader) ([]byte, error)) route.Handler {
	return h.about(parsePublic, func(r *http.Request, of subject) (io.ReadSeeker, error) {
		key := fmt.Sprint(of.key(), " ", r.URL.Path, " ", of.gzip)
		body, kept := h.excerpts.Get(key)
		if kept {
			return bytes.NewReader(body), nil
		}
		err := h.turns.replays.pass(r.Context(), func() error {
			if body, kept = h.excerpts.Get(key); kept { // someone ahead in the lane asked for the same
				return nil
			}
			return h.decodeStored(r.Context(), of.match, of.recording, func(file *io.SectionReader) (err error) {
				if body, err = read(r, of.key(), file); err != nil {
					return err
				}
				if of.gzip {
					body = route.Gzipped(body)
				}
				h.excerpts.keep(key, body)
				return nil
			})
		})
		return bytes.NewReader(body), err
	})
}

// Report shares the limits and the cache of conversions.
func (h host) Report(name string, read func(demo.Source) (any, error)) route.Handler {
	return h.report(name, parsePublic, read)
}

func (h host) report(name string, parse func(*url.URL) (public bool, err error), read func(demo.Source) (any, error)) route.Handler {
	return h.about(parse, func(r *http.Request, of subject) (io.ReadSeeker, error) {
		key := fmt.Sprint(of.key(), " ", name, " ", of.view.Public)
		plain, err := h.converted(r.Context(), key, func(ctx context.Context, w io.Writer) error {
			return h.decodeStored(ctx, of.match, of.recording, func(file *io.SectionReader) error {
				src, err := demo.NewSource(file, file.Size())
				if err != nil {
					return err
				}
				result, err := read(of.view.Source(src))
				if err != nil {
					return err
				}
				return json.NewEncoder(w).Encode(result)
			})
		})
		if err != nil || !of.gzip {
			return plain, err
		}
		defer plain.Close()
		return h.converted(r.Context(), key+" gzip", func(ctx context.Context, w io.Writer) error {
			return h.turns.pace(ctx, plain.SectionReader, func(file *io.SectionReader) error { return route.Gzip(w, file) })
		})
	})
}

// decodeStored lets work read a recording, in turns.
func (s *Service) decodeStored(ctx context.Context, m *match.Match, r *match.Recording, work func(*io.SectionReader) error) error {
	file, err := s.files.Open(ctx, m, r)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.turns.pace(ctx, file.SectionReader, work)
}
