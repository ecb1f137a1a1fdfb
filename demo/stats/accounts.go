package stats

import (
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
)

// A report covers a whole game only if it came near the game's end. These are how long before and,
// outside the intermission, after it that may be, in milliseconds.
const reportBefore, reportAfter = 2_000, 10_000

// addAccounts takes the scoreboards and the reports that the mod sends.
func (c *Collector) addAccounts(f *demo.Frame) {
	for _, command := range f.Commands {
		// A recording of all players has their scores in their states.
		if c.oneView && c.mod().Known() {
			board, _ := c.mod().ParseScoreboard(command.Text)
			c.takeScoreboard(f, board.Lines)
		}
		for _, report := range c.reports.Read(c.mod(), f, command) {
			c.takeReport(f, &report)
		}
	}
}

// accountOf returns the player's part in the game that the mod's accounts in this frame are about, or nil.
func (c *Collector) accountOf(s *stay) *part {
	r := c.game()
	p := r.partOf(s)
	switch {
	case p == nil:
		return nil
	case !r.closed || c.now == r.endMS:
		return p
	case !r.finished || r.followed != c.tracker.game || !p.playing || !s.present || s.seat.Team != p.team:
		return nil
	case r.forfeited && s.Slot == r.leaver: // CPMA has reset this player's figures
		return nil
	case c.tracker.moment.Phase == Intermission, c.now-r.endMS <= reportAfter && p.reportMS < r.endMS:
		return p
	}
	return nil
}

func (c *Collector) takeScoreboard(f *demo.Frame, lines []mod.ScoreLine) {
	// The game sets every score to 0 as it leaves the intermission. That must not replace the result.
	reset := !slices.ContainsFunc(lines, func(line mod.ScoreLine) bool { return line.Score != 0 })
	for _, line := range lines {
		if s := c.occupants[line.Slot]; c.takeScore(f, s, line.Score) && !reset {
			c.correctResult(s)
		}
	}
}

// takeScore takes the mod's word for the score of a player whose state is not there to show it, and reports whether it did.
func (c *Collector) takeScore(f *demo.Frame, s *stay, score int) bool {
	if s == nil || !s.present || !s.seat.plays() || ownState(f, s.Slot) != nil {
		return false
	}
	// The mod may have written this between two kills of one frame, and all of those have been counted.
	if s.scoreKnown && c.state.Frags && slices.ContainsFunc(c.killed, func(k Kill) bool { return k.Attacker == s.Slot || k.Victim == s.Slot }) {
		return false
	}
	c.setScore(s, score)
	return true
}

// correctResult gives a player's present score to the game that the mod's accounts are about, which may have ended.
func (c *Collector) correctResult(s *stay) {
	if p := c.accountOf(s); p != nil && p.playing {
		if p.score, p.scoreKnown = s.Score, true; c.game().noted {
			s.result = &standing{p.team, s.Score}
		}
	}
}

func (c *Collector) takeReport(f *demo.Frame, report *mod.Report) {
	s := c.occupant(report.Slot)
	if s == nil {
		s = c.present(func(s *stay) bool {
			name := strings.TrimSpace(s.Name)
			return c.game().partOf(s) != nil && (name == report.Name || report.NameCut && strings.HasPrefix(name, report.Name))
		})
	}
	if report.HasScore && c.takeScore(f, s, report.Score) {
		c.correctResult(s)
	}
	p := c.accountOf(s)
	if p == nil {
		return
	}
	if report.Weapons != nil || p.reportMS < c.game().endMS-reportBefore {
		p.accuracyReport = nil
	}
	if p.damageReport, p.reportMS = report, c.now; report.Weapons != nil {
		p.accuracyReport = report
	}
}
