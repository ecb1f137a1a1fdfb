package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/replay"
	"github.com/q3mvd/mvd/internal/version"
)

// subject is a stored recording that the caller may know all about, but for its private text.
type subject struct {
	match     *catalog.Match
	recording *catalog.Recording
	public    bool
}

func (s subject) key() string { return s.match.FileKey(s.recording.Number) }

// about makes a route that answers with JSON about a recording. Since a
// recording never changes, a browser that has the answer costs only the checks.
func (s *Service) about(answer func(*http.Request, subject) (io.ReadSeeker, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		of, err := s.subjectOf(r)
		if err != nil {
			return err
		}
		tag := strconv.Quote(fmt.Sprintf("%.16s-%t-%x", of.recording.SHA256, of.public, version.String()))
		var body io.ReadSeeker = bytes.NewReader(nil) // ServeContent then answers 304
		if r.Header.Get("If-None-Match") != tag {
			if body, err = answer(r, of); err != nil {
				return err
			}
		}
		if file, ok := body.(io.Closer); ok {
			defer file.Close()
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "private, no-cache")
		w.Header().Set("ETag", tag)
		serve := func(w http.ResponseWriter, r *http.Request) { http.ServeContent(w, r, "", time.Time{}, body) }
		gzhttp.GzipHandler(http.HandlerFunc(serve)).ServeHTTP(w, r)
		return nil
	}
}

func (s *Service) subjectOf(r *http.Request) (of subject, err error) {
	c := callerOf(r.Context())
	number, err := strconv.ParseUint(r.PathValue("number"), 10, 31)
	if err != nil {
		return of, refuse(errInvalid, "%q is not the number of a recording", r.PathValue("number"))
	}
	if of.public, err = parsePublic(r.URL); err != nil {
		return of, err
	}
	of.public = of.public || !c.among(staff)
	if of.match, err = s.parts.Catalog.Match(r.Context(), r.PathValue("match")); err == nil {
		of.recording, err = s.released(c, of.match, int(number))
	}
	return of, err
}

func (s *Service) answerIndex(r *http.Request, of subject) (io.ReadSeeker, error) {
	index, err := s.replays.Index(r.Context(), of.key())
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(index)
	return bytes.NewReader(body), err
}

func (s *Service) answerRun(r *http.Request, of subject) (io.ReadSeeker, error) {
	number, err := strconv.Atoi(r.PathValue("run"))
	if err != nil {
		return nil, refuse(errInvalid, "%q is not the number of a run", r.PathValue("run"))
	}
	chunk, err := s.replays.Run(r.Context(), of.key(), number)
	if err != nil {
		return nil, err
	}
	return bytes.NewReader(chunk.Line()), nil
}

func (s *Service) answerOverview(r *http.Request, of subject) (io.ReadSeeker, error) {
	return s.derive(r.Context(), "overview", of, func(src demo.Source) (any, error) { return replay.Survey(src) })
}

func (s *Service) answerStats(r *http.Request, of subject) (io.ReadSeeker, error) {
	return s.derive(r.Context(), "stats", of, func(src demo.Source) (any, error) { return stats.Collect(src) })
}

// derive is for what needs every frame, and so shares the limits and the cache of conversions.
func (s *Service) derive(ctx context.Context, name string, of subject, read func(demo.Source) (any, error)) (io.ReadSeeker, error) {
	return s.conversions.Get(ctx, fmt.Sprint(of.key(), " ", name, " ", of.public), func(ctx context.Context, w io.Writer) error {
		stored, err := s.openStored(ctx, of.match, of.recording)
		if err != nil {
			return err
		}
		defer stored.Close()
		return recovered(func() error {
			src, err := demo.NewSource(stored, stored.Size())
			if err != nil {
				return err
			}
			if of.public {
				src = public.Source(src)
			}
			result, err := read(src)
			if err != nil {
				return err
			}
			return json.NewEncoder(w).Encode(result)
		})
	})
}
