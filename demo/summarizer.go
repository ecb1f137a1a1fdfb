package demo

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Summarize describes an unread source. It reads that to its end, unless it is a
// [*Reader], which has a summary of its own.
func Summarize(src Source) (Summary, error) {
	if r, ok := src.(*Reader); ok {
		return r.Summary()
	}
	s := NewSummarizer(src.Header())
	if err := Each(src, func(f *Frame) error { s.Add(f); return nil }); err != nil {
		return Summary{}, err
	}
	if g := FinalGap(src); g != nil {
		s.state.gap(*g)
	}
	return s.Summary(), nil
}

// Summarizer builds the summary of a recording, one frame at a time.
type Summarizer struct {
	state  *summarizer
	packet parsedPacket
}

// NewSummarizer begins with the state before the first frame.
func NewSummarizer(h Header) *Summarizer { return &Summarizer{state: newSummarizer(h)} }

// Add takes the next frame.
func (s *Summarizer) Add(f *Frame) {
	if f.Gap != nil {
		s.state.gap(*f.Gap)
	}
	s.packet.describe(f)
	s.state.add(&s.packet, f.Configstrings, f.Keyframe)
}

// Summary describes the frames so far.
func (s *Summarizer) Summary() Summary { return s.state.result() }

// Configstrings returns the table after the last frame. The caller must not change it.
func (s *Summarizer) Configstrings() *Configstrings { return s.state.table }

// Occupant returns the index in [Summary.Players] of the player who is now in a slot, or -1.
func (s *Summarizer) Occupant(slot int) int {
	if slot < 0 || slot >= msg.MaxClients {
		return -1
	}
	return s.state.occupants[slot] - 1
}

// describe sets, from a frame, the fields that a summary is made from.
func (r *parsedPacket) describe(f *Frame) {
	r.serverTime, r.wall, r.box, r.scores = f.ServerTime, f.Wall, boxAround(f), appendScores(r.scores[:0], f)
}

const scoreSize = 3 // a slot and a 16-bit score

func appendScores(dst []byte, f *Frame) []byte {
	for mask := f.PlayerMask(); mask != 0; mask &= mask - 1 {
		slot := bits.TrailingZeros64(mask)
		if p := &f.players.items[slot]; !p.Following() {
			dst = append(dst, byte(slot), byte(p.Score()), byte(p.Score()>>8))
		}
	}
	return dst
}

// summarizer builds a Summary a frame at a time.
type summarizer struct {
	Summary
	clock     clock
	table     *Configstrings
	box       box
	anchors   anchorPicker
	occupants [msg.MaxClients]int // one more than the occupant's index in Players, or 0

	intermission bool
	final        *Summary // scores and teams when the last intermission began
}

func newSummarizer(h Header) *summarizer {
	s := &summarizer{Summary: Summary{FPS: h.FPS, Map: h.Map, OneView: h.OneView()}, table: h.Configstrings.Clone(), box: emptyBox}
	for slot := range msg.MaxClients {
		s.updateOccupant(slot)
	}
	s.intermission = s.inIntermission()
	return s
}

func (s *summarizer) inIntermission() bool { return string(s.table.Get(ConfigIntermission)) == "1" }

// gap declares a gap before the next frame. Two gaps before the same frame are merged.
func (s *summarizer) gap(g Gap) {
	g = s.clock.place(g)
	if n := len(s.Gaps); n > 0 && s.Gaps[n-1].Frame == g.Frame {
		last := &s.Gaps[n-1]
		last.Lost, last.Duration, last.Cause = last.Lost+g.Lost, last.Duration+g.Duration, cmp.Or(last.Cause, g.Cause)
		return
	}
	s.Gaps = append(s.Gaps, g)
}

func (s *summarizer) add(r *parsedPacket, changes []Configstring, keyframe bool) {
	s.clock.tick(r.serverTime)
	if keyframe {
		s.Keyframes++
	}
	s.box.add(r.box)
	if !r.wall.IsZero() {
		s.anchors.add(Anchor{s.clock.frames - 1, s.clock.elapsed, r.wall})
	}
	s.table.apply(changes)
	var changedSlots uint64
	for _, c := range changes {
		if slot := c.Index - ConfigPlayers; slot >= 0 && slot < msg.MaxClients {
			changedSlots |= 1 << slot
		}
	}
	// Go by ascending slot, as a file does, so that raw and decoded frames list the players alike.
	for ; changedSlots != 0; changedSlots &= changedSlots - 1 {
		s.updateOccupant(bits.TrailingZeros64(changedSlots))
	}
	for score := r.scores; len(score) >= scoreSize; score = score[scoreSize:] {
		// A spectator's state keeps the score of the last player followed.
		if occupant := s.occupants[score[0]%msg.MaxClients]; occupant != 0 && s.Players[occupant-1].Team != TeamSpectator {
			s.Players[occupant-1].Score = int(int16(le.Uint16(score[1:])))
		}
	}
	if now := s.inIntermission(); now != s.intermission {
		if s.intermission = now; now {
			s.final = new(s.currentScores())
		}
	}
}

// updateOccupant records a join, a leave or a new name or team, from the configstring of a slot.
func (s *summarizer) updateOccupant(slot int) {
	info, occupant := s.table.Get(ConfigPlayers+slot), &s.occupants[slot]
	if len(info) == 0 {
		if *occupant != 0 {
			s.Players[*occupant-1].Left, *occupant = s.clock.elapsed, 0
		}
		return
	}
	if *occupant == 0 {
		s.Players = append(s.Players, Player{Slot: slot, Joined: s.clock.elapsed})
		*occupant = len(s.Players)
	}
	s.Players[*occupant-1].SetInfo(info)
}

// currentScores returns a summary with the players and scores of this moment.
func (s *summarizer) currentScores() Summary {
	now := s.Summary
	now.Players = slices.Clone(s.Players)
	now.RedScore, now.BlueScore = text.Int(s.table.Get(ConfigRedScore)), text.Int(s.table.Get(ConfigBlueScore))
	return now
}

func (s *summarizer) result() Summary {
	out := s.currentScores()
	out.Frames, out.Duration = s.clock.frames, s.clock.elapsed
	out.Bounds, out.Gaps, out.Anchors = s.box.bounds(), slices.Clone(s.Gaps), s.anchors.result()
	out.Mod, out.GameType = s.table.Game()
	for _, occupant := range s.occupants {
		if occupant != 0 {
			out.Players[occupant-1].Left = out.Duration
		}
	}
	out.Ended = s.intermission || s.final != nil
	if s.final != nil {
		out.RedScore, out.BlueScore = s.final.RedScore, s.final.BlueScore
		for i, p := range s.final.Players {
			out.Players[i].Score, out.Players[i].Team = p.Score, p.Team
		}
	}
	return out
}
