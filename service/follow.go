package service

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// The two forms of FollowMatch. Each batch is a response.
var (
	withFrames    = &live.Format{WarmUp: live.FromTheStart, NeedsStanding: true, New: func(p *live.Progress) live.Batcher { return &follower{progress: p, frames: true} }}
	withoutFrames = &live.Format{WarmUp: live.FromTheStart, NeedsStanding: true, New: func(p *live.Progress) live.Batcher { return &follower{progress: p} }}
)

// follower makes the responses of FollowMatch.
type follower struct {
	progress *live.Progress
	frames   bool

	next      *mvdv1.FollowMatchResponse // nil while it would be empty
	collector *stats.Collector
	scratch   mvdv1.Frame
}

func (*follower) WarmUp(*demo.Frame) {}

func (b *follower) Add(f *demo.Frame) int {
	if b.next == nil {
		b.next, b.collector = b.begin(b.progress.Frames == 0), b.progress.Collector()
	}
	b.collector.Add(f)
	const perFrame = 256
	return perFrame + b.addFrame(b.next, &b.progress.Last, f)
}

func (b *follower) Cut() live.Batch {
	response := b.next
	for _, k := range b.collector.Stats().Kills {
		response.Kills = append(response.Kills, &mvdv1.LiveKill{
			Attacker: count(k.Attacker), Victim: count(k.Victim), MeansOfDeath: count(k.MeansOfDeath), Weapon: k.Weapon,
		})
	}
	b.next = nil
	return b.finish(response)
}

func (b *follower) Opening() live.Batch {
	response := b.begin(true)
	b.addFrame(response, new(demo.Frame), &b.progress.Last)
	return b.finish(response)
}

func (b *follower) begin(opens bool) *mvdv1.FollowMatchResponse {
	response := &mvdv1.FollowMatchResponse{Delay: durationpb.New(b.progress.Delay), Recording: count(b.progress.Recording)}
	if opens && b.frames {
		response.GameState = wire.GameState(b.progress.Header)
	}
	return response
}

// addFrame returns how many bytes it added.
func (b *follower) addFrame(response *mvdv1.FollowMatchResponse, before, f *demo.Frame) int {
	if !b.frames {
		return 0
	}
	wire.Changes(&b.scratch, before, f)
	frame := &mvdv1.LiveFrame{Frame: proto.CloneOf(&b.scratch)}
	if f.Gap != nil {
		frame.LostFrames = count(max(f.Gap.Lost, 1))
	}
	response.Frames = append(response.Frames, frame)
	return proto.Size(frame)
}

// finish adds how things stand after the last frame.
func (b *follower) finish(response *mvdv1.FollowMatchResponse) *mvdv1.FollowMatchResponse {
	last, board := &b.progress.Last, stats.ReadBoard(b.progress.Header.Configstrings)
	now, standing := b.progress.Tracker.Moment(), b.progress.Standing()
	response.Map, response.Phase = text.UTF8(b.progress.Header.Map), enumOf[mvdv1.GamePhase](strings.ReplaceAll(string(now.Phase), "-", "_"))
	response.CaptureTime, response.Clock = timestamppb.New(last.Wall), durationpb.New(now.Clock)
	if now.Teams {
		response.Teams = []*mvdv1.Team{{Team: count(demo.TeamRed), Score: score(now.Red)}, {Team: count(demo.TeamBlue), Score: score(now.Blue)}}
		red, blue := standing.Teams[0], standing.Teams[1]
		response.TeamNames, response.Series = &mvdv1.TeamNames{Red: givenName(red), Blue: givenName(blue)}, []*mvdv1.Side{viewSide(red), viewSide(blue)}
	}
	for p := range board.Playing(last) {
		response.Players = append(response.Players, &mvdv1.LivePlayer{
			Player: viewPlayer(match.PlayerOf(b.progress.Tracker.Mod(), p.Player)),
			Health: score(p.Health), Armor: score(p.Armor), Weapon: count(p.Weapon), Powerups: count(p.Powerups),
			X: score(p.X), Y: score(p.Y), Z: score(p.Z), Yaw: count(p.Yaw),
		})
		if !now.Teams {
			response.Series = append(response.Series, viewSide(standing.Players[p.Slot]))
		}
	}
	return response
}

// givenName leaves out a name that the result has made up.
func givenName(side match.Side) string {
	if !side.Named {
		return ""
	}
	return side.Name
}
