package mod

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

var (
	// shownCommands only show text or numbers. A mod's public commands come on top of these.
	shownCommands = strings.Fields("print cp chat tchat vtchat vtell tinfo mm2 statsinfo")
	// standingCommands are OpenArena's commands whose effect lasts until the next of their name.
	standingCommands = strings.Fields("elimination attackingteam ddtaken ddTakeAt dompointnames domStatus oh")
	// timeWords says which word of a command is a server time.
	timeWords = map[string]int{"elimination": 3, "respawn": 1, "ddtaken": 1, "ddTakeAt": 1}
)

// IsForViewers reports whether a command is one that the mod's client is known only to show. It is
// stricter than [Mod.IsSafe], which lets unknown commands through. It does not say whether the command is public.
func (m *Mod) IsForViewers(command []byte) bool {
	verb := text.Verb(command)
	if verb == "team" { // OpenArena's client copies it into a setting
		return false
	}
	return slices.Contains(shownCommands, verb) || slices.Contains(m.publicCommands, verb)
}

// IsStanding reports whether a client keeps what a command says until the next of its
// name. A client that begins in the middle of a game needs the last one of each.
func (m *Mod) IsStanding(command []byte) bool {
	return slices.Contains(standingCommands, text.Verb(command))
}

// ShiftCommand returns a command with some milliseconds added to the server times in it.
func (m *Mod) ShiftCommand(command []byte, by int32) []byte {
	verb := text.Verb(command)
	at := timeWords[verb]
	if verb == m.scoreboard.verb && m.scoreboard.roundStart {
		at = 4
	}
	if at == 0 {
		return command
	}
	w := bytes.SplitN(command, []byte(" "), at+2)
	if len(w) <= at || text.Int(w[at]) <= 0 {
		return command
	}
	w[at] = shifted(w[at], by)
	return bytes.Join(w, []byte(" "))
}

// ShiftConfigstring returns the value of a configstring with some milliseconds added to the server times in it.
func (m *Mod) ShiftConfigstring(index int, value []byte, by int32) []byte {
	const vote, redVote, blueVote = 8, 12, 13
	switch index {
	case configWarmUp, vote, redVote, blueVote:
		if text.Int(value) > 0 {
			return shifted(value, by)
		}
	case demo.ConfigLevelStart:
		if len(value) > 0 && m != &cpma {
			return shifted(value, by)
		}
	case configCPMAGame, configCPMARound:
		if m == &cpma {
			return shiftKeys(value, by, "tw", "ts")
		}
	}
	return value
}

func shifted(number []byte, by int32) []byte {
	return strconv.AppendInt(nil, int64(int32(text.Int(number))+by), 10)
}

// shiftKeys shifts those values of an info string that are above 0.
func shiftKeys(info []byte, by int32, keys ...string) []byte {
	parts, first := bytes.Split(info, []byte(`\`)), 0
	if len(parts[0]) == 0 {
		first = 1
	}
	for i := first; i+1 < len(parts); i += 2 {
		if slices.Contains(keys, string(parts[i])) && text.Int(parts[i+1]) > 0 {
			parts[i+1] = shifted(parts[i+1], by)
		}
	}
	return bytes.Join(parts, []byte(`\`))
}
