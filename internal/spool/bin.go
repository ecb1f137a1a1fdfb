package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	binFolder = "removed"
	// A rush is removals that follow each other within rushPause. It counts as over after longestRush.
	rushPause, longestRush = 500 * time.Millisecond, time.Minute
)

// bin puts off deleting recordings during a rush, as when a round ends. Freeing their room can keep a disk
// as busy as reading them did, while other matches still wait to be stored. Nothing reads what is in the bin.
type bin struct {
	folder string

	mu    sync.Mutex
	last  time.Time   // of the latest removal
	since time.Time   // of the first that is in the bin, or zero
	timer *time.Timer // empties it
}

// take moves a folder into the bin if there is a rush, and reports whether it did.
func (b *bin) take(folder string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	rush := now.Sub(b.last) < rushPause
	if b.last = now; !rush || !b.since.IsZero() && now.Sub(b.since) > longestRush {
		return false
	}
	_ = os.Mkdir(b.folder, folderMode) // it may be there, and otherwise the move fails
	if os.Rename(folder, filepath.Join(b.folder, rand.Text())) != nil {
		return false
	}
	if b.since.IsZero() {
		b.since, b.timer = now, time.AfterFunc(rushPause, b.empty)
	} else {
		b.timer.Reset(rushPause)
	}
	return true
}

// stop leaves what is in the bin until it is next emptied.
func (b *bin) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.since = (time.Time{}); b.timer != nil {
		b.timer.Stop()
	}
}

// empty deletes what is in the bin. What it cannot delete stays until the next time.
func (b *bin) empty() {
	b.stop()
	entries, _ := os.ReadDir(b.folder)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(b.folder, entry.Name()))
	}
}
