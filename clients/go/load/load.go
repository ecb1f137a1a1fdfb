// Package load plays one recording as many game servers at once, each on a
// connection of its own and in real time, and measures how the service keeps up.
//
// The recording is encoded once, so the program does little but send.
package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/internal/dial"
	"github.com/q3mvd/mvd/clients/go/internal/uplink"
	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/retry"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Label is the key of the label that gives each match the id of its load test.
const Label = "load"

const (
	defaultRamp      = 5 * time.Second
	progressInterval = 250 * time.Millisecond
)

// Options describe a load test.
type Options struct {
	Addr    string
	Client  mvdclient.Options
	Matches int
	// Duration is the length of the shortest match. All matches stop together.
	Duration time.Duration
	// Ramp is the time that the starts are spread over. Zero means a twentieth
	// of Duration, and 5 s at most.
	Ramp time.Duration
	// Wait is how long after the stop the matches may take to be stored.
	Wait time.Duration
	// OnProgress, if set, is called four times a second until the stop, and must not block.
	OnProgress func(Progress)
}

// Progress is a load test at one moment.
type Progress struct {
	Elapsed, Total          time.Duration
	Started, Refused        int
	FramesSent, FramesAcked int64
	// Behind is the age of the oldest frame that is not acknowledged.
	Behind time.Duration
}

// Report is the outcome of a load test. Refused matches count only in MatchesRefused.
type Report struct {
	Run            string `json:"run"`
	Matches        int    `json:"matches"`
	MatchesStored  int    `json:"matchesStored"`
	MatchesRefused int    `json:"matchesRefused"`
	FramesSent     int64  `json:"framesSent"`
	FramesStored   int64  `json:"framesStored"`
	Gaps           int    `json:"gaps"`
	// Retries counts streams that broke or could not be opened.
	Retries int64 `json:"retries"`
	// The delays are from a frame's capture to its durable acknowledgement.
	AckMedianMS int64 `json:"ackMedianMs"`
	AckP99MS    int64 `json:"ackP99Ms"`
	AckMaxMS    int64 `json:"ackMaxMs"`
	// StoreMS is from the stop until the last match was seen stored, and
	// SlowestCallMS the longest that ListMatches took meanwhile.
	StoreMS       int64 `json:"storeMs"`
	SlowestCallMS int64 `json:"slowestCallMs"`
}

// Check returns an error unless every frame of every match was stored.
func (r *Report) Check() error {
	if r.MatchesStored == r.Matches && r.FramesStored == r.FramesSent && r.Gaps == 0 {
		return nil
	}
	return fmt.Errorf("stored %d of %d matches (%d refused) and %d of %d frames, with %d gaps",
		r.MatchesStored, r.Matches, r.MatchesRefused, r.FramesStored, r.FramesSent, r.Gaps)
}

type fleet struct {
	id      string
	options Options
	script  *script
	stop    uplink.Body
	client  *mvdclient.Client
	target  *dial.Target
	servers []*server

	fail    context.CancelCauseFunc
	logs    sync.WaitGroup
	delays  delays
	retries atomic.Int64
}

// Run plays src. It returns a report if the test got as far as stopping its matches.
func Run(ctx context.Context, src demo.Source, o Options) (*Report, error) {
	f, err := newFleet(src, o)
	if err != nil {
		return nil, err
	}
	defer f.client.Close()
	ctx, f.fail = context.WithCancelCause(ctx)
	defer f.logs.Wait()
	defer f.fail(nil)

	// A wrong address or token is better found now than after the whole duration.
	if _, err := f.client.ListMatches(ctx, &mvdv1.ListMatchesRequest{PageSize: 1}); err != nil {
		return nil, err
	}
	if err := f.play(ctx); err != nil {
		return nil, err
	}
	return f.collect(ctx)
}

func (o Options) ramp() time.Duration { return cmp.Or(o.Ramp, min(o.Duration/20, defaultRamp)) }

