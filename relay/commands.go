package relay

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/relay/internal/camera"
)

const help = `^3Fire^7, ^3/follownext^7, ^3/followprev^7  follow another player
^3/follow NAME^7 or ^3SLOT^7             follow that player
^3/team s^7                          fly freely
^3/tv auto^7                         follow the action
^3/tv pause^7                        pause, or go on
^3/tv speed 0.25^7                   play slower or faster
^3/tv seek 3:12^7, ^3-10^7 or ^3+10^7        go to a time on the clock, or jump
^3/tv live^7                         go back to the newest play
^3/tv map N^7                        go to another map of this match
^3/tv list^7, ^3/tv watch MATCH^7        list the matches, and watch another
^3/say TEXT^7                        chat with the other viewers`

const (
	slowest, fastest = 0.05, 8
	maxListed        = 15
	maxChat          = 110 // bytes; a client cuts the whole line at 150
)

var errTooFast = errors.New("that was too fast: wait a moment")

// command runs what a client has sent.
func (s *Server) command(v *viewer, line []byte, now time.Duration) {
	words := append(text.Words(line), "")
	verb, rest := strings.ToLower(words[0]), strings.TrimSpace(strings.Join(words[1:], " "))
	switch {
	case verb == "disconnect":
		s.remove(v)
	case verb == "userinfo":
		v.setUserInfo(rest)
	case v.state == playing && v.commands.take(commandRate, 1, now):
		if err := s.run(v, verb, rest, now); err != nil {
			v.camera.Print(sentence(err))
		}
	}
}

func (s *Server) run(v *viewer, verb, rest string, now time.Duration) error {
	switch c := v.camera; verb {
	case "score":
		c.SendScores()
	case "follownext":
		c.Cycle(1)
	case "followprev":
		c.Cycle(-1)
	case "follow":
		if rest != "" {
			return c.Follow(rest)
		}
		c.Fly() // as in the game
	case "team":
		if rest == "" || !strings.HasPrefix("spectator", strings.ToLower(rest)) {
			return errors.New("this is a relay, where nobody can play: /team s flies freely")
		}
		c.Fly()
	case "say", "say_team":
		return s.say(v, rest, now)
	case "tv":
		verb, rest, _ = strings.Cut(rest, " ")
		return s.runTV(v, strings.ToLower(verb), rest, now)
	case "cp", "vdr", "donedl", "acc": // a client sends these by itself
	default:
		return fmt.Errorf("a relay has no command %.32s: /tv lists those that it has", verb)
	}
	return nil
}

func (s *Server) runTV(v *viewer, verb, rest string, now time.Duration) error {
	switch c := v.camera; verb {
	case "", "help":
		c.Print("^3" + v.current.title() + ", at " + c.Clock() + "\n" + help)
	case "auto":
		c.Auto()
		c.Print("Following the action.")
	case "pause":
		if c.Pause(!c.Paused()); c.Paused() {
			c.Print("Paused at " + c.Clock() + ". /tv pause goes on.")
		}
	case "speed":
		speed, err := strconv.ParseFloat(rest, 64)
		if err != nil || !(speed >= slowest && speed <= fastest) {
			return fmt.Errorf("give a speed from %v to %v, as in /tv speed 0.25", slowest, fastest)
		}
		c.SetSpeed(speed)
	case "seek":
		return seek(c, rest)
	case "live":
		return goLive(v)
	case "map":
		return goToMap(v, rest)
	case "list":
		return lookUp(s, v, now, v.pass.List, v.printList)
	case "watch":
		return s.runWatch(v, rest, now)
	default:
		return fmt.Errorf("/tv has no command %.32s: /tv alone lists those that it has", verb)
	}
	return nil
}

