package mod

import (
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// ChatKind says whom a line is for.
type ChatKind string

// The kinds of line.
const (
	ChatPublic  ChatKind = "public"  // from a player to all
	ChatTeam    ChatKind = "team"    // from a player to the team
	ChatTell    ChatKind = "tell"    // from a player to one other
	ChatServer  ChatKind = "server"  // from the console or the game to all
	ChatPrivate ChatKind = "private" // anything else to one client, such as the console's tell
)

// Line is one client's copy of something said. Its strings are game text.
type Line struct {
	Kind ChatKind
	Slot int    // of the player who said it, or -1 if the mod does not give it
	Name string // of the player who said it, if the mod gives it
	Text string
	// Unsure says that the line looks public, but that a tell may look the same. Only its recipients tell them apart.
	Unsure bool
}

const (
	mark      = "\x19"
	afterName = "^7" + mark
)

// Chat parses a command, and reports false if it is no chat.
func (m *Mod) Chat(c demo.Command) (Line, bool) {
	verb := text.Verb(c.Text)
	if verb == "mm2" && m.unmarkedChat { // its words are the slot, the location and the text
		w := wordsOf(c.Text)
		return Line{Kind: ChatTeam, Slot: slotIn(w.word(1)), Text: w.word(3)}, true
	}
	if verb != "chat" && verb != "tchat" {
		return Line{}, false
	}
	w, slot := wordsOf(c.Text)[1:], -1
	if len(w) == 2 && slotIn(w[1]) >= 0 && strings.Contains(w[0], mark) { // as baseq3a and the mods built on it send
		w, slot = w[:1], slotIn(w[1])
	}
	line := m.sortLine(verb, strings.Join(w, " "), c.Target)
	line.Slot = slot
	return line, true
}

// slotIn returns the slot that a word is, or -1.
func slotIn(word string) int {
	if slot, err := strconv.Atoi(word); err == nil && slot >= 0 && slot < msg.MaxClients {
		return slot
	}
	return -1
}

func (m *Mod) sortLine(verb, said string, target int) Line {
	separator := afterName + ": "
	if m.unmarkedChat {
		separator = "^7: "
	}
	name, body, named := strings.Cut(said, separator+"^2")
	switch {
	case verb == "tchat" || strings.HasPrefix(said, mark+"("):
		return bracketed(ChatTeam, said)
	case strings.HasPrefix(said, mark):
		return bracketed(ChatTell, said)
	case named && !strings.Contains(name, mark) && !fromConsole(name):
		return Line{Kind: ChatPublic, Name: name, Text: "^2" + body, Unsure: m.unmarkedChat && target != demo.Everyone}
	case target == demo.Everyone:
		return Line{Kind: ChatServer, Text: said}
	}
	return Line{Kind: ChatPrivate, Text: said}
}

// fromConsole reports whether the server console is the speaker. Without this check, a
// console's tell that quotes a public line would count as public.
func fromConsole(head string) bool {
	plain := text.StripColors(head)
	return strings.HasPrefix(plain, "console: ") || strings.HasPrefix(plain, "console_tell: ")
}

// bracketed parses team chat or a tell, in which the name stands in brackets and a location may follow it.
func bracketed(kind ChatKind, said string) Line {
	head, body, marked := strings.Cut(said, mark+": ")
	name, _, named := strings.Cut(head, afterName)
	if !marked || !named || len(name) < 2 {
		return Line{Kind: kind, Text: said}
	}
	return Line{Kind: kind, Name: name[2:], Text: body}
}
