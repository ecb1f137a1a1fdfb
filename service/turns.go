package service

import (
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// turnWait is how long a request waits in its lane before it is refused.
	turnWait = 5 * time.Second
	// turnLength is the longest turn on a processor. Work that takes longer is waiting for the database or a
	// peer, and must not keep everyone else waiting too.
	turnLength = 200 * time.Millisecond
	// lookupsAtOnce is for each kind of reader. All of them together leave
	// some of the catalog's connections to recording.
	lookupsAtOnce = 2
	replaysAtOnce = 8
	// totalsAtOnce keeps a crowd from holding many sums in memory, and from filling the lane of lookups.
	totalsAtOnce = 2
	// sendRate is the bytes a second that readers may download for each of their processors.
	sendRate = 100 << 20
)

// gate lets a number of callers in at once, first come, first served.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }

// lanes have a gate for each kind of caller, so that a crowd of one kind keeps no other kind waiting.
type lanes map[audience]gate

func newLanes(width int) lanes {
	l := lanes{}
	for kind := audience(1); kind&anyone != 0; kind <<= 1 {
		l[kind] = make(gate, width)
	}
	return l
}

// pass runs work in the caller's lane, or refuses it if that stays full for too long.
func (l lanes) pass(ctx context.Context, work func() error) error {
	lane := l[callerOf(ctx).pool()]
	waiting, cancel := context.WithTimeoutCause(ctx, turnWait, turnAway(reasonProcessor, "too many readers are waiting: try again shortly"))
	defer cancel()
	if err := lane.enter(waiting); err != nil {
		return err
	}
	defer lane.leave()
	return work()
}

// turns keep all reading to half of the processors.
type turns struct {
	processors               gate
	lookups, replays, totals lanes
	sending                  *rate.Limiter
}

func newTurns(processors int) *turns {
	half := max(processors/2, 1)
	return &turns{
		processors: make(gate, half), lookups: newLanes(lookupsAtOnce), replays: newLanes(replaysAtOnce), totals: newLanes(totalsAtOnce),
		sending: rate.NewLimiter(rate.Limit(half)*sendRate, downloadPiece),
	}
}

// take waits for a turn on a processor. end can be repeated.
func (t *turns) take(ctx context.Context) (end func(), err error) {
	if err := t.processors.enter(ctx); err != nil {
		return func() {}, err
	}
	leave := sync.OnceFunc(t.processors.leave)
	timer := time.AfterFunc(turnLength, leave)
	return func() {
		timer.Stop()
		leave()
	}, nil
}

// compute runs work in one turn.
func (t *turns) compute(ctx context.Context, work func() error) error {
	end, err := t.take(ctx)
	if err != nil {
		return err
	}
	defer end()
	return work()
}

// lookUp runs work that reads the catalog: in its turn for a reader, and at once for anyone else.
func (t *turns) lookUp(ctx context.Context, work func() error) error {
	if !callerOf(ctx).yields() {
		return work()
	}
	return t.lookups.pass(ctx, func() error { return t.compute(ctx, work) })
}

// pace does work that decodes a file in many short turns, each from one read to the next. So long work shares
// the processors, and work that waits for a slow store uses no turn.
func (t *turns) pace(ctx context.Context, file *io.SectionReader, work func(*io.SectionReader) error) error {
	paced := &pacedFile{ctx: ctx, turns: t, file: file, endTurn: func() {}}
	defer func() { paced.endTurn() }()
	return recovered(func() error { return work(io.NewSectionReader(paced, 0, file.Size())) })
}

// pacedFile is for one goroutine.
type pacedFile struct {
	ctx     context.Context
	turns   *turns
	file    io.ReaderAt
	endTurn func()
}

func (f *pacedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.endTurn()
	n, readErr := f.file.ReadAt(p, offset)
	err := context.Cause(f.ctx)
	if err == nil {
		f.endTurn, err = f.turns.take(f.ctx)
	}
	if err != nil {
		return 0, err
	}
	return n, readErr
}
