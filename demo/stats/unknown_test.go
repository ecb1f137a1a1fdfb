package stats_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

// These tests are about what a recording does not show.

// viewOfA makes the script a client's demo, which has no state of B.
func (s *script) viewOfA(t *testing.T) *script {
	must(t, s.Header.Configstrings.Set(demo.ConfigSystemInfo, []byte(`\mvd_viewOf\0`)))
	s.at(0).RemovePlayer(1)
	return s
}

func TestAKillLacksItsPositionOnlyIfTheVictimIsOutOfView(t *testing.T) {
	for want, s := range map[string]*script{
		"0,0,0": newScript(`\gamename\baseq3`, false),
		",,":    newScript(`\gamename\baseq3`, false).viewOfA(t),
	} {
		s.frag(1, 0, 1, byRail)
		s.at(1).Entity(101).State.SetVector(msg.EntityPosBase, [3]float32{})
		got := collect(t, s.Source())
		equal(t, "x, y and z", strings.Join(table(t, got, "kills")[1][7:10], ","), want)
		data, err := json.Marshal(got.Kills[0])
		must(t, err)
		equal(t, "the key in "+string(data), strings.Contains(string(data), `"position"`), want != ",,")
	}
}
