package relay

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/tvcheck"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/clienttest"
)

var loaded struct {
	sync.Once
	file   []byte
	source *tvcheck.Source
}

// teamGame returns 8 s of play, a map_restart, a game of 34 s and its intermission.
func teamGame(t *testing.T) ([]byte, *tvcheck.Source) {
	loaded.Do(func() {
		loaded.file = capture(t, "restarts", 10*time.Second, 60*time.Second, nil)
		loaded.source = tvcheck.Load(t, sourceOf(loaded.file))
	})
	return loaded.file, loaded.source
}

func clockOf(s tvcheck.Shown) time.Duration {
	state := mod.Of(s.Table).State(s.Table)
	return state.Clock(s.ServerTime)
}

func TestViewerGetsEveryFrameAndCommand(t *testing.T) {
	file, source := teamGame(t)
	inBothDialects(t, func(t *testing.T, legacy bool) {
		simulate(t, func(t *testing.T, r *rig) {
			c := r.join(clienttest.Options{Legacy: legacy})
			time.Sleep(20 * time.Second)
			seen, deltas := c.Seen(), 0
			var want, got []string
			for i, s := range shown(t, source, seen...) {
				if s.Number != i+1 || s.Muted > 0 && i > 30 {
					t.Fatalf("snapshot %d is frame %d, with %d events muted", i, s.Number, s.Muted)
				}
				for _, command := range s.Commands {
					if text.Verb(command.Text) == "tchat" && command.Target == s.Slot {
						want = append(want, strings.TrimSpace(string(command.Text)))
					}
				}
				for _, command := range seen[i].Commands {
					if text.Verb(command) == "tchat" {
						got = append(got, strings.TrimSpace(command))
					}
				}
				if seen[i].Delta {
					deltas++
				}
			}
			if len(seen) < 590 || deltas < len(seen)-5 || !slices.Equal(got, want) || len(got) == 0 || strings.Count(c.Console(), "map_restart") != 1 {
				t.Errorf("%d snapshots, %d deltas; commands %q, want %q", len(seen), deltas, got, want)
			}
		}, file)
	})
}

func TestStatesStayExactThroughLossAndReordering(t *testing.T) {
	file, source := teamGame(t)
	duel := capture(t, "duel", 0, 0, nil)
	second := tvcheck.Load(t, sourceOf(duel))
	inBothDialects(t, func(t *testing.T, legacy bool) {
		simulate(t, func(t *testing.T, r *rig) {
			r.trouble = 0.05
			c := r.join(clienttest.Options{Legacy: legacy})
			for _, command := range []string{"follownext", "tv seek 0:20", "team s", "tv seek -10", "tv auto", "followprev", "tv seek +5", "score"} {
				play(c, command, 2500*time.Millisecond)
			}
			if n := c.Wasted(); n > 0 {
				t.Errorf("%d snapshots were deltas of one that the client had not acknowledged", n)
			}
			first := c.Seen() // the play is paused before the next map
			c.Type("tv map 2")
			c.AwaitMap(2)
			slots := map[int]bool{}
			for _, s := range append(shown(t, source, first...), shown(t, second, play(c, "", 5*time.Second)...)...) {
				slots[s.Slot] = true
			}
			if len(c.Seen()) < 600 || len(slots) < 3 || !slots[-1] || r.Viewers() != 1 {
				t.Errorf("%d snapshots of the slots %v, and %d viewers", len(c.Seen()), slots, r.Viewers())
			}
		}, file, duel)
	})
}

