package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/recorder/internal/cut"
	"github.com/q3mvd/mvd/recorder/internal/notes"
)

// errClaimsChanged says that a step was planned for claims that have changed since they were read.
var errClaimsChanged = errors.New("the server's matches have changed")

// follow carries out the cutter's steps for an entry.
func (s *session) follow(e cut.Entry) error {
	for {
		var err error
		step := s.cutter.Next(e)
		switch {
		case step.Err != nil:
			return step.Err
		case step.Op == cut.Open:
			err = s.open(step, e)
		case step.Save:
			err = s.save(step)
		case e.Kind == cut.Frame:
			err = s.encode(&step)
		default:
			s.cutter.State = step.After
		}
		if errors.Is(err, errClaimsChanged) {
			err, step.Done = s.readClaims(context.Background()), false
		}
		if err != nil || step.Done {
			return err
		}
	}
}

// encode makes a packet of the frame, and adds it to the recording if there is one.
func (s *session) encode(step *cut.Step) error {
	packet, err := s.game.Encode(step.After.At, step.Gap)
	if err != nil {
		return err
	}
	s.cutter.State = step.After
	s.frames++
	if step.Op == cut.None {
		return nil
	}
	s.writer.Add(packet, step.After.Handled)
	if step.Gap != nil {
		s.recorder.noteGap(s.cutter.Current(), *step.Gap)
	}
	return nil
}

// open begins a recording. The catalog reserves its number before anything is spooled, and lists it only once
// its first frames are durable. So every listed recording has frames.
func (s *session) open(step cut.Step, e cut.Entry) error {
	if !step.PreRoll.IsZero() {
		began, packets := s.game.PreRoll.Since(step.PreRoll)
		if err := s.createRecording(step.Claim, step.After, began); err != nil {
			return err
		}
		s.game.BeginResult(packets)
		for p := range packets {
			s.writer.Add(p, s.cutter.Handled)
		}
		return s.commit(s.cutter.State, nil)
	}

	if err := s.game.Validate(); err != nil {
		return err
	}
	before := step.After
	before.Handled, before.Gap = s.cutter.Handled, step.Gap
	if err := s.createRecording(step.Claim, before, e.At); err != nil {
		return err
	}
	s.game.StartAfresh()
	s.game.BeginResult(nil)
	step.After.In = s.cutter.In
	if err := s.encode(&step); err != nil {
		return err
	}
	return s.commit(s.cutter.State, nil)
}

// createRecording gives the session a writer for the next recording of its claim.
func (s *session) createRecording(claim *match.Match, next cut.State, began time.Time) error {
	var m *match.Match
	header := s.game.Header
	err := s.commit(next, func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) (err error) {
		if m, err = numberRecording(ctx, tx, claim, began); err != nil {
			return err
		}
		log.MatchKey, log.Recording = m.Key, m.Progress.Numbered
		log.Unlisted = &match.Recording{Number: log.Recording, Map: text.UTF8(header.Map), FPS: header.FPS, StartTime: began, Open: true}
		return tx.Save(ctx, m)
	})
	if err != nil {
		return err
	}
	known, err := notes.Encode(m, &s.log)
	if err != nil {
		return err
	}
	writer, err := s.recorder.spool.Create(spool.Key{Match: m.Key, Number: s.log.Recording}, spool.Meta{
		MatchID: m.ID, ServerID: m.ServerID, Origin: string(m.Origin), Labels: m.Labels,
		Map: []byte(header.Map), FPS: header.FPS, MaxClients: header.MaxClients, Start: began, Catalog: known,
	})
	s.setWriter(writer)
	return err
}

// save carries out a step that changes the catalog, and closes the recording first if it says so.
func (s *session) save(step cut.Step) error {
	if err := s.checkID(step.Begin); err != nil {
		return err
	}
	if step.Op == cut.Close {
		if err := s.closeWriter(&step); err != nil {
			return err
		}
	}
	claim, ended := step.Claim, false
	err := s.commit(step.After, func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) (err error) {
		if step.Missed {
			if err := declareLost(ctx, tx, claim, step.After.At); err != nil {
				return err
			}
		}
		if step.End != nil {
			if ended, err = endCurrent(ctx, tx, claim, *step.End); err != nil {
				return err
			}
		}
		if step.Begin != nil {
			return s.begin(ctx, tx, log, step.Begin)
		}
		return nil
	})
	if errors.Is(err, ErrFull) {
		return s.waitForRoom(step, err)
	} else if err != nil {
		return err
	}
	s.tell(step.Notice)
	if step.Gap != nil && claim != nil && (step.Op == cut.Close || step.Missed) {
		s.recorder.noteGap(claim, *step.Gap)
	}
	if ended {
		s.recorder.noteEnd(claim, step.End.Reason)
	}
	return nil
}

