package camera

import (
	"math"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

// The game's rules for a player who passes through walls. A client predicts its flight by them, so
// it feels no lag. A spectator's own rules would need the map, which a recording does not have.
const (
	moveNoClip, flagBackwards = 1, 16

	flightSpeed  = 400
	acceleration = 10
	friction     = 9
	stopSpeed    = 100
	longestMove  = 66    // milliseconds; a longer move is made in parts
	maxPitch     = 16000 // of 65536 to a turn
	eyeHeight    = 26

	buttonAttack, buttonTalk, buttonUse = 1, 2, 4

	playerTeam = msg.PlayerPersistant + 3
)

// flight is the free camera.
type flight struct {
	last             netchan.Move
	origin, velocity [3]float64
	offset           [3]uint16 // added to the client's angles
	backwards        bool      // a client predicts this too, and begins anew if it was wrong
}

// moveTo puts the camera where a player is, looking the same way.
func (f *flight) moveTo(p *msg.Player) {
	f.velocity = [3]float64{}
	for i, x := range p.Origin() {
		if f.origin[i] = float64(x); !(math.Abs(f.origin[i]) < 1<<20) {
			f.origin[i] = 0
		}
	}
	for i, degrees := range p.ViewAngles() {
		f.offset[i] = uint16(int64(degrees*65536/360)) - f.last.Angles[i]
	}
	f.offset[2] = -f.last.Angles[2] // upright, even after a player who lies dead
}

func (f *flight) angle(i int) int16 { return int16(f.last.Angles[i] + f.offset[i]) }

// fly makes a move that is later than the last.
func (f *flight) fly(m netchan.Move) {
	left := min(m.Time-f.last.Time, 1000)
	f.last = m
	f.offset[0] += uint16(min(max(f.angle(0), -maxPitch), maxPitch) - f.angle(0))
	var wish [3]float64
	var wishSpeed float64
	if m.Buttons&buttonTalk == 0 {
		wish, wishSpeed = f.wish()
		f.backwards = m.Forward < 0 || f.backwards && m.Forward == 0 && m.Right == 0
	}
	for ; left > 0; left -= longestMove {
		f.step(wish, wishSpeed, float64(min(left, longestMove))/1000)
	}
}

// wish returns the direction and the speed that the keys ask for.
func (f *flight) wish() (direction [3]float64, speed float64) {
	forward, right, up := float64(f.last.Forward), float64(f.last.Right), float64(f.last.Up)
	sinPitch, cosPitch := math.Sincos(float64(f.angle(0)) * math.Pi / 32768)
	sinYaw, cosYaw := math.Sincos(float64(f.angle(1)) * math.Pi / 32768)
	direction = [3]float64{forward*cosPitch*cosYaw + right*sinYaw, forward*cosPitch*sinYaw - right*cosYaw, up - forward*sinPitch}
	size := length(direction)
	if size == 0 {
		return direction, 0
	}
	for i := range direction {
		direction[i] /= size
	}
	// Several keys together are no faster than the one that is pressed hardest.
	hardest := max(math.Abs(forward), math.Abs(right), math.Abs(up))
	return direction, size * flightSpeed * hardest / (127 * length([3]float64{forward, right, up}))
}

func (f *flight) step(wish [3]float64, wishSpeed, seconds float64) {
	kept, along := 0.0, 0.0
	if speed := length(f.velocity); speed >= 1 {
		kept = max(speed-max(speed, stopSpeed)*friction*seconds, 0) / speed
	}
	for i := range wish {
		f.velocity[i] *= kept
		along += f.velocity[i] * wish[i]
	}
	gain := max(min(acceleration*seconds*wishSpeed, wishSpeed-along), 0)
	for i := range wish {
		f.velocity[i] += gain * wish[i]
		f.origin[i] += f.velocity[i] * seconds
	}
}

func length(v [3]float64) float64 { return math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2]) }

// state returns the camera as a spectator's state.
func (f *flight) state() msg.Player {
	p := msg.Player{
		msg.PlayerCommandTime: uint32(f.last.Time), msg.PlayerMoveType: moveNoClip, msg.PlayerSpeed: flightSpeed,
		msg.PlayerGround: msg.NoSlot, msg.PlayerClientNum: ownSlot, msg.PlayerViewHeight: eyeHeight,
		msg.PlayerStats: 100, playerTeam: uint32(demo.TeamSpectator), // without health the view would not turn
	}
	if f.backwards {
		p[msg.PlayerMoveFlags] = flagBackwards
	}
	for i := range 3 {
		p[msg.PlayerOrigin+i], p[msg.PlayerVelocity+i] = math.Float32bits(float32(f.origin[i])), math.Float32bits(float32(f.velocity[i]))
		p[msg.PlayerViewAngles+i], p[msg.PlayerDeltaAngles+i] = math.Float32bits(float32(f.angle(i))*360/65536), uint32(f.offset[i])
	}
	return p
}
