//go:build unix

package service

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/match"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// BenchmarkTotals gets the JSON of a season of 10,000 matches, each of three maps and eight players, from 250 teams.
// cpu-ms/op is that of the service and the caller, without PostgreSQL's own.
func BenchmarkTotals(b *testing.B) {
	const matches = 10_000
	for name, database := range databases {
		b.Run(name, func(b *testing.B) {
			n := startNode(b, func(s *setup) { s.database = database(b) })
			admin := n.admin()
			n.insertSeason(matches)
			if got := must(admin.GetTotals(b.Context(), &mvdv1.GetTotalsRequest{})); got.GetGames() != 3*matches {
				b.Fatalf("%d games count", got.GetGames())
			}
			for role, u := range map[string]*user{"admin": admin, "reader": admin.invite(mvdv1.Role_ROLE_READER)} {
				b.Run(role, func(b *testing.B) {
					before := processorTime()
					for b.Loop() {
						if r := u.get("/v1/totals?label=season=4"); r.code != http.StatusOK {
							b.Fatalf("%d %s", r.code, r.body)
						}
					}
					b.ReportMetric(float64((processorTime()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
				})
			}
		})
	}
}

func (n *node) insertSeason(matches int) {
	random := rand.New(rand.NewPCG(1, 2))
	var batch []*match.Match
	for i := range matches {
		var teams [2]string
		var players []string
		for side := range teams {
			teams[side] = fmt.Sprint("Team ", 2*random.IntN(125)+side)
			for _, member := range random.Perm(8)[:4] {
				players = append(players, fmt.Sprintf("[%s]Player%d", teams[side], member))
			}
		}
		game := func() match.Recording {
			return madeUpGame(fmt.Sprint("dm", random.IntN(20)), random.IntN(50), random.IntN(50), players...)
		}
		batch = append(batch, madeUpMatch(fmt.Sprint(i), teams, longAgo.Add(time.Duration(i)*time.Minute), game(), game(), game()))
		if len(batch) == 20 || i == matches-1 {
			n.insert(batch...)
			batch = nil
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
