package service

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// MatchJSON returns a match as a bot gets it from the JSON API, with fresh links.
func (s *Service) MatchJSON(ctx context.Context, m *catalog.Match) ([]byte, error) {
	return jsonOutput.Marshal(s.describe(ctx, &caller{is: bots, baseURL: s.URL()}, s.withCompactMarks(ctx, m)))
}

// view returns what the caller may know of a match.
func (s *Service) view(ctx context.Context, m *catalog.Match) *mvdv1.Match {
	c := callerOf(ctx)
	return s.describe(ctx, c, c.view.Match(m))
}

// describe puts what a caller may know of a match in the API's terms, with links for that caller.
func (s *Service) describe(ctx context.Context, c *caller, m *catalog.Match) *mvdv1.Match {
	view := &mvdv1.Match{
		MatchId: m.ID, ServerId: m.ServerID, Labels: m.Labels, Hold: m.Hold, LastError: m.LastError,
		State:     enumOf[mvdv1.MatchState](m.State),
		Origin:    enumOf[mvdv1.MatchOrigin](m.Origin),
		EndReason: enumOf[mvdv1.EndReason](m.EndReason),
		StartTime: timestamp(m.StartTime), EndTime: timestamp(m.EndTime), Continues: m.Continues(),
	}
	for _, part := range m.ContinuedBy() {
		view.ContinuedBy = append(view.ContinuedBy, part.ID)
	}
	for _, number := range m.Lost {
		view.LostRecordings = append(view.LostRecordings, count(number))
	}
	if c.among(staff) && len(m.Recordings) == 0 && m.Progress.Until.IsZero() {
		if _, err := s.parts.Catalog.Server(ctx, m.ServerID); errors.Is(err, catalog.ErrNotFound) {
			view.Warning = fmt.Sprintf("no game server has ever connected as %q: check the id against its sv_mvdserver", m.ServerID)
		}
	}
	if o := m.Original; o != nil && c.among(insiders) {
		view.Original = &mvdv1.Original{Format: o.Format, SizeBytes: size(o.Size), Sha256: o.SHA256, DownloadUrl: s.originalURL(ctx, c, m)}
	}
	for _, r := range m.Recordings {
		view.OneView = view.GetOneView() || r.OneView
		recording := viewRecording(r)
		if r.Stored && c.among(insiders) {
			recording.DownloadUrl = s.downloadURL(ctx, c, m, r.Number)
		}
		if r.Stored && c.among(viewers) { // the link itself waits out the delay
			recording.PublicUrl = s.publicURL(c, m, r.Number)
		}
		view.Recordings = append(view.Recordings, recording)
	}
	view.Duration = durationpb.New(m.Duration())
	addResult(view, m)
	return view
}

func viewRecording(r catalog.Recording) *mvdv1.Recording {
	view := &mvdv1.Recording{Number: count(r.Number), Map: r.Map, SvFps: count(r.FPS), StartTime: timestamp(r.StartTime)}
	view.Duration, view.Players = milliseconds(r.DurationMS), viewPlayers(r.Players)
	if !r.Stored {
		return view
	}
	view.Stored, view.Mod, view.EndTime, view.OneView = true, r.Mod, timestamp(r.EndTime), r.OneView
	view.Frames, view.SizeBytes, view.Sha256 = count(r.Frames), size(r.Size), r.SHA256
	view.Finished, view.Forfeited = r.Finished, r.Forfeited
	for _, t := range r.Teams {
		view.Teams = append(view.Teams, &mvdv1.Team{Team: count(t.Team), Score: score(t.Score), Won: t.Won})
	}
	for _, g := range r.Gaps {
		gap := &mvdv1.Gap{
			Frame: count(g.Frame), Elapsed: milliseconds(g.ElapsedMS), LostFrames: count(g.LostFrames),
			Cause: enumOf[mvdv1.GapCause](g.Cause),
		}
		if g.DurationMS != 0 {
			gap.Duration = milliseconds(g.DurationMS)
		}
		view.Gaps = append(view.Gaps, gap)
	}
	return view
}

func viewPlayers(players []catalog.Player) (view []*mvdv1.Player) {
	for _, p := range players {
		view = append(view, viewPlayer(p))
	}
	return view
}

func viewPlayer(p catalog.Player) *mvdv1.Player {
	return &mvdv1.Player{
		Slot: count(p.Slot), Name: p.Name, RawName: p.RawName, ColoredName: p.Colored(),
		Team: count(p.Team), Bot: p.Bot, Score: score(p.Score), OutsideResult: p.OutsideResult, Won: p.Won,
	}
}

// The catalog calls each of an enum's values by its name in the API, in lower
// case and without the prefix: MATCH_STATE_STORED is "stored".

type enum interface {
	~int32
	protoreflect.Enum
}

func enumPrefix(e protoreflect.Enum) string {
	return strings.TrimSuffix(string(e.Descriptor().Values().ByNumber(0).Name()), "UNSPECIFIED")
}

// enumOf returns the value with this name, or the unspecified one.
func enumOf[E enum, S ~string](name S) (e E) {
	if value := e.Descriptor().Values().ByName(protoreflect.Name(enumPrefix(e) + strings.ToUpper(string(name)))); value != nil {
		return E(value.Number())
	}
	return e
}

// nameOf returns "" for a value that is unspecified or unknown.
func nameOf[E enum](e E) string {
	value := e.Descriptor().Values().ByNumber(e.Number())
	if e == 0 || value == nil {
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(string(value.Name()), enumPrefix(e)))
}

func timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func milliseconds(n int64) *durationpb.Duration {
	return durationpb.New(time.Duration(n) * time.Millisecond)
}

// These hold a number within the type of its field.

func count[N ~int | uint64](n N) uint32 { return uint32(min(uint64(max(n, 0)), math.MaxUint32)) }
func score(n int) int32                 { return int32(min(max(n, math.MinInt32), math.MaxInt32)) }
func size(n int64) uint64               { return uint64(max(n, 0)) }
