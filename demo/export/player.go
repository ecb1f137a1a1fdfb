package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// visits lists the periods that one person spent on the server. Someone who reconnects has several.
type visits []demo.Player

// slotAt returns the player's slot at an elapsed time, or -1 while the player is away.
func (s visits) slotAt(elapsed time.Duration) int {
	for _, p := range slices.Backward(s) {
		if p.Joined <= elapsed && elapsed <= p.Left {
			return p.Slot
		}
	}
	return -1
}

// parseSlot reports whether a player is given as a slot, and not by name.
func parseSlot(player string) (int, bool) {
	slot, err := strconv.ParseUint(player, 10, 8)
	return int(slot), err == nil && slot < msg.MaxClients
}

// findPlayer finds the player that the options name. A slot needs no reading of the frames.
func (j *job) findPlayer() (visits, error) {
	src, err := demo.NewSource(j.file, j.size)
	if err != nil {
		return nil, err
	}
	table := src.Header().Configstrings
	j.mod = mod.Of(table)
	slot, isSlot := parseSlot(j.Player)
	if j.Player == "" {
		slot, isSlot = table.ViewOf()
	}
	if isSlot {
		return visits{{Slot: slot, Left: math.MaxInt64}}, nil
	}
	all, err := j.players()
	if err != nil {
		return nil, err
	}
	if j.Player == "" {
		return nil, j.playerError(all, "format %s %w", j.Format, ErrNeedsPlayer)
	}
	found := j.matchName(all, func(i int) []string { return []string{all[i].Name} })
	if len(found) == 0 { // only the frames have the earlier names
		names, err := j.names()
		if err != nil {
			return nil, err
		}
		found = j.matchName(all, func(i int) []string { return names[i] })
	}
	for i := 1; i < len(found); i++ {
		if found[i].Joined < found[i-1].Left || found[i].Joined == found[i-1].Joined {
			return nil, j.playerError(all, "several players are called %q, so give a slot", j.Player)
		}
	}
	if len(found) == 0 {
		return nil, j.noSuchPlayer()
	}
	return found, nil
}

// matchName returns the visits within the range that have the name asked for. It tries the exact
// name first, then the name without colour codes, and then ignores case too. Last, it leaves
// in the codes that only this mod has, as lists of players that an earlier release stored do.
func (j *job) matchName(all []demo.Player, names func(index int) []string) (found visits) {
	for _, same := range []func(name string) bool{
		func(name string) bool { return name == j.Player && name != text.StripColors(name) },
		func(name string) bool { return j.mod.Plain(name) == text.UTF8(j.Player) },
		func(name string) bool { return strings.EqualFold(j.mod.Plain(name), j.mod.Plain(j.Player)) },
		func(name string) bool { return strings.EqualFold(text.Plain(name), text.Plain(j.Player)) },
	} {
		for i, p := range all {
			if p.Left >= j.From && (j.To == 0 || p.Joined <= j.To) && slices.ContainsFunc(names(i), same) {
				found = append(found, p)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// names returns every name that each player used, by the index in the summary.
func (j *job) names() (map[int][]string, error) {
	src, err := demo.NewSource(j.file, j.size)
	if err != nil {
		return nil, err
	}
	s, names := demo.NewSummarizer(src.Header()), map[int][]string{}
	note := func(slot int) {
		if i := s.Occupant(slot); i >= 0 {
			if name := j.exportedName(text.InfoValue(s.Configstrings().Get(demo.ConfigPlayers+slot), "n")); !slices.Contains(names[i], name) {
				names[i] = append(names[i], name)
			}
		}
	}
	for slot := range msg.MaxClients {
		note(slot)
	}
	return names, demo.Each(src, func(f *demo.Frame) error {
		s.Add(f)
		for _, c := range f.Configstrings {
			note(c.Index - demo.ConfigPlayers)
		}
		return nil
	})
}

// exportedName returns a name as it appears in the export, where a public copy hides GUIDs and addresses.
func (j *job) exportedName(name string) string {
	if j.Public {
		return public.Text(name)
	}
	return name
}

func (j *job) players() ([]demo.Player, error) {
	s, err := j.summary()
	for i, p := range s.Players {
		s.Players[i].Name = j.exportedName(p.Name)
	}
	return s.Players, err
}

func (j *job) noSuchPlayer() error {
	all, err := j.players()
	if err != nil {
		return err
	}
	if j.From != 0 || j.To != 0 {
		return j.playerError(all, "there is no player %q in that range", j.Player)
	}
	return j.playerError(all, "there is no player %q", j.Player)
}

// neverShown is the error for a player whom no frame has.
func (j *job) neverShown(table *demo.Configstrings) error {
	if slot, oneView := table.ViewOf(); oneView {
		return badOptions("player %q %w: this recording is the view of slot %d", j.Player, ErrNotInView, slot)
	}
	return j.noSuchPlayer()
}

func (j *job) playerError(all []demo.Player, format string, args ...any) error {
	const maxListed, maxName = 128, 64
	var list strings.Builder
	for _, p := range all[:min(len(all), maxListed)] {
		name := text.Printable(j.mod.Plain(p.Name[:min(len(p.Name), maxName)]))
		fmt.Fprintf(&list, "\n  slot %d: %s (%s to %s)", p.Slot, name, text.Clock(p.Joined), text.Clock(p.Left))
	}
	if len(all) == 0 {
		list.WriteString(" none")
	} else if len(all) > maxListed {
		fmt.Fprintf(&list, "\n  and %d more", len(all)-maxListed)
	}
	return badOptions("%w. The players are:%s", fmt.Errorf(format, args...), list.String())
}
