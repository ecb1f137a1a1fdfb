package export

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ErrOptions marks a request that cannot be met: an unknown format or game, a range
// with no frame, or an unknown or ambiguous player.
var ErrOptions = errors.New("cannot export")

// These come together with [ErrOptions].
var (
	// ErrNeedsPlayer says that a format shows one player, and none was given.
	ErrNeedsPlayer = errors.New("needs a player")
	// ErrNotInView says that a recording which is one player's view never looks through the eyes of the player asked for.
	ErrNotInView = errors.New("is not in view")
)

func badOptions(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrOptions, fmt.Errorf(format, args...))
}

// Format is a kind of file, named by its extension.
type Format string

// The formats. All but the first three show one player.
const (
	MVD  Format = "mvd"     // MVD1 with a trailer
	MVDZ Format = "mvdz"    // the same in the compact coding
	TVD  Format = "tvd"     // TVD1, for Trinity's clients
	DM68 Format = "dm_68"   // a Quake 3 client's demo
	DM71 Format = "dm_71"   // an OpenArena client's demo, or with [Options.Baseq3] ioquake3's
	URT  Format = "urtdemo" // an Urban Terror client's demo
	CSV  Format = "csv"     // view angles and position, a line a frame
)

// ParseFormat takes an extension in any case, with or without its dot.
func ParseFormat(s string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimPrefix(s, ".")))
	if !f.known() {
		return "", unknownFormat(s)
	}
	return f, nil
}

func (f Format) known() bool {
	return slices.Contains([]Format{MVD, MVDZ, TVD, DM68, DM71, URT, CSV}, f)
}

func unknownFormat(s string) error {
	return badOptions("format %q is none of mvd, mvdz, tvd, dm_68, dm_71, urtdemo and csv", s)
}

// OnePlayer reports whether the format shows one player, and so needs [Options.Player].
func (f Format) OnePlayer() bool { return f == DM68 || f == DM71 || f == URT || f == CSV }

// Options say what to make of a recording.
type Options struct {
	Format Format
	// Player is a slot, which means whoever is in it, or a name. Colour codes
	// and case matter only where they tell two players apart. A recording
	// that is one player's view needs none.
	Player string
	// From and To are elapsed times, or with a Game times on its clock. Both are included. A To of 0 is the end.
	From, To time.Duration
	// Public leaves out private text: see package public.
	Public bool
	// Game cuts out the game with this number, as package stats counts them from 1. 0 is the whole recording.
	Game int
	// Baseq3 makes a dm_71 for ioquake3 with Quake 3's own game or OSP, and not for OpenArena.
	Baseq3 bool
}

// Validate checks what can be checked without the recording.
func (o Options) Validate() error {
	switch {
	case !o.Format.known():
		return unknownFormat(string(o.Format))
	case o.From < 0 || o.To < 0:
		return badOptions("an elapsed time is negative")
	case o.Game < 0:
		return badOptions("games are numbered from 1")
	case o.Baseq3 && o.Format != DM71:
		return badOptions("baseq3 is an option of format dm_71, not of %s", o.Format)
	case o.To != 0 && o.To < o.From:
		return badOptions("the clip ends at %v, before it begins at %v", o.To.Truncate(time.Millisecond), o.From)
	case o.Player != "" && !o.Format.OnePlayer():
		return badOptions("format %s holds every player; one player's view is dm_68, dm_71, urtdemo or csv", o.Format)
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
