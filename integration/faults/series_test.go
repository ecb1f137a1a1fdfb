package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed/s3test"
)

// series is one run of random faults. The seed fixes their order and lengths,
// but not what the processes are doing when each one falls.
type series struct {
	*rig
	random *rand.Rand
	ends   map[string]ending // of the lasting fault in each part
	counts map[string]int    // of the faults, and of what the service made of them
	busy   bool
}

type ending struct {
	at   time.Time
	mend func()
}

type fault struct {
	name   string
	inject func(*series)
}

var faults = []fault{
	{"kill -9", func(s *series) { s.restart(s.service.Kill) }},
	{"kill -9 before an upload arrives", func(s *series) { s.killAtUpload(false) }},
	{"kill -9 after an upload arrives", func(s *series) { s.killAtUpload(true) }},
	{"SIGTERM", func(s *series) { s.restart(s.terminate) }},
	{"cut connections", func(s *series) { s.link.Cut() }},
	{"half-open connections", func(s *series) { s.link.HalfOpen() }},
	{"refused connections", func(s *series) { s.lasting("link", s.link.Refuse, s.link.Restore) }},
	{"store stopped", func(s *series) { s.lasting("store", s.s3.Kill, s.s3.Restart) }},
	{"store errors", storeFault(s3test.Fail(http.StatusInternalServerError, "InternalError"))},
	{"uploads cut", storeFault(s3test.CutUpload)},
	{"store's replies lost", storeFault(s3test.LoseReply)},
	{"short writes", diskFault("full")},
	{"failed syncs", diskFault("sync")},
	{"failed syncs and truncates", diskFault("stuck")},
}

func storeFault(f s3test.Fault) func(*series) {
	return func(s *series) { s.lasting("store", func() { s.store.Set(f) }, func() { s.store.Set(nil) }) }
}

func diskFault(word string) func(*series) {
	return func(s *series) { s.lasting("disk", func() { s.setDisk(word) }, func() { s.setDisk("") }) }
}

func (s *series) upTo(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit)))
}

// lasting breaks a part for a while, during which other faults go on.
func (s *series) lasting(part string, inject, mend func()) {
	s.mend(part)
	inject()
	s.ends[part] = ending{time.Now().Add(500*time.Millisecond + s.upTo(2*time.Second)), mend}
}

func (s *series) mend(part string) {
	if end, broken := s.ends[part]; broken {
		delete(s.ends, part)
		end.mend()
	}
}

// pause lets time pass, and mends what is due, until d is over or until is closed.
func (s *series) pause(d time.Duration, until <-chan struct{}) (closed bool) {
	for deadline := time.Now().Add(d); time.Now().Before(deadline); {
		for part, end := range s.ends {
			if time.Now().After(end.at) {
				s.mend(part)
			}
		}
		select {
		case <-until:
			return true
		case <-time.After(10 * time.Millisecond):
		}
	}
	return false
}

func (s *series) restart(end func()) {
	end()
	s.readLog()
	s.pause(s.upTo(300*time.Millisecond), nil)
	// Every second time it acts as a busy node, and asks the four servers for batches of up to 500 ms.
	if s.busy = !s.busy; s.busy {
		s.service.Flags = append(s.service.Flags, "--message-rate=10")
	} else {
		s.service.Flags = s.service.Flags[:len(s.service.Flags)-1]
	}
	s.service.Restart()
}

func (s *series) terminate() {
	if code := s.service.Term(); code != 0 {
		s.t.Errorf("the service exited %d after SIGTERM", code)
	}
}

// killAtUpload kills the service while it waits for the store to take a file or a manifest.
func (s *series) killAtUpload(arrives bool) {
	s.mend("store")
	caught := make(chan struct{})
	catch := sync.OnceFunc(func() { close(caught) })
	s.store.Set(s3test.When(
		func(r *http.Request) bool {
			return r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/matches/")
		},
		func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if arrives {
				store.ServeHTTP(httptest.NewRecorder(), r)
			}
			catch()
			s3test.Hold(nil)(w, r, store)
		}))
	if !s.pause(time.Minute, caught) {
		s.t.Fatal("no upload came for a minute")
	}
	s.restart(func() {
		s.service.Kill()
		s.store.Set(nil)
	})
}

