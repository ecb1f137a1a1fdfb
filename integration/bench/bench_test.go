// Package bench measures a real mvd-server under load. make bench runs it; it needs Linux's /proc.
package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/q3mvd/mvd/clients/go/load"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

var (
	matches     = flag.Int("matches", 1000, "live matches")
	duration    = flag.Duration("duration", 5*time.Minute, "of the main run, and of that with a full node")
	short       = flag.Duration("short", time.Minute, "of the other runs")
	fullMatches = flag.Int("full-matches", 1600, "live matches of the run with a full node")
	capture     = flag.String("capture", "long-tdm-4v4", "the match that is played")
	flags       = flag.String("service-flags", "", "more flags for mvd-server")
	profile     = flag.String("service-profile", "", "write a CPU profile of the main run's service to this file")
)

// caughtUp is the age of the oldest unacknowledged frame below which the service counts as on time.
const caughtUp = 1500 * time.Millisecond

// ramp is the time that a run's starts are spread over, however long it is.
const ramp = 5 * time.Second

// sample is the service and its load at one moment.
type sample struct {
	load.Progress
	cpu, ownCPU time.Duration // the service's, and the generator's
	resident    float64       // bytes
}

type run struct {
	*load.Report
	samples  []sample
	cpu      time.Duration // the service's, to the very end
	peak     float64
	clearing time.Duration // from the last match being stored until the spool's room was free
	err      error
}

func newRun(b *testing.B, report *load.Report, err error) run {
	if report == nil {
		b.Fatal(err)
	}
	return run{Report: report, err: err}
}

// whole lets a run that fell short fail with its figures printed.
func (r run) whole(b *testing.B) run {
	if r.err != nil {
		b.Error(r.err)
	}
	return r
}

// play runs a load against a new service. during sees each sample.
func play(b *testing.B, n int, length time.Duration, during func(*mvdtest.Server, sample)) run {
	return playUntil(b, load.Options{Matches: n, Duration: length, Ramp: ramp}, func() {}, during).whole(b)
}

// playUntil keeps the service running after the load, until done returns.
func playUntil(b *testing.B, o load.Options, done func(), during func(*mvdtest.Server, sample), moreFlags ...string) run {
	file, err := demo.NewSource(testbed.Content(b, testbed.Capture(b, *capture+".q3raw.zst")))
	must(b, err)
	options := mvdtest.Options{Flags: append(strings.Fields("--rate 0 "+*flags), moreFlags...)}
	if *profile != "" {
		options.Flags = append(options.Flags, "--pprof")
	}
	service := mvdtest.StartServer(b, options)
	defer service.Kill()

	var samples []sample
	o.Addr, o.Wait = service.GRPC, 10*time.Minute
	o.OnProgress = func(p load.Progress) {
		s := sample{p, cpuTime(b, service.Pid()), cpuTime(b, os.Getpid()), memory(b, service.Pid(), "VmRSS")}
		samples = append(samples, s)
		during(service, s)
	}
	report, err := load.Run(b.Context(), file, o)
	r := newRun(b, report, err)
	done()
	stored := time.Now()
	testbed.Eventually(b, "the spool's files to be deleted", func() bool { // that is part of the work too
		left, _ := os.ReadDir(filepath.Join(service.Data, "spool", "removed"))
		return len(left) == 0
	})
	r.clearing = time.Since(stored)
	r.samples, r.cpu, r.peak = samples, cpuTime(b, service.Pid()), memory(b, service.Pid(), "VmHWM")
	return r
}

// at returns the sample at a share of the run.
func (r run) at(share float64) sample { return r.samples[int(share*float64(len(r.samples)-1))] }

func perFrame(cpu time.Duration, frames int64) float64 {
	return float64(cpu.Microseconds()) / float64(frames)
}

func (r run) print(title string, rows ...string) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\n%s\n", title)
	fmt.Fprintf(w, "  stored\t%d of %d frames, %d of %d matches (%d refused), %d gaps, %d retries\n",
		r.FramesStored, r.FramesSent, r.MatchesStored, r.Matches, r.MatchesRefused, r.Gaps, r.Retries)
	for _, row := range rows {
		fmt.Fprintf(w, "  %s\n", row)
	}
	_ = w.Flush()
}

