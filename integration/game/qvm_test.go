package game

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mvd "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/msg"
)

func toyGame(t *testing.T) []byte {
	t.Helper()
	source, err := os.ReadFile("testdata/toy.asm")
	must(t, err)
	return assemble(t, string(source))
}

func wantText(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("%q is not in:\n%s", want, output)
		}
	}
}

func installTap(t *testing.T, library string) {
	t.Helper()
	// A copy, since the loader takes two links to one file for one library.
	tap, err := os.ReadFile(cclient.Build(t, cclient.Plain, "mvd-tap.so"))
	must(t, err)
	writeFile(t, library, tap)
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, os.WriteFile(path, content, 0o600))
}

// The toy prints this in its last frame that prints.
const toysLastFrame = "result 0000003c "

func TestToyGameRunsAsOnTheEngineAndIsRecorded(t *testing.T) {
	t.Parallel()
	s := startService(t)
	play := func(vmGame string) []string {
		g := game.Start(t, game.Options{
			Addr: s.GRPC, Mod: "toy", QVM: toyGame(t), Map: smallMap,
			Cvars: map[string]string{"vm_game": vmGame, "sv_fps": "200", "sv_mvdauto": "1"},
		})
		const joinTwice = "toy join; wait 3; toy kick; toy join; set toy_closed 1; toy restart"
		for i, commands := range []string{joinTwice, "toy error"} {
			g.Await("the toy fell silent", func() bool { return strings.Count(g.Log(), toysLastFrame) > i })
			g.Command(commands)
		}
		wantText(t, g.Log(), "was put away", "the toy is closed", "ERROR: the toy is broken")
		g.Quit()
		return results(g.Log())
	}
	printed := play("0")
	wantSameResults(t, printed, play("2"))

	r := s.recording(s.matchIDs()[0])
	r.wantPlayers(t, []string{"Toy"})
	if restarts := r.wantEveryFrame(t); restarts != 1 {
		t.Errorf("%d restarts", restarts)
	}
	var presence []bool
	compared := 0
	r.each(t, func(f *demo.Frame) {
		presence = append(presence, f.Player(0) != nil)
		// The model is the frame's number, of which a file keeps 8 bits. The ball rises by 85 before that wraps.
		ball := &f.Entity(64).State
		if at := ball.Vector(msg.EntityPosBase); ball.Int(msg.EntityModel) <= 60 && at[2] < 85 {
			compared++
			line := fmt.Sprintf("result %08x %08x %08x", math.Float32bits(at[0]), math.Float32bits(at[1]), math.Float32bits(at[2]))
			if !slices.Contains(printed, line) {
				t.Errorf("frame %d has the ball at %v, where the toy never put it", f.Number, at)
			}
		}
	})
	if want := 2 * (60 - settlingFrames); compared != want {
		t.Errorf("%d frames have a ball that the toy printed, want %d", compared, want)
	}
	if presence = slices.Compact(presence); !slices.Equal(presence, []bool{false, true, false}) {
		t.Errorf("the player's presence went %v", presence)
	}
}

func pk3(t *testing.T, name string, content []byte) []byte {
	t.Helper()
	var pak bytes.Buffer
	archive := zip.NewWriter(&pak)
	file, err := archive.Create(name)
	must(t, err)
	_, err = file.Write(content)
	must(t, err)
	must(t, archive.Close())
	return pak.Bytes()
}

func TestTapFindsTheGameThatTheEngineWouldRun(t *testing.T) {
	t.Parallel()
	says := func(word string) []byte { return assemble(t, atInit(`do !Print "I am `+word+`\n"`)) }
	outside := filepath.Join(t.TempDir(), "chosen.qvm")
	writeFile(t, outside, says("chosen"))
	library, err := os.ReadFile(game.Library)
	must(t, err)
	type files = map[string][]byte // by their paths from the mod's folder
	paks := files{"a.pk3": pk3(t, "vm/qagame.qvm", says("old")), "z.pk3": pk3(t, "vm/qagame.qvm", says("new"))}

	for name, c := range map[string]struct {
		files  files
		cvars  map[string]string
		says   string
		status string
	}{
		"the last pk3 of a pure server": {paks, map[string]string{"sv_pure": "1"}, "I am new", "the QVM vm/qagame.qvm ("},
		"a loose QVM of a pure server":  {files{"vm/qagame.qvm": says("loose")}, map[string]string{"sv_pure": "1"}, "I am loose", "the QVM vm/qagame.qvm ("},
		"a QVM by its path":             {paks, map[string]string{"sv_mvdgame": outside}, "I am chosen", "the QVM " + outside},
		"a QVM by its name in a pk3": {
			files{"b.pk3": pk3(t, "vm/other.qvm", says("other"))}, map[string]string{"sv_mvdgame": "vm/other.qvm"}, "I am other", "the QVM vm/other.qvm",
		},
		"a library that the tap has displaced": {
			files{"qagamex86_64.real.so": library, "vm/qagame.qvm": says("loose")}, nil, "InitGame:", "mod/qagamex86_64.real.so",
		},
		"the base game's library": {nil, nil, "InitGame:", "the native library " + game.Library},
		"the base game's QVM":     {files{"../baseoa/vm/qagame.qvm": says("the base")}, nil, "I am the base", "the QVM vm/qagame.qvm ("},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := game.Start(t, game.Options{Mod: "mod", Map: smallMap, Cvars: c.cvars, Install: func(path string) {
				installTap(t, path)
				for name, content := range c.files {
					writeFile(t, filepath.Join(filepath.Dir(path), name), content)
				}
			}})
			wantText(t, g.Log(), c.says)
			wantText(t, g.Command("sv_mvdstatus"), "mvd: game: ", c.status)
		})
	}
}

