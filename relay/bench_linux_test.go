package relay

import (
	"flag"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/relay/internal/clienttest"
)

var (
	benchViewers  = flag.Int("viewers", 1000, "viewers of BenchmarkViewers")
	benchDuration = flag.Duration("duration", 30*time.Second, "how long BenchmarkViewers measures")
)

// usageOf returns the processor time and the resident memory of a process.
func usageOf(pid int) (cpu time.Duration, memory int) {
	_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))), ") ")
	fields := strings.Fields(stat)
	return time.Duration(text.Int(fields[11])+text.Int(fields[12])) * 10 * time.Millisecond, text.Int(fields[21]) * os.Getpagesize()
}

// BenchmarkViewers has a real mvd-server record a 4v4, and a relay with one processor serve it over UDP on loopback. Six in ten
// viewers follow a player, one has the automatic camera, two fly, and one is at a place of their own. Each asks for every frame.
func BenchmarkViewers(b *testing.B) {
	file, most := capture(b, "long-tdm-4v4", time.Minute, 3*time.Minute+*benchDuration, nil), strconv.Itoa(*benchViewers)
	oneProcessor := "GOMAXPROCS=1"
	b.Run("mvd tv", func(b *testing.B) {
		n := startNode(b, mvdtest.Options{Flags: []string{"--live-delay", "5s"}})
		n.play("final", file, playback.Options{Speed: 1})
		tv, addr := startTV(b, n.CLI("MVD_TOKEN="+n.token, oneProcessor), "final", "--max-viewers", most)
		measureViewers(b, tv.Pid(), addr, sourceOf(file).Header().FPS)
	})
	b.Run("mvd-server", func(b *testing.B) {
		n := startNode(b, mvdtest.Options{Flags: []string{"--live-delay", "5s", "--public", "--tv-max-viewers", most}, Env: []string{oneProcessor}})
		n.play("final", file, playback.Options{Speed: 1})
		measureViewers(b, n.Pid(), n.tv, sourceOf(file).Header().FPS)
	})
}

func measureViewers(b *testing.B, pid int, addr string, fps int) {
	count, frameTime := *benchViewers, 1000/fps
	time.Sleep(20 * time.Second) // so that there is play to go back to
	_, memoryBefore := usageOf(pid)

	viewers := make([]*clienttest.Client, count)
	for i := range viewers {
		from := &net.UDPAddr{IP: net.IPv4(127, 1, byte(i>>8), byte(i))}
		conn := must(net.DialUDP("udp", from, must(net.ResolveUDPAddr("udp", addr))))
		viewers[i] = clienttest.Start(b, conn, clienttest.Options{Legacy: i%2 == 0, Count: true})
		time.Sleep(5 * time.Millisecond)
	}
	asked := time.Now()
	for i, c := range viewers {
		testbed.Eventually(b, "every viewer", func() bool {
			if said := c.Console(); time.Since(asked) > 20*time.Second {
				b.Fatalf("viewer %d has no snapshot, and was told %q", i, said)
			}
			snapshots, _, _ := c.Counts()
			return snapshots > 0
		})
		switch i / 2 % 10 {
		case 0:
			c.Type("tv auto")
		case 1, 2:
			c.Type("team s")
			c.Hold(clienttest.Keys{Forward: 20, Yaw: uint16(i * 997)})
		case 3:
			c.Type(fmt.Sprint("tv seek -", 9+float64(i%100)/10))
		default:
			c.Type(fmt.Sprint("follow ", i%8))
		}
	}
	time.Sleep(3 * time.Second)

	totals := func() (snapshots, bytes int, serverTimes int64) {
		for _, c := range viewers {
			s, n, at := c.Counts()
			snapshots, bytes, serverTimes = snapshots+s, bytes+n, serverTimes+int64(at)
		}
		return snapshots, bytes, serverTimes
	}
	cpuBefore, _ := usageOf(pid)
	began, memory := time.Now(), 0
	snapshotsBefore, bytesBefore, timesBefore := totals()
	for time.Since(began) < *benchDuration {
		time.Sleep(time.Second)
		_, now := usageOf(pid)
		memory = max(memory, now)
	}
	snapshots, bytes, times := totals()
	cpu, _ := usageOf(pid)
	took := time.Since(began)

	// The server times say exactly how many frames were due, unless a viewer was dropped or has hung.
	due := float64(times-timesBefore) / float64(frameTime)
	if byClock := float64(count) * float64(took.Milliseconds()) / float64(frameTime); due < 0.9*byClock {
		b.Errorf("the viewers' times have advanced by %.0f frames of %.0f", due, byClock)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(snapshots-snapshotsBefore)/due, "%-of-snapshots")
	b.ReportMetric(100*(cpu-cpuBefore).Seconds()/took.Seconds(), "%-of-a-core")
	b.ReportMetric(float64((cpu-cpuBefore).Microseconds())/float64(snapshots-snapshotsBefore), "µs/snapshot")
	b.ReportMetric(float64(memory-memoryBefore)/float64(count)/1000, "KB/viewer")
	b.ReportMetric(float64(bytes-bytesBefore)/float64(count)/took.Seconds()/1000, "KB/s/viewer")
}
