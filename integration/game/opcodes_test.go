package game

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/qvmasm"
)

// assemble adds testdata/library.asm to some sources.
func assemble(t testing.TB, sources ...string) []byte {
	t.Helper()
	library, err := os.ReadFile("testdata/library.asm")
	must(t, err)
	file, err := qvmasm.Assemble(append(sources, string(library))...)
	must(t, err)
	return file
}

// atInit makes a game that runs some code when it starts, in a frame of 128 bytes, and does nothing else.
func atInit(code string) string { return function("push @136; CONST 0; NE finished\n" + code) }

func function(code string) string { return "ENTER 128\n" + code + "\nfinished: PUSH; LEAVE 128\n" }

var resultLine = regexp.MustCompile(`(?m)^result .*`)

func results(log string) []string { return resultLine.FindAllString(log, -1) }

var (
	integers    = strings.Fields("0 1 2 -1 -2 7 -7 31 32 33 127 128 255 32767 32768 65535 16777217 123456789 0x7fffffff 0x80000000")
	plainFloats = strings.Fields("0.0 -0.0 1.0 -1.0 0.1 0.5 -0.99 1.5 2.5 3.0 16777216.0 2147483520.0 2147483648.0")
	// The last five are the smallest float, the largest, both infinities and NaN.
	allFloats = slices.Concat(plainFloats, strings.Fields("-3000000000.0 1 0x7f7fffff 0x7f800000 0xff800000 0x7fc00000"))
)

// forPairs repeats code for each pair of values, which it finds at a and b.
func forPairs(values []string, code string) string {
	return fmt.Sprintf(`.words values %s; .words i 0; .words j 0; .words a 0; .words b 0; .words c 0
		pair: CONST a; CONST values; push *i; ADD; LOAD4; STORE4
		CONST b; CONST values; push *j; ADD; LOAD4; STORE4
		%s
		skip: CONST j; push *j; CONST 4; ADD; STORE4; push *j; CONST %[3]d; LTI pair
		set j 0; CONST i; push *i; CONST 4; ADD; STORE4; push *i; CONST %[3]d; LTI pair`,
		strings.Join(values, " "), code, 4*len(values))
}

func forEach(values []string, code string) (all string) {
	for _, value := range values {
		all += strings.ReplaceAll(code, "$", value) + "\n"
	}
	return all
}

// The programs below have 128 KiB of memory, so these offsets from the data wrap around to it.
var offsets = strings.Fields("0 1 2 3 5 0x20000 0x20001 0x7ffe0002 0xfffe0004")

const scratch = ".words c 0; .words data 0x8182f384 0x05867788 0x99aabbcc\n"

// otherPrograms holds the code for the opcodes that do not compute a value from one or two others.
var otherPrograms = map[string]string{
	"UNDEF":  "CONST 5; UNDEF; ARG 8; CONST 0; ARG 12; CONST 0; ARG 16; do show",
	"IGNORE": "CONST 5; IGNORE; ARG 8; CONST 0; ARG 12; CONST 0; ARG 16; do show",
	"BREAK":  "CONST 5; BREAK; ARG 8; CONST 0; ARG 12; CONST 0; ARG 16; do show",
	"ENTER": `do inner; CONST finished; JUMP
		inner: ENTER 1000; LOCAL 0; ARG 8; LOCAL 1008; ARG 12; CONST 0; ARG 16; do show; PUSH; LEAVE 1000`,
	"LEAVE": scratch + `CONST c; call inner; STORE4; LOCAL 0; ARG 8; push *c; ARG 12; CONST 0; ARG 16; do show; CONST finished; JUMP
		inner: ENTER 64; CONST -9; LEAVE 64`,
	"CALL": scratch + `.words pointer fibonacci
		CONST c; call *pointer 15; STORE4; do show *c 0 0; CONST finished; JUMP
		fibonacci: ENTER 16; push @24; CONST 2; GEI recurse; push @24; LEAVE 16
		recurse: push @24; CONST 1; SUB; ARG 8; call fibonacci; push @24; CONST 2; SUB; ARG 8; call fibonacci; ADD; LEAVE 16`,
	"PUSH":  scratch + "CONST c; CONST 3; PUSH; POP; STORE4; do show *c 0 0",
	"POP":   scratch + "CONST c; CONST 3; CONST 4; CONST 5; POP; POP; STORE4; do show *c 0 0",
	"CONST": forEach(integers, "do show $ 0 0"),
	"LOCAL": forEach(strings.Fields("0 24 125 -4 70000"), "LOCAL $; ARG 8; CONST 0; ARG 12; CONST 0; ARG 16; do show") +
		"LOCAL 61; CONST 0x11223344; STORE4; LOCAL 60; CONST 5; STORE1; do show @60 @136 @148",
	"JUMP": `.words table first second third; .words i 0
		again: CONST table; push *i; ADD; LOAD4; JUMP
		third: do show 3 0 0; CONST finished; JUMP
		second: do show 2 0 0
		first: do show 1 0 0; CONST i; push *i; CONST 4; ADD; STORE4; CONST again; JUMP`,
	"ARG": `CONST 1; ARG 8; CONST 2; ARG 12; CONST 3; ARG 124; do inner; CONST finished; JUMP
		inner: ENTER 24; do show @32 @36 @148; PUSH; LEAVE 24`,
	"BLOCK_COPY": scratch + ".words to 0 0 0 0\n" +
		forEach(strings.Fields("0 4 8 11"), "CONST to+1; CONST data; BLOCK_COPY $; do show *to *to+4 *to+8"),
}

