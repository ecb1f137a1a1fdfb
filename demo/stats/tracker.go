package stats

import (
	"bytes"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// Phase is what is going on at a moment.
type Phase string

// The phases.
const (
	WarmUp       Phase = "warm-up"
	Countdown    Phase = "countdown" // to a game, a round or a restart
	Playing      Phase = "playing"
	Overtime     Phase = "overtime"
	TimeOut      Phase = "time-out"
	Intermission Phase = "intermission"
)

// Moment is how things stand after a frame.
type Moment struct {
	Phase Phase
	// Game counts the games from 1, beginning with the first that the tracker saw. It is 0 outside a game,
	// and the frame that ends a game is inside it. Play that turns out to have been a warm-up gives its
	// number to the next game, so only [Stats.Games] has the final numbers.
	Game int
	// Clock is the game's clock. It stands still in a time-out and the intermission, and is 0 before a game.
	Clock time.Duration
	// ClockUnsure says that the tracker began where the frames do not give the clock: in the
	// intermission, in one of OSP's time-outs, or after CPMA's first round, when Clock is that of the round.
	ClockUnsure bool
	// Teams says that Red and Blue are the teams' scores: those of the game under way, or
	// until the next countdown those of the one before. It is false for a mod that is not known.
	Teams     bool
	Red, Blue int
}

// Tracker follows the games of a recording frame by frame. It can begin at any frame, and keeps
// nothing of earlier games. For a mod that is not known, it assumes that games go as in baseq3.
type Tracker struct {
	table *demo.Configstrings
	mod   *mod.Mod
	state mod.State
	seats [msg.MaxClients]seat

	begun     bool
	lastTime  int32
	moment    Moment
	restarted bool // the map was restarted just before the last frame

	game       *span // the one under way or the last, or nil
	games      int   // how many before that one were real games
	over       bool  // the intermission, which begins when a game ends
	roundStart int32 // when OpenArena's next round begins
}

// NewTracker begins with the configstrings as they are before the first frame. It keeps a copy of them.
func NewTracker(table *demo.Configstrings) *Tracker {
	t := &Tracker{table: table.Clone(), mod: mod.Of(table)}
	t.state = t.mod.State(table)
	for slot := range t.seats {
		t.seats[slot] = readSeat(table, slot)
	}
	return t
}

// Mod returns the recording's mod.
func (t *Tracker) Mod() *mod.Mod { return t.mod }

// Configstrings returns the table after the last frame. The caller must not change it.
func (t *Tracker) Configstrings() *demo.Configstrings { return t.table }

// Moment returns what the last call of [Tracker.Add] did.
func (t *Tracker) Moment() Moment { return t.moment }

// Restarted reports whether the map was restarted just before the last frame.
func (t *Tracker) Restarted() bool { return t.restarted }

// step is what one frame shows.
type step struct {
	now     int32 // server time
	elapsed int64
	since   time.Duration // the frame before
	before  mod.State

	restart  bool
	frozen   bool // the players are at the intermission's camera
	scored   bool // some player's score is not 0
	end      bool // the game's end was announced
	overtime bool // an overtime was announced
}

// Add takes the next frame.
func (t *Tracker) Add(f *demo.Frame) Moment {
	s := t.read(f)
	if t.game != nil {
		t.game.endedNow = false
	}
	if s.restart {
		t.over = false
		if t.underWay() {
			t.game.abandon()
		}
	}
	if !t.underWay() {
		t.awaitGame(&s)
	}
	if t.underWay() {
		t.play(&s)
	}
	t.moment, t.begun, t.lastTime = t.describe(&s), true, s.now
	return t.moment
}

// settle is how long a mod may take, in milliseconds, to follow one sign of a change with the others.
const settle = 2000

func (t *Tracker) underWay() bool { return t.game != nil && !t.game.closed }

func (t *Tracker) read(f *demo.Frame) step {
	s := step{now: f.ServerTime, elapsed: f.Elapsed.Milliseconds(), before: t.state}
	if !t.begun {
		t.lastTime = s.now
	}
	s.since = demo.Step(t.lastTime, s.now)
	t.restarted = f.Restarts(t.lastTime, t.table)
	if len(f.Configstrings) > 0 {
		t.apply(f.Configstrings)
	}
	for _, c := range f.Commands {
		switch notice, at := t.mod.Notice(c.Text); notice {
		case mod.NoticeRestart:
			s.restart = s.restart || t.mod.WentToEveryone(f, c)
		case mod.NoticeEnd:
			s.end = s.end || !t.isPersonal(f, c)
		case mod.NoticeOvertime:
			s.overtime = s.overtime || !t.isPersonal(f, c)
		case mod.NoticeRound:
			t.roundStart = at
		case mod.NoNotice:
		}
	}
	for slot, p := range f.Players() {
		s.frozen = s.frozen || uint8(p[msg.PlayerMoveType]) == mod.MoveIntermission && !p.Following()
		s.scored = s.scored || p.Score() != 0 && t.seats[slot].plays()
	}
	t.restarted, s.restart = t.restarted || s.restart, s.restart || t.startsAnew(&s)
	return s
}

// isPersonal reports whether one client got a command and other people did not. The game
// repeats in such an answer what the player has typed, so it must not count as an announcement.
func (t *Tracker) isPersonal(f *demo.Frame, c demo.Command) bool {
	if _, oneView := t.table.ViewOf(); oneView || c.Target == demo.Everyone {
		return false
	}
	if slices.ContainsFunc(f.Commands, func(other demo.Command) bool { return other.Target != c.Target && bytes.Equal(other.Text, c.Text) }) {
		return false
	}
	return slices.ContainsFunc(t.seats[:], func(s seat) bool { return s.taken && !s.Bot && s.Slot != c.Target })
}

func (t *Tracker) apply(changes []demo.Configstring) {
	_ = t.table.Apply(changes) // those of a valid frame are within the limits
	for _, c := range changes {
		if slot := c.Index - demo.ConfigPlayers; slot >= 0 && slot < msg.MaxClients {
			now := readSeat(t.table, slot)
			if was := t.seats[slot]; t.underWay() && was.plays() && (!now.plays() || now.losses > was.losses) {
				t.game.leaver = slot
			}
			t.seats[slot] = now
		} else if c.Index <= demo.ConfigSystemInfo && len(c.Value) > 0 {
			t.mod = mod.Of(t.table)
		}
	}
	t.state = t.mod.State(t.table)
}

// startsAnew reports whether the game's start has moved to this frame. That shows a restart whose command
// was missed or lost in a gap, and a warm-up that ends in place. A time-out moves the start elsewhere.
func (t *Tracker) startsAnew(s *step) bool {
	state := &t.state
	halted, _ := state.TimeOut(s.now)
	if state.Start == s.before.Start || halted || state.Start < min(t.lastTime, s.now)-settle {
		return false
	}
	// CPMA moves it for each round too.
	nextRound := state.Rounds && t.underWay() && (state.Red != 0 || state.Blue != 0 || s.before.Countdown != 0 && t.game.red == 0 && t.game.blue == 0)
	return !nextRound
}

// countingDown also covers the moment between the end of a countdown and the restart that follows it.
func (t *Tracker) countingDown(now int32) bool {
	return t.state.Countdown != 0 && now < t.state.Countdown+settle
}

// awaitGame is for a frame before which no game was under way.
func (t *Tracker) awaitGame(s *step) {
	state, last := &t.state, t.game
	justClosed := last != nil && !s.restart && s.elapsed-last.endMS <= settle
	if justClosed && last.endMS > last.startMS && (s.end || s.frozen) {
		last.finished = true // CPMA leaves a game of rounds first, and announces its end a second later
	}
	if justClosed && last.finished && state.Rounds {
		last.takeLastPoint(state) // and it sets the last round's score a few frames after the end
	}
	halted, _ := state.TimeOut(s.now)
	idle := !halted && (state.Waiting || t.countingDown(s.now))
	if s.frozen || !t.begun && !idle && state.Over && (!s.before.Over || t.limitReached(state.Clock(s.now))) {
		t.over = true
	} else if idle && !justClosed {
		t.over = false
	}
	switch {
	case t.over:
	case justClosed && last.forfeited: // the mod has yet to go back to its warm-up
	case !idle, !t.begun && t.betweenRoundsAtFirstSight():
		t.begin(s)
	}
}

func (t *Tracker) betweenRoundsAtFirstSight() bool {
	best := max(t.state.Red, t.state.Blue)
	return t.state.Rounds && !t.state.Waiting && best > 0 && (t.state.ScoreLimit == 0 || best < t.state.ScoreLimit)
}

func (t *Tracker) begin(s *step) {
	if t.game != nil && t.game.isGame() {
		t.games++
	}
	state := &t.state
	g := &span{number: t.games + 1, rules: state.Rules, startMS: s.elapsed, startSeen: t.begun, leaver: Nobody, clock: state.Clock(s.now)}
	g.clockUnsure = !t.begun && state.StartsEachRound && (state.Red != 0 || state.Blue != 0)
	if halted, clock := state.TimeOut(s.now); halted && clock == 0 {
		g.clockUnsure = true
	}
	s.since, t.game = 0, g
}

// limitReached reports whether the game is decided by its time or its score.
func (t *Tracker) limitReached(clock time.Duration) bool {
	state := &t.state
	byScore := state.ScoreLimit > 0 && max(state.Red, state.Blue) >= state.ScoreLimit && !state.BlueGone
	byTime := state.TimeLimit > 0 && clock >= state.TimeLimit
	return (byScore || byTime) && (state.Red != state.Blue || state.BlueGone) && clock > settle*time.Millisecond
}

// play is for a frame of the game that is under way.
func (t *Tracker) play(s *step) {
	g, state := t.game, &t.state
	t.runClock(s)
	// A game of flags can stand at 0:0 for long. In its first moments, a player's score may be from before it.
	g.endMS, g.scored = s.elapsed, g.scored || s.scored && s.elapsed-g.startMS > settle
	if t.forfeits(s) {
		g.closed, g.finished, g.forfeited = true, true, true
		g.endRound(s.elapsed)
		return
	}
	if !state.Waiting { // on its way back to the warm-up, a mod may reset the scores
		g.takeScores(state, s.elapsed)
	} else if state.Rounds {
		g.takeLastPoint(state)
	}
	// baseq3 leaves Over set after its first game, so for the later ones it counts only with the limit.
	g.finished = s.end || s.frozen || state.Over && !s.before.Over || (state.Over || state.Waiting && state.Rounds) && t.limitReached(g.clock)
	if g.finished || state.Waiting {
		g.closed, g.endedNow, t.over = true, g.finished, g.finished
		g.endRound(s.elapsed)
		return
	}
	if state.Rounds {
		g.followRounds(!g.halted && (t.countingDown(s.now) || t.roundStart > s.now), s.elapsed)
	}
	// A game that is not tied at its limit is about to end, unless the tracker began in an overtime.
	late := g.clock - state.TimeLimit
	g.followOvertime(s.overtime, state.TimeLimit > 0 && (late >= 0 && state.Red == state.Blue || late > settle*time.Millisecond))
}

func (t *Tracker) runClock(s *step) {
	g, state := t.game, &t.state
	halted, clock := state.TimeOut(s.now)
	g.followTimeOut(halted, s.elapsed)
	switch {
	case state.StartsEachRound && !g.clockUnsure:
		if !halted {
			g.clock += s.since
		}
	case !halted:
		g.clock, g.clockUnsure = state.Clock(s.now), g.clockUnsure && state.StartsEachRound
	case clock != 0:
		g.clock = clock
	}
}

// forfeits reports whether the game ends because one side has left, and notes which.
func (t *Tracker) forfeits(s *step) bool {
	g, state := t.game, &t.state
	if state.Duel {
		lostOpponent := state.BlueGone && !s.before.BlueGone && g.clock > 0 && !s.restart
		if lostOpponent || g.leaver != Nobody && (state.Waiting || state.Countdown != s.before.Countdown && !state.Rounds) {
			return true
		}
		if g.leaver != Nobody && t.seats[g.leaver].plays() {
			g.leaver = Nobody
		}
	}
	if !state.Teams || !state.Waiting && !s.end && !s.frozen {
		return false
	}
	redGone, blueGone := state.RedGone || state.Waiting && t.isEmpty(demo.TeamRed), state.BlueGone || state.Waiting && t.isEmpty(demo.TeamBlue)
	if g.loser = demo.TeamBlue; redGone {
		g.loser = demo.TeamRed
	}
	return redGone != blueGone
}

func (t *Tracker) isEmpty(team demo.Team) bool {
	for i := range t.seats {
		if t.seats[i].taken && t.seats[i].Team == team {
			return false
		}
	}
	return true
}

func (t *Tracker) describe(s *step) Moment {
	g, state := t.game, &t.state
	m := Moment{Phase: WarmUp, Teams: state.Teams && t.mod.Known()}
	switch playing := t.underWay(); {
	case t.over:
		m.Phase = Intermission
	case playing && g.halted:
		m.Phase = TimeOut
	case t.countingDown(s.now), playing && g.betweenRounds:
		m.Phase = Countdown
	case playing && g.overtimes > 0:
		m.Phase = Overtime
	case playing:
		m.Phase = Playing
	}
	red, blue := state.Red, state.Blue
	switch {
	case g != nil && (!g.closed || g.endedNow):
		m.Game, m.Clock, m.ClockUnsure, red, blue = g.number, g.clock, g.clockUnsure, g.red, g.blue
	case g != nil && g.finished && m.Phase == Countdown:
		red, blue = 0, 0
	case g != nil && g.finished && t.over:
		m.Clock, m.ClockUnsure, red, blue = g.clock, g.clockUnsure, g.red, g.blue
	case g != nil && g.finished:
		red, blue = g.red, g.blue
	case t.over:
		m.ClockUnsure = true
	}
	if m.Teams {
		m.Red, m.Blue = red, blue
	}
	return m
}
