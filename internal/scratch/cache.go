package scratch

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"sync"
	"time"
)

// ErrBusy says that a file's turn did not come in time, or that there is no room for it.
var ErrBusy = errors.New("too many files are being made")

const (
	// turnTime is how long a file waits for its turn to be made.
	turnTime = 20 * time.Second
	// keepTime is how long a file outlasts its last reader.
	keepTime = 5 * time.Minute
)

// Cache holds files that are costly to make. Each is made once for all who ask
// at about the same time, and only a few are made at once.
type Cache struct {
	dir   Dir
	turns chan struct{}
	room  int64

	mu      sync.Mutex
	entries map[string]*entry
	used    int64
}

type entry struct {
	key     string
	readers int
	idle    *time.Timer // drops it, while it has no reader
	cancel  context.CancelFunc

	// These are set before made is closed.
	made   chan struct{}
	err    error
	file   File
	size   int64
	sha256 string
}

// NewCache returns a cache that makes atOnce files at a time, and begins no more
// while those being read fill room bytes.
func NewCache(dir Dir, atOnce int, room int64) *Cache {
	return &Cache{dir: dir, turns: make(chan struct{}, atOnce), room: room, entries: map[string]*entry{}}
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
		return nil, ctx.Err()
	case <-e.made:
	}
	if e.err != nil {
		release()
		return nil, e.err
	}
	return &Cached{io.NewSectionReader(e.file, 0, e.size), e.sha256, release}, nil
}

func (c *Cache) join(ctx context.Context, key string, write func(context.Context, io.Writer) error) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		e = &entry{key: key, made: make(chan struct{})}
		ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
		c.entries[key] = e
		go func() {
			file, size, sum, err := c.make(ctx, write)
			c.finish(e, file, size, sum, err)
		}()
	}
	if e.readers++; e.idle != nil {
		e.idle.Stop()
		e.idle = nil
	}
	return e
}

func (c *Cache) make(ctx context.Context, write func(context.Context, io.Writer) error) (file File, size int64, sum string, err error) {
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-time.After(turnTime):
		return file, 0, "", ErrBusy
	case <-ctx.Done():
		return file, 0, "", ctx.Err()
	}
	if !c.makeRoom() {
		return file, 0, "", ErrBusy
	}
	if file, err = c.dir.Create(); err != nil {
		return file, 0, "", err
	}
	hash := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(file, hash), 64<<10)
	if err = write(ctx, buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		size, err = file.Size()
	}
	return file, size, hex.EncodeToString(hash.Sum(nil)), err
}

func (c *Cache) makeRoom() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if c.used >= c.room && e.readers == 0 {
			c.drop(e)
		}
	}
	return c.used < c.room
}

func (c *Cache) finish(e *entry, file File, size int64, sum string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.file, e.size, e.sha256, e.err = file, size, sum, err
	c.used += size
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
	if e.file.File == nil {
		c.drop(e)
		return
	}
	e.idle = time.AfterFunc(keepTime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if e.readers == 0 {
			c.drop(e)
		}
	})
}

// drop can be repeated.
func (c *Cache) drop(e *entry) {
	e.cancel()
	if c.entries[e.key] == e {
		delete(c.entries, e.key)
	}
	if e.file.File != nil {
		_ = e.file.Close() // its content is not wanted
		c.used -= e.size
		e.file = File{}
	}
}
