package relay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/relay/internal/camera"
	"github.com/q3mvd/mvd/relay/internal/history"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

// How long a client may be silent. It says nothing while it loads a map.
const waitingTimeout, playingTimeout, loadingTimeout = 10 * time.Second, 40 * time.Second, 2 * time.Minute

// state is how far a viewer has come. From leaving it goes back to loading.
type state uint8

const (
	waiting  state = iota // for the library, and for the first recording
	accepted              // and the client's first message is awaited
	loading               // the game state has been sent
	playing
	leaving // for another map, once the client has run its commands
	gone
)

// client names a viewer in each packet. The port is no part of it, since a router may change that.
type client struct {
	ip    netip.Addr
	qport uint16
}

type viewer struct {
	client    client
	addr      netip.AddrPort
	challenge int32
	password  string // that it connected with
	state     state
	since     time.Duration // when it connected, began to load, or began to leave
	heard     time.Duration
	pass      library.Pass
	asking    bool // a call of the library is under way

	name     string
	rate     int           // bytes a second
	interval time.Duration // between two snapshots

	channel *netchan.Channel
	camera  *camera.Camera
	current *program
	next    *program // what the viewer goes to as soon as it is ready, or nil
	greeted bool
	listed  []string // the ids of the last list
	// At the end of a map, the viewer is told so once, and sent to the next one once.
	toldEnd, sentOn bool

	gamestate       *message.Gamestate // while it is loading
	gamestateNumber int32              // of the message that last had it
	entered         time.Duration      // when the client's time was camera.Start

	due      time.Duration // when to serve it next
	earliest time.Duration // for its next snapshot, by its snaps
	free     time.Duration // when its rate allows the next packet

	packets, commands, lookups, chat bucket
}

// program is one map of a match.
type program struct {
	match     *match
	number    int        // or 0 while the match has no map
	recording *recording // nil until it is opened
	live      bool       // the viewer begins at its newest play
}

func (p *program) use(now time.Duration) {
	if p != nil {
		if p.match.used = now; p.recording != nil {
			p.recording.used = now
		}
	}
}

// title names the match, the map and the mod, so that a viewer whose client lacks one knows what to install.
func (p *program) title() string {
	table := new(history.Cursor).Frame(p.recording.Contents(), 0).Table
	server := table.Get(demo.ConfigServerInfo)
	game := cmp.Or(table.Mod.Name, text.InfoValue(server, "gamename"), "an unknown mod")
	if folder := camera.Folder(table); folder != "" {
		game += ", folder " + folder
	}
	return fmt.Sprintf("%.128s: map %.64s (%.80s)", p.match.ID, text.InfoValue(server, "mapname"), game)
}

func (v *viewer) setUserInfo(info string) {
	number := func(key string, usual, least, most int) int {
		return min(max(cmp.Or(text.Int(text.InfoValue(info, key)), usual), least), most)
	}
	v.name = cmp.Or(strings.TrimSpace(fmt.Sprintf("%.32s", camera.Quotable(text.InfoValue(info, "name")))), "a viewer")
	v.rate = number("rate", 25_000, 1000, 250_000)
	v.interval = time.Duration(1000/number("snaps", 20, 1, 125)) * time.Millisecond
}

// clock returns the client's time.
func (v *viewer) clock(now time.Duration) int32 {
	return camera.Start + int32((now - v.entered).Milliseconds())
}

// timeOf undoes clock.
func (v *viewer) timeOf(clock int32) time.Duration {
	return v.entered + time.Duration(clock-camera.Start)*time.Millisecond
}

// hear takes a packet of a viewer's channel.
func (s *Server) hear(v *viewer, packet []byte, from netip.AddrPort, now time.Duration) {
	in := &s.input
	if v.channel == nil || !v.packets.take(packetRate, 1, now) || !v.channel.Receive(packet, in) {
		return
	}
	v.addr, v.heard = from, now
	for _, command := range in.Commands {
		s.command(v, command, now)
	}
	switch {
	case v.state == gone:
	case v.state == accepted:
		s.loadNext(v, now)
	case v.state != loading:
		v.camera.Receive(in, v.clock(now))
	case in.HasGamestate && len(in.Moves) > 0:
		s.enter(v, now)
	case !in.HasGamestate && v.gamestateNumber != 0 && in.LastMessage > v.gamestateNumber:
		v.gamestateNumber = 0 // it was lost
		s.hurry(v)
	}
}

// watch sends a viewer to a match.
func (s *Server) watch(v *viewer, found library.Match) {
	m := s.openMatch(found)
	v.next = &program{match: m, live: m.Live}
	s.hurry(v)
}

