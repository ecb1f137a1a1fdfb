package live

import (
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/match"
)

// batchSize ends a batch. With the backlog, it bounds a feed's memory.
const batchSize = 192 << 10

// A publisher gives viewers a batch, which may be nil, and new viewers an opening.
// opens says that the batch builds on no other.
type publisher func(b Batch, opens bool, opening func() Batch)

// sender moves a match's frames into batches as they come due.
type sender struct {
	feedKey
	reader  *matchReader
	publish publisher

	joined  time.Time // frames up to here only warm the batcher up, unless sending has begun
	sending bool      // a viewer has had a frame, and needs each one after it

	progress *Progress    // nil before the first frame
	scores   *scorekeeper // nil unless the format needs it
	filter   *public.Filter
	batcher  Batcher
	size     int  // of the next batch
	opens    bool // that batch begins its recording
	lastCut  time.Time
}

func newSender(sources Sources, name feedKey, publish publisher) *sender {
	joined := time.Now().Add(-name.view.Delay)
	s := &sender{feedKey: name, reader: newMatchReader(sources, name.match, joined, name.format.WarmUp), joined: joined, publish: publish}
	if name.format.NeedsStanding {
		s.scores = &scorekeeper{earlier: map[int]*stats.Stats{}, match: func() *match.Match { return s.view.Match(s.reader.match) }}
	}
	return s
}

// send publishes what is due, or as much of it as one batch holds. It returns
// io.EOF when the match is over.
func (s *sender) send(ctx context.Context) error {
	defer s.flush()
	for latest := time.Now().Add(-s.view.Delay); s.size < batchSize; {
		f, err := s.reader.next(ctx, latest)
		if errors.Is(err, errNotYet) {
			return nil
		} else if err != nil {
			return err
		}
		if s.progress == nil || s.progress.Recording != s.reader.recording.Number {
			s.beginRecording()
		}
		s.take(f)
	}
	return nil
}

// pause returns the time from one call of send to the next. A game server sends a message each tick, by its
// own clock. A feed with no delay falls into step with that, or else some ticks would have two and some none.
func (s *sender) pause() time.Duration {
	switch quiet := time.Since(s.lastCut); {
	case s.view.Delay > 0 || !s.reader.inMemory() || quiet > time.Second:
		return tick
	case quiet < glance:
		return tick - 2*glance
	}
	return glance
}

func (s *sender) beginRecording() {
	if s.sending {
		s.flush()
	}
	header := s.reader.header()
	if s.view.Public {
		s.filter, header = public.NewFilter(header.Configstrings), public.Header(header)
	}
	s.progress = &Progress{Recording: s.reader.recording.Number, Delay: s.view.Delay, Header: header, Tracker: stats.NewTracker(header.Configstrings)}
	if s.progress.scores = s.scores; s.scores != nil {
		s.scores.begin(s.progress.Recording, header)
	}
	s.batcher = s.format.New(s.progress)
}

func (s *sender) take(f *demo.Frame) {
	if s.view.Public {
		s.filter.Frame(f)
	}
	s.progress.stamp(f)
	s.progress.Tracker.Add(f)
	if s.scores != nil {
		s.scores.add(f)
	}
	if s.sending = s.sending || f.Wall.After(s.joined); s.sending {
		s.opens = s.opens || s.progress.Frames == 0
		s.size += max(s.batcher.Add(f), 1)
	} else {
		s.batcher.WarmUp(f)
	}
	s.progress.pass(f)
}

func (s *sender) flush() {
	if s.progress == nil {
		return
	}
	var b Batch
	if s.size > 0 {
		b, s.lastCut = s.batcher.Cut(), time.Now()
	}
	s.publish(b, s.opens, s.batcher.Opening)
	s.sending, s.size, s.opens = true, 0, false
}