// readLog counts the faults that the service has met, and fails if it has crashed by itself.
func (s *series) readLog() {
	log := s.service.Log()
	s.counts["= failed writes to the spool"] += strings.Count(log, "cannot record")
	s.counts["= failed uploads"] += strings.Count(log, "cannot store")
	if strings.Contains(log, "panic") || strings.Contains(log, "fatal error") {
		s.t.Fatal("the service crashed")
	}
}

func setting(t *testing.T, name string, otherwise uint64) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fmt.Sprint(otherwise)), 10, 64)
	must(t, err)
	return n
}

// TestRandomFaults has four game servers play one match after another through
// FAULTS faults, by default one of each kind. SEED repeats a series.
func TestRandomFaults(t *testing.T) {
	seed, total := setting(t, "SEED", rand.Uint64()), int(setting(t, "FAULTS", uint64(len(faults))))
	t.Logf("SEED=%d FAULTS=%d", seed, total)
	s := &series{rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0)), ends: map[string]ending{}, counts: map[string]int{}}

	var played sync.Map // each match's capture
	var over atomic.Bool
	var servers sync.WaitGroup
	finish := sync.OnceFunc(func() {
		over.Store(true)
		for part := range s.ends {
			s.mend(part)
		}
		servers.Wait()
	})
	defer finish()
	for server, play := range s.gameServers() {
		servers.Go(func() {
			for n := 0; !over.Load() && !t.Failed(); n++ {
				id, c := fmt.Sprint(server, "-", n), programme[(n+len(server))%len(programme)]
				played.Store(id, c.capture)
				t.Run(id, func(t *testing.T) { play(t, server, id, c) })
			}
		})
	}

	var deck []int
	for n := 0; n < total && !t.Failed(); n++ {
		if len(deck) == 0 {
			deck = s.random.Perm(len(faults))
		}
		f := faults[deck[0]]
		deck = deck[1:]
		s.pause(s.upTo(1500*time.Millisecond), nil)
		t.Logf("%s %s", time.Now().Format("15:04:05.000"), f.name)
		f.inject(s)
		s.counts[f.name]++
	}
	s.pause(time.Second, nil)
	finish()

	matches, frames := 0, 0
	for match, err := range s.api.Matches(t.Context(), nil) {
		must(t, err)
		capture, known := played.LoadAndDelete(match.GetMatchId())
		if !known {
			t.Fatalf("nobody played %v", match)
		}
		matches, frames = matches+1, frames+int(s.wantUnbroken(match.GetMatchId(), capture.(string)).GetFrames())
	}
	for id := range played.Range {
		t.Errorf("%s is missing", id)
	}
	s.awaitEmptySpool()
	s.readLog()
	t.Logf("%d matches and %d frames, through %v", matches, frames, s.counts)
}

// An item of the programme is a capture, and a speed at which it takes 2 to 4 s.
type item struct {
	capture string
	speed   float64
}

var programme = []item{{"restarts", 30}, {"edges", 5}, {"duel", 4}}

// gameServers returns a way to play a match for each server's id.
func (r *rig) gameServers() map[string]func(t *testing.T, server, id string, c item) {
	return map[string]func(*testing.T, string, string, item){
		"go": func(t *testing.T, server, id string, c item) {
			wantExit0(t, r.stream(t, c.capture, server, fmt.Sprint(c.speed), "--match", id))
		},
		"go-bot": func(t *testing.T, server, id string, c item) {
			r.start(t, server, id)
			wantExit0(t, r.stream(t, c.capture, server, fmt.Sprint(c.speed)))
			r.stop(t, id)
		},
		"c": func(t *testing.T, server, id string, c item) {
			wantExit0(t, r.play(t, c.capture, server, id, c.speed, ""))
		},
		"c-spill": func(t *testing.T, server, id string, c item) {
			wantExit0(t, r.play(t, c.capture, server, id, c.speed, t.TempDir()))
		},
	}
}
