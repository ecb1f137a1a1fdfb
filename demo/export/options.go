package export

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ErrOptions marks a request that cannot be met: an unknown format, a range with
// no frame, or an unknown or ambiguous player.
var ErrOptions = errors.New("cannot export")

func badOptions(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrOptions, fmt.Sprintf(format, args...))
}

// Format is a kind of file, named by its extension.
type Format string

// The formats. The last three show one player.
const (
	MVD  Format = "mvd"   // MVD1 with a trailer
	TVD  Format = "tvd"   // TVD1, for Trinity's clients
	DM68 Format = "dm_68" // a Quake 3 client's demo
	DM71 Format = "dm_71" // an OpenArena client's demo
	CSV  Format = "csv"   // view angles and position, a line a frame
)

// ParseFormat takes an extension in any case, with or without its dot.
func ParseFormat(s string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimPrefix(s, ".")))
	if !f.known() {
		return "", unknownFormat(s)
	}
	return f, nil
}

func (f Format) known() bool { return slices.Contains([]Format{MVD, TVD, DM68, DM71, CSV}, f) }

func unknownFormat(s string) error {
	return badOptions("format %q is none of mvd, tvd, dm_68, dm_71 and csv", s)
}

// OnePlayer reports whether the format shows one player, and so needs [Options.Player].
func (f Format) OnePlayer() bool { return f == DM68 || f == DM71 || f == CSV }

// Options say what to make of a recording.
type Options struct {
	Format Format
	// Player is a slot, which means whoever is in it, or a name. Colour codes
	// and case matter only where they tell two players apart.
	Player string
	// From and To are elapsed times, both included. A To of 0 is the end.
	From, To time.Duration
	// Public leaves out private text: see package public.
	Public bool
}

// Validate checks what can be checked without the recording.
func (o Options) Validate() error {
	switch {
	case !o.Format.known():
		return unknownFormat(string(o.Format))
	case o.From < 0 || o.To < 0:
		return badOptions("an elapsed time is negative")
	case o.To != 0 && o.To < o.From:
		return badOptions("the clip ends at %v, before it begins at %v", o.To.Truncate(time.Millisecond), o.From)
	case o.Player != "" && !o.Format.OnePlayer():
		return badOptions("format %s holds every player; one player's view is dm_68, dm_71 or csv", o.Format)
	}
	return nil
}

var clockTime = regexp.MustCompile(`^(?:(?:(\d+):([0-5]?\d)|(\d+)):([0-5]\d(?:\.\d+)?)|(\d+(?:\.\d+)?))$`)

// ParseTime reads an elapsed time: "90s", "1m30s", "1:30", "1:02:03.5", or seconds alone.
func ParseTime(s string) (time.Duration, error) {
	units := s
	if m := clockTime.FindStringSubmatch(s); m != nil {
		units = "0" + m[1] + "h0" + m[2] + m[3] + "m" + m[4] + m[5] + "s"
	}
	d, err := time.ParseDuration(units)
	if err != nil || d < 0 {
		return 0, badOptions("%q is no elapsed time such as 90s or 1:30", s)
	}
	return d, nil
}