func TestFollowing(t *testing.T) {
	file, source := teamGame(t)
	simulate(t, func(t *testing.T, r *rig) {
		c := r.join(clienttest.Options{})
		time.Sleep(4 * time.Second) // until slot 1 has joined
		slot := func(command string) int { return shown(t, source, play(c, command, 100*time.Millisecond)...)[0].Slot }
		name := text.Plain(text.InfoValue(c.Last().Table.Get(demo.ConfigPlayers+3), "n"))
		got := []int{slot(""), slot("follownext"), slot("followprev"), slot("follow 2"), slot("follow " + strings.ToUpper(name)), slot("team s"), slot("follow 1"), slot("follow")}
		c.Type("follow 1")
		const attack, use = 1, 4
		for _, buttons := range []uint16{attack, attack, use} {
			c.Hold(clienttest.Keys{Buttons: buttons})
			time.Sleep(300 * time.Millisecond)
			c.Hold(clienttest.Keys{})
			got = append(got, slot("score"))
		}
		if want := []int{0, 1, 0, 2, 3, -1, 1, -1, 2, 3, -1}; !slices.Equal(got, want) {
			t.Errorf("followed %v, want %v", got, want)
		}
		for command, answer := range map[string]string{
			"follow nobody at all": "  3  " + name, "follow 40": "No player 40", "team red": "nobody can play", "kill": "no command kill",
			"tv": "/tv seek 3:12", "tv dance": "no command dance", "tv speed NaN": "from 0.05 to 8", "tv speed 0": "from 0.05 to 8",
			"tv seek soon": "Give a time", "tv seek --3": "Give a time", "tv seek 59:00": "no 59:00", "tv live": "not live",
			"tv map 2": "from 1 to 1", "tv watch": "Give a match", "tv watch other": "No such match", "tv list": "#1  the final",
		} {
			c.Ask(command, answer)
		}
		c.Type("tv watch #1")
		c.AwaitMap(2)
	}, file)
}

func TestFlying(t *testing.T) {
	file, source := teamGame(t)
	simulate(t, func(t *testing.T, r *rig) {
		c := r.join(clienttest.Options{Legacy: true})
		play(c, "tv pause", time.Second)
		followed := c.Last().Player
		start := play(c, "team s", time.Second)[0].Player
		if turn := math.Remainder(float64(start.ViewAngles()[1]-followed.ViewAngles()[1]), 360); start.Origin() != followed.Origin() || math.Abs(turn) > 0.01 {
			t.Errorf("the flight begins at %v, turned by %v; the player is at %v", start.Origin(), turn, followed.Origin())
		}
		c.Hold(clienttest.Keys{Forward: 127, Yaw: 16384})
		shown(t, source, play(c, "tv pause", 2*time.Second)[5:]...)
		end := c.Last()
		from, to := start.Origin(), end.Player.Origin()
		x, y, z := float64(to[0]-from[0]), float64(to[1]-from[1]), float64(to[2]-from[2])
		turn := math.Remainder(math.Atan2(y, x)*180/math.Pi-float64(start.ViewAngles()[1])-90, 360)
		if way := math.Sqrt(x*x + y*y + z*z); way < 750 || way > 860 || math.Abs(turn) > 0.1 {
			t.Errorf("flew %.0f units, %.1f degrees off course", way, turn)
		}
		if lag := end.ServerTime - int32(end.Player[msg.PlayerCommandTime]); lag < 0 || lag > 120 {
			t.Errorf("the last move that was made is %d ms old", lag)
		}
	}, file)
}

func TestSeeking(t *testing.T) {
	file, source := teamGame(t)
	simulate(t, func(t *testing.T, r *rig) {
		c := r.join(clienttest.Options{})
		for _, step := range []struct {
			command string
			want    time.Duration
		}{{"tv seek 0:30", 30 * time.Second}, {"tv seek -20", 10500 * time.Millisecond}, {"tv seek +0:10", 21 * time.Second}, {"tv seek 5", 5 * time.Second}} {
			before := len(c.Seen())
			play(c, step.command, 350*time.Millisecond)
			seen := c.Seen()[before:]
			first := slices.IndexFunc(seen, func(s *tvcheck.Seen) bool { return s.Player.ClientNum() == tvcheck.OwnSlot })
			if first < 0 || c.Last().Player.ClientNum() != 0 {
				t.Fatalf("%s did not go by way of another slot, so the client would play the difference as sounds", step.command)
			}
			s := shown(t, source, seen[first:]...)[0]
			if off := (clockOf(s) - step.want).Abs(); off > 150*time.Millisecond {
				t.Errorf("%s led to %v", step.command, clockOf(s))
			}
			for _, e := range seen[first].Entities {
				if e.State[msg.EntityEvent] != 0 || e.State[msg.EntityType] > mod.TypeEvents {
					t.Errorf("%s plays an old event of entity %d", step.command, e.Slot)
				}
			}
			checkScoreboard(t, seen[first].Commands, s)
		}
		checkScoreboard(t, []string{lastScores(c, "score")}, shown(t, source, c.Last())[0])
		c.Ask("tv seek +1000", "The match is over")
		if s := shown(t, source, play(c, "tv seek -1000", 100*time.Millisecond)...)[0]; s.Number > 10 || c.Last().Map != 1 {
			t.Errorf("at frame %d of map %d", s.Number, c.Last().Map)
		}
	}, file)
}