func newFleet(src demo.Source, o Options) (f *fleet, err error) {
	f = &fleet{id: strings.ToLower(rand.Text()[:8]), options: o}
	needed := int((o.Duration+o.ramp()).Seconds()*float64(src.Header().FPS)) + 1
	if f.script, err = newScript(src, needed); err != nil {
		return nil, err
	}
	if f.stop, err = uplink.Encode(&mvdv1.Entry{Body: &mvdv1.Entry_Stop{Stop: &mvdv1.Stop{}}}); err != nil {
		return nil, err
	}
	if f.target, err = dial.New(o.Addr, dial.Options(o.Client)); err != nil {
		return nil, err
	}
	f.client, err = mvdclient.Dial(o.Addr, o.Client)
	return f, err
}

// play is the game thread of every server, which spares a timer for each.
func (f *fleet) play(ctx context.Context) error {
	o, began := f.options, time.Now()
	for i := range o.Matches {
		f.servers = append(f.servers, &server{
			fleet:   f,
			matchID: fmt.Sprintf("load-%s-%d", f.id, i+1),
			begins:  began.Add(o.ramp() * time.Duration(i) / time.Duration(o.Matches)),
		})
	}
	total := o.Duration + o.ramp()
	tick := time.NewTicker(time.Second / time.Duration(f.script.fps))
	defer tick.Stop()
	for elapsed, reported := time.Duration(0), time.Duration(0); elapsed < total; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick.C:
		}
		elapsed = min(time.Since(began), total)
		for _, s := range f.servers {
			if err := s.advance(ctx, began.Add(elapsed)); err != nil {
				return err
			}
		}
		if o.OnProgress != nil && (elapsed-reported >= progressInterval || elapsed == total) {
			reported = elapsed
			o.OnProgress(f.progress(elapsed, total))
		}
	}
	for _, s := range f.servers {
		s.append(f.stop)
		if err := s.log.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) progress(elapsed, total time.Duration) Progress {
	p, now := Progress{Elapsed: elapsed, Total: total}, time.Now()
	for _, s := range f.servers {
		if s.refused.Load() {
			p.Refused++
		} else if sent, acked := s.sent.Load(), s.acked.Load(); sent > 0 {
			p.Started++
			p.FramesSent, p.FramesAcked = p.FramesSent+sent, p.FramesAcked+acked
			if acked < sent {
				p.Behind = max(p.Behind, now.Sub(s.due(acked)))
			}
		}
	}
	return p
}

// collect waits for the matches to be stored, and asks the service what it has of each.
func (f *fleet) collect(ctx context.Context) (*Report, error) {
	r, stopped := &Report{Run: f.id, Matches: len(f.servers)}, time.Now()
	late := time.AfterFunc(f.options.Wait, func() { f.fail(fmt.Errorf("gave up waiting %v after the stop", f.options.Wait)) })
	defer late.Stop()
	probing, endProbe := context.WithCancel(ctx)
	slowest := make(chan time.Duration)
	go func() { slowest <- f.probe(probing) }()

	f.logs.Wait()
	var failure error
	for _, s := range f.servers {
		if s.refused.Load() {
			r.MatchesRefused++
			continue
		}
		r.FramesSent += s.sent.Load()
		match, err := f.client.WaitStored(ctx, s.matchID)
		if err != nil {
			failure = fmt.Errorf("%s: %w", s.matchID, err)
			continue
		}
		r.MatchesStored++
		r.FramesStored += int64(playback.StoredFrames(match))
		for _, recording := range match.GetRecordings() {
			r.Gaps += len(recording.GetGaps())
		}
	}
	r.StoreMS = time.Since(stopped).Milliseconds()
	endProbe()
	r.SlowestCallMS, r.Retries = (<-slowest).Milliseconds(), f.retries.Load()
	r.AckMedianMS, r.AckP99MS, r.AckMaxMS = f.delays.quantile(0.5), f.delays.quantile(0.99), f.delays.quantile(1)
	if ctx.Err() != nil {
		failure = context.Cause(ctx)
	}
	return r, errors.Join(failure, r.Check())
}

// probe lists matches until ctx ends, and returns the longest wait for a list.
func (f *fleet) probe(ctx context.Context) (slowest time.Duration) {
	for asked := time.Now(); ; {
		_, err := f.client.ListMatches(ctx, &mvdv1.ListMatchesRequest{PageSize: 10})
		slowest = max(slowest, time.Since(asked))
		if retry.Sleep(ctx, progressInterval) != nil {
			return slowest
		}
		if err == nil {
			asked = time.Now()
		}
	}
}
