package bench

import (
	"flag"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/q3mvd/mvd/clients/go/load"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

var (
	limitMatches = flag.Int("limit-matches", 3600, "matches offered in the run that finds the limit")
	limitRamp    = flag.Duration("limit-ramp", 2*time.Minute, "the time that they are offered over")
)

// BenchmarkLimit adds matches until the service refuses them for its load, not for their number.
func BenchmarkLimit(b *testing.B) {
	o := load.Options{Matches: *limitMatches, Ramp: *limitRamp, Duration: 30 * time.Second}
	r := playUntil(b, o, func() {}, func(*mvdtest.Server, sample) {}, "--max-matches", strconv.Itoa(o.Matches))
	if r.MatchesStored+r.MatchesRefused != r.Matches || r.FramesStored != r.FramesSent || r.Gaps > 0 {
		b.Errorf("a match that was let in is not whole: %v", r.err)
	}
	first := func(is func(sample) bool) string {
		for _, s := range r.samples {
			if is(s) {
				return fmt.Sprintf("with %d running", s.Started)
			}
		}
		return "never"
	}
	r.print(fmt.Sprintf("%d matches of %s offered over %v", o.Matches, *capture, o.Ramp), append([]string{
		"first behind\t" + first(func(s sample) bool { return s.Behind > caughtUp }),
		"first refusal\t" + first(func(s sample) bool { return s.Refused > 0 }),
	}, r.steadyRows()...)...)
}

// BenchmarkRound starts all the matches within one second, as a league's round does. It fails if one is refused.
func BenchmarkRound(b *testing.B) {
	o := load.Options{Matches: *matches, Ramp: time.Second, Duration: 25 * time.Second}
	r := playUntil(b, o, func() {}, func(*mvdtest.Server, sample) {}).whole(b)
	r.print(fmt.Sprintf("%d matches of %s started within %v", o.Matches, *capture, o.Ramp), r.steadyRows()...)
}
