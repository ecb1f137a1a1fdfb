package bench

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

// yardstick returns the µs that EncodePlain takes for a frame of the capture, on this machine and now.
// A ratio to it can be compared between machines.
func yardstick(b *testing.B) float64 {
	name := "^BenchmarkEncodePlain$/^" + strings.TrimPrefix(*capture, "long-") + "$"
	command := exec.CommandContext(b.Context(), "go", "test", "./demo", "-run", "^$", "-bench", name, "-benchtime", "3s")
	command.Dir = testbed.Root(b)
	output, err := command.CombinedOutput()
	found := regexp.MustCompile(`([\d.]+) ns/op`).FindSubmatch(output)
	if err != nil || found == nil {
		b.Fatalf("no time for EncodePlain: %v\n%s", err, output)
	}
	ns, err := strconv.ParseFloat(string(found[1]), 64)
	must(b, err)
	return ns / 1000
}
