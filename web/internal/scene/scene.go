// Package scene turns decoded frames into what the browser's viewer draws, so
// that the browser needs no decoder. web/assets/viewer/scene.js reads its JSON.
//
// Positions are whole units, times are milliseconds, and names are valid UTF-8
// with their colour codes.
package scene

import (
	"strconv"

	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
)

// Run is the frames of one keyframe run. It builds on no other.
type Run struct {
	Frames []Frame `json:"frames"`
}

// Frame is one moment. A builder's first has everything; in the others, the
// names, the game, the roster and the items are only there where they changed.
type Frame struct {
	Time  int64 `json:"t"`
	Clock int32 `json:"clock"` // the game's
	// Cut says that nothing moved here from the frame before: a gap or a restart lies between.
	Cut      bool       `json:"cut,omitempty"`
	Names    *mod.Names `json:"names,omitempty"` // what the numbers of weapons, items and power-ups stand for
	Game     *Game      `json:"game,omitempty"`
	Roster   []Seat     `json:"roster,omitzero"`
	Players  []Player   `json:"players,omitempty"`
	Missiles []Thing    `json:"missiles,omitempty"`
	Items    []Thing    `json:"items,omitempty"`
	Gone     []int      `json:"gone,omitempty"` // the slots of items
	Rails    []Rail     `json:"rails,omitempty"`
	Blasts   []Thing    `json:"blasts,omitempty"`
}

// Game is the state of the match as a whole.
type Game struct {
	Teams bool        `json:"teams"`
	Red   int         `json:"red"`
	Blue  int         `json:"blue"`
	Phase stats.Phase `json:"phase"`
}

// Seat is who is in a slot.
type Seat struct {
	Slot int    `json:"slot"`
	Name string `json:"name"`
	Team string `json:"team"`
}

// Player is someone in the game. Its JSON is a list of its fields.
type Player struct {
	Slot, X, Y, Z, Yaw           int
	Health, Armor, Weapon, Score int
	Powerups, Signals            int // masks
}

// Bits of [Player.Signals].
const (
	signalFiring   = 1 << iota
	signalTeleport // changes with each teleport and respawn
	signalAway     // at the intermission's camera, and not in the map
)

// Thing is an item, a missile or its blast. Kind is the game's number for the
// item or the weapon. Its JSON is a list of its fields.
type Thing struct{ Slot, Kind, X, Y int }

// Rail is a railgun's trail: x and y of its start, and of its end.
type Rail [4]int

// MarshalJSON leaves out the keys, which would be most of a stream.
func (p Player) MarshalJSON() ([]byte, error) {
	return list(p.Slot, p.X, p.Y, p.Z, p.Yaw, p.Health, p.Armor, p.Weapon, p.Score, p.Powerups, p.Signals), nil
}

// MarshalJSON leaves out the keys.
func (t Thing) MarshalJSON() ([]byte, error) { return list(t.Slot, t.Kind, t.X, t.Y), nil }

func list(numbers ...int) []byte {
	out := append(make([]byte, 0, 6*len(numbers)), '[')
	for _, n := range numbers {
		out = append(strconv.AppendInt(out, int64(n), 10), ',')
	}
	out[len(out)-1] = ']'
	return out
}
