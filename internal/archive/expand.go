package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

// maxIdleDecoders is how many closed files keep their last blocks, which are a few megabytes for each.
const maxIdleDecoders = 8

// Decoders is what the readers of compact files share. It keeps the decoded blocks of the files that were closed last,
// since a replay opens its file anew for each few seconds. And it leaves half of the processors to recording.
type Decoders struct {
	turns chan struct{}

	mu   sync.Mutex
	idle *simplelru.LRU[string, *decoder]
}

// NewDecoders returns decoders that have kept nothing yet.
func NewDecoders() *Decoders {
	idle, _ := simplelru.NewLRU[string, *decoder](maxIdleDecoders, nil) // fails only for no room
	return &Decoders{turns: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1)), idle: idle}
}

// decoder reads one compact file. Each use gives it a new way to the store.
type decoder struct {
	content *compact.Reader
	turns   chan struct{}

	ctx     context.Context
	object  io.ReaderAt
	hasTurn bool
}

// take returns a decoder of the object, which has this key.
func (d *Decoders) take(ctx context.Context, key string, object File) (_ *decoder, err error) {
	d.mu.Lock()
	dec, kept := d.idle.Peek(key)
	d.idle.Remove(key)
	d.mu.Unlock()
	if !kept {
		dec = &decoder{turns: d.turns}
	}
	if dec.ctx, dec.object = ctx, object; !kept {
		defer dec.endTurn()
		dec.content, err = compact.NewReader(readerAtFunc(dec.readBlock), object.Size())
	}
	return dec, err
}

func (d *Decoders) keep(key string, dec *decoder) {
	d.mu.Lock()
	defer d.mu.Unlock()
	dec.ctx, dec.object = nil, nil
	d.idle.Add(key, dec)
}

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }

// readBlock takes a turn for the decoding that follows. So waiting for a slow store uses none.
func (dec *decoder) readBlock(p []byte, offset int64) (int, error) {
	dec.endTurn()
	n, err := dec.object.ReadAt(p, offset)
	select {
	case dec.turns <- struct{}{}:
		dec.hasTurn = true
		return n, err
	case <-dec.ctx.Done():
		return 0, context.Cause(dec.ctx)
	}
}

func (dec *decoder) endTurn() {
	if dec.hasTurn {
		dec.hasTurn = false
		<-dec.turns
	}
}

func (dec *decoder) ReadAt(p []byte, offset int64) (int, error) {
	defer dec.endTurn()
	return dec.content.ReadAt(p, offset)
}

// storedFile gives a stored recording's bytes from its original or from its compact file. It
// changes to the other if one is missing, since compaction can remove an original while that is open.
type storedFile struct {
	files     Files
	ctx       context.Context
	match     *match.Match
	recording *match.Recording

	mu      sync.Mutex
	object  File
	decoder *decoder // or nil, if the object is the original
	closed  bool
}

func (f Files) openStored(ctx context.Context, m *match.Match, r *match.Recording) (File, error) {
	if f.Decoders == nil {
		f.Decoders = NewDecoders()
	}
	s := &storedFile{files: f, ctx: ctx, match: m, recording: r}
	err := s.open(r.IsCompact())
	// The caller's match can be older than the store. And while a damaged compact file still has its original, that serves.
	if (errors.Is(err, storage.ErrNotFound) || isDamaged(err)) && s.open(!r.IsCompact()) == nil {
		err = nil
	}
	if err != nil {
		return File{}, err
	}
	return File{io.NewSectionReader(s, 0, r.Size), s}, nil
}

// open changes nothing if it fails.
func (s *storedFile) open(isCompact bool) error {
	key, size := s.match.FileKey(s.recording.Number), s.recording.Size
	if isCompact {
		key, size = s.match.CompactKey(s.recording.Number), unknownSize
	}
	object, err := s.files.open(s.ctx, s.match, key, size)
	if err != nil {
		return err
	}
	var dec *decoder
	if isCompact {
		if dec, err = s.files.Decoders.take(s.ctx, key, object); err == nil && dec.content.Size() != s.recording.Size {
			err = fmt.Errorf("%w: its compact file holds %d bytes of this file's %d", ErrWrongSize, dec.content.Size(), s.recording.Size)
		}
		if err != nil {
			return errors.Join(err, object.Close())
		}
	}
	s.object, s.decoder = object, dec
	return nil
}

func (s *storedFile) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, io.ErrClosedPipe
	}
	n, err := s.read(p, offset)
	if old := s.object; (errors.Is(err, storage.ErrNotFound) || isDamaged(err)) && s.open(s.decoder == nil) == nil {
		_ = old.Close() // it was only read
		return s.read(p, offset)
	}
	return n, err
}

func (s *storedFile) read(p []byte, offset int64) (int, error) {
	if s.decoder != nil {
		return s.decoder.ReadAt(p, offset)
	}
	return s.object.ReadAt(p, offset)
}

func (s *storedFile) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.decoder != nil && !s.closed {
		s.files.Decoders.keep(s.match.CompactKey(s.recording.Number), s.decoder)
	}
	s.closed = true
	return s.object.Close()
}
