package spool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/storage"
)

var (
	// ErrLocked says that another process uses the folder.
	ErrLocked = errors.New("another process is using it")
	// ErrGone says that the spool has nothing, or nothing more, of a recording.
	ErrGone = errors.New("the recording is not in the spool")
	// ErrFenced says that another node has taken the recording over.
	ErrFenced = errors.New("another node has taken the recording over")
	// ErrRemoved says that the spool's folder, or a file in use, has been deleted.
	ErrRemoved = errors.New("the spool's folder has been removed: put it back, or restart the service")
	// ErrVersion says that a later release wrote the recording.
	ErrVersion = errors.New("the spool was written by a later release")
)

// Key names a recording.
type Key struct {
	Match  string // the match's key
	Number int
}

// String returns the name of the recording's folder.
func (k Key) String() string { return k.Match + "." + strconv.Itoa(k.Number) }

func parseKey(name string) (Key, bool) {
	match, number, _ := strings.Cut(name, ".")
	n, err := strconv.Atoi(number)
	return Key{match, n}, err == nil && n > 0 && match != ""
}

// Meta opens a recording. It says enough of the match to finish it without a catalog.
type Meta struct {
	MatchID  string            `json:"matchId"`
	ServerID string            `json:"serverId"`
	Origin   string            `json:"origin"`
	Labels   map[string]string `json:"labels,omitempty"`

	Map        []byte    `json:"map"`
	FPS        int       `json:"svFps"`
	MaxClients int       `json:"maxClients"`
	Start      time.Time `json:"start"`

	// Catalog is what the catalog had of the match and its log when the recording began.
	Catalog json.RawMessage `json:"catalog,omitempty"`
}

// Header returns the header of the recording's file, but for its configstrings,
// which the first packet has.
func (m Meta) Header() demo.Header {
	return demo.Header{FPS: m.FPS, MaxClients: m.MaxClients, Map: string(m.Map), Timestamp: m.Start.UTC().Format(time.RFC3339)}
}

// End closes a recording.
type End struct {
	// Gap declares frames that are missing at the end.
	Gap *demo.Gap `json:"gap,omitempty"`
	// Left says why the claim ended, if it did so here.
	Left string `json:"left,omitempty"`
}

// Position is how far a recording has come.
type Position struct {
	Sequence      uint64    // of the log entry that held the last frame
	SinceKeyframe int       // frames in the current keyframe run, counting its keyframe
	Wall          time.Time // when the last frame was captured
}

// segmentStore is a place that keeps segments: the disk or the mirror.
type segmentStore interface {
	keys(ctx context.Context) ([]Key, error)
	// numbers lists a recording's segments in order.
	numbers(ctx context.Context, key Key) ([]int, error)
	has(ctx context.Context, key Key, number int) (bool, error)
	// read returns a segment from offset on, in buffer if it fits, or ErrGone.
	read(ctx context.Context, key Key, number int, offset int64, buffer []byte) ([]byte, error)
	remove(ctx context.Context, key Key) error
}

// Spool is a folder of unfinished recordings. It is safe for concurrent use,
// with one [Writer] at a time for each recording.
type Spool struct {
	disk    *disk
	mirror  *mirror      // nil on one node
	durable segmentStore // the mirror if there is one, and otherwise the disk
	tails   tails
}

// Open locks the spool in dir, which it creates if need be. With a mirror,
// frames are durable only once they are there.
func Open(dir string, mirrorStore storage.Store) (*Spool, error) {
	d, err := openDisk(dir)
	if err != nil {
		return nil, fmt.Errorf("spool folder %s: %w", dir, err)
	}
	s := &Spool{disk: d, durable: d}
	if mirrorStore != nil {
		s.mirror = &mirror{mirrorStore}
		s.durable = s.mirror
	}
	return s, nil
}

// Close releases the lock.
func (s *Spool) Close() error {
	s.disk.bin.stop()
	return s.disk.lock.Close()
}

// Mirrored reports whether durable segments are in the store that a cluster shares, where each look costs a request.
func (s *Spool) Mirrored() bool { return s.mirror != nil }

// Size returns the bytes that unfinished recordings take on this node's disk.
func (s *Spool) Size() int64 { return s.disk.size.Load() }

// Check makes a test write to the disk.
func (s *Spool) Check() error { return s.disk.probe() }

// Keys lists the recordings on the disk and in the mirror. One can come twice.
func (s *Spool) Keys(ctx context.Context) ([]Key, error) {
	keys, err := s.disk.keys(ctx)
	if err != nil || s.mirror == nil {
		return keys, err
	}
	mirrored, err := s.mirror.keys(ctx)
	return append(keys, mirrored...), err
}

// Remove deletes a recording that is stored or not wanted.
func (s *Spool) Remove(ctx context.Context, key Key) error {
	if err := s.durable.remove(ctx, key); err != nil {
		return err
	}
	return s.SetAside(key)
}

// SetAside moves this node's segments of a recording out of the spool, after another node has taken it over.
func (s *Spool) SetAside(key Key) error {
	if s.mirror == nil {
		return nil
	}
	return s.disk.setAside(key)
}

const segmentSuffix = ".seg"

func segmentName(number int) string { return fmt.Sprintf("%08d%s", number, segmentSuffix) }

func parseSegmentName(name string) (int, bool) {
	digits, ok := strings.CutSuffix(name, segmentSuffix)
	number, err := strconv.Atoi(digits)
	return number, ok && err == nil && number > 0
}
