package export

import (
	"bytes"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// withScoreboards repeats, in a clip's first frame, the scoreboard that a client
// is showing then. The game sent it when the player died or the intermission
// began, and need not send it again.
func (j *job) withScoreboards(clip demo.Source) demo.Source {
	if j.From == 0 {
		return clip
	}
	return &scoreboards{Source: clip, job: j}
}

type scoreboards struct {
	demo.Source
	job   *job
	begun bool
}

func (s *scoreboards) Next(into *demo.Frame) error {
	if err := s.Source.Next(into); err != nil || s.begun {
		return err
	}
	s.begun = true
	// A clip of all players gets scoreboards only in the intermission, since nearly always someone is dead.
	if !s.job.Format.OnePlayer() && string(s.Header().Configstrings.Get(demo.ConfigIntermission)) != "1" {
		return nil
	}
	var waiting []int
	for slot, p := range into.Players() {
		const dead, intermission = 3, 5
		state := uint8(p[msg.PlayerMoveType])
		if (state == intermission || state == dead) &&
			!slices.ContainsFunc(into.Commands, func(c demo.Command) bool { return isScoreboard(c, slot) }) {
			waiting = append(waiting, slot)
		}
	}
	if len(waiting) > 0 {
		into.Commands = append(s.job.lastScoreboards(waiting), into.Commands...)
	}
	return nil
}

func isScoreboard(c demo.Command, slot int) bool {
	return (c.Target == slot || c.Target == demo.Everyone) && text.Verb(c.Text) == "scores"
}

// lastScoreboards returns the last scoreboard that each slot was sent shortly before the clip.
// It ignores read errors, since the clip is still useful without a scoreboard.
func (j *job) lastScoreboards(slots []int) []demo.Command {
	const lookBack = 2 * time.Minute
	earlier := job{Options{From: j.From - lookBack, To: max(j.From-1, 1), Public: j.Public}, j.file, j.size}
	src, _, err := earlier.open()
	if err != nil {
		return nil
	}
	last := make([]demo.Command, len(slots))
	_ = demo.Each(src, func(f *demo.Frame) error {
		for _, c := range f.Commands {
			for i, slot := range slots {
				if isScoreboard(c, slot) {
					last[i] = demo.Command{Target: slot, Text: bytes.Clone(c.Text)}
				}
			}
		}
		return nil
	})
	return slices.DeleteFunc(last, func(c demo.Command) bool { return c.Text == nil })
}
