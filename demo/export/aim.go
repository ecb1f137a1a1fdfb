package export

import (
	"fmt"
	"io"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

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
		return j.neverShown(src.Header().Configstrings)
	}
	return err
}
