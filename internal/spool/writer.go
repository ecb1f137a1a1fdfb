package spool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
)

const (
	// segmentSize ends a segment, so that resuming and following read little.
	segmentSize = 1 << 20
	// mirrorInterval ends a mirrored segment. It trades requests to the store
	// against how much clients must keep.
	mirrorInterval = 10 * time.Second
)

// blocks is a pool of buffers, each for the packets between two syncs.
var blocks = sync.Pool{New: func() any { return new([]byte) }}

// Writer appends to one recording. After an error, only Release may be called;
// [Spool.Resume] then goes on from what is durable.
type Writer struct {
	spool   *Spool
	key     Key
	uploads *uploader // nil without a mirror
	tail    *tail

	pending  *[]byte // the next block, or nil
	at       Position
	received uint64
	ended    *End

	number   int  // of the segment that the next block goes to
	file     file // that segment, or nil if it is not begun
	path     string
	reserved bool // it may have room beyond its size
	size     int64
	begun    time.Time
}

// Create begins a recording. Nothing is written before the first Flush.
func (s *Spool) Create(key Key, meta Meta) (*Writer, error) {
	w := s.newWriter(key, 1, Position{})
	return w, w.addJSON(recordMeta, meta)
}

func (s *Spool) newWriter(key Key, number int, at Position) *Writer {
	w := &Writer{spool: s, key: key, number: number, at: at, received: at.Sequence, tail: s.tails.begin(key)}
	if s.mirror != nil {
		w.uploads = newUploader(s, key, at.Sequence)
	}
	return w
}

// Position returns the place of the last frame added.
func (w *Writer) Position() Position { return w.at }

// Ended returns the recording's closing record, or nil if it is open.
func (w *Writer) Ended() *End { return w.ended }

// Followed reports whether somebody reads the packets as they are added.
func (w *Writer) Followed() bool { return w.tail.wanted.Load() }

// Add appends the packet that a log entry gave. It only fills a buffer.
func (w *Writer) Add(p demo.Packet, sequence uint64) {
	w.add(recordPacket, p)
	if w.tail.wanted.Load() {
		w.tail.add(p, w.at)
	}
	if p.Keyframe() {
		w.at.SinceKeyframe = 0
	}
	w.at = Position{Sequence: sequence, SinceKeyframe: w.at.SinceKeyframe + 1, Wall: p.Wall()}
}

func (w *Writer) add(kind byte, data []byte) {
	if w.pending == nil {
		w.pending = blocks.Get().(*[]byte)
	}
	*w.pending = appendRecord(*w.pending, kind, data)
}

func (w *Writer) addJSON(kind byte, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		w.add(kind, data)
	}
	return err
}

// Buffered returns the bytes that the next Flush will write.
func (w *Writer) Buffered() int {
	if w.pending == nil {
		return 0
	}
	return len(*w.pending)
}

// Marks returns the last entries that are synced on this node, and durable.
func (w *Writer) Marks() (received, durable uint64) {
	if w.uploads == nil {
		return w.received, w.received
	}
	durable, _ = w.uploads.status()
	return w.received, durable
}

// Flush syncs what has been added. It does not wait for the mirror.
func (w *Writer) Flush() error {
	if err := w.writeBlock(); err != nil {
		return fmt.Errorf("spool %s: %w", w.key, err)
	}
	if w.uploads != nil {
		if _, err := w.uploads.status(); errors.Is(err, ErrFenced) {
			return err
		}
	}
	if w.size >= segmentSize || w.uploads != nil && time.Since(w.begun) >= mirrorInterval {
		return w.endSegment()
	}
	return nil
}

// MakeDurable returns once all that has been added is durable.
func (w *Writer) MakeDurable(ctx context.Context) error {
	if err := w.Flush(); err != nil || w.uploads == nil {
		return err
	}
	if err := w.endSegment(); err != nil {
		return err
	}
	return w.uploads.wait(ctx)
}

// Close ends the recording durably. The caller still has to Release the writer.
func (w *Writer) Close(ctx context.Context, end End) error {
	if w.ended != nil {
		return nil
	}
	if err := w.addJSON(recordEnd, end); err != nil {
		return err
	}
	w.ended = &end
	if err := w.MakeDurable(ctx); err != nil {
		return err
	}
	return w.endSegment()
}

// Release closes the writer, and drops what has not been flushed.
func (w *Writer) Release() {
	w.spool.tails.release(w.key, w.tail, w.ended != nil)
	if w.file != nil {
		_ = w.file.Close() // everything that was acknowledged has been synced
		w.file = nil
	}
	if w.uploads == nil {
		return
	}
	w.uploads.stop()
	// Whatever these leave behind is dealt with at the next start.
	if _, err := w.uploads.status(); errors.Is(err, ErrFenced) {
		_ = w.spool.SetAside(w.key)
	} else {
		_ = os.Remove(w.spool.disk.folder(w.key)) // only if it is empty
	}
}

func (w *Writer) writeBlock() (err error) {
	if w.pending == nil {
		return nil
	}
	if w.file == nil {
		if w.file, err = w.spool.disk.create(w.key, w.number); err != nil {
			w.file = nil
			return err
		}
		w.path, w.begun = w.spool.disk.path(w.key, w.number), time.Now()
		// A mirrored segment is short and soon gone. Any other ends a little past segmentSize.
		if w.reserved = w.uploads == nil && w.spool.disk.roomy(); w.reserved {
			reserve(w.file, segmentSize+segmentSize/16)
		}
	}
	block := *w.pending
	sealBlock(block, w.at)
	if err := w.spool.disk.append(w.file, w.path, w.size, block); err != nil {
		return err
	}
	w.size += int64(len(block))
	w.received = w.at.Sequence
	*w.pending = block[:0]
	blocks.Put(w.pending)
	w.pending = nil
	return nil
}

func (w *Writer) endSegment() error {
	if w.file == nil {
		return nil
	}
	if w.reserved {
		_ = w.file.Truncate(w.size) // if this fails, the room is free once the recording is stored
	}
	err := w.file.Close()
	if err == nil && w.uploads != nil {
		w.uploads.add(segment{w.number, w.received})
	}
	w.file, w.size, w.number = nil, 0, w.number+1
	return err
}
