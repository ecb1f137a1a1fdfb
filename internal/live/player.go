package live

import (
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/demo/public"
)

// warmUp is how far back a new feed begins to read, to learn the floor plan.
const warmUp = 3 * time.Minute

// player moves frames from a match's tape into batches, as they come due.
type player struct {
	Audience
	tape    *tape
	show    *show     // nil before the first frame
	joined  time.Time // frames up to here are only learnt from, unless it is on air
	onAir   bool      // a viewer has had a frame, and needs each one after it
	publish func(b *Batch, opening func() *Batch)
}

func newPlayer(sources Sources, name channel, publish func(*Batch, func() *Batch)) *player {
	joined := time.Now().Add(-name.Delay)
	return &player{Audience: name.Audience, tape: newTape(sources, name.match, joined), joined: joined, publish: publish}
}

func (p *player) close() { p.tape.eject() }

// play publishes what is due, or as much of it as one batch holds. It returns
// io.EOF when the match is over.
func (p *player) play(ctx context.Context) error {
	defer p.flush()
	for horizon := time.Now().Add(-p.Delay); p.show == nil || !p.show.full(); {
		f, err := p.tape.next(ctx, horizon)
		if errors.Is(err, errNotYet) {
			return nil
		} else if err != nil {
			return err
		}
		if p.Public {
			public.Frame(f)
		}
		if p.show == nil || p.show.recording != p.tape.recording.Number {
			if p.onAir {
				p.flush()
			}
			header := p.tape.header()
			if p.Public {
				header = public.Header(header)
			}
			p.show = newShow(p.tape.recording.Number, header, p.Delay)
		}
		if p.onAir = p.onAir || f.Wall.After(p.joined); p.onAir {
			p.show.air(f)
		} else {
			p.show.learn(f)
		}
	}
	return nil
}

func (p *player) flush() {
	if p.show != nil {
		p.onAir = true
		p.publish(p.show.cut(), p.show.opening)
	}
}
