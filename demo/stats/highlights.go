package stats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// HighlightKind says what makes a moment worth watching.
type HighlightKind string

// The kinds of highlight.
const (
	KillRun    HighlightKind = "kills"   // three or more kills, at most 8 s apart
	MidAir     HighlightKind = "mid-air" // a kill by a rocket's direct hit, on someone who has been in the air for 0.4 s
	RailStreak HighlightKind = "rails"   // three or more hits with the railgun and no miss, at most 10 s apart
	Capture    HighlightKind = "capture"
)

// Highlight is a stretch of one player's game that is worth watching. Warm-ups have none.
type Highlight struct {
	Kind   HighlightKind `json:"kind"`
	Player int           `json:"player"`
	Slot   int           `json:"slot"`
	Name   string        `json:"name"`  // the player's at that time
	Words  string        `json:"words"` // such as "4 kills in 9 s"
	// FromMS and ToMS are the elapsed times to cut at, with a few seconds before and after.
	FromMS int64 `json:"fromMs"`
	ToMS   int64 `json:"toMs"`
	// GameTime is that of its first kill or hit, or of the capture.
	GameTime
}

// These are in milliseconds.
const (
	killGap, railGap = 8_000, 10_000
	leastAirTime     = 400
	longestCarry     = 60_000
	leadIn, leadOut  = 4_000, 2_000
)

const leastStreak = 3

// feats is what may become a player's highlights.
type feats struct {
	kills, rails streak
	tookFlag     int64 // when, plus 1, or 0 for one who has no flag
}

// streak is a series of kills or hits. Once it is long enough it has a highlight, which grows with it.
type streak struct {
	count       int
	first, last int64
	began       GameTime
	highlight   int // its index, plus 1
}

// inPlay reports whether what a player does in this frame can be a highlight.
func (c *Collector) inPlay(s *stay) bool { return !c.resultsOnly && c.partInPlay(s) != nil }

func (c *Collector) addHighlight(s *stay, kind HighlightKind, words string, from int64, at GameTime) {
	c.events.Highlights = append(c.events.Highlights, Highlight{kind, s.index, s.Slot, s.Name, words, from - leadIn, c.now + leadOut, at})
}

// extend adds this frame's kill or hit to a streak.
func (c *Collector) extend(s *stay, run *streak, kind HighlightKind, gap int64, noun string) {
	if run.count == 0 || c.now-run.last > gap || run.began.Game != len(c.games) {
		*run = streak{first: c.now, began: c.gameTime()}
	}
	if run.count, run.last = run.count+1, c.now; run.count < leastStreak {
		return
	}
	if run.highlight == 0 {
		c.addHighlight(s, kind, "", run.first, run.began)
		run.highlight = len(c.events.Highlights)
	}
	h := &c.events.Highlights[run.highlight-1]
	h.Words, h.ToMS = fmt.Sprintf("%d %s in %d s", run.count, noun, max((c.now-run.first+500)/1000, 1)), c.now+leadOut
}

func (c *Collector) noteKill(attacker, victim *stay, cause mod.Cause) {
	if !c.inPlay(attacker) {
		return
	}
	c.extend(attacker, &attacker.feats.kills, KillRun, killGap, "kills")
	if cause.Weapon == mod.RocketLauncher && !cause.Splash && victim != nil && victim.airborne >= 0 && c.now-victim.airborne >= leastAirTime {
		c.addHighlight(attacker, MidAir, "a mid-air rocket on "+victim.Name, c.now, c.gameTime())
	}
}

func (c *Collector) noteRail(s *stay, hit bool) {
	if !hit {
		s.feats.rails = streak{}
	} else if c.inPlay(s) {
		c.extend(s, &s.feats.rails, RailStreak, railGap, "rail hits")
	}
}

// noteRailKills counts a kill by the railgun as a hit, where no state showed the shot.
func (c *Collector) noteRailKills(shots *[msg.MaxClients]int) {
	for i := range c.killed {
		k := &c.killed[i]
		if s := c.occupant(k.Attacker); s != nil && shots[s.Slot] == 0 && c.mod().Cause(k.MeansOfDeath).Weapon == mod.Railgun && !c.allies(s, c.occupant(k.Victim)) {
			c.noteRail(s, true)
		}
	}
}

func (c *Collector) noteFlag(s *stay, flag, event string) {
	switch {
	case s == nil || event == flagReturned:
	case event == flagTaken:
		s.feats.tookFlag = c.now + 1
	case event == flagCaptured && c.inPlay(s):
		c.addHighlight(s, Capture, "a capture of the "+flag+" flag", max(s.feats.tookFlag-1, c.now-longestCarry), c.gameTime())
	}
}

// followJumps notes since when each player has been in the air. It goes by their entities where it must, since a client's demo has those.
func (c *Collector) followJumps(f *demo.Frame) {
	if c.resultsOnly {
		return
	}
	for slot, s := range c.occupants {
		if s == nil {
			continue
		}
		var ground, legs uint32
		if p := ownState(f, slot); p != nil && p.Health() > 0 {
			ground, legs = p[msg.PlayerGround], p[msg.PlayerLegsAnim]
		} else if e := f.Entity(slot); isType(e, mod.TypePlayer) && e.State[msg.EntityFlags]&mod.FlagDead == 0 {
			ground, legs = e.State[msg.EntityGround], e.State[msg.EntityLegsAnim]
		}
		if ground%(1<<msg.SlotBits) != msg.NoSlot || mod.IsSwimming(legs) {
			s.airborne = -1
		} else if s.airborne < 0 {
			s.airborne = c.now
		}
	}
}

// highlights returns those of real games, by time, cut to the frames that there are.
func (c *Collector) highlights(numbers []int) []Highlight {
	found := slices.DeleteFunc(numbered(c.events.Highlights, numbers), func(h Highlight) bool { return h.Game == 0 })
	for i, h := range found {
		found[i].FromMS, found[i].ToMS = max(h.FromMS, c.start), min(h.ToMS, c.start+c.duration.Milliseconds())
	}
	slices.SortStableFunc(found, func(a, b Highlight) int { return cmp.Compare(a.FromMS, b.FromMS) })
	return found
}
