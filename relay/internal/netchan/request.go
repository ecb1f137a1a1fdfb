// Package netchan is the server's side of the game's UDP protocol. It does no I/O, and reads no clock.
//
// Before it is connected, a client sends requests: four bytes 0xFF and a line of text. After
// that, both sides send numbered messages through a [Channel]:
//
//	number    4 bytes; the top bit marks a fragment
//	qport     2 bytes, only from the client; it tells apart the clients behind one address
//	checksum  4 bytes, only in ioquake3's dialect
//	fragment  2 bytes of offset and 2 of length, only in a fragment
//	message   scrambled in the legacy dialect
package netchan

import (
	"bytes"
	"fmt"

	"github.com/q3mvd/mvd/demo/text"
)

const (
	// MaxPacket is the size of the largest packet that a client sends.
	MaxPacket = 1400

	requestMark = "\xff\xff\xff\xff"
	connectWord = "connect "
	maxUserInfo = 1024 + len(`""`)
)

// IsRequest reports whether a packet stands outside any channel.
func IsRequest(packet []byte) bool { return bytes.HasPrefix(packet, []byte(requestMark)) }

// IsConnect reports whether a packet is a connect request, which costs far more to read than the others.
func IsConnect(packet []byte) bool { return bytes.HasPrefix(packet, []byte(requestMark+connectWord)) }

// ReadRequest returns a request's first word, and its second or "". The second word of connect is the user info.
func ReadRequest(packet []byte) (verb, argument string) {
	line, ok := bytes.CutPrefix(packet, []byte(requestMark))
	if ok && IsConnect(packet) {
		line, ok = expand(line[len(connectWord):], maxUserInfo)
		line = append([]byte(connectWord), line...)
	}
	if !ok {
		return "", ""
	}
	line, _, _ = bytes.Cut(line, []byte("\n"))
	words := append(text.Words(line), "", "")
	return words[0], words[1]
}

// Reply returns a packet that stands outside any channel.
func Reply(format string, args ...any) []byte {
	return fmt.Appendf([]byte(requestMark), format, args...)
}
