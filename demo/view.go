package demo

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// viewKey begins the system info of a recording that was made from a client's demo. Its value is
// that client's slot. A configstring goes wherever the frames go, so no format, clip or stream loses the mark.
const viewKey = `\mvd_viewOf\`

// ViewOf reports whether the recording is one player's view, because it comes from a client's
// demo, and returns that client's slot. Such a recording holds only what that client was sent:
//
//   - the state of the client itself, and of the player whom it follows as a spectator;
//   - the entities that it could see or hear, without visibility flags;
//   - its commands. They have its slot as their target, since a demo does not show who else got
//     them. Only map_restart is for [Everyone].
func (t *Configstrings) ViewOf() (slot int, ok bool) {
	value, ok := bytes.CutPrefix(t.Get(ConfigSystemInfo), []byte(viewKey))
	if !ok {
		return 0, false
	}
	return min(max(text.Int(value), 0), msg.MaxClients-1), true
}

// OneView reports whether the recording is one player's view. See [Configstrings.ViewOf].
func (h Header) OneView() bool {
	_, ok := h.Configstrings.ViewOf()
	return ok
}

// markView returns a system info that begins with the mark of a client's view, in place of any earlier mark.
func markView(systemInfo []byte, slot int) []byte {
	rest, marked := strings.CutPrefix(string(systemInfo), viewKey)
	if marked {
		_, rest, _ = strings.Cut(rest, `\`)
	}
	info := fmt.Appendf(nil, "%s%d", viewKey, slot)
	if rest = strings.TrimPrefix(rest, `\`); rest != "" {
		info = append(append(info, '\\'), rest...)
	}
	return info[:min(len(info), MaxConfigstringLength)]
}
