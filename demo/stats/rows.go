package stats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
)

// result describes the game as it stands.
func (r *record) result(m *mod.Mod, oneView bool) Game {
	g := Game{
		Number: r.number, StartMS: r.fromMS, EndMS: r.endMS, StartClockMS: r.fromClock.Milliseconds(), EndClockMS: r.clock.Milliseconds(),
		Ended: r.finished, Forfeited: r.forfeited, Overtimes: r.overtimes, TimeOuts: listOf(r.timeOuts), Rounds: listOf(r.rounds),
		Teams: r.teams(m), Players: []GamePlayer{},
	}
	if r.inRound {
		g.Rounds[len(g.Rounds)-1].EndMS, g.Rounds[len(g.Rounds)-1].Teams = r.endMS, r.teams(nil)
	}
	g.Rounds = slices.DeleteFunc(g.Rounds, func(round Round) bool { return round.EndMS < g.StartMS })
	g.TimeOuts = slices.DeleteFunc(g.TimeOuts, func(pause Period) bool { return pause.EndMS < g.StartMS })
	if len(g.TimeOuts) > 0 {
		g.TimeOuts[0].StartMS = max(g.TimeOuts[0].StartMS, g.StartMS)
	}
	shots, wounds := r.statesShow()
	for _, parts := range r.people() {
		row := r.rowOf(parts)
		row.Left = row.Left || r.forfeited && r.rules.Duel && row.Slot == r.leaver
		r.addDamage(&row, parts, wounds, oneView && !m.CountsDamage())
		r.addWeapons(&row, parts, shots, m)
		g.Players = append(g.Players, row)
	}
	if !r.rules.Teams && len(g.Players) == 2 {
		mirrorDamage(&g.Players[0], &g.Players[1])
		mirrorDamage(&g.Players[1], &g.Players[0])
	}
	if g.Ended {
		g.Winner = r.winner(&g)
	}
	return g
}

// unnamed is what the game calls anyone who has not chosen a name.
const unnamed = "UnnamedPlayer"

// people groups the parts by person. Someone who comes under a name that a player who has
// left went by is that player. Of several such players, the one who had the same slot comes first.
func (r *record) people() (people [][]*part) {
	wentBy := map[string][]int{} // indexes in people
	for _, p := range r.parts {
		found, names := -1, slices.Sorted(maps.Keys(p.names))
		for _, name := range names {
			for _, i := range wentBy[name] {
				last := people[i][len(people[i])-1].stay
				returned := !last.present && last.LeftMS <= p.stay.JoinedMS && last.Bot == p.stay.Bot
				if returned && (found < 0 || last.Slot == p.stay.Slot) {
					found = i
				}
			}
		}
		if found < 0 {
			found, people = len(people), append(people, nil)
		}
		people[found] = append(people[found], p)
		for _, name := range names {
			if name != unnamed && !slices.Contains(wentBy[name], found) {
				wentBy[name] = append(wentBy[name], found)
			}
		}
	}
	return people
}

// rowOf adds up one person's parts.
func (r *record) rowOf(parts []*part) GamePlayer {
	last := parts[len(parts)-1]
	row := GamePlayer{
		Slot: last.row.Slot, Name: last.row.Name, ColoredName: last.row.ColoredName, Team: last.team.String(), Bot: last.row.Bot, Left: !last.playing,
	}
	if last.scoreKnown {
		row.Score = new(last.score)
	}
	captures, pickups := 0, 0
	for _, p := range parts {
		if n := len(row.Drops); n > 0 { // the part before this one has ended in a drop
			row.Drops[n-1].EndMS = p.stay.JoinedMS
		}
		row.Stays, row.Drops = append(row.Stays, p.stay.index), append(row.Drops, p.row.Drops...)
		row.Kills, row.Deaths, row.Suicides = row.Kills+p.row.Kills, row.Deaths+p.row.Deaths, row.Suicides+p.row.Suicides
		row.TeamKills, row.Thaws = row.TeamKills+p.row.TeamKills, row.Thaws+p.row.Thaws
		captures, pickups = captures+p.captures, pickups+p.pickups
	}
	if allSeen(parts) {
		row.Pickups = &pickups
	}
	if allSeen(parts) || r.rules.Frags || r.flagsAnnounced {
		row.Captures = &captures
	}
	if !last.connected {
		row.Drops[len(row.Drops)-1].EndMS = r.endMS
	}
	return row
}

// hasFinalReport reports whether the mod's last report on a person covers all of their game, and no more than the range.
func (r *record) hasFinalReport(parts []*part) bool {
	p := parts[0]
	return r.fromMS == r.startMS && len(parts) == 1 && !p.interrupted && p.damageReport != nil && p.reportMS >= r.endMS-reportBefore
}

