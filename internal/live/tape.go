package live

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/storage"
)

const (
	// catalogPause is the time between two looks at the match.
	catalogPause = time.Second
	// storePause follows a request to the store that brought nothing.
	storePause = 2 * time.Second
	// overtaken is how long the next recording must have run before one that was
	// left open, as by a game server's crash, is given up.
	overtaken = 5 * time.Second
)

// errNotYet says that no frame is due.
var errNotYet = errors.New("no frame is due")

// tape gives a match's frames in order, from wherever each recording lies at
// the moment. It rides out outages of the catalog and the store.
type tape struct {
	Sources
	key    string
	joined time.Time

	match      *catalog.Match
	lookAgain  time.Time // at the match
	readAgain  time.Time
	recording  catalog.Recording // number 0 before the first
	played     []int             // recordings that are done with
	reel       reel              // nil if it has to be opened
	place      place
	frame      demo.Frame
	held, done bool // frame is read and not given; the recording is read to its end
}

func newTape(sources Sources, key string, joined time.Time) *tape {
	return &tape{Sources: sources, key: key, joined: joined, done: true}
}

// header describes the recording, with the configstrings as the frame just given left them.
func (t *tape) header() demo.Header {
	h := t.reel.Header()
	h.Configstrings = t.reel.Configstrings().Clone()
	return h
}

// next returns the next frame, if it was captured by the horizon. The frame is
// the caller's until the next call. io.EOF comes once the match had ended by
// the horizon, and no sooner, since that too is news.
func (t *tape) next(ctx context.Context, horizon time.Time) (*demo.Frame, error) {
	err := t.look(ctx)
	for err == nil && !t.held {
		if t.done {
			err = t.advance(horizon)
		} else {
			err = t.read(ctx, horizon)
		}
	}
	if err != nil {
		return nil, err
	}
	if t.frame.Wall.After(horizon) {
		return nil, errNotYet
	}
	t.held = false
	return &t.frame, nil
}

// look keeps the match fresh, and ends the tape of one that is discarded or deleted.
func (t *tape) look(ctx context.Context) error {
	if now := time.Now(); !now.Before(t.lookAgain) {
		t.lookAgain = now.Add(catalogPause)
		switch m, err := t.Matches.MatchByKey(ctx, t.key); {
		case err == nil:
			t.match = m
		case errors.Is(err, catalog.ErrNotFound):
			return io.EOF
		case !errors.Is(err, catalog.ErrUnavailable):
			return err
		}
	}
	switch {
	case t.match == nil:
		return errNotYet
	case t.match.State == catalog.StateCancelled:
		return io.EOF
	}
	return nil
}

// advance goes on to the next recording.
func (t *tape) advance(horizon time.Time) error {
	if r := t.successor(); r != nil {
		t.eject()
		t.recording, t.played = *r, append(t.played, r.Number)
		t.place, t.done, t.readAgain = place{wall: t.joined.Add(-warmUp)}, false, time.Time{}
		return nil
	}
	if (t.match.Progress.Sealed || t.match.State.Final()) && t.match.AsOf(horizon).Ended() {
		return io.EOF
	}
	return errNotYet
}

// successor is at first the recording that ran when the tape was joined. One
// that a backfill puts before the present one is never played.
func (t *tape) successor() *catalog.Recording {
	all := t.match.Recordings
	for i, r := range all {
		passed := t.played == nil && i+1 < len(all) && !all[i+1].StartTime.After(t.joined)
		if !passed && !slices.Contains(t.played, r.Number) && !r.StartTime.Before(t.recording.StartTime) {
			return &all[i]
		}
	}
	return nil
}

// read holds a frame, finds the recording done, or returns an error.
func (t *tape) read(ctx context.Context, horizon time.Time) error {
	if time.Now().Before(t.readAgain) {
		return errNotYet
	}
	err := t.load(ctx)
	if err == nil {
		err = t.reel.Next(&t.frame)
	}
	switch {
	case err == nil:
		t.held = true
		t.place.pass(&t.frame)
		return nil
	case errors.Is(err, io.EOF):
		t.done = true
		return nil
	case errors.Is(err, storage.ErrUnavailable):
		t.eject()
		t.readAgain = time.Now().Add(storePause)
		return errNotYet
	case errors.Is(err, spool.ErrGone): // it has not arrived yet, or has moved to the store
		t.eject()
	case !errors.Is(err, spool.ErrCaughtUp):
		// The file may have gone with its match, which ends the tape and is no failure.
		if t.lookAgain = (time.Time{}); errors.Is(t.look(ctx), io.EOF) {
			return io.EOF
		}
		return err
	}
	if t.Shared {
		t.readAgain = time.Now().Add(storePause)
	}
	listed, next := t.match.Recording(t.recording.Number), t.successor()
	if t.done = listed == nil || listed.Open && next != nil && next.StartTime.Add(overtaken).Before(horizon); t.done {
		return nil
	}
	return errNotYet
}

// load opens the recording at the tape's place. It prefers the stored file,
// which unlike the spool is there to stay.
func (t *tape) load(ctx context.Context) (err error) {
	listed := t.match.Recording(t.recording.Number)
	stored := listed != nil && listed.Stored
	if _, spooled := t.reel.(*spoolReel); t.reel != nil && (!spooled || !stored) {
		return nil
	}
	t.eject()
	var r reel
	if stored {
		r, err = openStored(ctx, t.Store, t.match.FileKey(listed.Number), listed.StartTime, t.place)
	} else {
		r, err = openSpooled(ctx, t.Spool, spool.Key{Match: t.key, Number: t.recording.Number}, t.place)
	}
	if err != nil {
		return err
	}
	t.reel = r
	for range t.place.frames {
		if err := r.Next(&t.frame); err != nil {
			t.eject()
			return err
		}
	}
	return nil
}

func (t *tape) eject() {
	if t.reel != nil {
		_ = t.reel.Close() // it was only read
		t.reel = nil
	}
}
