package demo

// Encoder turns raw frames into packets. Its memory is one frame's states and
// the configstrings.
type Encoder struct {
	frames   frameWriter
	table    *Configstrings
	position int // of the next frame in its run

	before, next Frame // see Preview
}

// NewEncoder returns an encoder whose first packet is a keyframe. It copies the
// configstrings, which are those before the first frame and may be nil.
func NewEncoder(cs *Configstrings) *Encoder { return &Encoder{table: cs.Clone()} }

// Configstrings returns the table after the last frame. It is the encoder's own:
// the caller may change it only just before a keyframe.
func (e *Encoder) Configstrings() *Configstrings { return e.table }

// Encode appends the packet of a frame to dst, and may overwrite dst's spare
// capacity. A frame with a gap becomes a keyframe. Entities with [FlagNoClient]
// are left out. A frame that is over a limit gives an error, and changes nothing.
func (e *Encoder) Encode(dst []byte, f *Frame) ([]byte, error) {
	return e.EncodeChanges(dst, f, (*[16]uint64)(&f.entities.active))
}

// EncodeChanges gives the same bytes as [Encoder.Encode], and is quicker for a
// caller that knows which entities it has touched: the others are not read. The
// mask, laid out as [Frame.EntityMask], must hold every slot that was added or
// changed since the frame last encoded or replayed.
func (e *Encoder) EncodeChanges(dst []byte, f *Frame, touched *[16]uint64) ([]byte, error) {
	if err := f.Validate(); err != nil {
		return dst, err
	}
	if f.Gap != nil {
		e.position = 0
	}
	kind := deltaFrame
	if e.position == 0 {
		kind, touched = keyFrame, (*[16]uint64)(&f.entities.active)
	}
	start := len(dst)
	var blank [packetHeadSize]byte
	dst = e.frames.write(append(dst, blank[:]...), f, kind, (*slotMask)(touched))
	e.fillHead(dst[start:], f)

	dst = append(dst, 0)
	count := len(dst) - 1
	dst = appendScores(dst, f)
	dst[count] = byte((len(dst) - count) / scoreSize)
	dst = append(le.AppendUint16(dst, uint16(len(e.frames.visibility))), e.frames.visibility...)

	if f.Gap != nil {
		dst[start+packetFlagsAt] |= packetHasGap
		dst = appendLoss(dst, *f.Gap)
	}
	if e.position == KeyframeInterval-1 {
		dst[start+packetFlagsAt] |= packetHasHash
		dst = le.AppendUint64(dst, e.frames.prev.hash())
	}
	if kind == keyFrame {
		dst = appendTable(dst, e.table)
	}
	e.table.apply(f.Configstrings)
	e.position = (e.position + 1) % KeyframeInterval
	return dst, nil
}

// Preview returns the frame last encoded, and the one that [Encoder.EncodeChanges] is about to get, each with just
// the entities that are recorded. Of the first, only the states are set. Both share the memory of the encoder and
// of f, so their states must not be changed, and are valid only until that call. Unlike a reader's, they are not
// cut to the fields' widths.
func (e *Encoder) Preview(f *Frame, touched *[16]uint64) (before, next *Frame) {
	e.before.entities, e.before.players = e.frames.prev.entities, e.frames.prev.players
	e.next = *f
	e.next.entities.active = e.frames.recorded(f, (*slotMask)(touched))
	e.next.Configstrings = e.frames.ascending(f.Configstrings)
	return &e.before, &e.next
}

// fillHead fills in the fixed head of a packet. p must end where the frame's bit stream ends.
func (e *Encoder) fillHead(p []byte, f *Frame) {
	head := (*[packetHeadSize]byte)(p)
	head[0], head[packetPositionAt] = packetVersion, byte(e.position)
	if len(f.Configstrings) > 0 {
		head[packetFlagsAt] = packetHasChanges
	}
	le.PutUint32(head[packetTimeAt:], uint32(f.ServerTime))
	le.PutUint64(head[packetWallAt:], toUnixNano(f.Wall))
	for i, edge := range boxAround(f) {
		le.PutUint16(head[packetBoxAt+2*i:], uint16(edge))
	}
	le.PutUint32(head[packetTextAt:], uint32(e.frames.textAt))
	le.PutUint32(head[packetSizeAt:], uint32(len(p)-packetHeadSize))
}

// Replay makes a raw frame the baseline for the next one and applies its configstrings,
// without writing it. With [Encoder.Resume], it lets a new encoder go on byte
// for byte as an earlier one would have. Like Encode, it changes nothing if the
// frame is over a limit.
func (e *Encoder) Replay(f *Frame) {
	if f.Validate() != nil {
		return
	}
	e.frames.prev.entities.copyFrom(&f.entities)
	e.frames.prev.entities.active = e.frames.recorded(f, &f.entities.active)
	e.frames.prev.players.copyFrom(&f.players)
	e.table.apply(f.Configstrings)
}

// Resume says that n frames of the current run are already written. With 0 or a
// full run, the next frame is a keyframe.
func (e *Encoder) Resume(n int) { e.position = max(n, 0) % KeyframeInterval }
