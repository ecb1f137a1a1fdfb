package record

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

func TestPublishingFromTheCommandLine(t *testing.T) {
	server, api := start(t)
	cli := server.CLI()
	cli.Dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(cli.Dir, "queue.mvd"), testbed.Game(t, "duel-queue"), 0o600))
	cli.OK(t, "import", "queue.mvd", "--label", "round=1")
	g := api.Walker("s1")
	g.Match("maps", func() {
		g.Play(2)
		must(t, g.Reconfigure(mvdtest.WalkerMap))
		g.Play(3)
	})
	g.Quit()

	for _, command := range []string{"stats", "info"} {
		if byID, byFile := cli.OK(t, command, "queue", "--json"), cli.OK(t, command, "queue.mvd", "--json"); byID != byFile {
			t.Errorf("%s of the match is\n%.500s\nand of its file\n%.500s", command, byID, byFile)
		}
		expect(t, cli, 0, `(?s)^maps \(recording 1\)\n.*\n\nmaps \(recording 2\)\n`, command, "maps")
	}
	expect(t, cli, 0, `"frames": 3,`, "info", "maps", "--recording", "2", "--json")
	expect(t, cli, 1, `no recording 3`, "stats", "maps", "--recording", "3")
	expect(t, cli, 1, `no file typo, and as a match: .*not found`, "stats", "typo")
	expect(t, cli, 1, `^mvd: open typo.mvd: no such file`, "info", "typo.mvd")

	for files, args := range map[int][]string{4: {"queue", "maps"}, 2: {"--label", "round=1", "--format", "tvd"}} {
		expect(t, cli, 0, `^round.ZIP\n$`, append([]string{"get", "-o", "round.ZIP"}, args...)...)
		archive, err := zip.OpenReader(filepath.Join(cli.Dir, "round.ZIP"))
		must(t, err)
		if must(t, archive.Close()); len(archive.File) != files {
			t.Errorf("get %q gave %d files, want %d", args, len(archive.File), files)
		}
	}
	expect(t, cli, 2, `need -o FILE.zip`, "get", "queue", "maps", "-o", "x.mvd")
	expect(t, cli, 2, `or filters`, "get", "-o", "x.zip")
	expect(t, cli, 2, `whole matches`, "get", "queue", "-o", "x.zip", "--game", "1")
	expect(t, cli, 1, `finds no match`, "get", "-o", "x.zip", "--label", "round=2")
	if files, err := os.ReadDir(cli.Dir); err != nil || len(files) != 2 {
		t.Errorf("failed downloads left files: %v, %v", files, err)
	}

	expect(t, cli, 0, `(?m)^Sarge +1 +0 +2 +1 +0 `, "totals", "--label", "round=1")
	expect(t, cli, 0, `Major +Grism`, "names", "merge", "Major", "Grism")
	expect(t, cli, 0, `Major +Grism`, "names", "list")
	expect(t, cli, 0, `(?m)^Major,1,0,2,1,0,.*,Grism$`, "totals", "--csv")
	cli.OK(t, "names", "split", "grism")
	expect(t, cli, 0, `"name":"Grism"`, "totals", "--json")
}
