package live

import (
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/scene"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// batchSize ends a batch. With the backlog, it bounds a feed's memory.
const batchSize = 192 << 10

// show is one recording as far as viewers have been shown it. It does no I/O.
type show struct {
	recording int
	delay     time.Duration
	header    demo.Header // its table is as the last frame left it
	last      demo.Frame  // without its text
	frames    int
	floor     scene.Floor

	builder *scene.Builder // nil until a frame is aired
	next    *draft         // nil if it would be empty
	scratch mvdv1.Frame
}

// draft is a batch in the making.
type draft struct {
	message    *mvdv1.FollowMatchResponse
	chunk      scene.Chunk
	size       int
	knownCells int
	// Each batch has a collector of its own, since one keeps all that it finds.
	collector *stats.Collector
}

func newShow(recording int, header demo.Header, delay time.Duration) *show {
	return &show{recording: recording, header: header, delay: delay}
}

// learn takes a frame that no viewer gets.
func (s *show) learn(f *demo.Frame) {
	s.stamp(f)
	_ = s.header.Configstrings.Apply(f.Configstrings) // decoded ones are within the limits
	s.floor.Add(f)
	s.last.CopyFrom(f)
	s.last.Configstrings, s.last.Commands, s.last.Gap = s.last.Configstrings[:0], s.last.Commands[:0], nil
	s.frames++
}

// stamp keeps the elapsed time going when the frames begin to come from elsewhere.
func (s *show) stamp(f *demo.Frame) {
	if f.Elapsed = 0; s.frames > 0 {
		f.Elapsed = s.last.Elapsed + demo.Step(s.last.ServerTime, f.ServerTime)
	}
}

// air adds a frame to the next batch.
func (s *show) air(f *demo.Frame) {
	if s.builder == nil {
		s.builder = scene.NewBuilder(s.header.Configstrings)
		if s.frames > 0 {
			s.builder.Add(&s.last) // as each opening so far has had it
		}
	}
	if s.next == nil {
		s.next = s.newDraft(s.frames == 0)
		if s.next.knownCells = len(s.floor.Cells()); s.frames > 0 {
			s.next.collector.Add(&s.last) // an event is a difference from the frame before
		}
	}
	s.stamp(f)
	s.add(s.next, s.builder, &s.last, f)
	s.learn(f)
}

func (s *show) newDraft(opens bool) *draft {
	d := &draft{message: new(mvdv1.FollowMatchResponse), collector: stats.NewCollector(s.header)}
	if opens {
		d.message.GameState, d.chunk.Begins = wire.GameState(s.header), s.recording
	}
	return d
}

func (s *show) add(d *draft, builder *scene.Builder, before, f *demo.Frame) {
	wire.Changes(&s.scratch, before, f)
	frame := &mvdv1.LiveFrame{Frame: proto.CloneOf(&s.scratch)}
	if f.Gap != nil {
		frame.LostFrames = uint32(max(f.Gap.Lost, 1))
	}
	d.message.Frames, d.chunk.Frames = append(d.message.Frames, frame), append(d.chunk.Frames, builder.Add(f))
	// A player who stands still costs nothing in the one form, but not in the other.
	const perFrame, perPlayer = 256, 96
	d.size += proto.Size(frame) + perFrame + perPlayer*f.PlayerCount()
	d.collector.Add(f)
}

func (s *show) full() bool { return s.next != nil && s.next.size >= batchSize }

// cut returns the frames aired since the last cut, or nil.
func (s *show) cut() *Batch {
	d := s.next
	if s.next = nil; d == nil {
		return nil
	}
	return s.finish(d, s.builder)
}

// opening returns the last frame whole, for a viewer to begin with.
func (s *show) opening() *Batch {
	d, builder := s.newDraft(true), scene.NewBuilder(s.header.Configstrings)
	s.add(d, builder, new(demo.Frame), &s.last)
	return s.finish(d, builder)
}

func (s *show) finish(d *draft, builder *scene.Builder) *Batch {
	found, last := d.collector.Stats(), d.chunk.Frames[len(d.chunk.Frames)-1]
	d.chunk.Events, d.chunk.Floor = scene.Events(found), s.floor.Cells()[d.knownCells:]
	brief := &mvdv1.FollowMatchResponse{
		Delay: durationpb.New(s.delay), Recording: uint32(s.recording), CaptureTime: timestamppb.New(s.last.Wall),
		Clock: durationpb.New(time.Duration(last.Clock) * time.Millisecond),
	}
	for _, p := range last.Players {
		brief.Players = append(brief.Players, s.describe(p))
	}
	if game := builder.Game(); game.Teams {
		brief.Teams = []*mvdv1.Team{{Team: uint32(demo.TeamRed), Score: int32(game.Red)}, {Team: uint32(demo.TeamBlue), Score: int32(game.Blue)}}
	}
	for _, k := range found.Kills {
		brief.Kills = append(brief.Kills, &mvdv1.LiveKill{
			Attacker: uint32(k.Attacker), Victim: uint32(k.Victim), MeansOfDeath: uint32(k.MeansOfDeath), Weapon: k.Weapon,
		})
	}
	proto.Merge(d.message, brief)
	return &Batch{Full: d.message, Brief: brief, Scene: d.chunk.Line(), opens: d.chunk.Begins > 0}
}

func (s *show) describe(p scene.Player) *mvdv1.LivePlayer {
	var who demo.Player
	who.SetInfo(s.header.Configstrings.Get(demo.ConfigPlayers + p.Slot))
	return &mvdv1.LivePlayer{
		Player: &mvdv1.Player{
			Slot: uint32(p.Slot), Name: text.Plain(who.Name), RawName: []byte(who.Name),
			Team: uint32(max(who.Team, 0)), Bot: who.Bot, Score: int32(p.Score),
		},
		Health: int32(p.Health), Armor: int32(p.Armor), Weapon: uint32(p.Weapon), Powerups: uint32(p.Powerups),
		X: int32(p.X), Y: int32(p.Y), Z: int32(p.Z), Yaw: uint32(p.Yaw),
	}
}
