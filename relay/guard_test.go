package relay

import (
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/relay/internal/clienttest"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

const mark = "\xff\xff\xff\xff"

func TestRecordingCannotSteerTheClient(t *testing.T) {
	steering := []string{
		`stuff "quit"`, ` STUFF quit`, `"stuff" quit`, `/**/stuff quit`, "rec x", "ss x", "disconnect", "clientLevelShot", `cs 1 "\sv_pure\1"`,
		`bcs0 1 "x"`, "mappage 0 a;quit", `team "all"`, "customvotes a", "unheardOf",
	}
	for folder, want := range map[string]string{"cpma": "cpma", "../../x": "", "..": "", "c:evil": "", "baseoa": ""} {
		file := capture(t, "duel", 0, 3*time.Second, func(n int, f *demo.Frame) {
			if n%30 == 0 {
				info := `\sv_pure\1\sv_cheats\1\timescale\9\sv_referencedPakNames\x\fs_game\` + folder
				f.Configstrings = append(f.Configstrings, demo.Configstring{Index: demo.ConfigSystemInfo, Value: []byte(info)})
				const locks = `VideoFlags\7\mapname\oa_dm5\gamename\baseoa\videoflags\4`
				f.Configstrings = append(f.Configstrings, demo.Configstring{Index: demo.ConfigServerInfo, Value: []byte(locks)})
				for _, command := range append(steering, `print "harmless"`) {
					f.Commands = append(f.Commands, demo.Command{Target: demo.Everyone, Text: []byte(command)})
				}
			}
		})
		simulate(t, func(t *testing.T, r *rig) {
			c := r.join(clienttest.Options{})
			c.AwaitText("The match is over")
			for _, s := range c.Seen() {
				for _, command := range s.Commands {
					if verb := text.Verb(command); !strings.Contains(" print scores tinfo chat respawn ", " "+verb+" ") {
						t.Errorf("the client got %q", command)
					}
				}
				if got := string(s.Table.Get(demo.ConfigServerInfo)); got != `\mapname\oa_dm5\gamename\baseoa` {
					t.Fatalf("the server info is %q", got)
				}
				for key, value := range text.Info(s.Table.Get(demo.ConfigSystemInfo)) {
					if value != "0" && key != "sv_serverid" && (key != "fs_game" || value != want) {
						t.Fatalf("the system info has %s %s", key, value)
					}
				}
			}
			info := c.Last().Table.Get(demo.ConfigSystemInfo)
			if !strings.Contains(c.Console(), "harmless") || text.InfoValue(info, "fs_game") != want || text.InfoValue(info, "sv_pure") != "0" {
				t.Errorf("with %s, the system info is %q and the console %q", folder, info, c.Console())
			}
		}, file)
	}
}

func TestChatNeverReachesALongerDelay(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		caster := r.join(clienttest.Options{UserInfo: `\name\Caster\password\0s`})
		ann, bob := r.join(clienttest.Options{UserInfo: `\name\Ann\password\90s`}), r.join(clienttest.Options{UserInfo: `\name\Bob\password\90s`})
		caster.Ask("say red wins", "Caster^7: ^5red wins")
		caster.Ask("say_team red wins again", "again")
		ann.Type("userinfo \"\\name\\An\nnie\"")
		ann.Type("say \"who\nwins\"")
		bob.AwaitText(`chat "^5tv ^7Annie^7: ^5whowins"` + "\n")
		caster.AwaitText("whowins")
		for range 20 {
			bob.Type("say spam")
		}
		bob.AwaitText("too fast")
		time.Sleep(time.Second)
		if got := ann.Console(); strings.Contains(got, "red wins") || strings.Count(got, "spam") != chatRate.burst {
			t.Errorf("Ann's console is %q", got)
		}
	}, capture(t, "duel", 0, 0, nil))
}

func TestRateAndSnaps(t *testing.T) {
	file, source := teamGame(t)
	simulate(t, func(t *testing.T, r *rig) {
		slow, narrow := r.join(clienttest.Options{UserInfo: `\snaps\20`}), r.join(clienttest.Options{UserInfo: `\rate\2500`})
		time.Sleep(5 * time.Second)
		_, before, _ := narrow.Counts()
		seen := play(slow, "", 10*time.Second)
		_, after, _ := narrow.Counts()
		if len(seen) < 198 || len(seen) > 202 || after-before > 25_500 || after-before < 18_000 {
			t.Errorf("in 10 s, snaps 20 gave %d snapshots and rate 2500 gave %d bytes", len(seen), after-before)
		}
		shown(t, source, append(slow.Seen(), narrow.Seen()...)...)
		if got := len(play(slow, `userinfo "\snaps\5"`, 10*time.Second)); got < 49 || got > 51 {
			t.Errorf("in 10 s, snaps 5 gave %d snapshots", got)
		}
	}, file)
}

// request sends a request, and returns the answers.
func request(p *port, line string) (answers []string) {
	must(p.Write([]byte(mark + line)))
	return collect(p)
}

func collect(p *port) (answers []string) {
	time.Sleep(100 * time.Millisecond)
	for len(p.inbox) > 0 {
		answers = append(answers, strings.TrimPrefix(string((<-p.inbox).data), mark))
	}
	return answers
}

func connectLine(protocol int, challenge string) string {
	return "connect " + string(netchan.Compress(fmt.Appendf(nil, `"\protocol\%d\qport\1\challenge\%s"`, protocol, challenge)))
}

func TestUnprovenAddressGetsLittle(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		time.Sleep(2 * time.Second)
		p := r.port("192.0.2.7")
		challenge := text.Words(request(p, "getchallenge 5")[0])[1]
		for _, line := range []string{"", "rcon x status", "connect", "connect \x00", "getservers"} {
			if got := request(p, line); got != nil {
				t.Errorf("%q got %q", line, got)
			}
		}
		again := []string{"print\nType /reconnect to try again.\n"}
		if got := request(r.port("192.0.2.8"), connectLine(71, challenge)); !slices.Equal(got, again) || r.Viewers() != 0 {
			t.Errorf("another address's challenge got %q", got)
		}
		if got := request(p, connectLine(43, challenge)); len(got) != 1 || !strings.Contains(got[0], "68 and 71") {
			t.Errorf("an old protocol got %q", got)
		}
		status := request(p, "getstatus "+strings.Repeat("x", 1000))[0]
		if len(status) > 900 || text.InfoValue(strings.Split(status, "\n")[1], "mapname") == "" || strings.Count(status, "\"\n") < 16 {
			t.Errorf("the status of 64 players is %q", status)
		}
		if info := request(p, "getinfo abc")[0]; !strings.Contains(info, `\clients\64\`) || !strings.HasSuffix(info, `\challenge\abc`) {
			t.Errorf("the info is %q", info)
		}
		time.Sleep(2 * challengeTime)
		if got := request(p, connectLine(71, challenge)); !slices.Equal(got, again) {
			t.Errorf("an old challenge got %q", got)
		}

		for range 100 {
			must(p.Write([]byte(mark + "getchallenge")))
		}
		if got := len(collect(p)); got > requestRate.burst || got < requestRate.burst-1 {
			t.Errorf("a flood from one address got %d answers", got)
		}
		var crowd []*port
		for i := range 200 {
			crowd = append(crowd, r.port(fmt.Sprint("198.51.100.", i)))
			must(crowd[i].Write([]byte(mark + "getstatus")))
		}
		size := len(strings.Join(collect(crowd[0]), ""))
		for _, p := range crowd {
			size += len(p.inbox) * len(status)
		}
		if size > browserRate.burst+1000 || size < browserRate.burst/2 {
			t.Errorf("a flood from many addresses got %d bytes", size)
		}
	}, capture(t, "ffa-64", 0, 0, nil))
}

func TestViewersAreCapped(t *testing.T) {
	file := capture(t, "duel", 0, 0, nil)
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, &shelf{maps: [][]byte{file}}, Config{MaxViewers: 3, MaxPerAddress: 2, MaxMemory: 1 << 30})
		start := func(ip, info string) *clienttest.Client {
			return clienttest.Start(t, r.port(ip), clienttest.Options{UserInfo: info})
		}
		start("192.0.2.9", `\password\wrong`).AwaitText("That is no ticket.")
		first := start("2001:db8::1", "")
		first.AwaitMap(1)
		start("2001:db8::2", "").AwaitMap(1)
		third := start("2001:db8::3", "")
		third.AwaitText("only 2 viewers from one address")
		third.Silence(true)
		start("192.0.2.3", "").AwaitMap(1)
		fourth := start("192.0.2.4", "")
		fourth.AwaitText("The relay is full.")
		first.Type("disconnect")
		fourth.AwaitMap(1)
	})
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestSilentViewerCostsLittleAndIsDropped(t *testing.T) {
	line := []byte(`print "` + strings.Repeat("x", 900) + `"`)
	file := capture(t, "restarts", 20*time.Second, 100*time.Second, func(n int, f *demo.Frame) {
		for range min(n/100, 2) {
			f.Commands = append(f.Commands, demo.Command{Target: demo.Everyone, Text: line})
		}
	})
	simulate(t, func(t *testing.T, r *rig) {
		c := clienttest.Start(t, r.port("192.0.2.2"), clienttest.Options{Count: true})
		testbed.Eventually(t, "snapshots", func() bool { n, _, _ := c.Counts(); return n > 10 })
		c.Silence(true)
		time.Sleep(5 * time.Second)
		before, _, _ := c.Counts()
		heap := heapInUse()
		time.Sleep(30 * time.Second)
		if after, _, _ := c.Counts(); after-before > 31 || heapInUse()-heap > 1<<20 {
			t.Errorf("30 s of silence cost %d snapshots and %d bytes", after-before, heapInUse()-heap)
		}
		c.Silence(false)
		time.Sleep(3 * time.Second)
		if after, _, _ := c.Counts(); after-before < 45 {
			t.Errorf("the viewer has not come back")
		}
		c.Silence(true)
		c.AwaitText("timed out")
		if r.Viewers() != 0 {
			t.Error("the viewer is still there")
		}
	}, file)
}

func TestViewersAreToldWhyTheyLeave(t *testing.T) {
	file := capture(t, "duel", 0, 0, nil)
	synctest.Test(t, func(t *testing.T) {
		damaged := slices.Clone(file)
		damaged[len(damaged)/2]++
		lib := &shelf{maps: [][]byte{file, damaged}}
		r := startRig(t, lib, DefaultConfig())
		c := r.join(clienttest.Options{Legacy: true})
		c.Type("tv map 2")
		c.AwaitText("The recording cannot be read.")
		lib.deleted.Store(true)
		c.AwaitText(`disconnect "the match is gone"`)
		lib.deleted.Store(false)
		c = r.join(clienttest.Options{})
		r.stop()
		c.AwaitText(`disconnect "the relay has stopped"`)
	})
}

func TestRecordingsStayWithinTheirMemory(t *testing.T) {
	file, _ := teamGame(t)
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, &shelf{maps: [][]byte{file}, began: time.Now()}, Config{MaxViewers: 9, MaxPerAddress: 9, MaxMemory: 200_000})
		r.join(clienttest.Options{}).AwaitText("no memory for the rest")
		clienttest.Start(t, r.port("192.0.2.3"), clienttest.Options{UserInfo: `\password\1s`}).AwaitText("Too many matches")
	})
}

// nowhere is a socket that loses everything.
type nowhere struct{ socket }

func (nowhere) WriteToUDPAddrPort(p []byte, _ netip.AddrPort) (int, error) {
	if len(p) > netchan.MaxPacket {
		panic("a packet is too long")
	}
	return len(p), nil
}

func FuzzRequest(f *testing.F) {
	for _, line := range []string{"getchallenge 1 Quake3Arena", "getinfo x", "getstatus\n", connectLine(68, "5")} {
		f.Add([]byte(mark + line))
	}
	f.Add([]byte("\x01\x00\x00\x00\x01\x00\xaa\xaa"))
	s := newServer(nowhere{}, nil, DefaultConfig(), nil)
	s.describe(0)
	f.Fuzz(func(t *testing.T, packet []byte) {
		s.log, s.started = strictLog(t), s.started.Add(-time.Second) // the limits have had a rest
		s.receive(packet, relayAddr)
		if len(s.viewers) > 0 {
			t.Error("a client got in without a challenge")
		}
	})
}

// FuzzCommands has a viewer type any lines. Time must go on rising, and every snapshot must be one that a client can read.
func FuzzCommands(f *testing.F) {
	f.Add("tv seek -10\ntv speed .05\nteam s\ntv seek +99999999h\nsay \"%s\xff\nfollow ^1\ntv watch #0\ntv map 1")
	f.Add("tv pause\ntv auto\nuserinfo \\snaps\\-1\\rate\\1e99\ntv list\ntv seek 0:01\ntv speed 8\n" + strings.Repeat("say "+strings.Repeat("x", 900)+"\n", 3))
	file := capture(f, "duel", 0, time.Second, nil)
	f.Fuzz(func(t *testing.T, lines string) {
		simulate(t, func(t *testing.T, r *rig) {
			c := r.join(clienttest.Options{Legacy: len(lines)%2 == 0})
			for i, line := range strings.SplitN(strings.ReplaceAll(lines, "\x00", ""), "\n", 12) {
				if c.Type(line[:min(len(line), 1023)]); i%3 == 0 {
					time.Sleep(60 * time.Millisecond)
				}
			}
			time.Sleep(200 * time.Millisecond)
		}, file)
	})
}
