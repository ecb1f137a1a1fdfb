package export

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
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

// findPlayer finds the player that the options name. A number is a slot, and needs no reading of the recording.
func (j *job) findPlayer() (visits, error) {
	if slot, err := strconv.ParseUint(j.Player, 10, 8); err == nil && slot < msg.MaxClients {
		return visits{{Slot: int(slot), Left: math.MaxInt64}}, nil
	}
	all, err := j.players()
	if err != nil {
		return nil, err
	}
	if j.Player == "" {
		return nil, playerError(all, "format %s needs a player", j.Format)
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
			return nil, playerError(all, "several players are called %q, so give a slot", j.Player)
		}
	}
	if len(found) == 0 {
		return nil, j.noSuchPlayer()
	}
	return found, nil
}

// matchName returns the visits within the range that have the name asked for. It tries the exact
// name first, then the name without colour codes, and then ignores case too.
func (j *job) matchName(all []demo.Player, names func(index int) []string) (found visits) {
	for _, same := range []func(name string) bool{
		func(name string) bool { return name == j.Player && name != text.StripColors(name) },
		func(name string) bool { return text.Plain(name) == text.UTF8(j.Player) },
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
		return playerError(all, "there is no player %q in that range", j.Player)
	}
	return playerError(all, "there is no player %q", j.Player)
}

func playerError(all []demo.Player, format string, args ...any) error {
	const maxListed, maxName = 128, 64
	var list strings.Builder
	for _, p := range all[:min(len(all), maxListed)] {
		name := text.Printable(text.StripColors(p.Name[:min(len(p.Name), maxName)]))
		fmt.Fprintf(&list, "\n  slot %d: %s (%s to %s)", p.Slot, name, text.Clock(p.Joined), text.Clock(p.Left))
	}
	if len(all) == 0 {
		list.WriteString(" none")
	} else if len(all) > maxListed {
		fmt.Fprintf(&list, "\n  and %d more", len(all)-maxListed)
	}
	return badOptions("%s. The players are:%s", fmt.Sprintf(format, args...), list.String())
}

func (j *job) writeView(w io.Writer) error {
	player, err := j.findPlayer()
	if err != nil {
		return err
	}
	src, _, err := j.open()
	if err != nil {
		return err
	}
	src = j.withScoreboards(src)
	table := src.Header().Configstrings.Clone()
	// OpenArena can play a baseq3 demo, since its event and item numbers include baseq3's.
	// But it refuses a demo whose game version is not its own.
	const gameVersion = 20
	if j.Format == DM71 && string(table.Get(gameVersion)) == "baseq3-1" {
		if err := table.Set(gameVersion, []byte("baseoa-1")); err != nil {
			return err
		}
	}
	out := clientdemo.NewWriter(w, table)
	if err := j.each(src, func(f *demo.Frame) error { return out.Write(f, player.slotAt(f.Elapsed)) }); err != nil {
		return err
	}
	if out.Empty() {
		return j.noSuchPlayer()
	}
	return out.Close()
}

// aimColumns are the player's fields in a line of CSV, after its frame, times and slot.
var aimColumns = []struct {
	title string
	field msg.Field
}{
	{"commandTime", msg.Field{Word: msg.PlayerCommandTime, Bits: 32}},
	{"pitch", msg.Field{Word: msg.PlayerViewAngles}},
	{"yaw", msg.Field{Word: msg.PlayerViewAngles + 1}},
	{"roll", msg.Field{Word: msg.PlayerViewAngles + 2}},
	{"x", msg.Field{Word: msg.PlayerOrigin}},
	{"y", msg.Field{Word: msg.PlayerOrigin + 1}},
	{"z", msg.Field{Word: msg.PlayerOrigin + 2}},
	{"velocityX", msg.Field{Word: msg.PlayerVelocity}},
	{"velocityY", msg.Field{Word: msg.PlayerVelocity + 1}},
	{"velocityZ", msg.Field{Word: msg.PlayerVelocity + 2}},
	{"weapon", msg.Field{Word: msg.PlayerWeapon, Bits: 5}},
	{"weaponState", msg.Field{Word: msg.PlayerWeaponState, Bits: 4}},
	{"health", msg.Field{Word: msg.PlayerStats, Bits: -16}},
	{"clientNum", msg.Field{Word: msg.PlayerClientNum, Bits: 8}},
}

func (j *job) writeAim(w io.Writer) error {
	player, err := j.findPlayer()
	if err != nil {
		return err
	}
	src, _, err := j.open()
	if err != nil {
		return err
	}
	line, empty := []byte("frame,elapsedMs,serverTime,slot"), true
	for _, c := range aimColumns {
		line = append(append(line, ','), c.title...)
	}
	line = append(line, '\n')
	err = j.each(src, func(f *demo.Frame) error {
		slot := player.slotAt(f.Elapsed)
		p := f.Player(slot)
		if p == nil {
			return nil
		}
		line = fmt.Appendf(line, "%d,%d,%d,%d", f.Number, f.Elapsed.Milliseconds(), f.ServerTime, slot)
		for _, c := range aimColumns {
			line, _ = appendNumber(append(line, ','), c.field, p[c.field.Word])
		}
		_, err := w.Write(append(line, '\n'))
		line, empty = line[:0], false
		return err
	})
	if err == nil && empty {
		return j.noSuchPlayer()
	}
	return err
}
