package demo

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/text"
)

const (
	messageHeadSize = 8 // a message's number and length
	// maxClientMessage is twice what Quake 3 sends. Quake Live goes this far, and must be recognized to be refused by name.
	maxClientMessage = 32 << 10
	// clientSignatureSize is enough for Urban Terror's header and the start of the first message.
	clientSignatureSize = 4 + MaxHeaderText + 12 + messageHeadSize + 16
)

// clientFraming says how a client's demo wraps its messages.
type clientFraming struct {
	// headerSize is 0 except in Urban Terror's demos, which also repeat each message's length after it.
	headerSize int64
}

func (f clientFraming) urbanTerror() bool { return f.headerSize > 0 }

// findFraming reports whether a file that begins with start is a client's demo. These have
// no signature, so the test is that a first message begins where one should.
func findFraming(start []byte) (clientFraming, bool) {
	in := input{data: start}
	in.blob()
	const urbanTerrorVersion = 70
	if in.i32() == urbanTerrorVersion && in.i64() == 0 && beginsWithMessage(in.data) {
		return clientFraming{in.offset}, true
	}
	return clientFraming{}, beginsWithMessage(start)
}

func beginsWithMessage(data []byte) bool {
	in := input{data: data}
	in.i32()
	size := in.i32()
	return size > 0 && size <= maxClientMessage && message.IsFirst(in.data)
}

// clientFile reads the messages of a client's demo.
type clientFile struct {
	clientFraming
	in       input
	messages message.Reader
	at       int64 // where the last message begins
	cutOff   bool  // the file ends within a message
}

func openClientFile(file io.ReaderAt, size int64) (*clientFile, error) {
	start, err := readAt(file, 0, min(size, clientSignatureSize))
	if err != nil {
		return nil, err
	}
	framing, ok := findFraming(start)
	if !ok {
		return nil, wrongFormat(start, "a client's demo")
	}
	c := &clientFile{clientFraming: framing}
	c.in.restart(io.NewSectionReader(file, c.headerSize, size-c.headerSize), c.headerSize)
	return c, nil
}

// next returns the next message, or io.EOF where the demo ends or is cut off.
func (c *clientFile) next() (*message.Message, error) {
	number, data, err := c.take()
	if err != nil {
		return nil, err
	}
	m, err := c.messages.Read(number, data)
	if m.Gamestate != nil {
		if err := checkProtocol(m.Gamestate.Configstrings[ConfigServerInfo]); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, errorf(ErrCorrupt, "%v", err)
	}
	return m, nil
}

// take returns the number and the bytes of the next message. Its errors repeat at every later call.
func (c *clientFile) take() (number int32, data []byte, err error) {
	in := &c.in
	if c.at = in.offset; !in.more() {
		in.fail(io.EOF)
	}
	number, size := in.i32(), in.u32()
	switch {
	case size == math.MaxUint32:
		in.fail(io.EOF)
	case size == 0 && number == 0: // after a crash, a file system may leave zeros in place of the last writes
		in.fail(ErrTruncated)
	case size > maxClientMessage:
		in.fail(errorf(ErrCorrupt, "a message has %d bytes", size))
	case c.urbanTerror():
		if data = in.take(int(size) + 4); data != nil && le.Uint32(data[size:]) != size {
			in.fail(errorf(ErrCorrupt, "the lengths before and after a message differ"))
		}
	default:
		data = in.take(int(size))
	}
	if errors.Is(in.err, ErrTruncated) {
		in.err, c.cutOff = io.EOF, true
	}
	if in.err != nil {
		return 0, nil, in.err
	}
	return number, data[:size], nil
}

// checkProtocol refuses the games whose messages begin like Quake 3's, but whose states have other fields.
func checkProtocol(serverInfo []byte) error {
	switch protocol := text.Int(text.InfoValue(serverInfo, "protocol")); {
	case protocol == 73 || protocol == 90 || protocol == 91:
		return errorf(ErrFormat, "this is a Quake Live demo (.dm_%d), and only those of Quake 3 and its mods can be read", protocol)
	case protocol != 0 && (protocol < 66 || protocol > 71):
		return errorf(ErrFormat, "this is a demo of protocol %d, and only protocols 66 to 71 can be read", protocol)
	}
	return nil
}

// Split returns the recordings in a file, each as a file of its own. A client's demo has one
// for each map that the client played. Any other file is one recording, and is returned as it is.
// Damage is no error here: it shows when the recording that has it is read.
func Split(file io.ReaderAt, size int64) ([]*io.SectionReader, error) {
	whole := []*io.SectionReader{io.NewSectionReader(file, 0, size)}
	start, err := readAt(file, 0, min(size, clientSignatureSize))
	if err != nil || formatOf(start) != formatClient {
		return whole, err
	}
	c, err := openClientFile(file, size)
	if err != nil {
		return nil, err
	}
	spans, err := c.findRecordings(size)
	if err != nil || len(spans) < 2 {
		return whole, err
	}
	recordings := make([]*io.SectionReader, len(spans))
	for i, s := range spans {
		part := prefixed{bytes.NewReader(start[:c.headerSize]), io.NewSectionReader(file, s.offset, s.size)}
		recordings[i] = io.NewSectionReader(part, 0, c.headerSize+s.size)
	}
	return recordings, nil
}

// findRecordings returns a span for each game state that a snapshot follows. A span includes the
// message with the next game state, since the commands in that message belong to the map before.
func (c *clientFile) findRecordings(size int64) (spans []span, err error) {
	gamestateAt, playing := int64(-1), false
	for {
		number, data, err := c.take()
		if errors.Is(err, io.EOF) || isDamage(err) {
			return spans, nil
		} else if err != nil {
			return nil, err
		}
		m, _ := c.messages.Read(number, data) // a later map can be whole after a damaged message
		if m.Gamestate != nil {
			if playing {
				spans[len(spans)-1].size = c.in.offset - spans[len(spans)-1].offset
			}
			gamestateAt, playing = c.at, false
		}
		if !playing && gamestateAt >= 0 && isShown(m.Snapshot) {
			if len(spans) == MaxRecordings {
				return nil, errorf(ErrLimit, "the demo has more than %d maps", MaxRecordings)
			}
			spans, playing = append(spans, span{gamestateAt, size - gamestateAt}), true
		}
	}
}

// isShown reports whether there is a snapshot, and a client would show it.
func isShown(s *message.Snapshot) bool { return s != nil && s.Flags&message.FlagNotActive == 0 }

// prefixed is a file that consists of a head and then a body.
type prefixed struct {
	head *bytes.Reader
	body io.ReaderAt
}

func (p prefixed) ReadAt(b []byte, offset int64) (int, error) {
	n, _ := p.head.ReadAt(b, offset) // its only error is that the head has ended
	if n == len(b) {
		return n, nil
	}
	more, err := p.body.ReadAt(b[n:], offset+int64(n)-p.head.Size())
	return n + more, err
}