func lastScores(c *clienttest.Client, command string) string {
	c.Ask(command, "scores ")
	line, _, _ := strings.Cut(c.Console()[strings.LastIndex(c.Console(), "scores "):], "\n")
	return line
}

func checkScoreboard(t *testing.T, commands []string, s tvcheck.Shown) {
	t.Helper()
	for _, command := range commands {
		if board, ok := mod.Of(s.Table).ParseScoreboard([]byte(command)); ok {
			for _, line := range board.Lines {
				if line.Score != s.Player(line.Slot).Score() {
					t.Errorf("at frame %d, slot %d has %d on the scoreboard", s.Number, line.Slot, line.Score)
				}
			}
			if len(board.Lines) != s.PlayerCount() || board.Red != text.Int(s.Table.Get(demo.ConfigRedScore)) {
				t.Errorf("at frame %d, the scoreboard is %q", s.Number, command)
			}
			return
		}
	}
	t.Errorf("no scoreboard is among %q", commands)
}

// A player's events come in their state while they are followed, and otherwise in their entity.
func TestNoEventPlaysTwiceAfterASwitch(t *testing.T) {
	file, source := teamGame(t)
	simulate(t, func(t *testing.T, r *rig) {
		c := r.join(clienttest.Options{})
		for range 100 {
			play(c, "follownext", 100*time.Millisecond)
		}
		seen, muted, fresh := c.Seen(), 0, 0
		all := shown(t, source, seen...)
		playedAt := map[int]int{} // by slot: the last frame whose events were played from the player's state
		for i, s := range all {
			muted, playedAt[s.Slot] = muted+s.Muted, s.Number
			for _, e := range seen[i].Entities {
				event := e.State[msg.EntityEvent]
				if at, followed := playedAt[e.Slot]; followed && event != 0 && s.Number-at < 10 {
					since := source.Frames[at:s.Number]
					if !slices.ContainsFunc(since, func(f *tvcheck.Frame) bool {
						return f.Entity(e.Slot) == nil || f.Entity(e.Slot).State[msg.EntityEvent] != event
					}) {
						t.Fatalf("frame %d plays again the event of slot %d from frame %d", s.Number, e.Slot, at)
					}
					fresh++
				}
			}
		}
		if muted < 20 || fresh < 20 {
			t.Errorf("%d events were muted and %d new ones kept, which shows too little", muted, fresh)
		}
	}, file)
}

// position is where a client draws an entity on a straight trajectory.
func position(e *msg.Entity, now int32) (x float32) {
	return e.Vector(msg.EntityPosBase)[0] + e.Vector(msg.EntityPosDelta)[0]*float32(now-int32(e[msg.EntityPosTime]))/1000
}

