package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/web/internal/replay"
	"github.com/q3mvd/mvd/web/internal/running"
	"github.com/q3mvd/mvd/web/internal/scene"
)

// Routes implements [route.Pages].
func (p pages) Routes(host route.Host) map[string]route.Handler {
	page, v := route.Plain(p), viewer{replay.NewLibrary(), running.NewMatches()}
	return map[string]route.Handler{
		route.Home: page, route.Match: matchPage(host), route.Totals: page, route.Servers: page, route.Assets: page,
		route.Overlay: serveOverlay,

		route.Live:     host.Live(v.readNews, "after"),
		route.LiveRun:  host.Live(v.readLiveRun),
		route.Overview: host.Report("overview", func(src demo.Source) (any, error) { return scene.ReadOverview(src) }),
		route.Runs:     host.Excerpt(v.readIndex),
		route.Run:      host.Excerpt(v.readRun),
	}
}

// viewer has the routes that the browser's viewer reads a match from.
type viewer struct {
	replays *replay.Library
	running *running.Matches
}

func (v viewer) readIndex(_ *http.Request, key string, file *io.SectionReader) ([]byte, error) {
	index, err := v.replays.Index(key, file)
	if err != nil {
		return nil, err
	}
	return json.Marshal(index)
}

func (v viewer) readRun(r *http.Request, key string, file *io.SectionReader) ([]byte, error) {
	number, err := numberIn(r, "run")
	if err != nil {
		return nil, err
	}
	run, err := v.replays.Run(key, file, number)
	if err != nil {
		return nil, err
	}
	return json.Marshal(run)
}

func (v viewer) readNews(r *http.Request, m route.Watched) ([]byte, error) {
	news, err := v.running.News(m, r.URL.Query().Get("after"))
	if err != nil {
		return nil, err
	}
	return json.Marshal(news)
}

func (v viewer) readLiveRun(r *http.Request, m route.Watched) ([]byte, error) {
	recording, err := numberIn(r, "number")
	if err != nil {
		return nil, err
	}
	run, err := numberIn(r, "run")
	if err != nil {
		return nil, err
	}
	return v.running.Run(m, recording, run)
}

// numberIn reads a number in the request's path.
func numberIn(r *http.Request, name string) (int, error) {
	number, err := strconv.Atoi(r.PathValue(name))
	if err != nil {
		return 0, fmt.Errorf("%w: %q is not the number of a recording or a run", route.ErrInvalid, r.PathValue(name))
	}
	return number, nil
}
