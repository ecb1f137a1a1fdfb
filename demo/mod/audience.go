package mod

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

// IsPublic reports whether one of a frame's commands is known to be meant for everyone.
func (m *Mod) IsPublic(f *demo.Frame, c demo.Command) bool {
	switch verb := text.Verb(c.Text); verb {
	case "chat":
		line, _ := m.Chat(c)
		return line.Kind == ChatServer || line.Kind == ChatPublic && (!line.Unsure || m.WentToEveryone(f, c))
	case "print", "cp":
		notice, _ := m.Notice(c.Text)
		return notice != NoNotice || m.isTableLine(c.Text) || m.WentToEveryone(f, c)
	default:
		return slices.Contains(m.publicCommands, verb)
	}
}

// WentToEveryone reports whether every client got one of a frame's commands. One copy to one
// client never shows that, so it is false for all but map_restart in a client's demo.
func (m *Mod) WentToEveryone(f *demo.Frame, c demo.Command) bool {
	if c.Target == demo.Everyone || !m.sendsSingly {
		return c.Target == demo.Everyone
	}
	var got uint64
	for _, other := range f.Commands {
		if other.Target != demo.Everyone && bytes.Equal(other.Text, c.Text) {
			got |= 1 << uint(other.Target)
		}
	}
	return bits.OnesCount64(got) > 1 && f.PlayerCount() > 0 && f.PlayerMask()&^got == 0
}

// IsPublicKey reports whether a key of a player's configstring is one that the mod's clients read.
func (m *Mod) IsPublicKey(key string) bool {
	return slices.Contains(m.playerKeys, strings.ToLower(key))
}

// IsSafe reports whether a command may be handed to the client of someone who watches. It
// refuses those that make a client run a command, write a file, change a setting or leave.
func (m *Mod) IsSafe(command []byte) bool {
	verb := text.Verb(command)
	return !slices.ContainsFunc(unsafeCommands, func(unsafe string) bool { return strings.EqualFold(unsafe, verb) })
}
