package scene

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/msg"
)

// play shows visit the first frames of a capture, each with its description.
func play(t *testing.T, name string, frames int, visit func(b *Builder, f *demo.Frame, got Frame)) {
	file, err := demo.NewSource(testbed.Content(t, testbed.Capture(t, name+".mvd")))
	if err != nil {
		t.Fatal(err)
	}
	b, f := NewBuilder(stats.NewTracker(file.Header().Configstrings)), new(demo.Frame)
	for range frames {
		if err := file.Next(f); err != nil {
			t.Fatal(err)
		}
		b.tracker.Add(f)
		visit(b, f, b.Add(f))
	}
}

// describeFirst describes a frame as one who begins with it sees it.
func describeFirst(table *demo.Configstrings, f *demo.Frame) Frame {
	tracker := stats.NewTracker(table)
	tracker.Add(f)
	return NewBuilder(tracker).Add(f)
}

func TestChangesAddUpToWhatAFreshBuilderSees(t *testing.T) {
	t.Parallel()
	items, roster, cuts := map[int]Thing{}, []Seat(nil), []int(nil)
	play(t, "restarts", 1200, func(b *Builder, f *demo.Frame, got Frame) {
		for _, slot := range got.Gone {
			delete(items, slot)
		}
		for _, item := range got.Items {
			items[item.Slot] = item
		}
		if got.Roster != nil {
			roster = got.Roster
		}
		if got.Cut {
			cuts = append(cuts, f.Number)
		}
		if f.Number%50 != 0 {
			return
		}
		want := describeFirst(b.tracker.Configstrings(), f)
		have := slices.SortedFunc(maps.Values(items), func(a, b Thing) int { return a.Slot - b.Slot })
		if !slices.Equal(have, want.Items) || !slices.Equal(roster, want.Roster) || b.Game() != *want.Game {
			t.Fatalf("frame %d: the changes give %v and %v, want %v and %v", f.Number, have, roster, want.Items, want.Roster)
		}
	})
	if len(items) == 0 || !slices.Equal(cuts, []int{550}) {
		t.Errorf("%d items, and cuts at %v; want some, and the restart at 550", len(items), cuts)
	}
}

func TestARealMatchHasAllThereIsToDraw(t *testing.T) {
	t.Parallel()
	var rails, blasts, flags, flights int
	armor, flying := map[int]bool{}, map[int]Thing{}
	play(t, "ctf-6v6", 340, func(_ *Builder, _ *demo.Frame, got Frame) {
		rails, blasts = rails+len(got.Rails), blasts+len(got.Blasts)
		for _, p := range got.Players {
			armor[p.Armor] = true
		}
		for _, item := range got.Items {
			if item.Kind == 34 || item.Kind == 35 {
				flags++
			}
		}
		now := map[int]Thing{}
		for _, m := range got.Missiles {
			const rocket, rocketStep = 5, 45 // 900 units a second, at 20 frames
			if before, ok := flying[m.Slot]; ok && m.Kind == rocket {
				step := math.Hypot(float64(m.X-before.X), float64(m.Y-before.Y))
				if step > rocketStep+2 {
					t.Errorf("a rocket flew %.0f units in a frame", step)
				} else if step > rocketStep-2 {
					flights++
				}
			}
			now[m.Slot] = m
		}
		flying = now
	})
	if rails == 0 || blasts == 0 || flags < 2 || flights == 0 {
		t.Errorf("%d rails, %d blasts, %d flags and %d steps of rockets; want some of each", rails, blasts, flags, flights)
	}
	if most := slices.Max(slices.Collect(maps.Keys(armor))); !armor[0] || !armor[50] || most > 200 {
		t.Errorf("armour takes the values %v", armor)
	}
}

func TestOddValuesGiveValidJSON(t *testing.T) {
	t.Parallel()
	var floor Floor
	play(t, "edges", 320, func(_ *Builder, f *demo.Frame, got Frame) {
		floor.Add(f)
		if _, err := json.Marshal([]any{got, floor.Cells()}); err != nil {
			t.Fatalf("frame %d: %v", f.Number, err)
		}
	})
}