// programFor returns code that prints what an opcode does with ordinary and extreme operands.
func programFor(opcode string, floats []string) string {
	values := integers
	if strings.HasSuffix(opcode, "F") && opcode != "CVIF" || opcode == "CVFI" {
		values = floats
	}
	compute := "CONST c; push *a; push *b; " + opcode + "; STORE4; do show *a *b *c"
	switch {
	case otherPrograms[opcode] != "":
		return otherPrograms[opcode]
	case qvmasm.IsBranch(opcode):
		return forPairs(values, "set c 1; push *a; push *b; "+opcode+" taken; set c 0; taken: do show *a *b *c")
	case strings.HasPrefix(opcode, "LOAD"):
		return scratch + forEach(offsets, "CONST c; CONST data+$; "+opcode+"; STORE4; do show $ *c 0")
	case strings.HasPrefix(opcode, "STORE"):
		return scratch + forEach(offsets, "CONST data+$; CONST 0xa1b2c3d4+$; "+opcode+"; do show *data *data+4 *data+8")
	case slices.Contains(strings.Fields("SEX8 SEX16 NEGI BCOM NEGF CVIF CVFI"), opcode):
		return scratch + forEach(values, "CONST c; CONST $; "+opcode+"; STORE4; do show $ *c 0")
	case slices.Contains(strings.Fields("DIVI DIVU MODI MODU"), opcode):
		// The engine crashes on a divisor of 0, and on the lowest integer divided by -1.
		return forPairs(values, "push *b; CONST 0; EQ skip; push *a; CONST 0x80000000; BXOR; push *b; BCOM; BOR; CONST 0; EQ skip\n"+compute)
	}
	return forPairs(values, compute)
}

// systemCalls has the calls that the tap answers itself, and those whose arguments are floats.
var systemCalls = scratch + `.words to -1 -1 -1
	CONST c; call !Memset to+1 0x141 6; STORE4; do show *c *to *to+4
	CONST c; call !Memcpy to+2 data 7; STORE4; do show *c *to *to+8
	CONST c; call !Strncpy to "abc" 9; STORE4; do show *c *to *to+8
	CONST c; call !Strncpy to "uvwxyz" 5; STORE4; do show *c *to *to+4
	.words angles 10.0 -200.0 33.3; do !AngleVectors angles to 0 0; do show *to *to+4 *to+8
	` + forEach(allFloats, `CONST to; call !Sin $; STORE4; CONST to+4; call !Cos $; STORE4; CONST to+8; call !Atan2 $ -0.3; STORE4; do show *to *to+4 *to+8
	CONST to; call !Sqrt $; STORE4; CONST to+4; call !Floor $; STORE4; CONST to+8; call !Ceil $; STORE4; do show *to *to+4 *to+8
	set to $; set to+4 -2.5; set to+8 0.5; do !SnapVector to; do show *to *to+4 *to+8`)

// smallMap loads quickly.
const smallMap = "oa_dm4"

// gameOf links the programs for some opcodes, and other code, into a game that runs them all at its start.
func gameOf(t *testing.T, opcodes, floats []string, otherCode string) []byte {
	t.Helper()
	sources := []string{atInit(forEach(opcodes, `do !Print "result of $:\n"; do run_$ 1 2 3 4`) + otherCode)}
	for _, opcode := range opcodes {
		sources = append(sources, "run_"+opcode+": "+function(programFor(opcode, floats)))
	}
	return assemble(t, sources...)
}

