package live

import (
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/retry"
)

// Open returns one recording of a running match from its first frame on, as a view may have it.
// Each frame comes when it is due. Unlike a feed, it is read for this caller alone. ctx covers all its reads.
func (s Sources) Open(ctx context.Context, m *match.Match, r *match.Recording, view access.View) library.Recording {
	reader := &matchReader{Sources: s, key: m.Key, match: m, recording: *r, played: []int{r.Number}, single: true}
	return &dueRecording{ctx: ctx, reader: reader, view: view}
}

type dueRecording struct {
	ctx    context.Context
	reader *matchReader
	view   access.View

	header   demo.Header
	filter   *public.Filter
	caughtUp bool
}

func (r *dueRecording) Header() demo.Header { return r.header }

func (r *dueRecording) Next(into *demo.Frame) error {
	if r.caughtUp {
		if err := retry.Sleep(r.ctx, tick); err != nil {
			return err
		}
	}
	f, err := r.reader.next(r.ctx, time.Now().Add(-r.view.Delay))
	if r.caughtUp = errors.Is(err, errNotYet); r.caughtUp {
		return library.ErrCaughtUp
	} else if err != nil {
		return err
	}
	if r.header.Configstrings == nil {
		if r.header = r.reader.header(); r.view.Public {
			r.filter, r.header = public.NewFilter(r.header.Configstrings), public.Header(r.header)
		}
	}
	if into.CopyFrom(f); r.view.Public {
		r.filter.Frame(into)
	}
	return nil
}

func (r *dueRecording) Close() error {
	r.reader.close()
	return nil
}
