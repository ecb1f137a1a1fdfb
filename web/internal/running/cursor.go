package running

import (
	"fmt"

	"github.com/q3mvd/mvd/internal/route"
)

// cursor says how much of a recording a page has had.
type cursor struct {
	recording           int
	runs, frames        int // frames are those of the last run
	events, cells, gaps int
	statsMS             int64 // the elapsed time up to which its statistics go
}

const cursorLayout = "%d.%d.%d.%d.%d.%d.%d"

func (c cursor) String() string {
	return fmt.Sprintf(cursorLayout, c.recording, c.runs, c.frames, c.events, c.cells, c.gaps, c.statsMS)
}

func parseCursor(text string) (c cursor, err error) {
	if text == "" {
		return c, nil
	}
	_, err = fmt.Sscanf(text, cursorLayout, &c.recording, &c.runs, &c.frames, &c.events, &c.cells, &c.gaps, &c.statsMS)
	if err != nil || min(c.runs, c.frames, c.events, c.cells, c.gaps) < 0 {
		return c, fmt.Errorf("%w: %q is no cursor", route.ErrInvalid, text)
	}
	return c, nil
}
