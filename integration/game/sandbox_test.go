package game

import (
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/game"
)

// A game can set sv_maxclients, so the value that the tap reads at a start proves nothing.
func TestClientsMustFitWhateverSvMaxclientsSays(t *testing.T) {
	t.Parallel()
	g := game.Start(t, game.Options{Mod: "toy", Map: smallMap, QVM: assemble(t, function(`
		push @136; CONST 1; NE starting
		do !CvarSet "sv_maxclients" "1"
	starting:
		push @136; CONST 0; NE finished
		push @148; CONST 0; EQ finished    # not a restart
		do !CvarSet "sv_maxclients" "12"
		do !LocateGameData 0 0 0 0 0x10000
		do !AllocateBot; do !AllocateBot; do !AllocateBot; do !AllocateBot`))})
	wantText(t, g.Command("map_restart 0; wait 5"), "its clients do not fit its memory")
	g.Quit()
}

// The bot library keeps these slots, and later reads or writes at them without a check.
func TestBotLibraryIsGivenNoWildSlotToKeep(t *testing.T) {
	t.Parallel()
	const setUp = `.words handle 0; .space answer 256
		push @136; CONST 9; EQ command
		push @136; CONST 0; NE finished
		do !LocateGameData 0 0 64 0 0; do !200
		do !CvarString "sv_mapChecksum" answer 256; do !202 "sv_mapChecksum" answer
		do !CvarString "mapname" answer 256; do !206 answer; do !205 0.1
		CONST finished; JUMP
	command:` + "\n"
	for name, code := range map[string]string{
		"a chat state": `CONST handle; call !507; STORE4
			do !522 *handle "bots/sarge_t.c" "sarge"; do !524 *handle "name" 0x7000000
			do !513 *handle "game_enter" 0 0 0 0 0 0 0 0 0; do !516 *handle 0 0`,
		"a goal state": `.words origin 0.0 0.0 2000.0; CONST handle; call !546 0x1000000; STORE4
			do !543 *handle "bots/sarge_i.c"; do !535 *handle origin answer 0`,
		"a move state": `.words move 0.0 0.0 2000.0 0 0 0 0 0 0 0x1000000 0 0 2 0 0 0 2
			CONST handle; call !555; STORE4; do !557 *handle move; do !549 answer *handle answer 0`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := game.Start(t, game.Options{Mod: "toy", Map: smallMap, QVM: assemble(t, function(setUp+code+`; do !Print "still here\n"`))})
			wantText(t, g.Command("try"), "still here")
			g.Quit()
		})
	}
}

// The bot library lengthens a text in place, and is not told how much room there is.
func TestSynonymsDoNotGrowOutOfTheQVM(t *testing.T) {
	t.Parallel()
	g := game.Start(t, game.Options{Mod: "toy", Map: smallMap, QVM: assemble(t, atInit(`.words size 3; .space short 32
		do !200; do !Strncpy short "an mh here\n" 32; do !521 short 2; do !Print short
		do !Memcpy 0x12000 "mh " 3
	double:
		push *size; CONST 0x12000; ADD; ARG 8; CONST 0x12000; ARG 12; push *size; ARG 16; CONST -102; CALL; POP
		CONST size; push *size; CONST 1; LSH; STORE4
		push *size; CONST 0xc000; LTI double
		do !521 0x12000 2; do !Strncpy 0x12006 "stays\n" 8; do !Print 0x12000`))})
	wantText(t, g.Log(), "an Mega Health here\n", "mh mh stays\n")
	g.Quit()
}
