package bench

import (
	"bufio"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/q3mvd/mvd/clients/go/load"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/clustertest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

var (
	clusterMatches  = flag.Int("cluster-matches", 300, "live matches in the cluster's runs")
	clusterDuration = flag.Duration("cluster-duration", 2*time.Minute, "of the cluster's runs")
)

var methods = []string{http.MethodPut, http.MethodPost, http.MethodHead, http.MethodGet, http.MethodDelete}

// usage is what a cluster has used so far.
type usage struct {
	elapsed    time.Duration
	cpu        time.Duration
	statements int
	requests   map[string]int
}

func usageOf(b *testing.B, c *clustertest.Cluster, elapsed time.Duration) usage {
	u := usage{elapsed: elapsed, statements: c.Postgres.Statements(), requests: map[string]int{}}
	for _, node := range c.Nodes {
		u.cpu += cpuTime(b, node.Pid())
	}
	for _, method := range methods {
		u.requests[method] = c.Store.Count(method)
	}
	return u
}

// since describes what was used after an earlier moment, divided into shares.
func (u usage) since(before usage, shares float64) string {
	text := fmt.Sprintf("%.0f ms of CPU, %.1f statements", float64((u.cpu-before.cpu).Milliseconds())/shares, float64(u.statements-before.statements)/shares)
	for _, method := range methods {
		text += fmt.Sprintf(", %.1f %s", float64(u.requests[method]-before.requests[method])/shares, method)
	}
	return text
}

func playCluster(b *testing.B, c *clustertest.Cluster, during func(load.Progress)) run {
	file, err := demo.NewSource(testbed.Content(b, testbed.Capture(b, *capture+".q3raw.zst")))
	must(b, err)
	report, err := load.Run(b.Context(), file, load.Options{Addr: c.Addr(), Matches: *clusterMatches, Duration: *clusterDuration, Wait: 10 * time.Minute, OnProgress: during})
	return newRun(b, report, err).whole(b)
}

// BenchmarkCluster counts what three nodes ask of PostgreSQL and S3.
func BenchmarkCluster(b *testing.B) {
	c := clustertest.New(b, 3)
	c.Postgres.CountStatements()
	idle := usageOf(b, c.Start(), 0)
	var from, to usage
	r := playCluster(b, c, func(p load.Progress) {
		if from.elapsed == 0 && p.Elapsed > p.Total/4 {
			from = usageOf(b, c, p.Elapsed)
		} else if p.Elapsed == p.Total {
			to = usageOf(b, c, p.Elapsed)
		}
	})
	n := float64(*clusterMatches)
	r.print(fmt.Sprintf("%d matches of %s on three nodes for %v", *clusterMatches, *capture, *clusterDuration),
		"a live match-minute\t"+to.since(from, n*(to.elapsed-from.elapsed).Minutes()),
		"a whole match\t"+usageOf(b, c, 0).since(idle, n),
		fmt.Sprintf("durable\tmedian %d ms, 99%% %d ms", r.AckMedianMS, r.AckP99MS))
}

// BenchmarkFailover takes away the node that records every match, and times how
// long it is until the others record them all.
func BenchmarkFailover(b *testing.B) {
	for how, fail := range map[string]func(*mvdtest.Server){
		"killed": func(node *mvdtest.Server) { node.Kill() },
		"frozen": func(node *mvdtest.Server) { node.Freeze() },
	} {
		b.Run(how, func(b *testing.B) {
			c := clustertest.New(b, 3).Start()
			var once sync.Once
			took := make(chan time.Duration, 1)
			r := playCluster(b, c, func(p load.Progress) {
				if p.Elapsed > p.Total/2 {
					once.Do(func() {
						go func() {
							failed := time.Now()
							fail(c.Nodes[0])
							for recordings(c.Nodes[1])+recordings(c.Nodes[2]) < p.Started && b.Context().Err() == nil {
								time.Sleep(100 * time.Millisecond)
							}
							took <- time.Since(failed)
							c.Nodes[0].Kill()
						}()
					})
				}
			})
			row := "failover\tnot before the stop"
			if len(took) > 0 {
				row = fmt.Sprintf("failover\tall recording again after %.1f s", (<-took).Seconds())
			}
			r.print(fmt.Sprintf("%d matches whose node is %s", *clusterMatches, how), row)
		})
	}
}

// recordings returns how many recordings a node is writing, or 0 if it does not say.
func recordings(node *mvdtest.Server) (n int) {
	reply, err := node.Client.Get(node.URL + "/metrics")
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
		if value, found := strings.CutPrefix(lines.Text(), "mvd_recordings "); found {
			_, _ = fmt.Sscan(value, &n)
		}
	}
	return n
}
