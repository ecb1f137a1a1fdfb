package service

import (
	"cmp"
	"context"

	"github.com/q3mvd/mvd/internal/match"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// statementOf reads what a start or an update says about the result.
func statementOf(ctx context.Context, teams *mvdv1.TeamNames, red []*mvdv1.RedSide, c *mvdv1.Correction) (said match.Statement) {
	if grant := callerOf(ctx).grant; grant != nil {
		said.By = cmp.Or(grant.Name, grant.ID)
	}
	if teams != nil {
		said.Teams = &[2]string{teams.GetRed(), teams.GetBlue()}
	}
	for _, r := range red {
		said.Red = append(said.Red, match.RedSide{Team: r.GetTeam(), Recording: int(r.GetRecording()), Map: r.GetMap(), Game: int(r.GetGame())})
	}
	if c != nil {
		said.Correction = &match.Correction{
			Kind: match.CorrectionKind(nameOf(c.GetKind())), Game: int(c.GetGame()), Add: c.GetAdd(), Map: c.GetMap(),
			Winner: c.GetWinner(), Scores: map[string]int{}, Reason: c.GetReason(),
		}
		for name, score := range c.GetScores() {
			said.Correction.Scores[name] = int(score)
		}
	}
	return said
}

// addResult gives a match's view the teams and the result.
func addResult(view *mvdv1.Match, m *match.Match) {
	if teams := m.Scorebook.Teams(); teams[0] != "" {
		view.Teams = &mvdv1.TeamNames{Red: teams[0], Blue: teams[1]}
	}
	for _, r := range m.Scorebook.RedSides() {
		view.RedSides = append(view.RedSides, &mvdv1.RedSide{Team: r.Team, Recording: count(r.Recording), Map: r.Map, Game: count(r.Game)})
	}
	if r := m.Result(); r != nil {
		view.Result = viewResult(r)
	}
}

func viewSide(side match.Side) *mvdv1.Side {
	return &mvdv1.Side{Name: side.Name, Named: side.Named, Score: count(side.Score), Won: side.Won}
}

func viewResult(r *match.Result) *mvdv1.MatchResult {
	view := &mvdv1.MatchResult{Complete: r.Complete, Winner: r.Winner, Draw: r.Draw, Note: r.Note, Teams: r.Teams}
	for _, side := range r.Sides {
		view.Sides = append(view.Sides, viewSide(side))
	}
	for i := range r.Games {
		view.Games = append(view.Games, viewGame(&r.Games[i]))
	}
	for _, c := range r.Corrections {
		correction := &mvdv1.Correction{
			Kind: enumOf[mvdv1.CorrectionKind](c.Kind), Game: count(c.Game), Add: c.Add, Map: c.Map,
			Winner: c.Winner, Scores: map[string]int32{}, Reason: c.Reason, By: c.By, Time: timestamp(c.Time),
		}
		for name, n := range c.Scores {
			correction.Scores[name] = score(n)
		}
		view.Corrections = append(view.Corrections, correction)
	}
	return view
}

func viewGame(g *match.GameResult) *mvdv1.GameResult {
	view := &mvdv1.GameResult{
		Number: count(g.Number), Map: g.Map, Status: enumOf[mvdv1.GameStatus](g.Status),
		Winner: g.Winner, Draw: g.Draw, Forfeited: g.Forfeited, Corrected: g.Corrected, Partial: g.Partial,
		MatchId: g.MatchID, Recording: count(g.Recording), RecordingGame: count(g.RecordingGame),
		StartTime: timestamp(g.StartTime), Duration: milliseconds(g.DurationMS),
	}
	for _, side := range g.Sides {
		view.Sides = append(view.Sides, &mvdv1.GameSide{Name: side.Name, Team: count(side.Team), Score: ifKnown(side.Score, score), Won: side.Won})
	}
	for _, p := range g.Players {
		view.Players = append(view.Players, &mvdv1.GamePlayer{
			Name: p.Name, OtherNames: p.OtherNames, Side: p.Side, Team: count(p.Team), Bot: p.Bot, Won: p.Won,
			Score: ifKnown(p.Score, score), Kills: count(p.Kills), Deaths: count(p.Deaths),
			DamageGiven: ifKnown(p.DamageGiven, count[int]), DamageTaken: ifKnown(p.DamageTaken, count[int]),
			Shots: ifKnown(p.Shots, count[int]), Hits: ifKnown(p.Hits, count[int]),
		})
	}
	return view
}

func ifKnown[T any](n *int, convert func(int) T) *T {
	if n == nil {
		return nil
	}
	return new(convert(*n))
}
