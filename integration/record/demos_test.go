package record

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

func TestALeaguesOldDemos(t *testing.T) {
	server, api := start(t)
	cli := server.CLI()
	cli.Dir = t.TempDir()
	game := toygame.Game{Map: "q3dm6", Players: []string{"Sarge", "Doom"}}
	recorded, twoMaps := testbed.OpenArenaDemo(t), toygame.ClientDemo(t, 40, game, game)
	for name, data := range map[string][]byte{
		"real.dm_71.zst": testbed.Zstd(t, recorded), "._real.dm_71": nil, "pictures.zip": testbed.Zip(t, map[string][]byte{"a.jpg": nil}),
		"cup.zip": testbed.Zip(t, map[string][]byte{"a.dm_68": []byte("text"), "final.dm_68": twoMaps, "semi.dm_68": toygame.ClientDemo(t, 9, game)}),
	} {
		must(t, os.WriteFile(filepath.Join(cli.Dir, name), data, 0o600))
	}
	expect(t, cli, 1, `(?s)cup.zip: a.dm_68: .*1 of 4 files`, "import", ".")
	expect(t, cli, 0, `already there as real`, "import", "real.dm_71.zst")
	expect(t, cli, 0, `(?s)view +one player's.*original +\.dm_68.*recording 2`, "get", "final")
	expect(t, cli, 0, `^out/final-\w+\.dm_68\n$`, "get", "final", "--original", "-o", "out/")
	expect(t, cli, 1, `(?s)recording 2 .* is not in view.*no recording has`, "get", "final", "--player", "doom", "-o", "doom.dm_68")
	expect(t, cli, 2, `as it is`, "get", "final", "--original", "--public", "-o", "out/")
	expect(t, cli, 0, `^back.dm_71\n$`, "get", "real", "-o", "back.dm_71")
	if !bytes.Equal(readFile(t, cli.Dir, "back.dm_71"), recorded) {
		t.Error("the original has changed")
	}

	must(t, os.WriteFile(filepath.Join(cli.Dir, "two.gz"), testbed.Gzip(t, twoMaps), 0o600))
	expect(t, cli, 0, `stored 80 frames`, "stream", "two.gz", "--server", "s", "--speed", "0", "--match", "streamed")
	if m, files := api.Stored("streamed"); len(files) != 2 || !m.GetOneView() {
		t.Errorf("streamed, the demo becomes %v", m)
	}
}

func TestAPlayersMapsOfASeries(t *testing.T) {
	server, api := start(t)
	cli := server.CLI()
	cli.Dir = t.TempDir()
	_, err := playback.PlayMaps(t.Context(), api.Client, []demo.Source{
		toygame.Game{Map: "first", Players: []string{"Doom"}}.Source(40),
		toygame.Game{Map: "second", Players: []string{"Sarge", "Doom"}, Renames: "^1Major"}.Source(40),
		toygame.Game{Map: "third", Players: []string{"Doom", "^1Major"}}.Source(40),
	}, playback.Options{ServerID: "s", MatchID: "final", ConnectLimit: testbed.Patience})
	must(t, err)
	r := cli.Run(t, "get", "final", "--player", "sarge", "-o", "s.dm_68")
	if r.Code != 0 || r.Stdout != "s.dm_68\ns-2.dm_68\n" || !strings.Contains(r.Stderr, `recording 1 (first) is left out: player "sarge" did not play`) {
		t.Errorf("got %+v", r)
	}
	expect(t, cli, 0, `(?s)third.*client in slot 1`, "info", "s-2.dm_68")
	expect(t, cli, 0, `-3-major.dm_68\n$`, "get", "final", "--player", "sarge", "--recording", "3", "--format", "dm_68", "-o", "out/")
	expect(t, cli, 1, `(?s)no player "nobody".*Doom`, "get", "final", "--player", "nobody", "-o", "n.dm_68")
	expect(t, cli, 2, `--recording`, "get", "final", "--game", "1", "-o", "g.mvd")
}