func TestPauseAndSpeed(t *testing.T) {
	const rocket, linear = 900, 2
	var start int32
	file := capture(t, "restarts", 20*time.Second, 60*time.Second, func(n int, f *demo.Frame) {
		if n == 0 {
			start = f.ServerTime
		}
		e := &f.AddEntity(rocket).State
		e[msg.EntityType], e[msg.EntityPosType], e[msg.EntityPosTime] = mod.TypeMissile, linear, uint32(start)
		e.SetVector(msg.EntityPosDelta, [3]float32{100, 0, 0})
		f.Player(0).SetVector(msg.PlayerOrigin, [3]float32{float32(f.ServerTime-start) / 10, 0, 0})
	})
	source := tvcheck.Load(t, sourceOf(file))
	startClock := clockOf(tvcheck.Shown{Frame: source.Frames[0]})
	simulate(t, func(t *testing.T, r *rig) {
		c := r.join(clienttest.Options{})
		for _, step := range []struct {
			command string
			speed   float64
		}{{"tv pause", 0}, {"tv speed 0.25", 0.25}, {"tv speed 4", 4}, {"tv pause", 0}, {"tv speed 1", 1}} {
			seen := play(c, step.command, 4*time.Second)
			for i, s := range seen[1:] {
				// The player and the rocket both move 100 units in a second of the game.
				before, x := seen[i], s.Player.Origin()[0]
				want := float32(step.speed) * float32(s.ServerTime-before.ServerTime) / 10
				e := s.Entities[len(s.Entities)-1].State
				if math.Abs(float64(x-before.Player.Origin()[0]-want)) > 0.01 || math.Abs(float64(position(e, s.ServerTime+40)-x)-4*step.speed) > 0.15 {
					t.Fatalf("after %s the player went from %v to %v, and the rocket is at %v", step.command, before.Player.Origin()[0], x, position(e, s.ServerTime))
				}
				clock, truth := s.ServerTime-int32(text.Int(s.Table.Get(demo.ConfigLevelStart))), int32(startClock.Milliseconds())+int32(x*10+0.01)
				if clock/1000 != truth/1000 {
					t.Fatalf("after %s the clock shows %d ms at %d ms", step.command, clock, truth)
				}
			}
		}
		shown(t, source, play(c, "", time.Second)...)
	}, file)
}

func TestAutomaticCamera(t *testing.T) {
	const quad = msg.PlayerPowerups + 1
	file := capture(t, "restarts", 20*time.Second, 60*time.Second, func(n int, f *demo.Frame) {
		for slot, e := range f.Entities() {
			if e.State[msg.EntityType] == mod.TypeObituary {
				f.RemoveEntity(slot)
			}
		}
		for _, p := range f.Players() {
			p[quad] = 0
		}
		if n >= 150 && n < 450 {
			f.Player(2)[quad] = math.MaxInt32
		}
		if n >= 300 && n < 400 {
			f.Player(3)[mod.PlayerRedFlag] = math.MaxInt32
		}
		if n >= 700 && n < 705 {
			f.AddEntity(900).State = msg.Entity{msg.EntityType: mod.TypeObituary, msg.EntityOther: 2, msg.EntityOther2: 1}
		}
	})
	source := tvcheck.Load(t, sourceOf(file))
	simulate(t, func(t *testing.T, r *rig) {
		var cuts []string
		last := 0
		for _, s := range shown(t, source, play(r.join(clienttest.Options{}), "tv auto", 30*time.Second)...) {
			if s.Slot != last {
				cuts, last = append(cuts, fmt.Sprintf("%d at %d", s.Slot, s.Number)), s.Slot
			}
		}
		if want := []string{"2 at 150", "3 at 300", "2 at 400", "1 at 579"}; !slices.Equal(cuts, want) {
			t.Errorf("the cuts are %q, want %q", cuts, want)
		}
	}, file)
}

func TestLiveViewersEachHaveTheirOwnPlace(t *testing.T) {
	file, source := teamGame(t)
	synctest.Test(t, func(t *testing.T) {
		began := time.Now().Add(-25 * time.Second)
		r := startRig(t, &shelf{maps: [][]byte{file}, began: began}, DefaultConfig())
		caster, fan := r.join(clienttest.Options{}), r.join(clienttest.Options{})
		behind := func(c *clienttest.Client) time.Duration {
			return time.Since(began) - (shown(t, source, c.Last())[0].Elapsed - source.Frames[0].Elapsed)
		}
		for _, step := range []struct {
			command     string
			least, most float64 // seconds
		}{{"", 1, 3}, {"tv seek -20", 21, 24}, {"tv seek +100", 1, 3}, {"tv seek 0:02", 20, 30}, {"tv live", 1, 3}} {
			play(caster, step.command, 2*time.Second)
			if got := behind(caster).Seconds(); got < step.least || got > step.most {
				t.Errorf("after %q the caster is %.1f s behind", step.command, got)
			}
		}
		play(caster, "tv seek -4", 0)
		play(caster, "tv speed 4", 5*time.Second)
		if got := behind(caster); got > 4*time.Second {
			t.Errorf("fast play has left the caster %v behind", got)
		}
		all := shown(t, source, fan.Seen()...)
		if first, last := all[0].Number, all[len(all)-1].Number; last-first != len(all)-1 || behind(fan) > 3*time.Second {
			t.Errorf("the other viewer got %d of the frames %d to %d, and is %v behind", len(all), first, last, behind(fan))
		}
	})
}

