package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/web/internal/replay"
	"github.com/q3mvd/mvd/web/internal/scene"
)

// Routes implements [route.Pages].
func (p pages) Routes(host route.Host) map[string]route.Handler {
	page, v := route.Plain(p), viewer{host, replay.NewLibrary()}
	return map[string]route.Handler{
		route.Home: page, route.Match: matchPage(host), route.Totals: page, route.Servers: page, route.Assets: page,
		route.Overlay: serveOverlay,

		route.Live:     v.serveLive,
		route.Overview: host.Report("overview", func(src demo.Source) (any, error) { return replay.Survey(src) }),
		route.Runs:     host.Excerpt(v.readIndex),
		route.Run:      host.Excerpt(v.readRun),
	}
}

// viewer has the routes that the browser's viewer reads a match from.
type viewer struct {
	host    route.Host
	replays *replay.Library
}

func (v viewer) readIndex(_ *http.Request, key string, file *io.SectionReader) ([]byte, error) {
	index, err := v.replays.Index(key, file)
	if err != nil {
		return nil, err
	}
	return json.Marshal(index)
}

func (v viewer) readRun(r *http.Request, key string, file *io.SectionReader) ([]byte, error) {
	number, err := strconv.Atoi(r.PathValue("run"))
	if err != nil {
		return nil, fmt.Errorf("%w: %q is not the number of a run", route.ErrInvalid, r.PathValue("run"))
	}
	chunk, err := v.replays.Run(key, file, number)
	if err != nil {
		return nil, err
	}
	return chunk.Line(), nil
}

// serveLive sends a line for each batch, and one that marks the end of the match.
func (v viewer) serveLive(w http.ResponseWriter, r *http.Request) error {
	place, err := v.host.Join(r, scene.Live)
	if err != nil {
		return err
	}
	defer place.Leave()
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the lines back
	err = live.Watch(r.Context(), place, new(scene.Chunk).Line(), func(line []byte) error {
		if _, err := w.Write(line); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(map[string]bool{"ended": true})
}
