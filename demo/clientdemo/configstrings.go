package clientdemo

import (
	"bytes"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

const (
	maxText = 16000 // bytes in all of a client's configstrings, with a zero byte after each and one before
	// maxValue is one byte less than an engine allows. Urban Terror and UberDemoTools misread a game state with that byte.
	maxValue = demo.MaxConfigstringLength - 1
)

func beforeZero(s []byte) []byte {
	s, _, _ = bytes.Cut(s, []byte{0})
	return s
}

// sendable returns as much of a configstring as a game state can hold.
func sendable(value []byte) []byte { return beforeZero(value[:min(len(value), maxValue)]) }

// fit returns configstrings that a client has room for: usually the table itself.
// If they are too long, it drops the lists of pak files, which playback never
// reads. If that is not enough, the game's settings and the players are kept before the rest.
func fit(table *demo.Configstrings) *demo.Configstrings {
	size, plain := 1, true
	for _, value := range table.All() {
		size, plain = size+len(value)+1, plain && len(sendable(value)) == len(value)
	}
	if size <= maxText && plain {
		return table
	}
	out, space := new(demo.Configstrings), maxText-1
	const settings, players = 32, demo.ConfigPlayers + msg.MaxClients
	for _, span := range [][2]int{{0, settings}, {demo.ConfigPlayers, players}, {settings, demo.ConfigPlayers}, {players, demo.MaxConfigstrings}} {
		for index := span[0]; index < span[1]; index++ {
			value := sendable(table.Get(index))
			if index == demo.ConfigSystemInfo && size > maxText {
				value = withoutPaks(value)
			}
			if len(value) > 0 && len(value) < space && out.Set(index, value) == nil {
				space -= len(value) + 1
			}
		}
	}
	return out
}

func withoutPaks(info []byte) []byte {
	var out []byte
	for key, value := range text.Info(info) {
		if !strings.Contains(strings.ToLower(key), "pak") {
			out = append(out, `\`+key+`\`+value...)
		}
	}
	return out
}