func TestSeriesMovesOn(t *testing.T) {
	first, second := capture(t, "duel", 0, 3*time.Second, nil), capture(t, "ctf-6v6", 0, 3*time.Second, nil)
	source := tvcheck.Load(t, sourceOf(second))
	simulate(t, func(t *testing.T, r *rig) {
		c := r.join(clienttest.Options{Legacy: true})
		c.Type("follow 1")
		c.AwaitText("Next: the final: map " + source.Header.Map + " (OpenArena)")
		if c.Last().Map != 1 {
			t.Error("the map was loaded before it was named")
		}
		c.AwaitMap(2)
		if s := shown(t, source, c.Last())[0]; s.Slot != 1 || s.Number > 5 {
			t.Errorf("the second map begins with slot %d at frame %d", s.Slot, s.Number)
		}
		c.AwaitText("The match is over")
	}, first, second)
}

func TestClientDemos(t *testing.T) {
	watch := func(t *testing.T, file []byte, check func(*clienttest.Client)) {
		simulate(t, func(t *testing.T, r *rig) { check(r.join(clienttest.Options{UserInfo: `\snaps\125`})) }, file)
	}
	t.Run("OpenArena", func(t *testing.T) {
		file := testbed.OpenArenaDemo(t)
		source := tvcheck.Load(t, must(demo.Clip(sourceOf(file), 0, 10*time.Second)))
		watch(t, file, func(c *clienttest.Client) {
			if s := shown(t, source, play(c, "", 4*time.Second)...); s[0].Slot < 0 {
				t.Error("nobody is followed")
			}
			shown(t, source, play(c, "team s", 2*time.Second)...)
		})
	})
	t.Run("CPMA", func(t *testing.T) {
		watch(t, must(os.ReadFile(testbed.HumanDemo(t, "cpma-duel.dm_68"))), func(c *clienttest.Client) {
			s := play(c, "tv seek 2:00", 300*time.Millisecond)[0]
			state := mod.Of(s.Table).State(s.Table)
			if clock := state.Clock(s.ServerTime); clock.Truncate(time.Second) != 2*time.Minute || text.InfoValue(s.Table.Get(demo.ConfigSystemInfo), "fs_game") != "cpma" {
				t.Errorf("the clock shows %v, and the system info is %q", clock, s.Table.Get(demo.ConfigSystemInfo))
			}
			c.Ask("score", "xscores ")
		})
	})
}

func TestCrowdedAndAwkwardRecordings(t *testing.T) {
	for _, name := range []string{"ffa-64", "edges"} {
		t.Run(name, func(t *testing.T) {
			file := capture(t, name, 0, 0, nil)
			simulate(t, func(t *testing.T, r *rig) {
				c := r.join(clienttest.Options{UserInfo: `\rate\250000`})
				if name == "ffa-64" {
					shown(t, tvcheck.Load(t, sourceOf(file)), play(c, "", 700*time.Millisecond)...)
				}
				c.AwaitText("The match is over")
				for _, command := range []string{"tv seek -100", "follow 63", "tv seek -1", "tv speed 0.3", "team s", "tv auto", "tv speed 8", "tv seek 0"} {
					if len(play(c, command, time.Second)) < 5 {
						t.Errorf("few snapshots follow %s", command)
					}
				}
			}, file)
		})
	}
}
