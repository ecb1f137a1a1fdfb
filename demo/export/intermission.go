package export

import (
	"bytes"
	"errors"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// withFinalScoreboards is for a clip of all players. If that begins in the intermission, it repeats
// in the first frame the scoreboards that the game sent when the intermission began.
func (j *job) withFinalScoreboards(clip demo.Source) demo.Source {
	table := clip.Header().Configstrings
	if m := mod.Of(table); j.From != 0 && m.State(table).Over {
		return &finalScoreboards{Source: clip, job: j, sent: sentScoreboards{mod: m}}
	}
	return clip
}

type finalScoreboards struct {
	demo.Source
	job   *job
	sent  sentScoreboards
	begun bool
}

var errClipBegins = errors.New("the clip begins")

func (s *finalScoreboards) Next(into *demo.Frame) error {
	if err := s.Source.Next(into); err != nil || s.begun {
		return err
	}
	s.begun = true
	// Errors are ignored, since the clip is still useful without a scoreboard.
	if earlier, err := s.job.openEarlier(lookBack); err == nil {
		_ = demo.Each(earlier, func(f *demo.Frame) error {
			if f.Elapsed >= s.job.From {
				return errClipBegins
			}
			s.sent.add(f)
			return nil
		})
	}
	for slot := range into.Players() {
		s.sent.repeat(into, slot)
	}
	return nil
}

// sentScoreboards remembers the last scoreboard that the game sent to each slot.
type sentScoreboards struct {
	mod  *mod.Mod
	last [msg.MaxClients][]byte
}

func (s *sentScoreboards) isFor(slot int, c demo.Command) bool {
	return (c.Target == slot || c.Target == demo.Everyone) && s.mod.IsScoreboard(c.Text)
}

func (s *sentScoreboards) add(f *demo.Frame) {
	for _, c := range f.Commands {
		if !s.mod.IsScoreboard(c.Text) {
			continue
		}
		kept := bytes.Clone(c.Text)
		for slot := range s.last {
			if c.Target == slot || c.Target == demo.Everyone {
				s.last[slot] = kept
			}
		}
	}
}

// repeat gives a frame the scoreboard that a client is showing, unless the frame has a new one.
// A client shows it unasked while its player is dead, and in the intermission.
func (s *sentScoreboards) repeat(f *demo.Frame, slot int) {
	state := uint8(f.Player(slot)[msg.PlayerMoveType])
	if s.last[slot] != nil && (state == mod.MoveDead || state == mod.MoveIntermission) &&
		!slices.ContainsFunc(f.Commands, func(c demo.Command) bool { return s.isFor(slot, c) }) {
		f.Commands = slices.Insert(f.Commands, 0, demo.Command{Target: slot, Text: s.last[slot]})
	}
}
