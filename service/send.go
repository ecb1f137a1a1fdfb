package service

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// outgoing is a file on its way to a caller. It stops when ctx ends, and keeps
// the first failure, of which [net/http.ServeContent] would say nothing.
type outgoing struct {
	io.ReadSeeker
	ctx    context.Context
	rate   *rate.Limiter         // nil for a caller who need not wait
	failed atomic.Pointer[error] // several ranges are read on a goroutine of their own
}

func (s *Service) sending(ctx context.Context, file io.ReadSeeker) *outgoing {
	o := &outgoing{ReadSeeker: file, ctx: ctx}
	if callerOf(ctx).yields() {
		o.rate = s.turns.sending
	}
	return o
}

func (o *outgoing) Read(p []byte) (n int, err error) {
	if err = o.ctx.Err(); err == nil {
		n, err = o.ReadSeeker.Read(p)
	}
	if err == nil && o.rate != nil {
		err = o.rate.WaitN(o.ctx, n)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		o.failed.CompareAndSwap(nil, &err)
	}
	return n, err
}

// sendFile answers with a file, or the range of it that is asked for. If not even
// the first of it can be read, nothing is sent, so the error gets its own status.
func (s *Service) sendFile(w http.ResponseWriter, r *http.Request, header http.Header, file io.ReadSeeker) error {
	if strings.Count(r.Header.Get("Range"), ",") >= maxRanges {
		r = r.Clone(r.Context())
		r.Header.Del("Range") // HTTP allows the whole file as an answer
	}
	content, answer := s.sending(r.Context(), file), &lateHeader{to: w, header: header, code: http.StatusOK}
	http.ServeContent(answer, r, "", time.Time{}, content)
	if err := content.failed.Load(); err != nil {
		return *err
	}
	answer.begin()
	return nil
}

// lateHeader sends the status and the header only when the body begins.
type lateHeader struct {
	to     http.ResponseWriter
	header http.Header
	code   int
	begun  bool
}

func (a *lateHeader) Header() http.Header  { return a.header }
func (a *lateHeader) WriteHeader(code int) { a.code = code }

func (a *lateHeader) Write(p []byte) (int, error) {
	a.begin()
	return a.to.Write(p)
}

func (a *lateHeader) begin() {
	if !a.begun {
		a.begun = true
		a.header["Vary"] = append(a.header["Vary"], a.to.Header()["Vary"]...)
		maps.Copy(a.to.Header(), a.header)
		a.to.WriteHeader(a.code)
	}
}