// closeWriter ends the recording in the spool. The next commit queues it for the store.
func (s *session) closeWriter(step *cut.Step) error {
	if ended := s.writer.Ended(); ended != nil { // an earlier session closed it, and failed before its commit
		step.Missed = step.Gap != nil && ended.Gap == nil && step.Claim != nil
		return nil
	}
	end := spool.End{Gap: step.Gap}
	if step.End != nil && !step.End.Lapse {
		end.Left = string(step.End.Reason)
	}
	err := withPatience(func(ctx context.Context) error { return s.writer.Close(ctx, end) })
	if s.cutter.Closed = err == nil; s.cutter.Closed {
		s.recorder.results.Put(spool.Key{Match: s.log.MatchKey, Number: s.log.Recording}, s.game.EndResult())
	}
	return err
}

// endCurrent ends a claim's current match, and reports whether that was still running.
func endCurrent(ctx context.Context, tx *catalog.Tx, claim *match.Match, end cut.End) (wasRunning bool, err error) {
	m, err := currentPart(ctx, tx.Queries, claim.Key)
	if m == nil {
		return false, err
	}
	wasRunning = !m.Ended()
	return wasRunning, endClaim(ctx, tx, m, end)
}

// checkID refuses an exact id that is taken. It comes before anything is closed, so that a failed start does
// not end the running match.
func (s *session) checkID(b *cut.Begin) error {
	if b == nil || !b.ExactID || b.ID == "" {
		return nil
	}
	_, err := s.recorder.catalog.Match(context.Background(), b.ID)
	if err == nil {
		return fmt.Errorf("match %q %w", b.ID, catalog.ErrExists)
	} else if errors.Is(err, catalog.ErrNotFound) {
		return nil
	}
	return err
}

// begin creates the match that the game server asks for, and puts the log into it.
func (s *session) begin(ctx context.Context, tx *catalog.Tx, log *catalog.Log, b *cut.Begin) error {
	orders, err := tx.Wanted(ctx, s.id.server, b.At)
	if err != nil {
		return err
	}
	for _, order := range orders {
		known := slices.ContainsFunc(s.cutter.Claims, func(m *match.Match) bool { return m.SharesClaim(order.Key) })
		if !known && !order.Ended() {
			return errClaimsChanged
		}
	}
	if b.NeedsRoom {
		if err := s.recorder.checkRoom(ctx, tx.Queries, s.id.server); err != nil {
			return err
		}
	}
	m := match.New(cmp.Or(b.ID, match.DefaultID(s.id.server, b.At)), s.id.server, b.Origin, b.Labels, b.At)
	log.MatchKey = m.Key
	return insert(ctx, tx, m, b.ExactID)
}

// waitForRoom ends the stream without acknowledging the start, so that the client
// keeps its frames and tries again. If it never does, the log's end declares the loss.
func (s *session) waitForRoom(step cut.Step, refusal error) error {
	next := s.cutter.State
	next.Waiting = &match.WaitingStart{Start: step.Begin.Start, Captured: step.Begin.At, Handled: step.After.Handled, Refused: match.Now()}
	return cmp.Or(s.commit(next, nil), s.recorder.refuse(refusedStart, s.id.server, refusal))
}

// resumeRecording goes on with the recording that the catalog has as open.
func (s *session) resumeRecording() error {
	err := withPatience(func(ctx context.Context) error {
		writer, err := s.recorder.spool.Resume(ctx, spool.Key{Match: s.log.MatchKey, Number: s.log.Recording})
		s.setWriter(writer)
		return err
	})
	next := s.cutter.State
	if errors.Is(err, spool.ErrGone) {
		next.Recording = false
		return s.commit(next, nil) // finalizing declares the loss
	} else if err != nil {
		return err
	}

	at := s.writer.Position()
	if at.Sequence > next.Handled {
		next.Handled, next.Gap = at.Sequence, nil
	} else if at.Sequence < s.log.Spooled && next.Gap == nil {
		// The spool lost acknowledged frames. Declare the gap here, since the next Hello will not reveal it.
		next.NoteLoss(0, demo.GapDamaged)
	}
	next.At, next.Closed = later(next.At, at.Wall), s.writer.Ended() != nil
	s.game.ResumeKeyframeRun(at.SinceKeyframe, at.Wall)
	if s.log.Unlisted != nil {
		return s.commit(next, nil)
	}
	s.cutter.State = next
	return nil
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
