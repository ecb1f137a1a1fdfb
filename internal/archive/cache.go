package archive

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// ErrCacheBusy says that a file's turn did not come in time, or that the cache is full of files in use.
var ErrCacheBusy = errors.New("too many files are being made")

const (
	// turnTime is how long a file waits for its turn to be made.
	turnTime = 20 * time.Second
	// keepTime is how long a file outlasts its last reader.
	keepTime = 5 * time.Minute
)

// CacheLimits bound a cache. It begins no file while those in use reach Bytes or Files.
type CacheLimits struct {
	AtOnce int // files being made
	Bytes  int64
	Files  int // each takes a file descriptor
}

// Cache keeps files that are costly to make. Each is made once for all who ask at about the same time, and
// only a few are made at once.
type Cache struct {
	dir    Scratch
	limits CacheLimits
	turns  chan struct{}

	mu      sync.Mutex
	entries map[string]*entry
	bytes   int64
	files   int
}

type entry struct {
	key     string
	readers int
	cancel  context.CancelFunc
	counted bool // it is among the cache's files
	ready   bool // its file is made and open

	// idle drops the file once it has had no reader for keepTime.
	idle      *time.Timer
	idleSince time.Time

	// These are set before made is closed.
	made   chan struct{}
	err    error
	file   ScratchFile
	size   int64
	sha256 string
}

// NewCache returns an empty cache.
func NewCache(dir Scratch, limits CacheLimits) *Cache {
	return &Cache{dir: dir, limits: limits, turns: make(chan struct{}, limits.AtOnce), entries: map[string]*entry{}}
}

// Cached is one reader's view of a file.
type Cached struct {
	*io.SectionReader
	SHA256  string
	release func()
}

// Close ends this reader's use of the file.
func (c *Cached) Close() error {
	c.release()
	return nil
}

// Get returns the file with this key. If there is none, write makes it, and is
// cancelled when nobody waits for it any longer.
func (c *Cache) Get(ctx context.Context, key string, write func(context.Context, io.Writer) error) (*Cached, error) {
	e := c.join(ctx, key, write)
	release := sync.OnceFunc(func() { c.leave(e) })
	select {
	case <-ctx.Done():
		release()
		return nil, context.Cause(ctx)
	case <-e.made:
	}
	if e.err != nil {
		release()
		return nil, e.err
	}
	return &Cached{io.NewSectionReader(e, 0, e.size), e.sha256, release}, nil
}

// ReadAt reads the file, or says why it was dropped while in use.
func (e *entry) ReadAt(p []byte, offset int64) (int, error) {
	n, err := e.file.ReadAt(p, offset)
	if errors.Is(err, os.ErrClosed) {
		err = ErrNoRoom
	}
	return n, err
}

// Yield frees disk space for the spool. When the disk nears the spool's reserve it drops the files that nobody
// reads, and when half of the reserve is used it drops all. Call it often.
func (c *Cache) Yield() {
	c.freeDisk(0)
	if free, reserve := c.dir.room(); free >= reserve/2 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if e.ready {
			c.drop(e)
		}
	}
}

// freeDisk drops idle files until the disk can take size bytes, or none is left.
func (c *Cache) freeDisk(size int64) {
	for dropped := true; dropped && c.dir.CheckRoom(size) != nil; {
		c.mu.Lock()
		dropped = c.dropOldestIdle()
		c.mu.Unlock()
	}
}

func (c *Cache) join(ctx context.Context, key string, write func(context.Context, io.Writer) error) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		e = &entry{key: key, made: make(chan struct{})}
		ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
		c.entries[key] = e
		go func() { c.finish(e, c.make(ctx, e, write)) }()
	}
	if e.readers++; e.idle != nil {
		e.idle.Stop()
		e.idle = nil
	}
	return e
}

func (c *Cache) make(ctx context.Context, e *entry, write func(context.Context, io.Writer) error) (err error) {
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-time.After(turnTime):
		return ErrCacheBusy
	case <-ctx.Done():
		return ctx.Err()
	}
	if !c.makeRoom(e) {
		return ErrCacheBusy
	}
	if e.file, err = c.dir.Create(); err != nil {
		return err
	}
	hash := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(evictingWriter{c, e.file}, hash), 64<<10)
	if err := write(ctx, buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	e.sha256 = hex.EncodeToString(hash.Sum(nil))
	e.size, err = e.file.Size()
	return err
}

// evictingWriter drops idle files to make disk space for the one that it writes.
type evictingWriter struct {
	cache *Cache
	file  ScratchFile
}

func (w evictingWriter) Write(p []byte) (int, error) {
	w.cache.freeDisk(int64(len(p)))
	return w.file.Write(p)
}

// makeRoom counts e among the files, unless those in use leave no room for it.
func (c *Cache) makeRoom(e *entry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.bytes >= c.limits.Bytes || c.files >= c.limits.Files {
		if !c.dropOldestIdle() {
			return false
		}
	}
	c.files++
	e.counted = true
	return true
}

func (c *Cache) finish(e *entry, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.err, e.ready = err, e.counted
	c.bytes += e.size
	if err != nil || c.entries[e.key] != e {
		c.drop(e)
	}
	close(e.made)
}

func (c *Cache) leave(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.readers--; e.readers > 0 {
		return
	}
	if !e.ready {
		c.drop(e)
		return
	}
	e.idleSince = time.Now()
	e.idle = time.AfterFunc(keepTime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if e.readers == 0 {
			c.drop(e)
		}
	})
}

// dropOldestIdle needs the lock, and reports whether there was a file with no reader.
func (c *Cache) dropOldestIdle() bool {
	var oldest *entry
	for _, e := range c.entries {
		if e.readers == 0 && (oldest == nil || e.idleSince.Before(oldest.idleSince)) {
			oldest = e
		}
	}
	if oldest != nil {
		c.drop(oldest)
	}
	return oldest != nil
}

// drop needs the lock, and can be repeated. A file that is being made is closed when that ends.
func (c *Cache) drop(e *entry) {
	e.cancel()
	if e.idle != nil {
		e.idle.Stop()
	}
	if c.entries[e.key] == e {
		delete(c.entries, e.key)
	}
	if e.ready {
		_ = e.file.Close() // its content is not wanted, or it could not be created
		c.bytes -= e.size
		c.files--
		e.ready = false
	}
}