func TestOnlyThoseWhoPlayAndStandCount(t *testing.T) {
	t.Parallel()
	const follow = 4096
	f := new(demo.Frame)
	for slot, change := range []func(p *msg.Player){
		func(*msg.Player) {},
		func(p *msg.Player) { p[msg.PlayerGround] = msg.NoSlot },
		func(p *msg.Player) { p[msg.PlayerMoveType] = 2 }, // a spectator
		func(p *msg.Player) { p[msg.PlayerMoveFlags] = follow },
	} {
		p := f.AddPlayer(slot)
		p.SetVector(msg.PlayerOrigin, [3]float32{float32(100 * slot), -1, 64})
		p.SetVector(msg.PlayerViewAngles, [3]float32{0, -90, 0})
		change(p)
	}
	var floor Floor
	floor.Add(f)
	floor.Add(f)
	first := describeFirst(nil, f)
	if first.Names.Items[28] != "item_quad" || first.Names.Weapons[7] != "weapon_railgun" {
		t.Errorf("the first frame has the names %v", first.Names)
	}
	first.Names = nil
	line, _ := json.Marshal([]any{first, floor.Cells()})
	want := `[{"t":0,"clock":0,"game":{"teams":false,"red":0,"blue":0,"phase":"playing"},"roster":[],` +
		`"players":[[0,0,-1,64,270,0,0,0,0,0,0],[1,100,-1,64,270,0,0,0,0,0,0]]},[[0,-1,2]]]`
	if string(line) != want {
		t.Errorf("got  %s\nwant %s", line, want)
	}
}

func TestEventsNamePlayersAsTheyWereThen(t *testing.T) {
	t.Parallel()
	got := Events(&stats.Stats{
		Players: []stats.Player{{
			Slot: 3, Name: "New", ColoredName: "^1New", Team: "blue",
			History: []stats.Change{{Name: "Old", Team: "red"}, {ElapsedMS: 500, Name: "New", Team: "blue"}},
		}},
		Kills: []stats.Kill{{ElapsedMS: 900, AttackerPlayer: stats.Nobody, Weapon: "lava", Position: stats.Nowhere}},
		Chat:  []stats.Chat{{ElapsedMS: 100, Kind: "public", Text: "hi"}},
	})
	want := []Event{
		{Time: 100, Kind: "chat", By: &Actor{Seat{3, "Old", "red"}, 0}, Text: "hi", Detail: "public"},
		{Time: 900, Kind: "kill", Victim: &Actor{Seat{3, "^1New", "blue"}, 0}, Text: "lava"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEventsTakenBitByBitAreThoseOfTheWhole(t *testing.T) {
	t.Parallel()
	open := func() demo.Source {
		src, err := demo.NewSource(testbed.Content(t, testbed.Capture(t, "ctf-6v6.mvd")))
		if err != nil {
			t.Fatal(err)
		}
		return src
	}
	whole, err := stats.Collect(open())
	if err != nil {
		t.Fatal(err)
	}
	src := open()
	survey := NewSurvey(src.Header())
	if err := demo.Each(src, func(f *demo.Frame) error { survey.Add(f); survey.Events(); return nil }); err != nil {
		t.Fatal(err)
	}
	got, kinds := survey.Stats(), map[string]bool{}
	for _, e := range survey.Events() {
		kinds[e.Kind] = true
	}
	if !reflect.DeepEqual(survey.Events(), Events(whole)) || len(kinds) != 6 {
		t.Errorf("got %d events of the kinds %v, want %d of all six", len(survey.Events()), kinds, len(Events(whole)))
	}
	if !reflect.DeepEqual(got.Games, whole.Games) || !reflect.DeepEqual(got.Highlights, whole.Highlights) || len(got.Highlights) == 0 {
		t.Errorf("got the games %+v and the highlights %+v", got.Games, got.Highlights)
	}
}
