package game

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/game"
)

// A QVM can write both a library under a harmless name and the cfg of the server's next start.
func TestLibraryThatAModCouldHaveWrittenIsNotLoaded(t *testing.T) {
	t.Parallel()
	library, err := os.ReadFile(game.Library)
	must(t, err)
	for name, chosen := range map[string]string{
		"by its path":                        "HOME/other/written.dat",
		"by the loader's name for the tap's": "$ORIGIN/written.dat",
		"where a link to the mod leads":      "MOD/written.dat",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mod, cvars := filepath.Join(t.TempDir(), "mod"), map[string]string{}
			g := game.Start(t, game.Options{Mod: "mod", Map: smallMap, Cvars: cvars, Install: func(path string) {
				link := filepath.Dir(path)
				home := filepath.Dir(link)
				must(t, os.Rename(link, mod))
				must(t, os.Symlink(mod, link))
				installTap(t, path)
				writeFile(t, filepath.Join(mod, "written.dat"), library)
				writeFile(t, filepath.Join(home, "other", "written.dat"), library)
				cvars["sv_mvdgame"] = strings.NewReplacer("HOME", home, "MOD", mod).Replace(chosen)
			}})
			wantText(t, g.Log(), "sv_mvdgame is wrong", "must end in .so")
			wantText(t, g.Command("sv_mvdstatus"), "the native library "+game.Library)
		})
	}
}

func TestLibraryOutsideTheGamesFoldersMayHaveAnyName(t *testing.T) {
	t.Parallel()
	library, err := os.ReadFile(game.Library)
	must(t, err)
	chosen := filepath.Join(t.TempDir(), "my game.so.orig")
	writeFile(t, chosen, library)
	g := game.Start(t, game.Options{Map: smallMap, Cvars: map[string]string{"sv_mvdgame": chosen}})
	wantText(t, g.Command("sv_mvdstatus"), "the native library "+chosen)
}