// prepare opens what a viewer goes to next, and reports whether it is ready.
func (s *Server) prepare(v *viewer) bool {
	p := v.next
	err := p.match.err
	if p.number = cmp.Or(p.number, p.match.firstMap()); err == nil && p.recording == nil {
		p.recording, err = s.openRecording(p.match, p.number)
	}
	if err == nil && p.recording == nil && !p.match.Live {
		err = errors.New("nothing was recorded of this match")
	}
	if err == nil && p.recording != nil {
		c := p.recording.Contents()
		if c.Ready() || !c.Ended {
			return c.Ready()
		}
		if err = cmp.Or(c.Err, errors.New("this map has no frames")); c.Err != nil && p.match.recordings[p.number] == p.recording {
			p.recording.stop(nil)
			delete(p.match.recordings, p.number) // so that the next viewer tries again
		}
	}
	if err != nil && v.state == waiting {
		s.drop(v, err.Error())
	} else if err != nil {
		v.next = nil
		v.camera.Print(sentence(err))
	}
	return false
}

// moveOn is for a viewer who has played all of a recording.
func (s *Server) moveOn(v *viewer) {
	p := v.current
	switch later := p.match.Maps[p.match.place(p.number)+1:]; {
	case v.sentOn:
	case len(later) > 0 && len(later) < len(p.match.Maps):
		v.next, v.sentOn = &program{match: p.match, number: later[0].Number, live: v.camera.Live()}, true
	case v.toldEnd:
	case p.recording.Contents().Err != nil:
		v.camera.Print(sentence(p.recording.Contents().Err))
		v.toldEnd = true
	case !p.match.Live:
		v.camera.Print("The match is over. /tv seek -30 goes back, and /tv list has other matches.")
		v.toldEnd = true
	}
}

// loadNext makes the game state of the program that is ready.
func (s *Server) loadNext(v *viewer, now time.Duration) {
	v.current, v.next, v.toldEnd, v.sentOn = v.next, nil, false, false
	v.gamestate, v.gamestateNumber = v.camera.Load(&v.current.recording.Recording, v.current.live, v.channel.NewServerID()), 0
	v.state, v.since = loading, now
	s.hurry(v)
}

// enter is for a client that has loaded the map.
func (s *Server) enter(v *viewer, now time.Duration) {
	v.state, v.gamestate, v.entered, v.earliest = playing, nil, now, now
	v.camera.Enter()
	if !v.greeted {
		v.greeted = true
		v.camera.Print("^3" + v.current.title() + "\n^3Fire to follow the next player. /tv lists the commands.")
		if notice := v.pass.Notice(); notice != "" {
			v.camera.Print("^3" + notice)
		}
	}
	s.hurry(v)
}

// drop sends a viewer away.
func (s *Server) drop(v *viewer, reason string) {
	if v.state == gone {
		return
	}
	defer s.remove(v)
	s.tell(v.addr, sentence(errors.New(reason)))
	if v.state < loading {
		return
	}
	const copies = 4 // since nothing repeats a lost one
	for range copies {
		m := message.Message{Acknowledged: v.channel.LastCommand()}
		v.camera.Farewell(&m, v.channel.Next(), reason, &s.scratch)
		for s.transmit(v, m.Append(s.message[:0]), m.Commands, 0); v.channel.Busy(); {
			s.write(v.channel.SendMore(s.packet[:0]), v.addr)
		}
	}
}

// remove forgets a viewer without a word. It stays in the list for now, since the caller may be going through that.
func (s *Server) remove(v *viewer) {
	if v.state != gone {
		v.state, v.due = gone, math.MaxInt64
		delete(s.byClient, v.client)
	}
}

func (s *Server) forgetGone() {
	s.viewers = slices.DeleteFunc(s.viewers, func(v *viewer) bool { return v.state == gone })
}

// sweepViewers drops those who are silent or may no longer watch, and notes what the others use.
func (s *Server) sweepViewers(now time.Duration) {
	defer s.survive(nil)
	timeouts := [...]time.Duration{waiting: waitingTimeout, accepted: waitingTimeout, loading: loadingTimeout, playing: playingTimeout, leaving: playingTimeout, gone: 0}
	for _, v := range s.viewers {
		var err error
		if v.pass != nil {
			err = v.pass.Check()
		}
		if err == nil && v.current != nil {
			err = v.current.match.err
		}
		if now-v.heard > timeouts[v.state] {
			err = errors.New("the connection timed out")
		}
		if err != nil {
			s.drop(v, err.Error())
			continue
		}
		v.current.use(now)
		v.next.use(now)
	}
	s.forgetGone()
}
