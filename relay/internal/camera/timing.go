package camera

import (
	"math"

	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/history"
)

// timing ties a moment of the recording to the client's time, which only rises, and always at the same pace.
type timing struct {
	time     int32   // the client's
	gameTime int32   // the recording's server time
	rate     float32 // of the game's time to the client's

	// Between two frames, next is the later one, and blend how far it is from the earlier to that.
	next  *history.Frame
	blend float32
}

// shift is what has to be added to each of the recording's server times.
func (t *timing) shift() int32 { return t.time - t.gameTime }

// The kinds of trajectory, and the places of a trajectory's words after its kind.
const (
	stationary = iota
	interpolated
	linear
	linearStop
	sine
	falling

	wordTime, wordDuration, wordBase, wordDelta = 1, 2, 3, 6
)

func hasTime(trajectory []uint32) bool {
	return trajectory[wordTime] != 0 || trajectory[0] >= linear
}

// changes reports whether [timing.entity] has anything to do.
func (t *timing) changes(e *msg.Entity) bool {
	return t.next != nil || hasTime(e[msg.EntityPosType:]) || hasTime(e[msg.EntityAposType:])
}

// entity turns a recorded state into the one that the client is sent.
func (t *timing) entity(e *msg.Entity) {
	slot := e.Int(msg.EntityNumber)
	var next *msg.Entity
	if t.next != nil {
		if next = t.next.Entity(slot); next != nil && (next[msg.EntityFlags]^e[msg.EntityFlags])&mod.FlagTeleport != 0 {
			next = nil
		}
	}
	for _, at := range [...]int{msg.EntityPosType, msg.EntityAposType} {
		// A client moves players from snapshot to snapshot, whatever their trajectory says.
		stepwise := e[at] == interpolated || slot < msg.MaxClients
		if t.rate != 1 && !stepwise && e[at] != stationary {
			t.slow(e, at)
			continue
		}
		if hasTime(e[at:]) {
			e[at+wordTime] += uint32(t.shift())
		}
		if next != nil && stepwise {
			e.SetVector(at+wordBase, t.between(e.Vector(at+wordBase), next.Vector(at+wordBase), at == msg.EntityAposType))
		}
	}
}

// slow replaces a trajectory with a straight one that has the right place and pace at this moment.
func (t *timing) slow(e *msg.Entity, at int) {
	const gravity = 800
	// In a pause a missile still needs some speed, since the client turns it along that.
	rate := float64(max(t.rate, 1e-4))
	age, duration := float64(t.gameTime-int32(e[at+wordTime]))/1000, float64(e.Int(at+wordDuration))/1000
	way, pace := age, 1.0 // in units of the trajectory's delta
	switch {
	case e[at] == linearStop && (age < 0 || age > duration):
		way, pace = max(min(age, duration), 0), 0
	case e[at] == sine && duration != 0:
		turn := 2 * math.Pi / duration
		way, pace = math.Sin(age*turn), math.Cos(age*turn)*turn
	}
	base, delta := e.Vector(at+wordBase), e.Vector(at+wordDelta)
	for i := range base {
		place, speed := float64(base[i])+way*float64(delta[i]), pace*float64(delta[i])
		if i == 2 && e[at] == falling {
			place, speed = place-gravity*age*age/2, speed-gravity*age
		}
		base[i], delta[i] = float32(place), float32(speed*rate)
	}
	e[at], e[at+wordTime] = linear, uint32(t.time)
	e.SetVector(at+wordBase, base)
	e.SetVector(at+wordDelta, delta)
}

// player turns the recorded state of the player in a slot into the one that the client is sent.
func (t *timing) player(slot int, p *msg.Player) {
	p[msg.PlayerCommandTime] += uint32(t.shift())
	for i := msg.PlayerPowerups; i < msg.PlayerPowerups+msg.ArrayLen; i++ {
		// A power-up has the time at which it runs out. A flag has none, and a change would announce it again.
		if !isFlag(i) && p.Int(i) > 0 && p.Int(i) < math.MaxInt32 {
			p[i] += uint32(t.shift())
		}
	}
	if t.next == nil {
		return
	}
	if next := t.next.Player(slot); next != nil && next.ClientNum() == p.ClientNum() && (next[msg.PlayerFlags]^p[msg.PlayerFlags])&mod.FlagTeleport == 0 {
		p.SetVector(msg.PlayerOrigin, t.between(p.Origin(), next.Origin(), false))
		p.SetVector(msg.PlayerViewAngles, t.between(p.ViewAngles(), next.ViewAngles(), true))
	}
}

// isFlag reports whether an index in a player's state is that of a flag.
func isFlag(index int) bool { return index >= mod.PlayerRedFlag && index <= mod.PlayerRedFlag+2 }

func (t *timing) between(from, to [3]float32, angles bool) [3]float32 {
	for i := range from {
		way := to[i] - from[i]
		if angles {
			way = float32(math.Remainder(float64(way), 360))
		}
		from[i] += way * t.blend
	}
	return from
}
