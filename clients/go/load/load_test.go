package load

import (
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/clients/go/internal/uplink"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// A resumed stream's base must be what its entries have built, also after the script has looped.
func TestBaseFollowsTheEntries(t *testing.T) {
	file, err := demo.NewSource(testbed.Content(t, testbed.Capture(t, "duel.q3raw.zst")))
	if err != nil {
		t.Fatal(err)
	}
	s, err := newScript(file, 150)
	if err != nil {
		t.Fatal(err)
	}
	var state wire.State
	fold := func(body uplink.Body) {
		var entry mvdv1.Entry
		if err := proto.Unmarshal(body, &entry); err != nil {
			t.Fatal(err)
		}
		entry.Sequence = gameStateSequence
		if err := state.Fold(&entry); err != nil {
			t.Fatal(err)
		}
	}
	fold(s.gameState)
	for frames := range 320 {
		if base, err := s.base(frames); err != nil || !proto.Equal(base, state.Base()) {
			t.Fatalf("the base after %d frames is wrong: %v", frames, err)
		}
		fold(s.frame(frames))
	}
}

func TestStartIsOpenUntilTheStop(t *testing.T) {
	s := &server{matchID: "m", fleet: &fleet{stop: uplink.Body("stop")}}
	for i, body := range []string{"map", "start", "frame", "stop"} {
		if err := s.Fold(uint64(i+1), 1, uplink.Body(body)); err != nil {
			t.Fatal(err)
		}
		open, want := s.OpenStarts(), body == "start" || body == "frame"
		if (len(open) > 0) != want || want && (open[0].GetSequence() != 2 || string(open[0].GetStart().GetMatchId()) != "m") {
			t.Errorf("after the %s the open starts are %v", body, open)
		}
	}
}

func TestQuantiles(t *testing.T) {
	d := new(delays)
	if got := d.quantile(1); got != 0 {
		t.Errorf("with no delays: %d", got)
	}
	for i := range 99 {
		d.add(time.Duration(i)*time.Millisecond + 1)
	}
	d.add(time.Hour)
	for share, want := range map[float64]int64{0.5: 50, 0.99: 99, 1: 300000} {
		if got := d.quantile(share); got != want {
			t.Errorf("quantile %v is %d, want %d", share, got, want)
		}
	}
}
