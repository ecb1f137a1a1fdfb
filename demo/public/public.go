// Package public removes from a recording what was never meant for everyone: team
// chat, tells, team overlays, configstring echoes, GUIDs and addresses.
//
// It keeps only the commands and the players' keys that package mod knows to be public. It can
// begin at any frame.
package public

import (
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Source filters the header and the frames of another source.
func Source(src demo.Source) demo.Source {
	return &source{src, Header(src.Header()), NewFilter(src.Header().Configstrings)}
}

type source struct {
	src    demo.Source
	header demo.Header
	filter *Filter
}

func (s *source) Header() demo.Header { return s.header }

func (s *source) Next(into *demo.Frame) error {
	err := s.src.Next(into)
	if err == nil {
		s.filter.Frame(into)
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
	out, m := new(demo.Configstrings), mod.Of(t)
	for index, value := range t.All() {
		_ = out.Set(index, configstring(m, index, value)) // filtering makes nothing longer
	}
	return out
}

// Filter filters the frames of one recording, by the rules of its mod.
type Filter struct {
	mod      *mod.Mod
	settings demo.Configstrings // the two that the mod is recognised by
	kept     []demo.Command
}

// NewFilter begins with the configstrings as they are before the first frame.
func NewFilter(table *demo.Configstrings) *Filter {
	filter := &Filter{mod: mod.Of(table)}
	for index := range demo.ConfigSystemInfo + 1 {
		_ = filter.settings.Set(index, table.Get(index)) // it comes from a table
	}
	return filter
}

// Frame filters a frame's lists of commands and configstrings in place. It does
// not write to the text that they point at.
func (filter *Filter) Frame(f *demo.Frame) {
	for _, c := range f.Configstrings {
		if c.Index <= demo.ConfigSystemInfo && len(c.Value) > 0 && filter.settings.Set(c.Index, c.Value) == nil {
			filter.mod = mod.Of(&filter.settings)
		}
	}
	for i, c := range f.Configstrings {
		f.Configstrings[i].Value = configstring(filter.mod, c.Index, c.Value)
	}
	// Whether a command is public can depend on its copies, so the list stays whole until all are judged.
	filter.kept = filter.kept[:0]
	for _, c := range f.Commands {
		if filter.mod.IsPublic(f, c) {
			filter.kept = append(filter.kept, demo.Command{Target: c.Target, Text: Text(c.Text)})
		}
	}
	f.Commands = append(f.Commands[:0], filter.kept...)
}

// Frame filters one frame without knowing its mod, so it keeps only what is public in baseq3 and
// OpenArena. A [Filter] also keeps the chat, scoreboards and statistics of other mods.
func Frame(f *demo.Frame) { NewFilter(nil).Frame(f) }

func configstring(m *mod.Mod, index int, value []byte) []byte {
	switch slot := index - demo.ConfigPlayers; {
	case slot >= 0 && slot < msg.MaxClients:
		value = keepKeys(value, m.IsPublicKey)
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
