package relay

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/relay/internal/clienttest"
)

func TestWaitingViewerCanBringAnotherTicket(t *testing.T) {
	file := capture(t, "duel", 0, 0, nil)
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, &shelf{maps: [][]byte{file}, began: time.Now().Add(-5 * time.Second)}, DefaultConfig())
		p := r.port("192.0.2.7")
		challenge := text.Words(request(p, "getchallenge")[0])[1]
		connect := func(delay string) string {
			line := connectLine(71, challenge+`\password\`+delay)
			return strings.Join(append(request(p, line), request(p, line)...), "")
		}
		if got := connect("1h"); !strings.Contains(got, "Waiting for the final") {
			t.Fatalf("before the first frame is due, the viewer gets %q", got)
		}
		if got := connect("0s"); !strings.Contains(got, "connectResponse") || r.Viewers() != 1 {
			t.Errorf("with another ticket the viewer gets %q, and there are %d viewers", got, r.Viewers())
		}
	})
}

// shakyShelf fails two seconds into each recording while broken is set, and lists only so many maps.
type shakyShelf struct {
	*shelf
	broken atomic.Bool
	listed atomic.Int32
}

type shakyPass struct {
	library.Pass
	shelf *shakyShelf
}

func (s *shakyShelf) Admit(ctx context.Context, password string) (library.Pass, error) {
	pass, err := s.shelf.Admit(ctx, password)
	return shakyPass{pass, s}, err
}

func (p shakyPass) Find(ctx context.Context, id string) (library.Match, error) {
	return p.shelf.Refresh(ctx, must(p.Pass.Find(ctx, id)))
}

func (s *shakyShelf) Refresh(ctx context.Context, m library.Match) (library.Match, error) {
	m, err := s.shelf.Refresh(ctx, m)
	m.Maps = m.Maps[:s.listed.Load()]
	return m, err
}

func (s *shakyShelf) Open(ctx context.Context, m library.Match, number int) (library.Recording, error) {
	r, err := s.shelf.Open(ctx, m, number)
	if s.broken.Load() {
		r = failing{r}
	}
	return r, err
}

type failing struct{ library.Recording }

func (f failing) Next(into *demo.Frame) error {
	if err := f.Recording.Next(into); err != nil || into.Elapsed < 2*time.Second {
		return err
	}
	return errors.New("the store is down")
}

func startShaky(t *testing.T, s *shelf) (*shakyShelf, *rig) {
	lib := &shakyShelf{shelf: s}
	lib.broken.Store(true)
	lib.listed.Store(1)
	return lib, startRig(t, lib, DefaultConfig())
}

// The match that browsers are shown stays in memory, and must not stay cut short.
func TestRecordingIsReadAgainAfterAFailure(t *testing.T) {
	file := capture(t, "duel", 0, 5*time.Second, nil)
	synctest.Test(t, func(t *testing.T) {
		lib, r := startShaky(t, &shelf{maps: [][]byte{file}})
		time.Sleep(5 * time.Second)
		lib.broken.Store(false)
		time.Sleep(linger)
		r.join(clienttest.Options{}).AwaitText("The match is over")
	})
}

func TestLiveSeriesMovesOnAfterAFailure(t *testing.T) {
	file := capture(t, "duel", 0, 0, nil)
	synctest.Test(t, func(t *testing.T) {
		lib, r := startShaky(t, &shelf{maps: [][]byte{file, file}, began: time.Now()})
		c := r.join(clienttest.Options{})
		c.AwaitText("The recording cannot be read.")
		lib.broken.Store(false)
		lib.listed.Store(2)
		c.AwaitMap(2)
	})
}