func (r run) steadyRows() []string {
	from, to := r.at(0.2), r.at(1) // live: from when all have started, up to the stop
	live := to.FramesAcked - from.FramesAcked
	each := func(bytes float64) float64 { return bytes / 1e6 / float64(r.Matches-r.MatchesRefused) }
	return []string{
		fmt.Sprintf("acknowledged\tmedian %d ms, 99%% %d ms, longest %d ms", r.AckMedianMS, r.AckP99MS, r.AckMaxMS),
		fmt.Sprintf("service CPU a frame\t%.1f µs while live, %.1f µs with starting and storing", perFrame(to.cpu-from.cpu, live), perFrame(r.cpu, r.FramesSent)),
		fmt.Sprintf("service memory a match\t%.2f, %.2f, %.2f and %.2f MB after each quarter, %.2f MB at the peak",
			each(r.at(0.25).resident), each(r.at(0.5).resident), each(r.at(0.75).resident), each(r.at(1).resident), each(r.peak)),
		fmt.Sprintf("all stop at once\tstored in %.1f s, and the spool's room is free %.1f s later; the slowest ListMatches took %d ms",
			float64(r.StoreMS)/1000, r.clearing.Seconds(), r.SlowestCallMS),
		fmt.Sprintf("generator CPU a frame\t%.1f µs while live", perFrame(to.ownCPU-from.ownCPU, live)),
	}
}

// BenchmarkLive is the main run.
func BenchmarkLive(b *testing.B) {
	var profiled chan error
	r := play(b, *matches, *duration, func(service *mvdtest.Server, s sample) {
		if *profile != "" && profiled == nil && s.Elapsed > s.Total/4 {
			profiled = make(chan error, 1)
			go func() { profiled <- saveProfile(service, s.Total/2) }()
		}
	})
	if profiled != nil {
		must(b, <-profiled)
	}
	plain := yardstick(b)
	ratio := fmt.Sprintf("against EncodePlain\t%.2f times its %.1f µs, with starting and storing", perFrame(r.cpu, r.FramesSent)/plain, plain)
	r.print(fmt.Sprintf("%d matches of %s for %v", *matches, *capture, *duration), append(r.steadyRows(), ratio)...)
}

// BenchmarkFull holds as many matches as two cores should.
func BenchmarkFull(b *testing.B) {
	o := load.Options{Matches: *fullMatches, Duration: *duration, Ramp: 4 * ramp}
	r := playUntil(b, o, func() {}, func(*mvdtest.Server, sample) {}).whole(b)
	r.print(fmt.Sprintf("%d matches of %s for %v", o.Matches, *capture, o.Duration), r.steadyRows()...)
}

// BenchmarkTenth shows, beside the main run, how the cost of a frame changes with the load.
func BenchmarkTenth(b *testing.B) {
	n := max(*matches/10, 1)
	r := play(b, n, *short, func(*mvdtest.Server, sample) {})
	r.print(fmt.Sprintf("%d matches of %s for %v", n, *capture, *short), r.steadyRows()...)
}

// BenchmarkCrash kills the service after a quarter of the run, and starts it again at once.
func BenchmarkCrash(b *testing.B) {
	var killed, recovered, longest time.Duration
	r := play(b, *matches, *short, func(service *mvdtest.Server, s sample) {
		switch {
		case killed == 0 && s.Elapsed > s.Total/4:
			killed = s.Elapsed
			service.Launch()
		case killed > 0 && recovered == 0:
			longest = max(longest, s.Behind)
			// Every server has then had a frame acknowledged that was captured after the kill.
			if s.Behind < min(caughtUp, s.Elapsed-killed) {
				recovered = s.Elapsed
			}
		}
	})
	row := fmt.Sprintf("caught up\t%.1f s after the kill; at most %.1f s behind", (recovered - killed).Seconds(), longest.Seconds())
	if recovered == 0 {
		row = fmt.Sprintf("caught up\tnot before the stop; at most %.1f s behind", longest.Seconds())
	}
	r.print(fmt.Sprintf("%d matches of %s through kill -9", *matches, *capture), row)
}

func saveProfile(service *mvdtest.Server, length time.Duration) error {
	reply, err := service.Client.Get(fmt.Sprintf("%s/debug/pprof/profile?seconds=%d", service.URL, max(length/time.Second, 1)))
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		return fmt.Errorf("profile: %s: %.100s (%w)", reply.Status, data, err)
	}
	return os.WriteFile(*profile, data, 0o600)
}

// cpuTime returns a process's user and system time.
func cpuTime(b *testing.B, pid int) time.Duration {
	const tick = time.Second / 100 // USER_HZ
	stat := procFile(b, pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')'):])
	return time.Duration(number(b, fields[12])+number(b, fields[13])) * tick
}

// memory returns a line of a process's status, in bytes.
func memory(b *testing.B, pid int, name string) float64 {
	_, rest, found := strings.Cut(procFile(b, pid, "status"), name+":")
	if !found {
		b.Fatal("the service has ended")
	}
	return float64(number(b, strings.Fields(rest)[0]) << 10)
}

func procFile(b *testing.B, pid int, name string) string {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	must(b, err)
	return string(data)
}

func number(b *testing.B, text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	must(b, err)
	return n
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
