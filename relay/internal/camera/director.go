package camera

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/history"
)

// nobody stands in for a slot while the viewer flies.
const nobody = -1

// How the automatic camera cuts, in milliseconds of playing time.
const (
	lookAhead   = 4000 // it goes to a killer this long before the kill
	afterKill   = 1000 // and stays this long after it
	shortestCut = 2000
)

// director decides whom a viewer follows.
type director struct {
	chosen    int // whom the viewer wants, or nobody
	shown     int // someone else while that player is not in the game
	automatic bool
	holdUntil int32 // the automatic camera does not cut before this playing time
}

// plays reports whether a state is that of someone in the game.
func plays(p *msg.Player) bool {
	return p != nil && !p.Following() && uint8(p[msg.PlayerMoveType]) != mod.MoveSpectator && demo.Team(uint16(p[playerTeam])) != demo.TeamSpectator
}

// after returns the next slot whose client plays, counting up with step 1 and down with -1, or nobody.
func after(f *history.Frame, slot, step int) int {
	for range msg.MaxClients {
		if slot = (slot + step + msg.MaxClients) % msg.MaxClients; plays(f.Player(slot)) {
			return slot
		}
	}
	return nobody
}

// direct sets shown for a frame.
func (d *director) direct(c *history.Contents, f *history.Frame) {
	if d.automatic {
		d.cut(c, f)
	}
	switch {
	case d.chosen == nobody || plays(f.Player(d.chosen)):
		d.shown = d.chosen
	case !plays(f.Player(d.shown)):
		d.shown = after(f, d.chosen, 1)
	}
}

// cut chooses a flag carrier, or else who has the quad, or else the next killer. The contents
// end where the viewer's view does, so it cannot give away what the viewer may not see yet.
func (d *director) cut(c *history.Contents, f *history.Frame) {
	now := c.Entries[f.Number].Time
	if now < d.holdUntil && plays(f.Player(d.chosen)) {
		return
	}
	best, until := d.chosen, now+shortestCut
	for i := range f.Players {
		if p := &f.Players[i]; interest(&p.State) > interest(f.Player(best)) {
			best = p.Slot
		}
	}
	if interest(f.Player(best)) == 0 {
		if kill, ok := c.NextKill(now); ok && kill.Time-now <= lookAhead && plays(f.Player(kill.Attacker)) {
			d.chosen, d.holdUntil = kill.Attacker, kill.Time+afterKill
		}
	} else if best != d.chosen {
		d.chosen, d.holdUntil = best, until
	}
}

// interest ranks what a player carries.
func interest(p *msg.Player) int {
	const quad = msg.PlayerPowerups + 1
	switch {
	case !plays(p):
		return 0
	case p[mod.PlayerRedFlag]|p[mod.PlayerRedFlag+1]|p[mod.PlayerRedFlag+2] != 0:
		return 2
	case p[quad] != 0:
		return 1
	}
	return 0
}

func nameOf(f *history.Frame, slot int) string {
	return f.Table.Mod.Plain(text.InfoValue(f.Table.Get(demo.ConfigPlayers+slot), "n"))
}

// findPlayer takes a slot, a name, or a part of a name that only one player has.
func findPlayer(f *history.Frame, who string) (int, error) {
	wanted := strings.ToLower(f.Table.Mod.Plain(who))
	var playing []int
	var list strings.Builder
	for i := range f.Players {
		if p := &f.Players[i]; plays(&p.State) {
			playing = append(playing, p.Slot)
			fmt.Fprintf(&list, "\n%3d  %.40s", p.Slot, nameOf(f, p.Slot))
		}
	}
	for _, matches := range []func(slot int) bool{
		func(slot int) bool { return strconv.Itoa(slot) == who },
		func(slot int) bool { return strings.ToLower(nameOf(f, slot)) == wanted },
		func(slot int) bool {
			_, notNumber := strconv.Atoi(who)
			return notNumber != nil && strings.Contains(strings.ToLower(nameOf(f, slot)), wanted)
		},
	} {
		switch found := slices.DeleteFunc(slices.Clone(playing), func(slot int) bool { return !matches(slot) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return 0, fmt.Errorf("several players are called %.40s, so give a slot:%s", who, &list)
		}
	}
	return 0, fmt.Errorf("no player %.40s is in the game now%s", who, &list)
}
