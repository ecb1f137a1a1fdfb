package wire

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// keptEntries bounds the memory that a [Batch] keeps after a burst.
const keptEntries = 16

// Batch decodes a stream's messages with no allocation for the usual one, which
// has nothing but frames. It leaves any other to the protobuf library. The zero
// value is ready for use.
type Batch struct {
	request mvdv1.StreamFramesRequest
	entries []*frameEntry
}

// frameEntry is an entry with all that it points to.
type frameEntry struct {
	entry mvdv1.Entry
	body  mvdv1.Entry_Frame
	frame mvdv1.Frame
}

// Decode returns the message in data. It aliases data, and is valid until the next call.
func (b *Batch) Decode(data []byte) (*mvdv1.StreamFramesRequest, error) {
	if len(b.entries) > keptEntries {
		*b = Batch{}
	}
	if b.decodeFrames(data) {
		return &b.request, nil
	}
	request := new(mvdv1.StreamFramesRequest)
	return request, proto.Unmarshal(data, request)
}

func (b *Batch) decodeFrames(data []byte) bool {
	r := &b.request
	r.Entries, r.ClockUs, r.Backlog = r.Entries[:0], 0, 0
	for in := (fields{data: data}); len(in.data) > 0; {
		switch in.next() {
		case TagEntries:
			if len(r.Entries) == len(b.entries) {
				b.entries = append(b.entries, new(frameEntry))
			}
			e := b.entries[len(r.Entries)]
			if !e.decode(in.bytes) {
				return false
			}
			r.Entries = append(r.Entries, &e.entry)
		case tagClock:
			r.ClockUs = int64(in.number)
		case tagBacklog:
			r.Backlog = in.number
		default:
			return false
		}
	}
	return true
}

func (e *frameEntry) decode(data []byte) bool {
	entry := &e.entry
	entry.Sequence, entry.CapturedUs, entry.LostFrames, entry.Body = 0, 0, 0, nil
	for in := (fields{data: data}); len(in.data) > 0; {
		switch in.next() {
		case TagSequence:
			entry.Sequence = in.number
		case TagCaptured:
			entry.CapturedUs = int64(in.number)
		case TagLost:
			entry.LostFrames = uint32(in.number)
		case tagFrame:
			if entry.Body != nil || !decodeFrame(&e.frame, in.bytes) {
				return false
			}
			e.body.Frame, entry.Body = &e.frame, &e.body
		default:
			return false
		}
	}
	return true
}

func decodeFrame(f *mvdv1.Frame, data []byte) bool {
	f.ServerTime, f.Form, f.Entities, f.Players, f.Configstrings, f.Commands = 0, 0, nil, nil, nil, nil
	for in := (fields{data: data}); len(in.data) > 0; {
		var text proto.Message
		switch in.next() {
		case tagServerTime:
			f.ServerTime = int32(in.number)
		case tagForm:
			f.Form = mvdv1.FrameForm(in.number)
		case tagEntities:
			f.Entities = in.bytes
		case tagPlayers:
			f.Players = in.bytes
		case tagConfigstrings:
			c := new(mvdv1.Configstring)
			text, f.Configstrings = c, append(f.Configstrings, c)
		case tagCommands:
			c := new(mvdv1.Command)
			text, f.Commands = c, append(f.Commands, c)
		default:
			return false
		}
		if text != nil && proto.Unmarshal(in.bytes, text) != nil {
			return false
		}
	}
	return true
}

// fields steps through a message.
type fields struct {
	data []byte
	// The value of the last field.
	number uint64
	bytes  []byte
}

// next returns the tag of the next field, or 0 unless that is a valid number or byte string.
func (f *fields) next() uint64 {
	tag, n := uint64(f.data[0]), -1
	switch protowire.Type(tag & 7) {
	case protowire.VarintType:
		f.number, n = protowire.ConsumeVarint(f.data[1:])
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(f.data[1:])
	default:
	}
	if n < 0 {
		return 0
	}
	f.data = f.data[1+n:]
	return tag
}
