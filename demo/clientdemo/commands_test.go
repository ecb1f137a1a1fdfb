package clientdemo_test

import (
	"fmt"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

func TestCommandsRepeatUntilAcknowledged(t *testing.T) {
	var c clientdemo.Commands
	table := new(demo.Configstrings)
	release := func(want string) {
		t.Helper()
		got := ""
		for _, command := range c.Release(table, 3) {
			got += fmt.Sprintf("%d:%s,", command.Number, command.Text)
		}
		if got != want {
			t.Errorf("released %q, want %q", got, want)
		}
	}
	c.Gamestate(table, 0)
	for _, line := range []string{"a", "b", "c", "d", "e"} {
		c.Add([]byte(line))
	}
	release("1:a,2:b,3:c,")
	demotest.Must(t, table.Set(6, []byte("1")))
	c.ConfigstringsChanged()
	release("1:a,2:b,3:c,")
	c.Acknowledge(2)
	release("3:c,4:cs 6 \"1\"\n,5:d,")

	if g := c.Gamestate(table, 0); g.LastCommand != 5 || string(g.Configstrings[6]) != "1" {
		t.Errorf("the next game state follows command %d, and has the score %q", g.LastCommand, g.Configstrings[6])
	}
	c.Add([]byte("f"))
	release("6:f,")
}
