// Package install puts the tap and its settings into a mod's folder.
//
// It replaces files and never writes into one, so a running server is not disturbed. It never
// deletes or overwrites a game library that is not a tap.
package install

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
)

// libraryNames are what the engines call their game library on each processor.
var libraryNames = map[elf.Machine][]string{
	elf.EM_X86_64: {"qagamex86_64.so", "qagamex64.so"}, // the second is CNQ3's
	elf.EM_386:    {"qagamei386.so", "qagamex86.so"},   // the second is ioquake3's and CNQ3's
}

// neutralName is what newer ioquake3 tries first, on any processor. The tap takes it only from a
// library that is there already, which tells the processor.
const neutralName = "qagame.so"

// library is what a file's symbols say about it. A file that is no library has the zero value.
type library struct {
	machine       elf.Machine
	isGame, isTap bool
}

func inspect(content []byte) library {
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return library{}
	}
	symbols, _ := file.DynamicSymbols() // without them, it exports nothing
	exports := func(name string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF })
	}
	return library{machine: file.Machine, isGame: exports("vmMain"), isTap: exports("mvd_tap")}
}

// Taps holds a tap for each processor.
type Taps map[elf.Machine][]byte

// FindTaps returns the taps that came with a program, in a release archive, an installation or a clone.
func FindTaps(program string) []string {
	for _, folder := range []string{"../lib/mvd", "../clients/c/build"} {
		folder = filepath.Join(filepath.Dir(program), folder)
		// Only a bad pattern is an error.
		if names, _ := fs.Glob(os.DirFS(folder), "mvd-tap*.so"); len(names) > 0 {
			for i, name := range names {
				names[i] = filepath.Join(folder, name)
			}
			return names
		}
	}
	return nil
}

// ReadTaps reads taps, at most one for each processor.
func ReadTaps(paths []string) (Taps, error) {
	taps := Taps{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		switch tap := inspect(content); {
		case !tap.isTap:
			return nil, fmt.Errorf("%s is not the tap, or is damaged", path)
		case libraryNames[tap.machine] == nil:
			return nil, fmt.Errorf("%s is not for x86-64 or i386; install it by hand, as docs/game-server.md says", path)
		case taps[tap.machine] != nil:
			return nil, fmt.Errorf("%s is a second tap for the same processor", path)
		default:
			taps[tap.machine] = content
		}
	}
	return taps, nil
}

// Placement is one name that a tap is to take.
type Placement struct {
	Path string
	// Game is where the mod's own library, which has the name now, is moved. The tap looks for it there.
	Game string
	// OlderGame is where the library that is at Game now is moved. An update of the mod leads to that.
	OlderGame string

	tap []byte
}

// Plan decides which names the taps take in a mod's folder. It changes nothing.
func (t Taps) Plan(folder string) (plan []Placement, err error) {
	byName := map[string][]byte{}
	for machine, tap := range t {
		for _, name := range libraryNames[machine] {
			byName[name] = tap
		}
	}
	// Without a readable file of this name, there is no processor, and so no tap for it.
	neutral, _ := os.ReadFile(filepath.Join(folder, neutralName))
	if tap := t[inspect(neutral).machine]; tap != nil {
		byName[neutralName] = tap
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p := Placement{Path: filepath.Join(folder, name), tap: byName[name]}
		if err := p.planMoves(); err != nil {
			return nil, err
		}
		plan = append(plan, p)
	}
	return plan, nil
}

func (p *Placement) planMoves() error {
	content, err := os.ReadFile(p.Path)
	if errors.Is(err, fs.ErrNotExist) && !exists(p.Path) {
		return nil
	} else if err != nil {
		return err
	}
	switch present := inspect(content); {
	case present.isTap:
		return nil
	case !present.isGame:
		// It may be a tap whose upload was cut off, which must not take the real game's place.
		return fmt.Errorf("%s is neither a game library nor a whole tap; move it away first", p.Path)
	}
	p.Game = strings.TrimSuffix(p.Path, ".so") + ".real.so"
	for n := 1; exists(p.Game) && (p.OlderGame == "" || exists(p.OlderGame)); n++ {
		p.OlderGame = fmt.Sprintf("%s.%d", p.Game, n)
	}
	return nil
}

// Apply moves what is in the way, and puts the tap in place.
func (p Placement) Apply() error {
	return demofile.Write(p.Path, func(staged *os.File) error {
		// The tap is written first, so that a full disk leaves the game where it was.
		_, err := staged.Write(p.tap)
		if err == nil {
			err = errors.Join(staged.Chmod(0o755), staged.Sync())
		}
		if err == nil && p.OlderGame != "" {
			err = os.Rename(p.Game, p.OlderGame)
		}
		if err == nil && p.Game != "" {
			err = os.Rename(p.Path, p.Game)
		}
		return err
	})
}

// exists counts a link that leads nowhere too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
