package stats

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// record is what a collector has gathered of one span of play.
type record struct {
	span           // as it was after the last frame that the collector had
	followed *span // the tracker's own
	// fromMS and fromClock are the span's start, unless the collector was given only a later range.
	fromMS    int64
	fromClock time.Duration

	parts          []*part
	bySlot         [msg.MaxClients]*part
	flagsAnnounced bool // the mod has said what happened to a flag, so no state is needed to count captures
	goesOn         bool // it was under way, and had not ended, in the last frame
	settled        bool // it has had its last frame
	noted          bool // the stays have its result
}

// maxWeapons is how many weapons a player's state has room for.
const maxWeapons = msg.ArrayLen

// part is one stay's share in a game. A person who reconnects has several.
type part struct {
	stay *stay
	// row has the name, the team and the counts, as they were when the stay last played.
	row        GamePlayer
	team       demo.Team
	names      map[string]bool // all that it has played under
	score      int
	scoreKnown bool

	playing     bool
	interrupted bool // it has not played throughout, so the mod may have reset its figures
	connected   bool
	hadState    bool
	unseen      bool // a client's demo lacks its state in some frame

	weapons           [maxWeapons]struct{ shots, hits, kills int }
	given, taken      int
	captures, pickups int

	damageReport, accuracyReport *mod.Report
	reportMS                     int64
}

// game returns the record of the game under way or of the last one, or nil.
func (c *Collector) game() *record {
	if len(c.games) == 0 {
		return nil
	}
	return c.games[len(c.games)-1]
}

// partOf returns a stay's part in a game, or nil.
func (r *record) partOf(s *stay) *part {
	if r == nil || s == nil || r.bySlot[s.Slot] == nil || r.bySlot[s.Slot].stay != s {
		return nil
	}
	return r.bySlot[s.Slot]
}

// partInPlay returns where to count what a player does in this frame, or nil if that counts for nothing.
func (c *Collector) partInPlay(s *stay) *part {
	if r := c.game(); r != nil && r.counts() {
		return r.partOf(s)
	}
	return nil
}

// followGame notes who plays in this frame, and begins a record when a game does.
func (c *Collector) followGame(f *demo.Frame) {
	if r := c.game(); r != nil {
		if r.span = *r.followed; r.settled {
			c.noteResult(r)
		}
	}
	if g := c.tracker.game; c.moment.Game != 0 && (c.game() == nil || c.game().followed != g) {
		c.beginGame(g)
	}
	r := c.game()
	if r == nil || r.settled {
		return
	}
	// While the game goes on, only a configstring or a state that comes or goes can change who plays.
	wentOn := r.goesOn
	if r.goesOn = c.moment.Game != 0 && !r.closed; wentOn && r.goesOn && len(f.Configstrings) == 0 && f.PlayerMask() == c.prevMask {
		return
	}
	for _, p := range &r.bySlot {
		if p != nil {
			c.followPart(f, r, p)
		}
	}
	for _, s := range c.occupants {
		if s != nil && s.present && c.moment.Game != 0 && s.seat.plays() && r.partOf(s) == nil {
			p := &part{stay: s, names: map[string]bool{}, connected: true}
			r.parts, r.bySlot[s.Slot] = append(r.parts, p), p
			c.followPart(f, r, p)
		}
	}
}

func (c *Collector) beginGame(g *span) {
	if last := c.game(); last != nil && !last.isGame() {
		last.parts, last.bySlot = nil, [msg.MaxClients]*part{} // a warm-up's are of no use
	}
	c.games = append(c.games, &record{span: *g, followed: g, fromMS: c.now, fromClock: g.clock})
	for _, s := range c.occupants {
		if s != nil && s.present && g.startSeen && g.startMS == c.now && c.oneView && c.mod().Known() && s.seat.plays() {
			c.setScore(s, 0)
		}
	}
}

func (c *Collector) followPart(f *demo.Frame, r *record, p *part) {
	if r.closed && !r.endedNow && !r.forfeited {
		return // this frame is no longer the game's
	}
	s, hasState := p.stay, f.Player(p.stay.Slot) != nil
	// A client that reconnects into its own slot keeps its configstring, and only its state goes for a while.
	connected := s.present && (hasState || !p.hadState || c.oneView)
	if !connected && p.connected {
		p.row.Drops = append(p.row.Drops, Period{StartMS: c.now})
	}
	if connected && !p.connected {
		p.row.Drops[len(p.row.Drops)-1].EndMS = c.now
	}
	p.connected, p.hadState, p.playing = connected, p.hadState || hasState, connected && s.seat.plays()
	if !p.playing {
		p.interrupted = p.interrupted || !r.closed
		return
	}
	p.unseen = p.unseen || c.oneView && !hasState
	if s.Name != p.row.Name || len(p.names) == 0 {
		p.names[s.Name] = true
	}
	p.row.Slot, p.row.Name, p.row.ColoredName, p.row.Bot, p.team = s.Slot, s.Name, s.ColoredName, s.Bot, s.seat.Team
}

// settleGame takes the scores after a frame of the game.
func (c *Collector) settleGame() {
	r := c.game()
	if r == nil || r.settled {
		return
	}
	if c.moment.Game != 0 {
		for _, p := range &r.bySlot {
			if p != nil && p.playing {
				p.score, p.scoreKnown = p.stay.Score, p.stay.scoreKnown
			}
		}
	}
	r.settled = r.closed
	c.noteResult(r)
}

// noteResult notes how everyone stood, once a game has finished. CPMA can announce that a second after the game has closed.
func (c *Collector) noteResult(r *record) {
	if r.noted || !r.finished || !r.isGame() {
		return
	}
	r.noted = true
	for _, s := range c.occupants {
		if s != nil && s.present {
			s.result = &standing{s.seat.Team, s.Score}
		}
	}
	for _, p := range r.parts { // one who left or went to watch keeps their team
		p.stay.result = &standing{p.team, p.score}
	}
}
