// Package library says what the relay needs from wherever its matches are: a file, this
// node, or a service elsewhere. It has only the types, so that each side can import it.
package library

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/q3mvd/mvd/demo"
)

// The errors that the relay acts on. Any other error of a [Library] or a [Pass] is shown to the viewer.
var (
	// ErrNotYet says that there is nothing to watch so far, and that it is worth asking again.
	ErrNotYet = errors.New("there is nothing to watch yet")
	// ErrGone says that a match was deleted or cancelled.
	ErrGone = errors.New("the match is gone")
	// ErrCaughtUp comes from a live recording that has given every frame that is due. The next call waits for more.
	ErrCaughtUp = errors.New("no newer frame is due")
)

// Library has the matches of a relay. It is safe for concurrent use.
type Library interface {
	// Admit decides on a viewer, by what their client has as its password.
	Admit(ctx context.Context, password string) (Pass, error)
	// Refresh returns a match as it now stands, in the same view.
	Refresh(ctx context.Context, m Match) (Match, error)
	// Open returns one recording of a match, with only what the match's view allows. ctx covers all its reads.
	Open(ctx context.Context, m Match, number int) (Recording, error)
}

// Pass is what one viewer may see.
type Pass interface {
	// Notice is something to tell the viewer on arrival, or "".
	Notice() string
	// Check returns an error once the viewer has to leave. It does not wait.
	Check() error
	// List returns some matches that the viewer may watch, the live ones first.
	List(ctx context.Context) ([]Match, error)
	// Find returns the match with this id. With "" it chooses one.
	Find(ctx context.Context, id string) (Match, error)
}

// View says how a match is shown: how long after the play, and whether without private text.
type View struct {
	Delay  time.Duration
	Public bool
}

// Match is a match as one view shows it.
type Match struct {
	ID   string
	Key  string // is never used again, as an id can be
	View View
	Live bool  // more may be played
	Maps []Map // in the order played
}

// Map names one recording of a match.
type Map struct {
	Number int
	Name   string
}

// Recording gives a recording's frames. Its header is valid once it has given a frame.
type Recording interface {
	demo.Source
	io.Closer
}

// Opened returns a source as a [Recording] that closes a file, which may be nil.
func Opened(src demo.Source, file io.Closer) Recording {
	if file == nil {
		file = io.NopCloser(nil)
	}
	return struct {
		demo.Source
		io.Closer
	}{src, file}
}
