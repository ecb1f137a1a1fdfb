package recorder

import (
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

// shortGrace is for a client that is not expected back, or has nothing to bring.
const shortGrace = 5 * time.Second

// reaper ends what no stream will: the logs of servers that stay away, and the
// matches that pass a limit. Every node runs one, and they need not agree.
//
// Absence is timed in memory, and only while this node can see that it is the
// game server that is away. So an outage of the service never uses up the grace time.
type reaper struct {
	*Recorder
	absent    map[logID]absence
	unwatched map[string]time.Time // by key, since when no log has been in a running match
}

type absence struct {
	holder string
	since  time.Time
}

func newReaper(r *Recorder) *reaper { return &reaper{Recorder: r} }

func (r *reaper) run(ctx context.Context) {
	shortest := min(r.config.Grace, r.config.IdleLimit, r.config.WaitLimit, r.config.LengthLimit)
	repeat(ctx, min(max(shortest/8, 20*time.Millisecond), reportInterval), func() bool {
		if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
			r.logger.Debug("grace times begin again", "error", err)
			r.absent, r.unwatched = nil, nil
		}
		return false
	})
}

func (r *reaper) sweep(ctx context.Context) error {
	if err := r.health.failing(); err != nil {
		return err
	}
	// Before the catalog is read, so that no session is newer than what it says.
	local := map[string]*session{}
	for _, s := range r.sessions.all() {
		if holder := s.status.view().holder; holder != "" {
			local[holder] = s
		}
	}
	logs, err := r.catalog.AllOpenLogs(ctx)
	if err != nil {
		return err
	}
	return errors.Join(r.sweepLogs(ctx, logs, local), r.sweepMatches(ctx, logs))
}

func (r *reaper) sweepLogs(ctx context.Context, logs []*catalog.Log, local map[string]*session) error {
	reports, err := r.reports(ctx)
	if err != nil {
		return err
	}
	elsewhere := map[string]bool{}
	for _, report := range reports {
		for _, holder := range report.Holders {
			elsewhere[holder] = true
		}
	}

	absent := map[logID]absence{}
	for _, log := range logs {
		var here view
		if s := local[log.Holder]; s != nil {
			here = s.status.view()
			delete(local, log.Holder)
		}
		if here.link != nil || elsewhere[log.Holder] || ctx.Err() != nil {
			continue
		}
		away, known := r.absent[idOf(log)]
		if !known || away.holder != log.Holder {
			away = absence{log.Holder, time.Now()}
		}
		away.since = later(away.since, here.detached)
		absent[idOf(log)] = away
		if grace, why := r.graceFor(here); time.Since(away.since) >= grace {
			if err := r.finishLog(log, why); err != nil {
				r.logger.Warn("cannot finish the log of a server that is away", "server", log.ServerID, "error", err)
			}
		}
	}
	r.absent = absent

	// The logs of the sessions that are left have gone to other nodes.
	for _, s := range local {
		s.dropIfDetached()
	}
	return nil
}

// graceFor says how long to wait for a log's client, and how the log then ends.
// A tap cannot tell a quit from a map change, so it just hangs up between maps.
func (r *reaper) graceFor(v view) (time.Duration, ending) {
	switch {
	case v.broken:
		return min(shortGrace, r.config.Grace), endBroken
	case v.betweenMaps:
		return min(shortGrace, r.config.Grace), endQuit
	}
	return r.config.Grace, endGone
}

func (s *session) dropIfDetached() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil {
		s.die(errSuperseded)
	}
}

func (r *reaper) sweepMatches(ctx context.Context, logs []*catalog.Log) error {
	watched := map[string]bool{}
	for _, log := range logs {
		watched[log.MatchKey] = true
	}
	running, err := r.catalog.Running(ctx)
	if err != nil {
		return err
	}
	unwatched := map[string]time.Time{}
	for _, m := range running {
		var reason catalog.EndReason
		switch age := time.Since(m.StartTime); {
		case m.State == catalog.StatePending && age >= r.config.WaitLimit:
			reason = catalog.EndWaitLimit
		case age >= r.config.LengthLimit:
			reason = catalog.EndLengthLimit
		case m.State == catalog.StateRecording && !watched[m.Key]:
			since, known := r.unwatched[m.Key]
			if !known {
				since = time.Now()
			}
			if unwatched[m.Key] = since; time.Since(since) >= r.config.IdleLimit {
				reason = catalog.EndIdleLimit
			}
		}
		if reason != "" {
			err = errors.Join(err, r.endAtLimit(ctx, m, reason))
		}
	}
	r.unwatched = unwatched
	return err
}

func (r *reaper) endAtLimit(ctx context.Context, seen catalog.Running, reason catalog.EndReason) error {
	_, err := r.catalog.Change(ctx, &catalog.Match{Key: seen.Key, ServerID: seen.ServerID}, func(tx *catalog.Tx, m *catalog.Match) error {
		if m.State != seen.State {
			return nil
		}
		return endFromOutside(ctx, tx, m, reason)
	})
	return err
}
