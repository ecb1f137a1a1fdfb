package export

import (
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
)

// Scoreboard keeps the scoreboard of a recording up to date as a player's view has it, for a
// program that sends frames to clients itself. Unlike a view, it never reads ahead.
type Scoreboard struct {
	boards  scoreboards
	command []byte
}

// NewScoreboard begins with the configstrings as they are before the first frame. It keeps a copy of them.
func NewScoreboard(table *demo.Configstrings) *Scoreboard {
	m := mod.Of(table)
	return &Scoreboard{boards: scoreboards{table: table.Clone(), mod: m, foreign: !m.Known(), sent: sentScoreboards{mod: m}}}
}

// Add takes the next frame, and returns the mod's scoreboard command as it stands after that. For a scoreboard
// whose layout is not known, it returns the game's own last one, or nil. The caller must not change the result.
func (s *Scoreboard) Add(f *demo.Frame) ([]byte, error) {
	b := &s.boards
	if err := b.follow(f); err != nil {
		return nil, err
	}
	own := slices.IndexFunc(f.Commands, func(c demo.Command) bool { return b.mod.IsScoreboard(c.Text) })
	switch {
	case b.foreign && own >= 0:
		s.command = slices.Clone(f.Commands[own].Text)
	case b.foreign:
	case s.command == nil || own >= 0 || b.changed || len(f.Configstrings) > 0 || f.Elapsed-b.shownAt >= scoreboardPeriod:
		s.command, b.shownAt, b.changed = b.current(f), f.Elapsed, false
	}
	return s.command, nil
}
