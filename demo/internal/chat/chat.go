// Package chat tells the kinds of chat apart, by the marks that baseq3 and OpenArena put on them.
package chat

import (
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

// Kind says whom a line is for.
type Kind string

// The kinds of line.
const (
	Public  Kind = "public"  // from a player to all
	Team    Kind = "team"    // from a player to the team
	Tell    Kind = "tell"    // from a player to one other
	Server  Kind = "server"  // from the console or the game to all
	Private Kind = "private" // anything else to one client, such as the console's tell
)

// Line is one client's copy of something said.
type Line struct {
	Kind Kind
	Name string // of a player who said it
	Text string
}

const (
	mark      = "\x19"
	afterName = "^7" + mark
)

// Parse reports false if the command is no chat.
func Parse(c demo.Command) (Line, bool) {
	verb := text.Verb(c.Text)
	if verb != "chat" && verb != "tchat" {
		return Line{}, false
	}
	said := strings.Join(text.Words(c.Text)[1:], " ")
	head, body, marked := strings.Cut(said, mark+": ")
	switch {
	case verb == "tchat" || strings.HasPrefix(said, mark+"("):
		return bracketed(Team, said), true
	case strings.HasPrefix(said, mark):
		return bracketed(Tell, said), true
	case marked && strings.HasSuffix(head, "^7") && strings.HasPrefix(body, "^2") && !strings.Contains(head, mark) && !fromConsole(head):
		return Line{Public, strings.TrimSuffix(head, "^7"), body}, true
	case c.Target == demo.Everyone:
		return Line{Server, "", said}, true
	}
	return Line{Private, "", said}, true
}

// fromConsole reports whether the server console is the speaker. Without this check, a
// console's tell that quotes a public line would count as public.
func fromConsole(head string) bool {
	plain := text.StripColors(head)
	return strings.HasPrefix(plain, "console: ") || strings.HasPrefix(plain, "console_tell: ")
}

// bracketed parses team chat or a tell, in which the name stands in brackets and a location may follow it.
func bracketed(kind Kind, said string) Line {
	head, body, marked := strings.Cut(said, mark+": ")
	name, _, named := strings.Cut(head, afterName)
	if !marked || !named || len(name) < 2 {
		return Line{kind, "", said}
	}
	return Line{kind, name[2:], body}
}
