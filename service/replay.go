package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/precompressed"
	"github.com/q3mvd/mvd/internal/replay"
	"github.com/q3mvd/mvd/internal/version"
)

// subject is a stored recording that the caller may know all about, but for its private text.
type subject struct {
	match      *catalog.Match
	recording  *catalog.Recording
	public     bool
	compressed bool // the answer is wanted as gzip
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
		header := http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"private, no-cache"}, "Etag": {tag}}
		precompressed.Label(header, of.compressed)
		return s.sendFile(w, r, header, body)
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
	of.public, of.compressed = of.public || !c.among(staff), precompressed.Wanted(r)
	if of.match, err = s.findMatch(r.Context(), r.PathValue("match")); err == nil {
		of.recording, err = s.released(c, of.match, int(number))
	}
	return of, err
}

func (s *Service) answerIndex(r *http.Request, of subject) (io.ReadSeeker, error) {
	return s.excerpt(r.Context(), "index", of, func(file *io.SectionReader) ([]byte, error) {
		index, err := s.replays.Index(of.key(), file)
		if err != nil {
			return nil, err
		}
		return json.Marshal(index)
	})
}

func (s *Service) answerRun(r *http.Request, of subject) (io.ReadSeeker, error) {
	number, err := strconv.Atoi(r.PathValue("run"))
	if err != nil {
		return nil, refuse(errInvalid, "%q is not the number of a run", r.PathValue("run"))
	}
	return s.excerpt(r.Context(), strconv.Itoa(number), of, func(file *io.SectionReader) ([]byte, error) {
		chunk, err := s.replays.Run(of.key(), file, number)
		if err != nil {
			return nil, err
		}
		return chunk.Line(), nil
	})
}

// excerpt is for what needs only a small part of the file and has no private text. It is kept in memory.
func (s *Service) excerpt(ctx context.Context, name string, of subject, read func(*io.SectionReader) ([]byte, error)) (io.ReadSeeker, error) {
	key := fmt.Sprint(of.key(), " ", name, " ", of.compressed)
	body := s.excerpts.Get(key)
	if body != nil {
		return bytes.NewReader(body), nil
	}
	err := s.turns.replays.pass(ctx, func() error {
		if body = s.excerpts.Get(key); body != nil { // someone ahead in the lane asked for the same
			return nil
		}
		return s.decodeStored(ctx, of.match, of.recording, func(file *io.SectionReader) (err error) {
			if body, err = read(file); err != nil {
				return err
			}
			if of.compressed {
				body = precompressed.Bytes(body)
			}
			s.excerpts.Put(key, body)
			return nil
		})
	})
	return bytes.NewReader(body), err
}

func (s *Service) answerOverview(r *http.Request, of subject) (io.ReadSeeker, error) {
	return s.derive(r.Context(), "overview", of, func(src demo.Source) (any, error) { return replay.Survey(src) })
}

func (s *Service) answerStats(r *http.Request, of subject) (io.ReadSeeker, error) {
	return s.derive(r.Context(), "stats", of, func(src demo.Source) (any, error) { return stats.Collect(src) })
}

// derive is for what needs every frame, and so shares the limits and the cache of conversions.
func (s *Service) derive(ctx context.Context, name string, of subject, read func(demo.Source) (any, error)) (io.ReadSeeker, error) {
	key := fmt.Sprint(of.key(), " ", name, " ", of.public)
	plain, err := s.converted(ctx, key, func(ctx context.Context, w io.Writer) error {
		return s.decodeStored(ctx, of.match, of.recording, func(file *io.SectionReader) error {
			src, err := demo.NewSource(file, file.Size())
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
	if err != nil || !of.compressed {
		return plain, err
	}
	defer plain.Close()
	return s.converted(ctx, key+" gzip", func(ctx context.Context, w io.Writer) error {
		return s.turns.pace(ctx, plain.SectionReader, func(file *io.SectionReader) error { return precompressed.Copy(w, file) })
	})
}
