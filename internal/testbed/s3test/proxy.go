package s3test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// A Fault handles a request in the store's place. It may pass the request on to store.
type Fault func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Proxy stands in front of a [Server], counts requests and injects faults.
type Proxy struct {
	Endpoint string

	server *Server
	mu     sync.Mutex
	fault  Fault
	counts map[string]int
}

// Proxy starts a proxy that, until told otherwise, passes everything on.
func (s *Server) Proxy() *Proxy {
	p := &Proxy{server: s, counts: map[string]int{}}
	store := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: s.Addr})
			r.Out.Host = r.In.Host // it is signed
		},
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.counts[r.Method]++
		fault := p.fault
		p.mu.Unlock()
		if fault == nil {
			store.ServeHTTP(w, r)
			return
		}
		fault(w, r, store)
	}))
	s.t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	p.Endpoint = front.URL
	return p
}

// Env is [Server.Env] by way of the proxy.
func (p *Proxy) Env() []string { return p.server.EnvVia(p.Endpoint) }

// Set makes fault handle the requests that arrive from now on. nil ends the trouble.
func (p *Proxy) Set(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// Count returns how many requests have arrived with an HTTP method.
func (p *Proxy) Count(method string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[method]
}

// When limits a fault to the requests that match.
func When(match func(*http.Request) bool, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if match(r) {
			fault(w, r, store)
			return
		}
		store.ServeHTTP(w, r)
	}
}

// On limits a fault to an HTTP method.
func On(method string, fault Fault) Fault {
	return When(func(r *http.Request) bool { return r.Method == method }, fault)
}

// Times limits a fault to the first n requests.
func Times(n int64, fault Fault) Fault {
	var seen atomic.Int64
	return When(func(*http.Request) bool { return seen.Add(1) <= n }, fault)
}

// Fail answers with an S3 error, such as 503 and "SlowDown".
func Fail(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		readBody(r)
		w.Header().Set("Content-Type", "application/xml")
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected fault</Message></Error>", code)
	}
}

// RefuseConditions answers 501 to a request with If-None-Match, as Backblaze B2 does.
var RefuseConditions = When(func(r *http.Request) bool { return r.Header.Get("If-None-Match") != "" },
	Fail(http.StatusNotImplemented, "NotImplemented"))

// Slow holds each request for a while, or until its sender gives up.
func Slow(delay time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		readBody(r)
		select {
		case <-time.After(delay):
			store.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// Hold holds each request until release is closed, or its sender gives up.
func Hold(release <-chan struct{}) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		readBody(r)
		select {
		case <-release:
			store.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// CutUpload lets half of a request's body reach the store, and then breaks both connections.
func CutUpload(w http.ResponseWriter, r *http.Request, store http.Handler) {
	if r.ContentLength > 0 {
		r.Body = io.NopCloser(io.LimitReader(r.Body, r.ContentLength/2))
		store.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	store.ServeHTTP(w, r)
}

// CutDownload sends half of the reply's body, and then breaks the connection.
func CutDownload(w http.ResponseWriter, r *http.Request, store http.Handler) {
	SendHalf(w, r, store)
	panic(http.ErrAbortHandler)
}

// SendHalf sends half of the reply's body. It is for building other faults.
func SendHalf(w http.ResponseWriter, r *http.Request, store http.Handler) {
	reply := httptest.NewRecorder()
	store.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2))
	_ = http.NewResponseController(w).Flush()
}

// LoseReply lets the store carry the request out, and breaks the connection in place of its reply.
func LoseReply(_ http.ResponseWriter, r *http.Request, store http.Handler) {
	store.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// readBody takes in the whole request. Only then does net/http notice a sender that hangs up.
func readBody(r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
}
