package scene

import (
	"math"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/msg"
)

const (
	// CellSize is the side of a cell, in units. A player is 30 wide.
	CellSize = 32
	// maxCells is several times what the largest maps need.
	maxCells = 60_000
)

// Cell is a cube in which someone has stood: x, y and z, divided by [CellSize] and rounded down.
type Cell [3]int16

// Floor learns the plan of a map from where players walk. The zero value is empty.
type Floor struct {
	known map[Cell]bool
	cells []Cell
}

// Add notes where the players of a frame stand.
func (fl *Floor) Add(f *demo.Frame) {
	for _, p := range f.Players() {
		if p.Following() || uint8(p[msg.PlayerMoveType]) != mod.MoveNormal || p[msg.PlayerGround]&msg.NoSlot == msg.NoSlot {
			continue
		}
		if cell, ok := cellOf(p.Origin()); ok && !fl.known[cell] && len(fl.cells) < maxCells {
			if fl.known == nil {
				fl.known = map[Cell]bool{}
			}
			fl.known[cell], fl.cells = true, append(fl.cells, cell)
		}
	}
}

// Cells returns the cells in the order in which they were found. The caller must not change them.
func (fl *Floor) Cells() []Cell { return fl.cells }

func cellOf(at [3]float32) (cell Cell, ok bool) {
	for i, x := range at {
		if !(math.Abs(float64(x)) <= stats.WorldLimit) {
			return cell, false
		}
		cell[i] = int16(math.Floor(float64(x) / CellSize))
	}
	return cell, true
}
