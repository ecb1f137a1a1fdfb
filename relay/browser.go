package relay

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/camera"
	"github.com/q3mvd/mvd/relay/internal/history"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

const (
	// featureTime is how often the library is asked what a viewer with no ticket would get.
	featureTime = 2 * time.Second
	// maxPlayerLines bounds the bytes of the players in a status. Its sender is not proven.
	maxPlayerLines = 600
)

// featured is the match that a viewer with no ticket gets, and so the one that server browsers are shown.
type featured struct {
	asking bool
	asked  time.Duration
	match  *match // or nil
	closed bool   // only a ticket lets a viewer in

	info, status answer
}

// answer is the text before and after the place where a browser's own challenge is repeated.
type answer struct{ head, tail string }

var browserChallenge = regexp.MustCompile(`^[\w.-]{1,32}$`)

func (s *Server) answerBrowser(a answer, challenge string, to netip.AddrPort, now time.Duration) {
	if browserChallenge.MatchString(challenge) {
		a.head += `\challenge\` + challenge
	}
	if packet := netchan.Reply("%s%s", a.head, a.tail); a.head != "" && s.limits.browsers.take(browserRate, len(packet), now) {
		s.write(packet, to)
	}
}

// feature keeps the featured match loaded, and the answers to browsers fresh.
func (s *Server) feature(now time.Duration) {
	f := &s.featured
	if !f.asking && (f.asked == 0 || now-f.asked >= featureTime) {
		f.asking, f.asked = true, max(now, 1)
		ask(s, func(ctx context.Context) (library.Match, error) {
			pass, err := s.library.Admit(ctx, "")
			if err != nil {
				return library.Match{}, err
			}
			return pass.Find(ctx, "")
		}, func(m library.Match, err error) {
			if f.asking, f.closed = false, err != nil && !errors.Is(err, library.ErrNotYet); err == nil {
				f.match = s.openMatch(m)
			} else if f.closed {
				f.match = nil
			}
			s.describe(s.now())
		})
	}
	s.describe(now)
}

// describe makes the answers to browsers, from the frame that a new viewer would begin with or a little after it.
func (s *Server) describe(now time.Duration) {
	f, name := &s.featured, "mvd tv"
	frame := &history.Frame{Table: &history.Table{}}
	if m := f.match; m != nil && m.err == nil {
		m.used, name = now, "mvd tv: "+m.ID
		r := m.recordings[m.firstMap()]
		if r == nil || r.Contents().Err == nil { // one that has failed is let go, and so read again
			r, _ = s.openRecording(m, m.firstMap())
		}
		if r != nil {
			if c := r.Contents(); c.Ready() && m.Live {
				frame = new(history.Cursor).Frame(c, len(c.Entries)-1)
			} else if c.Ready() {
				frame = new(history.Cursor).Frame(c, 0)
			}
		}
	}
	players, lines := playerLines(frame)
	server, protocol, folder := frame.Table.Get(demo.ConfigServerInfo), 68, ""
	if m := frame.Table.Mod; m != nil {
		if folder = camera.Folder(frame.Table); m.Name == "OpenArena" {
			protocol = 71
		}
	}
	needsTicket := 0
	if f.closed {
		needsTicket = 1
	}
	gameType, room := text.Int(text.InfoValue(server, "g_gametype")), players+max(s.config.MaxViewers-len(s.viewers), 0)
	both := infoString("protocol", protocol, "mapname", text.InfoValue(server, "mapname"), "sv_maxclients", min(room, msg.MaxClients),
		"g_needpass", needsTicket, "viewers", len(s.viewers))
	f.info = answer{head: "infoResponse\n" + both + infoString("hostname", name, "clients", players, "gametype", gameType, "pure", 0, "game", folder)}
	f.status = answer{"statusResponse\n" + both + infoString("sv_hostname", name, "g_gametype", gameType, "gamename", text.InfoValue(server, "gamename")), "\n" + lines}
}

// playerLines counts the players, and returns a line of a status for as many as there is room for.
func playerLines(f *history.Frame) (count int, lines string) {
	for slot := range msg.MaxClients {
		info, score := f.Table.Get(demo.ConfigPlayers+slot), 0
		if len(info) == 0 || demo.Team(text.Int(text.InfoValue(info, "t"))) == demo.TeamSpectator {
			continue
		}
		if p := f.Player(slot); p != nil && !p.Following() {
			score = p.Score()
		}
		line := fmt.Sprintf("%d 0 \"%.36s\"\n", score, camera.Quotable(text.InfoValue(info, "n")))
		if count++; len(lines)+len(line) <= maxPlayerLines {
			lines += line
		}
	}
	return count, lines
}

// infoString joins keys and values, and leaves out those that are empty.
func infoString(pairs ...any) (info string) {
	for i := 0; i < len(pairs); i += 2 {
		if value := strings.NewReplacer(`\`, "/", ";", ",").Replace(camera.Quotable(fmt.Sprint(pairs[i+1]))); value != "" {
			info += fmt.Sprintf(`\%s\%.48s`, pairs[i], value)
		}
	}
	return info
}
