package recorder

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/retry"
)

const (
	// reportInterval is how often a node tells the others which logs it owns.
	reportInterval = 2 * time.Second
	// reportLife is how long the others rely on such a report.
	reportLife = 3 * reportInterval
)

// peers exchanges reports with the other nodes of a cluster.
type peers interface {
	PutReport(context.Context, catalog.Report) error
	Reports(ctx context.Context, since time.Time) ([]*catalog.Report, error)
}

// alone implements peers for a single node.
type alone struct{}

func (alone) PutReport(context.Context, catalog.Report) error               { return nil }
func (alone) Reports(context.Context, time.Time) ([]*catalog.Report, error) { return nil, nil }

func newPeers(c *catalog.Catalog) peers {
	if c.Shared() {
		return c
	}
	return alone{}
}

// status is a copy of a session's state that can be read without the session's lock, which is taken for as
// long as the disk syncs.
type status struct {
	mu sync.Mutex
	v  view
}

type view struct {
	owner       string
	link        *link     // nil between streams
	detached    time.Time // when the last stream ended
	broken      bool      // the last stream was refused, and a resend would be refused too
	betweenMaps bool      // no map is running, and no match that the game server started
	server      catalog.Server
}

func (st *status) change(fn func(*view)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	fn(&st.v)
}

func (st *status) view() (v view) {
	st.change(func(current *view) { v = *current })
	return v
}

func (st *status) load(owner string) { st.change(func(v *view) { v.owner = owner }) }

func (st *status) connect(l *link) { st.change(func(v *view) { v.link, v.broken = l, false }) }

func (st *status) disconnect() { st.change(func(v *view) { v.link, v.detached = nil, time.Now() }) }

func (st *status) setBroken(broken bool) { st.change(func(v *view) { v.broken = broken }) }

// publish updates the status and the metrics. unsent is the client's own backlog.
func (s *session) publish(unsent uint64) {
	s.recorder.metrics.frames.Add(float64(s.frames))
	s.frames, s.unsent = 0, unsent
	s.status.change(func(v *view) {
		m := s.cutter.Current()
		v.betweenMaps = s.game.Sequence == 0 && unsent == 0 && s.writer == nil && (m == nil || m.Origin == catalog.OriginBot)
		v.server = catalog.Server{
			Map: s.game.Header.Map, Players: s.game.Players, LastFrame: s.game.LastFrame, LastSeen: s.link.heard,
			Backlog: unsent + s.cutter.Handled - s.durable, LostFrames: s.lost,
		}
	})
}

// mayBePlaying reports whether any node may be getting frames from a server.
func (r *Recorder) mayBePlaying(serverID string) bool {
	for _, s := range r.sessions.of(serverID) {
		if v := s.status.view(); v.link != nil && !v.link.hello.GetBackfill() {
			return v.server.Map != "" && !v.server.LastFrame.IsZero()
		}
	}
	return r.peers != alone{}
}

// Servers returns every server that has ever streamed, by id.
func (r *Recorder) Servers(ctx context.Context) ([]*catalog.Server, error) {
	servers, err := r.catalog.Servers(ctx)
	if err != nil {
		return nil, err
	}
	reports, err := r.peers.Reports(ctx, time.Now().Add(-reportLife))
	if err != nil {
		return nil, err
	}
	// The catalog knows of a start or a stop before the server's session does, and when there is no session.
	matchIDs, err := r.catalog.Stoppable(ctx, time.Now().Add(-r.config.LengthLimit))
	if err != nil {
		return nil, err
	}
	live := map[logID]*catalog.Server{}
	for _, report := range append(reports, new(r.ownReport())) {
		for _, server := range report.Servers {
			// A server that has just moved is in two reports.
			if id := (logID{server.ID, server.RunID}); live[id] == nil || server.LastSeen.After(live[id].LastSeen) {
				live[id] = server
			}
		}
	}
	for i, server := range servers {
		if known := live[logID{server.ID, server.RunID}]; known != nil {
			known.Client, known.LastSeen = server.Client, later(known.LastSeen, server.LastSeen)
			servers[i] = known
		}
		servers[i].MatchID = matchIDs[server.ID]
	}
	return servers, nil
}

func (r *Recorder) ownReport() (report catalog.Report) {
	for _, s := range r.sessions.all() {
		v := s.status.view()
		server := catalog.Server{LastSeen: v.server.LastSeen}
		if v.link != nil {
			report.Holders = append(report.Holders, v.owner)
		}
		if v.link != nil && !v.link.hello.GetBackfill() {
			server = v.server
			server.Node, server.Map = r.config.Node, text.UTF8(server.Map)
		}
		server.ID, server.RunID = s.id.server, s.id.run
		report.Servers = append(report.Servers, &server)
	}
	return report
}

// report keeps the other nodes informed until ctx ends.
func (r *Recorder) report(ctx context.Context) {
	retry.Repeat(ctx, reportInterval, func() bool {
		if err := r.peers.PutReport(ctx, r.ownReport()); err != nil && ctx.Err() == nil {
			r.logger.Warn("cannot report to the other nodes", "error", err)
		}
		return r.peers == alone{}
	})
}

// noteLastSeen saves when the client was last heard from, unless a newer run has replaced its log.
func (s *session) noteLastSeen(ctx context.Context, tx *catalog.Tx) error {
	server, err := tx.Server(ctx, s.id.server)
	heard := s.status.view().server.LastSeen
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return nil
	case err != nil || server.RunID != s.id.run || heard.IsZero():
		return err
	}
	server.LastSeen = heard.UTC()
	return tx.PutServer(ctx, server)
}
