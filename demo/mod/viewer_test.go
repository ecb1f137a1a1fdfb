package mod_test

import (
	"testing"

	"github.com/q3mvd/mvd/demo/mod"
)

func TestCommandsForViewers(t *testing.T) {
	for command, want := range map[string]bool{
		`chat "hi"`: true, "tinfo 0": true, "elimination 1 2 3": true,
		`team "all"`: false, "stuff quit": false, "rec x": false, "mappage 0": false, "xscores 0": false, "": false,
	} {
		equal(t, command, openArena.IsForViewers([]byte(command)), want)
	}
	equal(t, "CPMA's own", cpma.IsForViewers([]byte("xscores 0")), true)
	equal(t, "standing", []bool{openArena.IsStanding([]byte("domStatus 1 0")), openArena.IsStanding([]byte("respawn 5"))}, []bool{true, false})
}

func TestShiftingCommands(t *testing.T) {
	for _, c := range []struct {
		mod           *mod.Mod
		command, want string
	}{
		{openArena, "elimination 1 2 500", "elimination 1 2 1500"},
		{openArena, "respawn 500", "respawn 1500"},
		{openArena, "respawn 0", "respawn 0"},
		{openArena, "scores 1 2 3 500 7 8", "scores 1 2 3 1500 7 8"},
		{openArena, "elimination 1", "elimination 1"},
		{baseq3, "scores 1 2 3 4 5", "scores 1 2 3 4 5"},
	} {
		equal(t, c.command, string(c.mod.ShiftCommand([]byte(c.command), 1000)), c.want)
	}
}

func TestShiftingConfigstrings(t *testing.T) {
	for _, c := range []struct {
		mod         *mod.Mod
		index       int
		value, want string
	}{
		{baseq3, 21, "0", "1000"}, {baseq3, 5, "500", "1500"}, {baseq3, 5, "-1", "-1"}, {baseq3, 8, "500", "1500"}, {baseq3, 6, "5", "5"},
		{baseq3, 672, `tw\500`, `tw\500`}, {cpma, 21, "0", "0"},
		{cpma, 672, `nr\ts\tw\-1\ts\500\td\7`, `nr\ts\tw\-1\ts\1500\td\7`}, {cpma, 710, `\tw\500`, `\tw\1500`},
	} {
		equal(t, c.value, string(c.mod.ShiftConfigstring(c.index, []byte(c.value), 1000)), c.want)
	}
}
