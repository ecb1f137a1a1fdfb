package record

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestAResultFromTheCommandLine(t *testing.T) {
	server, api := start(t)
	cli := server.CLI()
	cli.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(cli.Dir, "rematch.mvd"), testbed.Game(t, "rematch"), 0o600); err != nil {
		t.Fatal(err)
	}
	cli.OK(t, "stream", "rematch.mvd", "--server", "s1", "--match", "final", "--speed", "0")
	expect(t, cli, 0, `result +A=1 2, Beta 0: A=1 wins`, "update", "final", "--red", "A=1", "--blue", "Beta")
	expect(t, cli, 0, `(?s)^A=1 2, Beta 0: A=1 wins\n.*\n2 +\w+ +A=1 \(red\) 5, Beta \(blue\) 2 +A=1 *\n$`, "result", "final")
	expect(t, cli, 0, `(?s)^A=1 1, Beta 0.*WINNER  NOTE\n.*  -       not counted: void, corrected.*void +a warm-up`, "correct", "final", "--game", "1", "--void", "--reason", "a warm-up")
	expect(t, cli, 0, `^A=1 0, Beta 1: Beta wins`, "correct", "final", "--game", "2", "--score", "A=1=1")
	expect(t, cli, 0, `(?s)a draw.*3 +q3dm7 +- +A=1 +forfeit`, "correct", "final", "--add", "--map", "q3dm7", "--forfeit-to", "a=1")
	expect(t, cli, 0, `^A=1 2, Beta 0`, "correct", "final", "--game", "2", "--undo")
	expect(t, cli, 0, `^A=1 1, Beta 1`, "correct", "final", "--game", "2", "--red", "Beta")
	expect(t, cli, 1, `the result lists 3`, "correct", "final", "--game", "4", "--void")
	expect(t, cli, 2, `SIDE=N`, "correct", "final", "--game", "1", "--score", "3:2")
	expect(t, cli, 2, `blue`, "update", "final", "--red", "Alone")

	cli.Start(t, "stream", "rematch.mvd", "--server", "s2")
	cli.OK(t, "start", "next", "--server", "s2", "--red", "Alpha", "--blue", "Beta", "--red-on", "2=beta")
	m := api.Await("next", "to record", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	if sides := m.GetRedSides(); len(sides) != 1 || sides[0].GetRecording() != 2 || sides[0].GetTeam() != "Beta" {
		t.Errorf("got %v", sides)
	}
	expect(t, cli, 0, `(?s)Alpha 0, Beta 0 so far.*so far, not stored yet`, "get", "next")
	expect(t, cli, 0, `^MVD1`, "get", "next", "--from", "0", "-o", "-")
}
