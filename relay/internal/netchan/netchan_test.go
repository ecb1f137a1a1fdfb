package netchan

import (
	"bytes"
	"testing"

	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/msg"
)

func FuzzCompress(f *testing.F) {
	f.Add([]byte(`"\name\Sarge\rate\25000\snaps\20\protocol\71"`))
	f.Add(bytes.Repeat([]byte{0, 0, 255, 1}, 200))
	f.Fuzz(func(t *testing.T, text []byte) {
		if out, ok := expand(text, maxUserInfo); len(out) > maxUserInfo || !ok && out != nil {
			t.Errorf("expand gave %d bytes, %v", len(out), ok)
		}
		out, ok := expand(Compress(text), maxUserInfo)
		if fits := len(text) <= maxUserInfo; len(text) < 1<<16 && (ok != fits || fits && !bytes.Equal(out, text)) {
			t.Errorf("%q came back as %q, %v", text, out, ok)
		}
	})
}

const challenge = 0x123456

// packet returns a client's packet in ioquake3's dialect, with commands that are numbered from first.
func packet(number uint32, serverID, lastMessage, lastCommand, first int, commands ...string) []byte {
	var w msg.Writer
	for _, long := range []int{serverID, lastMessage, lastCommand} {
		w.WriteBits(uint32(long), 32)
	}
	for i, command := range commands {
		w.WriteBits(opCommand, 8)
		w.WriteBits(uint32(first+i), 32)
		w.WriteData([]byte(command + "\x00"))
	}
	w.WriteBits(opEnd, 8)
	return append(le.AppendUint32(le.AppendUint16(le.AppendUint32(nil, number), 1), challenge^number*challenge), w.Bytes()...)
}

func TestChannelRefusesWhatDoesNotFit(t *testing.T) {
	c, in := NewChannel(challenge), new(Input)
	if !c.Receive(packet(1, 0, 0, 0, 1), in) || c.legacy {
		t.Fatal("the first packet was not read in its dialect")
	}
	id := c.NewServerID()
	c.Send(nil, make([]byte, 10), []message.Command{{Number: 1, Text: []byte("print")}})
	if !c.Receive(packet(2, id, 1, 1, 1, "a"), in) || !in.HasGamestate {
		t.Fatal("a sound packet was refused")
	}
	badSum := packet(9, id, 1, 1, 2)
	badSum[6]++
	for name, p := range map[string][]byte{
		"repeated": packet(2, id, 1, 1, 2), "wrong checksum": badSum, "cut short": packet(9, id, 1, 1, 2, "abcdef")[:22],
		"another game state": packet(9, id+1, 1, 1, 2), "no game state": packet(9, 0, 1, 1, 2),
		"message not sent": packet(9, id, 2, 1, 2), "command not sent": packet(9, id, 1, 2, 2), "command forgotten": packet(9, id, 1, 0, 2),
		"command skipped": packet(9, id, 1, 1, 3, "c"), "command too long": packet(9, id, 1, 1, 2, string(bytes.Repeat([]byte(" "), 1024))),
	} {
		if c.Receive(p, in) {
			t.Errorf("%s: it was taken", name)
		}
	}
	if !c.Receive(packet(3, id, 1, 1, 1, "a", "b"), in) || len(in.Commands) != 1 || string(in.Commands[0]) != "b" || c.LastCommand() != 2 {
		t.Errorf("after the refusals, the commands are %q", in.Commands)
	}
}

func TestMessageOfWholeFragmentsEndsWithAnEmptyOne(t *testing.T) {
	c := NewChannel(challenge)
	sizes := []int{len(c.Send(nil, make([]byte, 2*fragmentSize), nil))}
	for c.Busy() {
		sizes = append(sizes, len(c.SendMore(nil)))
	}
	if len(sizes) != 3 || sizes[1] != 12+fragmentSize || sizes[2] != 12 {
		t.Errorf("the packets have %v bytes", sizes)
	}
}

// FuzzReceive gives a channel two packets. It puts the checksum right, so that the fuzzer gets past that.
func FuzzReceive(f *testing.F) {
	id := NewChannel(challenge).NewServerID()
	f.Add(false, packet(1, 0, 0, 0, 1, "say hello"), packet(2, id, 1, 1, 2, "score"))
	f.Add(true, []byte("\x01\x00\x00\x00\x01\x00\xaa\xaa\xaa\x11"), []byte("\x02\x00\x00\x80\x01\x00\x00\x00\x04\x00\xaa\xaa\xaa\x11"))
	f.Fuzz(func(t *testing.T, legacy bool, first, second []byte) {
		c, in := NewChannel(challenge), new(Input)
		c.NewServerID()
		c.Send(nil, make([]byte, 10), []message.Command{{Number: 1, Text: []byte("print 100%")}})
		for _, p := range [][]byte{bytes.Clone(first), bytes.Clone(second)} {
			if !legacy && len(p) >= 10 {
				le.PutUint32(p[6:], c.checksum(le.Uint32(p)&^fragmentBit))
			}
			before := c.received
			if c.Receive(p, in) != (c.received > before) || len(in.Moves) > maxMoves || len(c.commands) == 0 || len(c.fragments) > maxMessage {
				t.Errorf("the channel is %+v", c)
			}
		}
	})
}
