package service

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/service/internal/scoreboard"
)

// routeScoreboard is what the overlay reads: a line of JSON for each change, until the match is over.
const routeScoreboard = "GET /viewer/matches/{match}/scoreboard"

func (s *Service) serveScoreboard(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	view, err := overlayView(callerOf(ctx), r.URL)
	if err != nil {
		return err
	}
	m, err := s.findMatch(ctx, r.PathValue("match"))
	if err != nil {
		return err
	}
	var parts []*match.Match
	if err := s.turns.lookUp(ctx, func() (err error) { parts, err = s.parts.Catalog.Parts(ctx, m); return err }); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the lines back
	running := slices.IndexFunc(parts, func(part *match.Match) bool { return view.CheckLive(part) == nil })
	if running < 0 {
		awaitsServer := len(parts) > 0 && view.Match(parts[len(parts)-1]).AwaitsServer()
		return json.NewEncoder(w).Encode(scoreboard.Idle(view.Match(m), !awaitsServer))
	}
	viewer, err := s.live.Join(parts[running].Key, view, scoreboard.Live)
	if err != nil {
		return err
	}
	defer viewer.Leave()
	if err := json.NewEncoder(w).Encode(scoreboard.Idle(view.Match(m), false)); err != nil {
		return err
	}
	return live.Watch(ctx, viewer, []byte("\n"), func(line []byte) error {
		if _, err := w.Write(line); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
}

// overlayView returns the caller's view without private text, and with the delay that the request asks for if
// that is longer.
func overlayView(c *caller, u *url.URL) (access.View, error) {
	view := access.View{Delay: c.view.Delay, Public: true}
	err := eachParameter(u, func(name, value string) error {
		if name != "delay" {
			return refuse(errInvalid, "unknown parameter %q: the overlay takes only link and delay", name)
		}
		delay, err := parseDelay(value)
		if err != nil {
			return refuse(errInvalid, "parameter %q: %v", name, err)
		}
		// Each delay needs a feed of its own, and a node has only so many.
		if delay > view.Delay && c.among(visitors|guests) {
			return refuse(errDenied, "a longer delay needs a link to the overlay, or a token")
		}
		view.Delay = max(view.Delay, delay)
		return nil
	})
	return view, err
}

// parseDelay reads "92.5", "92.5s" or "1:32.5".
func parseDelay(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	delay, err := export.ParseTime(text)
	if err != nil || delay > access.MaxDelay {
		return 0, errors.New("it must be a time of up to a day, such as 95, 95s or 1:35")
	}
	return delay, nil
}