// runOnEngine returns what a game prints at its start.
func runOnEngine(t *testing.T, vmGame string, file []byte) []string {
	t.Helper()
	g := game.Start(t, game.Options{Mod: "toy", QVM: file, Map: smallMap, Cvars: map[string]string{"vm_game": vmGame}})
	if inTap := strings.Contains(g.Command("sv_mvdstatus"), "run by the tap"); inTap != (vmGame == "0") {
		t.Fatalf("with vm_game %s, the tap runs the game: %v", vmGame, inTap)
	}
	g.Quit()
	return results(g.Log())
}

// runOnStandIn does so with the 32-bit tap. Debian's engine for that cannot be installed beside the other.
func runOnStandIn(t *testing.T, file []byte, cvars ...string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "qagame.qvm")
	writeFile(t, path, file)
	arguments := append([]string{cclient.Build(t, cclient.Bits32, "mvd-tap.so"), "sv_mvdgame=" + path}, cvars...)
	output, err := exec.Command(cclient.Build(t, cclient.Bits32, "stand-in"), arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return results(string(output))
}

func wantSameResults(t *testing.T, got, want []string) {
	t.Helper()
	heading, count := "the start", 0
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("after %q, the tap printed %q, and the engine %q", heading, got[i], want[i])
		}
		if count++; strings.HasSuffix(want[i], ":") {
			if i > 0 && count == 1 {
				t.Errorf("nothing follows %q", heading)
			}
			heading, count = want[i], 0
		}
	}
	if count == 0 || len(got) != len(want) {
		t.Errorf("the tap printed %d results, and the engine %d", len(got), len(want))
	}
}

func TestEachOpcodeGivesTheEnginesResults(t *testing.T) {
	t.Parallel()
	t.Run("interpreter", func(t *testing.T) {
		// With the other floats it differs from the compiler, which is what servers run.
		file := gameOf(t, qvmasm.Opcodes, plainFloats, systemCalls)
		wantSameResults(t, runOnEngine(t, "0", file), runOnEngine(t, "1", file))
	})
	t.Run("compiler", func(t *testing.T) {
		file := gameOf(t, qvmasm.Opcodes[3:], allFloats, systemCalls) // it refuses UNDEF, IGNORE and BREAK
		wantSameResults(t, runOnEngine(t, "0", file), runOnEngine(t, "2", file))
	})
	t.Run("32 bits", func(t *testing.T) {
		file := gameOf(t, qvmasm.Opcodes, allFloats, "")
		wantSameResults(t, runOnStandIn(t, file), runOnEngine(t, "0", file))
	})
}

// The wanted results are those of each engine's own compiler.
func TestTapFollowsTheEngineThatItIsIn(t *testing.T) {
	t.Parallel()
	file := assemble(t, atInit(`.words jumps 0; .words negated 0; .words filled 0; .words path 0 0`+"\n"+
		forEach(strings.Fields("EQF NEF LTF LEF GTF GEF"), `CONST jumps; push *jumps; CONST 4; LSH; CONST 1; BOR; STORE4
			CONST 0x7fc00000; CONST 1.0; $ after_$; CONST jumps; push *jumps; CONST 1; BXOR; STORE4; after_$:`)+`
		CONST negated; push *negated; NEGF; STORE4
		CONST filled; call !Memset 0x1000 0 4; STORE4
		do !CvarString "FS_homepath" path 8
		do show *jumps *negated *filled; do !Print "result at "; do !Print path; do !Print "\n"`))
	for version, want := range map[string][]string{
		"ioq3 1.36 linux-x86":      {"result 00101100 80000000 00000000", "result at /home"},
		"Q3 1.32e linux-i386":      {"result 00000000 00000000 00001000", "result at "},
		"CNQ3 1.52 linux-x86":      {"result 00101100 00000000 00000000", "result at /home"},
		"ioQ3 1.35 urt 4.3.4 i386": {"result 00010000 80000000 00000000", "result at /home"},
	} {
		if got := runOnStandIn(t, file, "version="+version, "FS_homepath=/home"); !slices.Equal(got, want) {
			t.Errorf("in %s the tap printed %q, want %q", version, got, want)
		}
	}
}
