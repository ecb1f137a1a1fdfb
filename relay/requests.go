package relay

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/relay/internal/camera"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

const (
	// A challenge is good for between one and two of these.
	challengeTime = 30 * time.Second
	// repeatTime is how late the copy of a connect request may come. After that, the client is connecting anew.
	repeatTime = 2 * time.Second

	oldestProtocol, newestProtocol = 66, 71
)

// request answers a packet from outside any channel.
func (s *Server) request(packet []byte, from netip.AddrPort, now time.Duration) {
	if !s.limits.allow(from.Addr(), now) || netchan.IsConnect(packet) && !s.limits.connects.take(connectRate, 1, now) {
		return
	}
	switch verb, argument := netchan.ReadRequest(packet); strings.ToLower(verb) {
	case "getchallenge":
		// A client that cannot speak ioquake3's dialect ignores the last two numbers.
		s.write(netchan.Reply("challengeResponse %d %d %d", s.challenge(from, now), text.Int(argument), newestProtocol), from)
	case "connect":
		s.connect(argument, from, now)
	case "getinfo":
		s.answerBrowser(s.featured.info, argument, from, now)
	case "getstatus":
		s.answerBrowser(s.featured.status, argument, from, now)
	}
}

// challenge returns the number with which a client proves that it receives at its address. The relay keeps nothing until then.
func (s *Server) challenge(to netip.AddrPort, now time.Duration) int32 {
	mac := hmac.New(sha256.New, []byte(s.secret))
	fmt.Fprint(mac, to, " ", int64((now+challengeTime)/challengeTime))
	return int32(binary.LittleEndian.Uint32(mac.Sum(nil)) >> 1)
}

// tell shows a line on the screen of a client that is connecting or loading.
func (s *Server) tell(to netip.AddrPort, line string) {
	s.write(netchan.Reply("print\n%.300s\n", camera.Quotable(line)), to)
}

// connect takes a connect request. A client repeats that every three seconds until it is let in.
func (s *Server) connect(userInfo string, from netip.AddrPort, now time.Duration) {
	number := func(key string) int { return text.Int(text.InfoValue(userInfo, key)) }
	id, challenge := client{from.Addr(), uint16(number("qport"))}, int32(number("challenge"))
	password := text.InfoValue(userInfo, "password")
	if v := s.byClient[id]; v != nil && v.challenge == challenge && v.addr == from && v.password == password &&
		(v.state <= accepted || now-v.since < repeatTime) {
		s.connectAgain(v, now)
		return
	}
	if challenge != s.challenge(from, now) && challenge != s.challenge(from, now-challengeTime) {
		if challenge != 0 { // a client that was kept out for a while does not ask for a new one by itself
			s.tell(from, "Type /reconnect to try again.")
		}
		return
	}
	if protocol := number("protocol"); protocol < oldestProtocol || protocol > newestProtocol {
		s.tell(from, "This relay speaks protocols 68 and 71, and your client "+strconv.Itoa(protocol)+".")
		return
	}
	all, neighbours := 0, 0
	for _, v := range s.viewers {
		if v.client == id || v.addr == from {
			s.remove(v) // the client has begun anew
		}
		if v.state != gone {
			if all++; subscriber(v.addr.Addr()) == subscriber(from.Addr()) {
				neighbours++
			}
		}
	}
	switch {
	case all >= s.config.MaxViewers:
		s.tell(from, "The relay is full.")
	case neighbours >= s.config.MaxPerAddress:
		s.tell(from, fmt.Sprintf("The relay takes only %d viewers from one address.", s.config.MaxPerAddress))
	default:
		s.forgetGone()
		v := &viewer{client: id, addr: from, challenge: challenge, password: password, heard: now, since: now}
		v.setUserInfo(userInfo)
		s.viewers, s.byClient[id] = append(s.viewers, v), v
		s.admit(v)
	}
}

func (s *Server) connectAgain(v *viewer, now time.Duration) {
	switch v.heard = now; {
	case v.state == accepted:
		s.accept(v)
	case v.state != waiting || v.asking:
	case v.next != nil:
		s.tell(v.addr, "Waiting for "+v.next.match.ID+".")
	default:
		s.admit(v)
	}
}

// admit asks the library whether a new viewer may come in, and what they watch first.
func (s *Server) admit(v *viewer) {
	v.asking = true
	pass := v.pass
	ask(s, func(ctx context.Context) (_ library.Match, err error) {
		if pass == nil {
			if pass, err = s.library.Admit(ctx, v.password); err != nil {
				return library.Match{}, err
			}
		}
		return pass.Find(ctx, "")
	}, func(m library.Match, err error) {
		if v.asking, v.pass = false, pass; v.state == gone {
			return
		}
		switch {
		case errors.Is(err, library.ErrNotYet):
			s.tell(v.addr, sentence(err))
		case err != nil:
			s.drop(v, err.Error())
		default:
			s.watch(v, m)
		}
	})
}

// accept lets a viewer in whose first recording is ready.
func (s *Server) accept(v *viewer) {
	if v.state == waiting {
		v.state, v.channel, v.camera = accepted, netchan.NewChannel(v.challenge), camera.New()
	}
	s.tell(v.addr, v.next.title())
	s.write(netchan.Reply("connectResponse %d", v.challenge), v.addr)
}

// sentence returns an error as a viewer is shown it.
func sentence(err error) string {
	first, rest, _ := strings.Cut(err.Error(), "\n")
	if first != "" {
		first = strings.ToUpper(first[:1]) + first[1:]
	}
	if !strings.HasSuffix(first, ":") {
		first += "."
	}
	return strings.TrimSuffix(first+"\n"+rest, "\n")
}
