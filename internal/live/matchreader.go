package live

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/storage"
)

const (
	// catalogPause is the time between two looks at the match.
	catalogPause = time.Second
	// storePause follows a request to the store that brought nothing.
	storePause = 2 * time.Second
	// overtaken is how long the next recording must have lasted before the reader leaves one that was never
	// closed, as after a game server's crash.
	overtaken = 5 * time.Second
)

// errNotYet says that no frame is due.
var errNotYet = errors.New("no frame is due")

// matchReader gives a match's frames in order, from wherever each recording lies at
// the moment. It rides out outages of the catalog and the store.
type matchReader struct {
	Sources
	key    string
	joined time.Time
	warmUp time.Duration // how long before joined the reading begins
	single bool          // it ends with the recording that it was given

	match      *match.Match
	lookAgain  time.Time // when to read the match from the catalog again
	readAgain  time.Time
	recording  match.Recording // number 0 before the first
	played     []int           // recordings that are done with
	open       recordingReader // nil if it has to be opened
	place      place
	frame      demo.Frame
	held, done bool // frame has been read but not returned; the recording is read to its end
}

func newMatchReader(sources Sources, key string, joined time.Time, warmUp time.Duration) *matchReader {
	return &matchReader{Sources: sources, key: key, joined: joined, warmUp: warmUp, done: true}
}

// header describes the recording, with the configstrings as the frame just given left them.
func (m *matchReader) header() demo.Header {
	h := m.open.Header()
	h.Configstrings = m.open.Configstrings().Clone()
	return h
}

// next returns the next frame, if it was captured by the time latest. The frame is valid until the next call.
// It returns io.EOF only once the match had ended by latest, since the end must be delayed too.
func (m *matchReader) next(ctx context.Context, latest time.Time) (*demo.Frame, error) {
	err := m.refresh(ctx)
	for err == nil && !m.held {
		if m.done {
			err = m.advance(latest)
		} else {
			err = m.read(ctx, latest)
		}
	}
	if err != nil {
		return nil, err
	}
	if m.frame.Wall.After(latest) {
		return nil, errNotYet
	}
	m.held = false
	return &m.frame, nil
}

// refresh keeps the match fresh, and ends the reading of one that is discarded or deleted.
func (m *matchReader) refresh(ctx context.Context) error {
	if now := time.Now(); !now.Before(m.lookAgain) {
		m.lookAgain = now.Add(catalogPause)
		switch found, err := m.Matches.MatchByKey(ctx, m.key); {
		case err == nil:
			m.match = found
		case errors.Is(err, catalog.ErrNotFound):
			return io.EOF
		case !errors.Is(err, catalog.ErrUnavailable):
			return err
		}
	}
	switch {
	case m.match == nil:
		return errNotYet
	case m.match.State == match.StateCancelled:
		return io.EOF
	}
	return nil
}

// advance goes on to the next recording.
func (m *matchReader) advance(latest time.Time) error {
	if m.single {
		return io.EOF
	}
	if r := m.successor(); r != nil {
		m.close()
		m.recording, m.played = *r, append(m.played, r.Number)
		m.place, m.done, m.readAgain = place{wall: m.joined.Add(-m.warmUp)}, false, time.Time{}
		return nil
	}
	if m.match.Phase() >= match.PhaseSealed && m.match.AsOf(latest).Ended() {
		return io.EOF
	}
	return errNotYet
}

// successor returns the next recording to read. The first is the one that was open at the time joined. A late
// recording from before the present one is skipped.
func (m *matchReader) successor() *match.Recording {
	all := m.match.Recordings
	for i, r := range all {
		passed := m.played == nil && i+1 < len(all) && !all[i+1].StartTime.After(m.joined)
		if !passed && !slices.Contains(m.played, r.Number) && !r.StartTime.Before(m.recording.StartTime) {
			return &all[i]
		}
	}
	return nil
}

// read puts the next frame in m.frame, or marks the recording as done, or returns an error.
func (m *matchReader) read(ctx context.Context, latest time.Time) error {
	if time.Now().Before(m.readAgain) {
		return errNotYet
	}
	err := m.load(ctx)
	if err == nil {
		err = m.open.Next(&m.frame)
	}
	switch {
	case err == nil:
		m.held = true
		m.place.pass(&m.frame)
		return nil
	case errors.Is(err, archive.ErrRemoved):
		return io.EOF
	case errors.Is(err, io.EOF):
		m.done = true
		return nil
	case errors.Is(err, storage.ErrUnavailable):
		m.close()
		m.readAgain = time.Now().Add(storePause)
		return errNotYet
	case errors.Is(err, spool.ErrGone): // it has not arrived yet, or has moved to the store
		m.close()
	case !errors.Is(err, spool.ErrCaughtUp):
		// The file may have gone with its match, which ends the matchReader and is no failure.
		if m.lookAgain = (time.Time{}); errors.Is(m.refresh(ctx), io.EOF) {
			return io.EOF
		}
		return err
	}
	if m.Spool.Mirrored() && !m.inMemory() {
		m.readAgain = time.Now().Add(storePause)
	}
	listed, next := m.match.Recording(m.recording.Number), m.successor()
	if m.done = listed == nil || listed.Open && next != nil && next.StartTime.Add(overtaken).Before(latest); m.done {
		return nil
	}
	return errNotYet
}

// inMemory reports whether the frames come straight from the recorder.
func (m *matchReader) inMemory() bool {
	r, spooled := m.open.(*spoolReader)
	return spooled && r.InMemory()
}

// load opens the recording at the reader's place. It prefers the stored file, since the spool's copy may be
// removed at any time.
func (m *matchReader) load(ctx context.Context) (err error) {
	listed := m.match.Recording(m.recording.Number)
	stored := listed != nil && listed.Stored
	if _, spooled := m.open.(*spoolReader); m.open != nil && (!spooled || !stored) {
		return nil
	}
	m.close()
	var r recordingReader
	if stored {
		r, err = openStored(ctx, m.Files, m.match, listed, m.place)
	} else {
		r, err = openSpooled(ctx, m.Spool, spool.Key{Match: m.key, Number: m.recording.Number}, m.place)
	}
	if err != nil {
		return err
	}
	m.open = r
	for passed := 0; passed < m.place.frames; {
		if err := r.Next(&m.frame); err != nil {
			m.close()
			return err
		}
		// If the place's keyframe was only in the recorder's memory, the spool opens at an earlier one.
		if passed > 0 || m.frame.ServerTime == m.place.serverTime || !m.frame.Wall.Before(m.place.wall) {
			passed++
		}
	}
	return nil
}

func (m *matchReader) close() {
	if m.open != nil {
		_ = m.open.Close() // it was only read
		m.open = nil
	}
}
