// Package stores tests the real service on stores that have no conditional writes.
package stores

import (
	"net/http"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const lack = "the store has no conditional writes"

// store is an S3 server, the variables that lead to it, and the cause that the service should name.
type store struct {
	*s3test.Server
	env   []string
	cause string
}

// onEachStore runs a test on a store that ignores If-None-Match and on one that refuses it, each
// once when it answers at the start and once when it comes later.
func onEachStore(t *testing.T, test func(t *testing.T, s store, late bool)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) store{
		"ignores": func(t *testing.T) store {
			server := s3test.StartUnconditional(t)
			return store{server, server.Env(), lack + ": it ignores If-None-Match"}
		},
		"refuses": func(t *testing.T) store {
			server := s3test.Start(t)
			proxy := server.Proxy()
			proxy.Set(s3test.RefuseConditions)
			return store{server, proxy.Env(), lack + ": it refuses If-None-Match"}
		},
	} {
		for when, late := range map[string]bool{"at once": false, "late": true} {
			t.Run(name+" "+when, func(t *testing.T) {
				t.Parallel()
				s := start(t)
				if late {
					s.Kill()
				}
				test(t, s, late)
			})
		}
	}
}

func awaitLog(server *mvdtest.Server, text string) {
	server.Await("it said "+text, func() bool { return strings.Contains(server.Log(), text) })
}

func TestSingleNodeRecordsAndSaysOnceWhatThatCosts(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store, late bool) {
		server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", s3test.URL("league")}, Env: s.env})
		api := mvdtest.Connect(t, server.GRPC)
		game := api.Walker("s1")
		game.Match("first", func() { game.Play(100) })
		game.AwaitAcks()
		if late {
			s.Restart()
		}
		awaitLog(server, s.cause)
		game.Match("second", func() { game.Play(50) })
		for id, frames := range map[string]int{"first": 100, "second": 50} {
			if _, files := api.Stored(id); len(mvdtest.ServerTimes(t, files[0])) != frames {
				t.Errorf("match %s does not have its %d frames", id, frames)
			}
		}
		if _, err := api.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "first"}); err != nil {
			t.Error(err)
		}
		if log := server.Log(); strings.Count(log, lack) != 1 || !strings.Contains(log, "run only one") {
			t.Error("the cost is not in the log once")
		}
	})
}

func TestClusterRefusesAndNamesTheCause(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store, late bool) {
		node := mvdtest.NewServer(t, mvdtest.Options{Flags: []string{"--storage", s3test.URL("league"), "--database", pgtest.Database(t)}, Env: s.env})
		node.Launch()
		if late {
			node.AwaitHealthy()
			s.Restart()
		}
		if code := node.Wait(); code == 0 || !strings.Contains(node.Log(), s.cause) || !strings.Contains(node.Log(), "--database") {
			t.Errorf("it exited %d", code)
		}
	})
}

func TestStoreThatComesLateWithAWrongSettingIsNamedAndWaitedFor(t *testing.T) {
	t.Parallel()
	proxy := s3test.Start(t).Proxy()
	proxy.Set(s3test.Fail(http.StatusServiceUnavailable, "SlowDown"))
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", s3test.URL("league")}, Env: proxy.Env()})
	proxy.Set(s3test.Fail(http.StatusNotFound, "NoSuchBucket"))
	awaitLog(server, "the bucket does not exist")
	api := mvdtest.Connect(t, server.GRPC)
	game := api.Walker("s1")
	game.Match("m", func() { game.Play(10) })
	game.AwaitAcks()
	proxy.Set(nil)
	api.Stored("m")
}
