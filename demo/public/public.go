// Package public removes from a recording what was never meant for everyone: team
// chat, tells, team overlays, configstring echoes, GUIDs and addresses.
//
// It keeps only the commands that it knows to be public, so it also removes a mod's own
// commands. It keeps no state, and can begin at any frame.
package public

import (
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/chat"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Source filters the header and the frames of another source.
func Source(src demo.Source) demo.Source { return &source{src, Header(src.Header())} }

type source struct {
	src    demo.Source
	header demo.Header
}

func (s *source) Header() demo.Header { return s.header }

func (s *source) Next(into *demo.Frame) error {
	err := s.src.Next(into)
	if err == nil {
		Frame(into)
	}
	return err
}

// Header returns a header with a filtered copy of the configstrings.
func Header(h demo.Header) demo.Header {
	h.Configstrings = Configstrings(h.Configstrings)
	return h
}

// Configstrings returns a filtered copy of a table.
func Configstrings(t *demo.Configstrings) *demo.Configstrings {
	out := new(demo.Configstrings)
	for index, value := range t.All() {
		_ = out.Set(index, configstring(index, value)) // filtering makes nothing longer
	}
	return out
}

// Frame filters a frame's lists of commands and configstrings in place. It does
// not write to the text that they point at.
func Frame(f *demo.Frame) {
	for i, c := range f.Configstrings {
		f.Configstrings[i].Value = configstring(c.Index, c.Value)
	}
	f.Commands = slices.DeleteFunc(f.Commands, func(c demo.Command) bool { return !isPublic(c) })
	for i, c := range f.Commands {
		f.Commands[i].Text = Text(c.Text)
	}
}

func isPublic(c demo.Command) bool {
	switch text.Verb(c.Text) {
	case "chat":
		line, _ := chat.Parse(c)
		return line.Kind == chat.Public || line.Kind == chat.Server
	case "print", "cp":
		return c.Target == demo.Everyone
	case "map_restart", "scores", "vchat", "loaddefered", "remapShader":
		return true
	case "elimination", "attackingteam", "team", "respawn", "ddtaken", "ddTakeAt", "dompointnames", "domStatus", "oh":
		return true // OpenArena's rounds, rosters, timers and objectives
	}
	return false
}

// playerKeys are all that the games' clients read of a player.
var playerKeys = []string{"n", "t", "model", "hmodel", "g_redteam", "g_blueteam", "c1", "c2", "hc", "w", "l", "skill", "tt", "tl"}

func configstring(index int, value []byte) []byte {
	switch slot := index - demo.ConfigPlayers; {
	case slot >= 0 && slot < msg.MaxClients:
		value = keepKeys(value, func(key string) bool { return slices.Contains(playerKeys, strings.ToLower(key)) })
	case index == demo.ConfigServerInfo, index == demo.ConfigSystemInfo, len(value) > 0 && value[0] == '\\':
		value = keepKeys(value, func(key string) bool { return !isSecretKey(key) })
	}
	return Text(value)
}

func isSecretKey(key string) bool {
	key = strings.ToLower(key)
	last := key[strings.LastIndexAny(key, "_.")+1:]
	return last == "ip" || last == "ip6" || last == "id" ||
		slices.ContainsFunc([]string{"guid", "password", "passwd", "rcon", "token", "secret", "addr", "mail", "sv_mvd"},
			func(part string) bool { return strings.Contains(key, part) })
}

// keepKeys removes from an info string the keys that keep refuses. If there are none, it returns info unchanged.
func keepKeys(info []byte, keep func(key string) bool) []byte {
	var out []byte
	dropped := false
	for key, value := range text.Info(info) {
		if !keep(key) {
			dropped = true
		} else if value != "" {
			out = append(out, `\`+key+`\`+value...)
		}
	}
	if !dropped {
		return info
	}
	if len(out) > 0 && info[0] != '\\' {
		return out[1:]
	}
	return out
}
