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
			for _, line := range board.Lines {
				c.takeScore(f, c.occupants[line.Slot], line.Score)
			}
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

// takeScore takes the mod's word for the score of a player whose state is not there to show it.
func (c *Collector) takeScore(f *demo.Frame, s *stay, score int) {
	if s == nil || !s.present || !s.seat.plays() || ownState(f, s.Slot) != nil {
		return
	}
	// The mod may have written this between two kills of one frame, and all of those have been counted.
	if s.scoreKnown && c.state.Frags && slices.ContainsFunc(c.killed, func(k Kill) bool { return k.Attacker == s.Slot || k.Victim == s.Slot }) {
		return
	}
	c.setScore(s, score)
	if p := c.accountOf(s); p != nil && p.playing {
		if p.score, p.scoreKnown = score, true; c.game().noted {
			s.result = &standing{p.team, score}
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
	if report.HasScore {
		c.takeScore(f, s, report.Score)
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
