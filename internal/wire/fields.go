package wire

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// The tags of the fields that are read or written without the protobuf library.
// Each is a field's number and wire type, as stream.proto has them.
var (
	TagEntries = tag(&mvdv1.StreamFramesRequest{}, "entries")
	tagClock   = tag(&mvdv1.StreamFramesRequest{}, "clock_us")
	tagBacklog = tag(&mvdv1.StreamFramesRequest{}, "backlog")

	TagSequence  = tag(&mvdv1.Entry{}, "sequence")
	TagCaptured  = tag(&mvdv1.Entry{}, "captured_us")
	TagLost      = tag(&mvdv1.Entry{}, "lost_frames")
	TagHeartbeat = tag(&mvdv1.Entry{}, "heartbeat")
	tagFrame     = tag(&mvdv1.Entry{}, "frame")

	tagServerTime    = tag(&mvdv1.Frame{}, "server_time")
	tagForm          = tag(&mvdv1.Frame{}, "form")
	tagEntities      = tag(&mvdv1.Frame{}, "entities")
	tagPlayers       = tag(&mvdv1.Frame{}, "players")
	tagConfigstrings = tag(&mvdv1.Frame{}, "configstrings")
	tagCommands      = tag(&mvdv1.Frame{}, "commands")
)

func tag(message proto.Message, name protoreflect.Name) uint64 {
	field := message.ProtoReflect().Descriptor().Fields().ByName(name)
	if kind := field.Kind(); kind == protoreflect.MessageKind || kind == protoreflect.BytesKind {
		return protowire.EncodeTag(field.Number(), protowire.BytesType)
	}
	return protowire.EncodeTag(field.Number(), protowire.VarintType)
}
