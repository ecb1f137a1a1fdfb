package camera

import (
	"math"

	"github.com/q3mvd/mvd/relay/internal/history"
)

const (
	// cushion is how far a live viewer stays behind the newest frame, in milliseconds. Frames come in bursts, about once a second.
	cushion = 1500
	// blendStep is the least time between two snapshots that are not each a recorded frame.
	blendStep = 25
)

// playhead is a viewer's position in a recording, and how it moves.
type playhead struct {
	contents *history.Contents
	cursor   history.Cursor
	frame    *history.Frame // the last one up to the position
	position float64        // in playing time
	clock    int32          // the client's time at that position

	speed   float64
	paused  bool
	starved bool // it has run into the last frame
}

func (p *playhead) entry() *history.Entry { return &p.contents.Entries[p.frame.Number] }

// rate returns how fast the position moves.
func (p *playhead) rate() float64 {
	if p.paused || p.starved {
		return 0
	}
	return p.speed
}

// liveFrame returns the number of the frame at which a live viewer begins.
func (p *playhead) liveFrame() int { return p.contents.At(int64(p.contents.End()) - cushion) }

func (p *playhead) jump(number int) {
	p.frame = p.cursor.Frame(p.contents, number)
	p.position, p.starved = float64(p.entry().Time), false
}

// due returns the client's time for the next snapshot, which is not before earliest. At normal
// speed that is the time of a frame, so that the client gets the recorded states and nothing in between.
func (p *playhead) due(earliest int32) int32 {
	if p.rate() == 1 {
		wanted := p.position + float64(max(earliest-p.clock, 1))
		for _, e := range p.contents.Entries[p.frame.Number+1:] {
			if float64(e.Time) >= wanted {
				return p.clock + int32(math.Ceil(float64(e.Time)-p.position))
			}
		}
	}
	return max(earliest, p.clock+blendStep)
}

// advance moves on to a time of the client's, and calls passed at each frame on the way.
func (p *playhead) advance(clock int32, passed func()) {
	end := float64(p.contents.End())
	target := p.position + float64(clock-p.clock)*p.rate()
	p.clock, p.position = clock, min(target, end)
	for next := p.frame.Number + 1; next < len(p.contents.Entries) && float64(p.contents.Entries[next].Time) <= p.position; next++ {
		p.frame = p.cursor.Frame(p.contents, next)
		passed()
	}
	if p.rate() == 1 {
		p.position = float64(p.entry().Time)
	}
	switch ahead := end - p.position; {
	case target > end:
		if p.starved = true; !p.contents.Ended {
			p.speed = min(p.speed, 1) // it has caught up with the play
		}
	case ahead >= cushion || ahead > 0 && p.contents.Ended:
		p.starved = false
	}
}

// timing returns how the present moment is shown.
func (p *playhead) timing() timing {
	t := timing{time: p.clock, gameTime: p.frame.ServerTime, rate: float32(p.rate())}
	if p.entry().Still {
		t.rate = 0
	}
	if ahead := p.position - float64(p.entry().Time); ahead > 0 {
		next := p.cursor.Frame(p.contents, p.frame.Number+1)
		step := p.contents.Entries[next.Number].Time - p.entry().Time
		if next.ServerTime-p.frame.ServerTime == step {
			t.next, t.blend, t.gameTime = next, float32(ahead)/float32(step), t.gameTime+int32(ahead)
		}
	}
	return t
}
