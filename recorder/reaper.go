package recorder

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/recorder/internal/cut"
)

const (
	// shortGrace is the wait for a client that is not expected back, or has no frames to deliver.
	shortGrace = 5 * time.Second
	// retryGrace is well above the pause between the tries of a client that waits for room.
	retryGrace = 30 * time.Second
)

// reaper finishes the logs of game servers that stay away, and ends the matches that pass a limit. Every node
// has one, and they work independently.
//
// It times absences in memory, and only while this node is healthy. So an outage of the service never uses up
// the grace time.
type reaper struct {
	*Recorder
	absent map[logID]absence
	unfed  map[string]time.Time // by match key: since when the running match has had no log in it, or no frame
}

type absence struct {
	owner string
	since time.Time
}

func newReaper(r *Recorder) *reaper { return &reaper{Recorder: r} }

func (r *reaper) run(ctx context.Context) {
	shortest := min(r.config.Grace, r.config.IdleLimit, r.config.WaitLimit, r.config.LengthLimit)
	retry.Repeat(ctx, min(max(shortest/8, 20*time.Millisecond), reportInterval), func() bool {
		if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
			r.logger.Debug("grace times begin again", "error", err)
			r.absent, r.unfed = nil, nil
		}
		return false
	})
}

func (r *reaper) sweep(ctx context.Context) error {
	if err := r.disk.StillFailing(); err != nil {
		return err
	}
	// List the sessions before reading the catalog, so that the catalog knows each of them.
	local := map[string]*session{}
	for _, s := range r.sessions.all() {
		if owner := s.status.view().owner; owner != "" {
			local[owner] = s
		}
	}
	logs, err := r.catalog.AllOpenLogs(ctx)
	if err != nil {
		return err
	}
	return errors.Join(r.sweepLogs(ctx, logs, local), r.sweepMatches(ctx, logs))
}

func (r *reaper) sweepLogs(ctx context.Context, logs []*catalog.Log, local map[string]*session) error {
	reports, err := r.peers.Reports(ctx, time.Now().Add(-reportLife))
	if err != nil {
		return err
	}
	elsewhere := map[string]bool{}
	for _, report := range reports {
		for _, owner := range report.Holders {
			elsewhere[owner] = true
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
		if !known || away.owner != log.Holder {
			away = absence{log.Holder, time.Now()}
		}
		away.since = later(away.since, here.detached)
		if log.Waiting != nil { // its streams are refused too quickly to show in other nodes' reports
			away.since = later(away.since, log.Waiting.Refused)
		}
		absent[idOf(log)] = away
		if grace, why := r.graceFor(log, here); time.Since(away.since) >= grace {
			if err := r.finishLog(log, why); err != nil {
				r.logger.Warn("cannot finish the log of a server that is away", "server", log.ServerID, "error", err)
			}
		}
	}
	r.absent = absent

	// The remaining sessions have lost their logs to other nodes.
	for _, s := range local {
		s.dropIfDetached()
	}
	return nil
}

// graceFor says how long to wait for a log's client, and how the log then ends.
// A tap cannot tell a quit from a map change, so it just hangs up between maps.
func (r *reaper) graceFor(log *catalog.Log, v view) (time.Duration, ending) {
	switch {
	case log.Waiting != nil:
		return max(retryGrace, r.config.Grace), endGone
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
		s.closeLocked(errSuperseded)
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
	unfed := map[string]time.Time{}
	for _, m := range running {
		limit, reason := r.config.IdleLimit, match.EndIdleLimit
		if m.State == match.StatePending {
			limit, reason = r.config.WaitLimit, match.EndWaitLimit
		}
		if m.State == match.StatePending || !watched[m.Key] {
			unfed[m.Key] = cmp.Or(r.unfed[m.Key], time.Now())
		}
		if since, found := unfed[m.Key]; time.Since(m.StartTime) >= r.config.LengthLimit {
			err = errors.Join(err, r.endAtLimit(ctx, m, match.EndLengthLimit))
		} else if found && time.Since(since) >= limit {
			err = errors.Join(err, r.endAtLimit(ctx, m, reason))
		}
	}
	r.unfed = unfed
	return err
}

// endAtLimit ends a match, unless it has changed since it was read. Only the length limit ends its claim too,
// because a broken link can cause the other limits to pass.
func (r *reaper) endAtLimit(ctx context.Context, seen catalog.Running, reason match.EndReason) error {
	ended := false
	m, err := r.catalog.Change(ctx, &match.Match{Key: seen.Key, ServerID: seen.ServerID}, func(tx *catalog.Tx, m *match.Match) error {
		if ended = m.State == seen.State; !ended {
			return nil
		}
		end := cut.End{Reason: reason, At: match.Now(), Lapse: true}
		if reason == match.EndLengthLimit {
			end = cut.End{Reason: reason, At: m.ClaimStart().Add(r.config.LengthLimit)}
		}
		if err := endClaim(ctx, tx, m, end); err != nil {
			return err
		}
		return announce(ctx, tx, m.ServerID)
	})
	if err == nil && ended {
		r.noteEnd(m, reason)
	}
	return err
}