func seek(c *camera.Camera, to string) error {
	amount := strings.TrimLeft(to, "+-")
	d, err := export.ParseTime(amount)
	switch sign := to[:len(to)-len(amount)]; {
	case err != nil || len(sign) > 1:
		return errors.New("give a time on the clock or a jump, as in /tv seek 3:12 and /tv seek -10")
	case sign == "-":
		c.Skip(-d)
	case sign == "+":
		c.Skip(d)
	default:
		if err := c.Seek(d); err != nil {
			return err
		}
	}
	c.Print("At " + c.Clock() + ".")
	return nil
}

func goLive(v *viewer) error {
	m := v.current.match
	switch {
	case !m.Live:
		return errors.New("this match is not live")
	case m.firstMap() != v.current.number:
		v.next = &program{match: m, live: true}
	default:
		v.next = nil
		v.camera.GoLive()
	}
	return nil
}

func goToMap(v *viewer, which string) error {
	m := v.current.match
	if n, err := strconv.Atoi(which); err == nil && n >= 1 && n <= len(m.Maps) {
		v.next = &program{match: m, number: m.Maps[n-1].Number}
		return nil
	}
	var list strings.Builder
	for i, listed := range m.Maps[:min(len(m.Maps), maxListed)] {
		fmt.Fprintf(&list, "\n%3d  %.64s", i+1, listed.Name)
	}
	return fmt.Errorf("give a map's number, from 1 to %d:%s", len(m.Maps), &list)
}

// lookUp asks the library for a viewer, who has at most one such call under way.
func lookUp[T any](s *Server, v *viewer, now time.Duration, call func(context.Context) (T, error), then func(T)) error {
	if v.asking || !v.lookups.take(lookupRate, 1, now) {
		return errTooFast
	}
	v.asking = true
	ask(s, call, func(result T, err error) {
		switch v.asking = false; {
		case v.state != playing:
		case err != nil:
			v.camera.Print(sentence(err))
		default:
			then(result)
		}
	})
	return nil
}

func (v *viewer) printList(matches []library.Match) {
	v.listed = nil
	for i, m := range matches[:min(len(matches), maxListed)] {
		v.listed = append(v.listed, m.ID)
		state, names := "", make([]string, len(m.Maps))
		if m.Live {
			state = "^2live^7"
		}
		for i, listed := range m.Maps {
			names[i] = listed.Name
		}
		v.camera.Print(fmt.Sprintf("#%-2d %s^7  %.60s  %s", i+1, camera.Quotable(m.ID), camera.Quotable(strings.Join(names, ", ")), state))
	}
	v.camera.Print("^3/tv watch MATCH^7 or ^3/tv watch #1^7 goes to one.")
}

func (s *Server) runWatch(v *viewer, id string, now time.Duration) error {
	if id == "" {
		return errors.New("give a match from /tv list, as in /tv watch #1")
	}
	if n, err := strconv.Atoi(id[1:]); id[0] == '#' && err == nil && n >= 1 && n <= len(v.listed) {
		id = v.listed[n-1]
	}
	pass := v.pass
	return lookUp(s, v, now, func(ctx context.Context) (library.Match, error) { return pass.Find(ctx, id) }, func(m library.Match) {
		v.camera.Print("Waiting for " + camera.Quotable(m.ID) + ".")
		s.watch(v, m)
	})
}

// say passes a line to the viewers of the same match. Those with a longer delay
// do not get it, since it could tell them what is about to happen.
func (s *Server) say(from *viewer, line string, now time.Duration) error {
	m := from.current.match
	if line == "" {
		return nil
	}
	if !from.chat.take(chatRate, 1, now) || !m.chat.take(roomChatRate, 1, now) {
		return errTooFast
	}
	command := fmt.Appendf(nil, `chat "^5tv ^7%s^7: ^5%.*s"`, from.name, maxChat, camera.Quotable(line))
	for _, v := range s.viewers {
		if v.state == playing && v.current.match.Key == m.Key && v.current.match.View.Delay <= m.View.Delay {
			v.camera.Chat(command)
		}
	}
	return nil
}