func TestBadQVMEndsTheMapWithItsReason(t *testing.T) {
	t.Parallel()
	good := assemble(t, atInit(`do !Print "I am well\n"`))
	withWord := func(offset int, value uint32) []byte {
		file := slices.Clone(good)
		binary.LittleEndian.PutUint32(file[offset:], value)
		return file
	}
	program := func(code string) []byte { return assemble(t, atInit(code)) }

	g := game.Start(t, game.Options{Mod: "toy", QVM: good, Map: smallMap})
	for reason, file := range map[string][]byte{
		"it is not a QVM":                                    withWord(0, 0x04034b50),
		"it is cut off":                                      good[:len(good)-1],
		"it asks for more than 1 GiB":                        withWord(28, math.MaxUint32),
		"instruction 1 has the unknown opcode 200":           withWord(37, 200),
		"instruction 5 takes an operand from an empty stack": program("POP"),
		"instruction 7 jumps outside the code":               program("CONST 1; CONST 1; EQ 99999"),
		"instruction 6 jumps outside the code":               program("CONST -1; JUMP"),
		"instruction 6 calls something that is not a func":   program("do finished"),
		"instruction 7 divides by zero":                      program("CONST 1; CONST 0; MODU; POP"),
		"overflows the stack":                                program("do 0 0"),
		"it makes the unknown system call 99":                program("do !99"),
		"system call 7 has the bad length 9 for address":     program(`do !CvarString "version" 0x1fff8 9`),
		"system call 19 has the bad length -1 for address":   program("do !GetConfigstring 0 line -1"),
		"system call 32 has the bad length 1073741825":       program("do !EntitiesInBox line line line 0x40000001"),
		"its entities or its clients do not fit its memory":  program("do !LocateGameData line 1 600 line 500"),
	} {
		g.WriteQVM(file)
		wantText(t, g.Command("map_restart 0"), "ERROR: mvd: ", "vm/qagame.qvm", reason)
		g.WriteQVM(good)
		wantText(t, g.Command("map "+smallMap), "I am well")
	}
	g.Quit()
}

// Each of these would crash an engine that trusts a library, or write past the QVM's memory.
func TestWildArgumentsStayInsideTheQVM(t *testing.T) {
	t.Parallel()
	g := game.Start(t, game.Options{Mod: "toy", Map: smallMap, QVM: assemble(t, atInit(`.space hit 56
		do !Memset 0x1fff0 65 -1; do !Print 0x7ffffff0; do !Print "\n"
		do !Memcpy 0x1fff8 0x1fff0 0x7fffffff; do !Strncpy 0x1fffc "abc" -1; do !Print 0x1fff0; do !Print "\n"
		do !Print 0; do !CloseFile 99999; do !ReadFile line -1 0; do !406 0x7000000
		do !LocateGameData 0 0 64 0 0; do !Trace hit hit 0 0 hit 0x1000000 1
		do !Print "still here\n"`))})
	wantText(t, g.Log(), "\nAAAAAAAAAAAAAAAA\nAAAAAAAAAAAAabc\n", "still here")
	g.Quit()
}

func TestRecordingAndFixedSettingsOutlastGameRestart(t *testing.T) {
	t.Parallel()
	server, spill := mvdtest.NewServer(t, mvdtest.Options{}), t.TempDir()
	token, toy := filepath.Join(t.TempDir(), "token"), filepath.Join(t.TempDir(), "toy.qvm")
	writeFile(t, token, []byte("secret"))
	writeFile(t, toy, toyGame(t))
	g := game.Start(t, game.Options{
		Addr: server.GRPC, Isolated: true, Mod: "first", Map: smallMap,
		Cvars: map[string]string{"sv_mvdauto": "1", "sv_mvdspill": spill, "sv_mvdtokenfile": token, "sv_mvdgame": toy, "sv_mvdfixed": "1"},
		Install: func(path string) {
			installTap(t, path)
			installTap(t, strings.Replace(path, "/first/", "/second/", 1))
		},
	})
	g.Command("toy meddle")
	g.RunFrames(3)
	for _, mod := range []string{"first", "second"} {
		g.Command("game_restart " + mod + "; set sv_mvdtokenfile /not/there; set sv_mvdgame " + game.Library +
			"; set sv_mvdaddr 127.0.0.1:1; set sv_mvdfixed 0; map " + smallMap)
		g.RunFrames(3)
		wantText(t, g.Command("sv_mvdstatus; sv_mvdaddr; sv_mvdtokenfile; sv_mvdgame"), "game: the QVM "+toy,
			`"sv_mvdaddr" is:"`+server.GRPC, `"sv_mvdtokenfile" is:"`+token, `"sv_mvdgame" is:"`+toy)
	}
	g.Quit()
	if strings.Contains(g.Log(), "stream to 127.0.0.1:1:") {
		t.Errorf("the tap tried the other address:\n%s", g.Log())
	}

	// The service is out of the game's reach, so all three maps are in the spill folder.
	server.Restart()
	cclient.Play(t, cclient.Options{Addr: server.GRPC, Server: "arena", Spill: spill})
	s := connect(t, server, mvd.Options{})
	ids := s.matchIDs()
	if len(ids) != 3 {
		t.Fatalf("the matches are %q", ids)
	}
	for _, id := range ids {
		s.recording(id).wantEveryFrame(t)
	}
}
