// Package route connects the web pages to the service. The pages supply handlers. The service checks each call
// against its access table and its limits, and gives the handler only what the caller may see.
package route

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/match"
)

// The routes of the pages. Those under /viewer/ serve only the pages, which come
// from the same build, and are no part of the API.
const (
	Home    = "GET /{$}"
	Match   = "GET /matches/{match}"
	Overlay = "GET /matches/{match}/overlay"
	Servers = "GET /servers"
	Totals  = "GET /totals"
	Assets  = "GET /assets/{file...}"

	Live     = "GET /viewer/matches/{match}/live"
	LiveRun  = "GET /viewer/matches/{match}/live/{number}/runs/{run}"
	Overview = "GET /viewer/matches/{match}/recordings/{number}/overview"
	Runs     = "GET /viewer/matches/{match}/recordings/{number}/runs"
	Run      = "GET /viewer/matches/{match}/recordings/{number}/runs/{run}"
)

// The refusals that a page's route can give by itself.
var (
	ErrInvalid  = errors.New("invalid request")
	ErrNotFound = errors.New("not found")
	ErrNotYet   = errors.New("not yet")
)

// Handler serves a route. Its error is sent as JSON, unless it has begun to answer.
type Handler func(http.ResponseWriter, *http.Request) error

// Plain makes a handler of one that cannot fail.
func Plain(h http.Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		h.ServeHTTP(w, r)
		return nil
	}
}

// Pages is the web pages.
type Pages interface {
	// Routes returns a handler for each of their routes.
	Routes(Host) map[string]Handler
}

// Host is the service. Its handlers find the match and the recording in the request's path.
type Host interface {
	// Preview returns the match as a caller with no token may see it at this address, whoever asks: a guest's link
	// shows its own match. It is nil if there is nothing to see.
	Preview(r *http.Request) *match.Match
	// Report returns a handler that answers with the JSON of what read makes of all
	// of a recording's frames. The answer is kept under the report's name.
	Report(name string, read func(demo.Source) (any, error)) Handler
	// Excerpt is Report for what needs only a small part of the file, and has no private text.
	// The file never changes under its key.
	Excerpt(read func(r *http.Request, key string, file *io.SectionReader) ([]byte, error)) Handler
	// Live returns a handler that answers with the JSON that read makes of a match which may still be running.
	// read must not wait for anything. The route takes "public" and the parameters named.
	Live(read func(*http.Request, Watched) ([]byte, error), parameters ...string) Handler
}

// Watched is a match as one caller may watch it live.
type Watched interface {
	// Match returns what the caller may know of the match.
	Match() *match.Match
	// View returns the caller's view.
	View() access.View
	// Join gives a place in the match's feed for that view.
	Join(format *live.Format) (*live.Viewer, error)
	// Reread returns what read makes of a recording's frames, from the last keyframe up to a capture time on.
	// The result is kept under its name.
	Reread(name string, recording int, from time.Time, read func(demo.Source) ([]byte, error)) ([]byte, error)
}
