package recorder

import (
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/spool"
)

// A recording gets its number before anything is spooled, and is listed only
// once its first frames are durable. So a listed recording always has frames,
// and a crash in between leaves only what was never acknowledged.

// openRecording gives the session a writer for the next recording of its match,
// or of the match that continues it. It opens none for a match that is not wanted.
func (s *session) openRecording(began time.Time) error {
	err := s.commit(func(ctx context.Context, tx *catalog.Tx) (err error) {
		if s.match, err = receiver(ctx, tx, s.match.Key, began); s.match == nil {
			return err
		}
		s.match.Progress.Numbered++
		return tx.Save(ctx, s.match)
	})
	if err != nil || s.match == nil {
		return err
	}
	m, header := s.match, s.game.header
	writer, err := s.recorder.spool.Create(spool.Key{Match: m.Key, Number: m.Progress.Numbered}, spool.Meta{
		MatchID: m.ID, ServerID: m.ServerID, Origin: string(m.Origin), Labels: m.Labels,
		Map: []byte(header.Map), FPS: header.FPS, MaxClients: header.MaxClients, Start: began,
	})
	s.setWriter(writer)
	return err
}

// listRecording adds the recording that has just been opened to its match.
func (s *session) listRecording(began time.Time) error {
	number := s.match.Progress.Numbered
	err := s.commit(func(ctx context.Context, tx *catalog.Tx) (err error) {
		if s.match, err = tx.MatchByKey(ctx, s.match.Key); err != nil {
			return err
		}
		var events []catalog.EventType
		if len(s.match.Recordings) == 0 {
			events = append(events, catalog.EventStarted)
		}
		if s.match.State == catalog.StatePending {
			s.match.State = catalog.StateRecording
			tx.Notify(catalog.TopicServer, s.id.server) // StartMatch waits for it
		}
		s.match.AddRecording(catalog.Recording{Number: number, Map: text.UTF8(s.game.header.Map), FPS: s.game.header.FPS, StartTime: began, Open: true})
		s.log.Recording, s.log.GameState = number, s.game.sequence
		return tx.Save(ctx, s.match, events...)
	})
	if err == nil {
		s.tell("recording %q", s.match.ID)
		s.logger.Info("recording began", "match", s.match.ID, "recording", number, "map", text.UTF8(s.game.header.Map))
	}
	return err
}

// resumeRecording goes on with the recording that the catalog has as open.
func (s *session) resumeRecording() error {
	err := withPatience(func(ctx context.Context) error {
		writer, err := s.recorder.spool.Resume(ctx, spool.Key{Match: s.log.MatchKey, Number: s.log.Recording})
		s.setWriter(writer)
		return err
	})
	if errors.Is(err, spool.ErrGone) {
		return s.commit(nil) // finalizing declares the loss
	} else if err != nil {
		return err
	}

	at := s.writer.Position()
	if at.Sequence > s.handled {
		s.handled, s.gap = at.Sequence, nil
	} else if at.Sequence < s.log.Spooled && s.gap == nil {
		s.noteLoss(0, demo.GapDamaged) // no stream will show it by beginning too late
	}
	s.at, s.game.run, s.game.lastFrame = later(s.at, at.Wall), at.Run, at.Wall
	switch ended := s.writer.Ended(); {
	case ended == nil:
		return nil
	case ended.Left != "" && s.match != nil:
		return s.leave(catalog.EndReason(ended.Left), s.at)
	}
	return s.endRecording()
}

// endRecording ends the open recording, if there is one. The match goes on.
func (s *session) endRecording() error {
	if s.missedRecording() {
		return s.commit(func(ctx context.Context, tx *catalog.Tx) error {
			err := s.declareMissed(ctx, tx)
			s.gap = nil
			return err
		})
	}
	if s.writer == nil {
		return nil
	}
	if err := s.closeWriter(s.gap, ""); err != nil {
		return err
	}
	s.gap = nil
	return s.commit(nil)
}

// missedRecording reports whether the match has lost frames, and has no open
// recording to declare that in.
func (s *session) missedRecording() bool { return s.match != nil && s.writer == nil && s.gap != nil }

// declareMissed gives a number to a recording of which no frame came, and names it as lost.
func (s *session) declareMissed(ctx context.Context, tx *catalog.Tx) (err error) {
	if s.match, err = receiver(ctx, tx, s.match.Key, s.at); s.match == nil {
		return err
	}
	s.countGap(s.gap)
	s.match.Progress.Numbered++
	markLost(s.match, s.match.Progress.Numbered)
	return tx.Save(ctx, s.match)
}

// closeWriter ends the recording in the spool, with a gap at its end or nil, and
// with the reason if the log leaves the match. The next commit hands it over.
func (s *session) closeWriter(gap *demo.Gap, left catalog.EndReason) error {
	if s.writer == nil {
		return nil
	}
	err := withPatience(func(ctx context.Context) error {
		return s.writer.Close(ctx, spool.End{Gap: gap, Left: string(left)})
	})
	if err == nil {
		s.countGap(gap)
		s.releaseWriter()
	}
	return err
}

// handOverRecording queues a recording that has lost its writer for finalizing.
func (s *session) handOverRecording(ctx context.Context, tx *catalog.Tx) error {
	number := s.log.Recording
	if s.writer != nil || number == 0 {
		return nil
	}
	s.log.Recording, s.log.GameState, s.log.Spooled = 0, 0, 0
	m, err := tx.MatchByKey(ctx, s.log.MatchKey)
	if err != nil {
		return err
	}
	m.Recording(number).Open = false
	if err := tx.Save(ctx, m); err != nil {
		return err
	}
	return queueFinalize(ctx, tx, m)
}

func (s *session) setWriter(w *spool.Writer) {
	if s.writer = w; w != nil {
		s.recorder.metrics.recordings.Inc()
	}
}

func (s *session) releaseWriter() {
	if s.writer != nil {
		s.writer.Release()
		s.writer = nil
		s.recorder.metrics.recordings.Dec()
	}
}