// statesShow reports whether shots and damage can be worked out from this game's states.
// They cannot if weapons have killed, and no state has shown either.
func (r *record) statesShow() (shots, wounds bool) {
	killed := false
	for _, p := range r.parts {
		for _, w := range p.weapons[1:] {
			killed, shots = killed || w.kills > 0, shots || w.shots > 0
		}
		wounds = wounds || p.given+p.taken > 0
	}
	return shots || !killed, wounds || !killed
}

func allSeen(parts []*part) bool {
	return !slices.ContainsFunc(parts, func(p *part) bool { return p.unseen })
}

// addDamage leaves out the damage given if that could only be worked out from victims' states which are not there.
func (r *record) addDamage(row *GamePlayer, parts []*part, derivable, victimsUnseen bool) {
	if r.hasFinalReport(parts) {
		report := parts[0].damageReport
		row.DamageGiven, row.DamageTaken, row.DamageSource = new(report.DamageGiven), new(report.DamageTaken), Reported
		return
	}
	if !derivable || !allSeen(parts) {
		return
	}
	given, taken := 0, 0
	for _, p := range parts {
		given, taken = given+p.given, taken+p.taken
	}
	if row.DamageTaken, row.DamageSource = &taken, Derived; !victimsUnseen {
		row.DamageGiven = &given
	}
}

// mirrorDamage fills in the damage of one of two opponents from the other's, since what one gave the other took.
func mirrorDamage(row, opponent *GamePlayer) {
	if row.DamageSource == "" && opponent.DamageSource != "" || row.DamageSource == Derived && opponent.DamageSource == Reported {
		row.DamageGiven, row.DamageTaken, row.DamageSource = opponent.DamageTaken, opponent.DamageGiven, opponent.DamageSource
	}
}

func (r *record) addWeapons(row *GamePlayer, parts []*part, derivable bool, m *mod.Mod) {
	var total [maxWeapons]struct{ shots, hits, kills int }
	for _, p := range parts {
		for i, w := range p.weapons {
			total[i].shots, total[i].hits, total[i].kills = total[i].shots+w.shots, total[i].hits+w.hits, total[i].kills+w.kills
		}
	}
	if r.hasFinalReport(parts) && parts[0].accuracyReport != nil {
		row.AccuracySource = Reported
		for i := range total {
			total[i].shots, total[i].hits = 0, 0
		}
		for _, w := range parts[0].accuracyReport.Weapons {
			total[w.Weapon].shots, total[w.Weapon].hits = w.Shots, w.Hits
		}
	} else if derivable && allSeen(parts) {
		row.AccuracySource = Derived
	}
	row.Weapons = []WeaponUse{}
	for number, w := range total {
		use := WeaponUse{Weapon: m.Weapon(number), Kills: w.kills}
		if row.AccuracySource == Derived {
			w.hits = min(w.hits, w.shots)
		}
		if row.AccuracySource != "" {
			use.Shots, use.Hits = new(w.shots), new(w.hits)
		}
		if number > 0 && (w.kills > 0 || row.AccuracySource != "" && w.shots+w.hits > 0) {
			row.Weapons = append(row.Weapons, use)
		}
	}
}

func (r *record) winner(g *Game) *Winner {
	switch {
	case r.rules.Teams && r.forfeited:
		return &Winner{Team: (demo.TeamRed + demo.TeamBlue - r.loser).String(), Player: Nobody}
	case r.rules.Teams:
		return betterTeam(g.Teams)
	}
	var stayed []contender
	for i, p := range g.Players {
		if !p.Left {
			stayed = append(stayed, contender{i, p.Name, p.Score})
		}
	}
	if !r.forfeited {
		return bestPlayer(stayed)
	}
	if len(stayed) != 1 {
		return nil
	}
	return &Winner{Player: stayed[0].index, Name: stayed[0].name}
}

func betterTeam(teams []Team) *Winner {
	if teams[0].Score == teams[1].Score {
		return &Winner{Draw: true, Player: Nobody}
	}
	return &Winner{Team: slices.MaxFunc(teams, func(a, b Team) int { return cmp.Compare(a.Score, b.Score) }).Team, Player: Nobody}
}

type contender struct {
	index int
	name  string
	score *int
}

// bestPlayer returns nil if there is nobody, or if someone's score is not known.
func bestPlayer(contenders []contender) *Winner {
	if len(contenders) == 0 || slices.ContainsFunc(contenders, func(c contender) bool { return c.score == nil }) {
		return nil
	}
	slices.SortFunc(contenders, func(a, b contender) int { return cmp.Compare(*b.score, *a.score) })
	if len(contenders) > 1 && *contenders[0].score == *contenders[1].score {
		return &Winner{Draw: true, Player: Nobody}
	}
	return &Winner{Player: contenders[0].index, Name: contenders[0].name}
}
