package export

import (
	"bytes"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

const (
	// scoreboardPeriod is the longest that a view goes without a scoreboard. Once is not enough: at the scoreboard
	// key a client forgets what it has and asks the server again, and a demo cannot answer.
	scoreboardPeriod = time.Second
	// scoreboardGap is the least time between two, when a score changes.
	scoreboardGap = 200 * time.Millisecond
	// lookBack is how long before a clip the game's own scoreboards are looked for. Only they have pings and accuracy.
	lookBack = 2 * time.Minute
)

// openWithScoreboards returns the frames that the options ask for, with scoreboards added for a player.
func (j *job) openWithScoreboards(player visits, lookBack time.Duration) (demo.Source, error) {
	src, err := j.openEarlier(lookBack)
	if err != nil {
		return nil, err
	}
	table := src.Header().Configstrings.Clone()
	s := &scoreboards{Source: src, player: player, table: table, mod: mod.Of(table), from: j.From}
	s.sent.mod, s.foreign = s.mod, !s.mod.Known()
	if src.Header().OneView() && !s.foreign {
		whole, err := demo.NewSource(j.file, j.size)
		if err != nil {
			return nil, err
		}
		// Damage shows when the frames are read, and may lie after the clip.
		collector := stats.NewCollector(whole.Header())
		_ = demo.Each(whole, func(f *demo.Frame) error { collector.Add(f); return nil })
		s.derived = collector.Stats()
	}
	return demo.Clip(s, j.From, j.To)
}

// scoreboards keeps a scoreboard up to date, and adds it to the frames whenever one is due.
type scoreboards struct {
	demo.Source
	player visits
	table  *demo.Configstrings
	mod    *mod.Mod
	from   time.Duration // the frames before this are only looked at

	begun, shown bool // there has been a frame; and one with the player
	lastTime     int32
	shownAt      time.Duration // when the player last got a scoreboard
	changed      bool          // a score has changed since then
	rows         [msg.MaxClients]row
	roundStart   int
	// last is the game's last scoreboard to anyone, and lastBoard what it says.
	last      []byte
	lastBoard mod.Scoreboard
	// derived has the scores that are yet to come, in a client's demo, which lacks the other players' states.
	derived *stats.Stats

	// foreign says that the layout of the game's scoreboard is not known, so its own can only be repeated.
	foreign bool
	sent    sentScoreboards
}

// row is what is known of the client in a slot.
type row struct {
	line       mod.ScoreLine
	known      bool          // the line has the client's score
	entered    time.Duration // the elapsed time from which the client's minutes count
	stateScore int           // in the client's last state
}

func (s *scoreboards) Next(into *demo.Frame) error {
	if err := s.Source.Next(into); err != nil {
		return err
	}
	if err := s.follow(into); err != nil {
		return err
	}
	slot := s.player.slotAt(into.Elapsed)
	if into.Player(slot) == nil || into.Elapsed < s.from {
		return nil
	}
	hasOne := slices.ContainsFunc(into.Commands, func(c demo.Command) bool {
		return clientdemo.Receives(s.table, slot, c) && s.mod.IsScoreboard(c.Text)
	})
	switch since := into.Elapsed - s.shownAt; {
	case hasOne:
	case s.shown && since < scoreboardPeriod && (!s.changed || since < scoreboardGap):
		return nil
	case !s.foreign:
		into.Commands = append(into.Commands, demo.Command{Target: slot, Text: s.current(into)})
	case !s.shown:
		s.sent.repeat(into, slot)
	}
	s.shown, s.shownAt, s.changed = true, into.Elapsed, false
	return nil
}

// follow takes what a frame says about who is there, and the scoreboards in it.
func (s *scoreboards) follow(f *demo.Frame) error {
	restarts := s.begun && f.Restarts(s.lastTime, s.table)
	for _, c := range f.Configstrings {
		if slot := c.Index - demo.ConfigPlayers; slot >= 0 && slot < msg.MaxClients && len(s.table.Get(c.Index)) == 0 {
			s.rows[slot] = row{entered: f.Elapsed}
		}
	}
	if err := s.table.Apply(f.Configstrings); err != nil {
		return err
	}
	if restarts || !s.begun {
		state := s.mod.State(s.table)
		for slot := range s.rows {
			s.rows[slot].entered, s.rows[slot].line.Accuracy = f.Elapsed-state.Clock(f.ServerTime), 0
		}
	}
	s.begun, s.lastTime = true, f.ServerTime
	for slot, p := range f.Players() {
		if r := &s.rows[slot]; !p.Following() && p.Score() != r.stateScore {
			r.stateScore, s.changed = p.Score(), true
		}
	}
	s.sent.add(f)
	for _, c := range f.Commands {
		if s.mod.IsScoreboard(c.Text) {
			s.take(c.Text, f.Elapsed)
		} else if notice, at := s.mod.Notice(c.Text); notice == mod.NoticeRound {
			s.roundStart = int(at)
		}
	}
	for d := s.derived; d != nil && len(d.Scores) > 0 && milliseconds(d.Scores[0].ElapsedMS) <= f.Elapsed; d.Scores = d.Scores[1:] {
		if score := d.Scores[0]; score.Player != stats.Nobody && milliseconds(d.Players[score.Player].LeftMS) >= f.Elapsed {
			r := &s.rows[d.Players[score.Player].Slot]
			r.line.Score, r.line.Ping, r.known = score.Score, max(r.line.Ping, 0), true
			s.changed = true
		}
	}
	return nil
}

func (s *scoreboards) take(command []byte, now time.Duration) {
	board, ok := s.mod.ParseScoreboard(command)
	if s.foreign = !ok || !s.mod.Known(); s.foreign {
		return
	}
	s.last, s.lastBoard, s.roundStart = bytes.Clone(command), board, board.RoundStart
	for _, line := range board.Lines {
		r := &s.rows[line.Slot]
		if r.line, r.known = line, true; int((now-r.entered)/time.Minute) != line.Minutes {
			r.entered = now - time.Duration(line.Minutes)*time.Minute
		}
	}
}

// current returns the scoreboard of a frame. That is the game's own last one, if nothing on it has changed.
func (s *scoreboards) current(f *demo.Frame) []byte {
	state := s.mod.State(s.table)
	board := mod.Scoreboard{RoundStart: s.roundStart}
	if state.Teams {
		board.Red, board.Blue = state.Red, state.Blue
	}
	for slot := range s.rows {
		info, r := s.table.Get(demo.ConfigPlayers+slot), &s.rows[slot]
		if len(info) == 0 {
			continue
		}
		if p := f.Player(slot); p != nil {
			s.update(r, slot, p, demo.Team(text.Int(text.InfoValue(info, "t"))) == demo.TeamSpectator, &state)
		}
		if r.line.Slot, r.line.Minutes = slot, int((f.Elapsed-r.entered)/time.Minute); r.known {
			board.Lines = append(board.Lines, r.line)
		}
	}
	// Put both through the mod's layout, which has not every field of a line.
	made := s.mod.FormatScoreboard(board)
	slices.SortFunc(s.lastBoard.Lines, func(a, b mod.ScoreLine) int { return a.Slot - b.Slot })
	if s.last != nil && bytes.Equal(made, s.mod.FormatScoreboard(s.lastBoard)) {
		return s.last
	}
	return made
}

// update takes into a row what a client's state shows.
func (s *scoreboards) update(r *row, slot int, p *msg.Player, spectator bool, state *mod.State) {
	// Someone who follows a player has that player's state, and a spectator's keeps its score afterwards.
	if !spectator && !p.Following() {
		line := s.mod.ScoreLine(slot, p)
		line.Ping, line.Accuracy = r.line.Ping, r.line.Accuracy
		r.line = line
	}
	// A ping below 0 shows as "connecting", which a client with a state no longer is.
	r.known, r.line.Ping, r.line.Out = true, max(r.line.Ping, 0), 0
	if state.Rounds && !spectator && (p.Following() || uint8(p[msg.PlayerMoveType]) == mod.MoveSpectator) {
		r.line.Out = 1
	}
}
