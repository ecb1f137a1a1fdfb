package recorder

import "time"

// NoteWaits has the node see n waits for "disk", "catalog" or "processor".
func (r *Recorder) NoteWaits(resource string, n int, wait time.Duration) {
	for range n {
		r.load.ByResource()[resource].Note(wait)
	}
}
