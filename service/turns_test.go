package service

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func calling(t *testing.T, as audience) context.Context {
	return context.WithValue(t.Context(), callerKey{}, &caller{is: as})
}

func TestACrowdWaitsItsTurnAndKeepsNobodyElseWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const work = 100 * time.Millisecond
		turns := newTurns(2)
		var working, served, refused atomic.Int32
		var crowd sync.WaitGroup
		for range 200 {
			crowd.Go(func() {
				err := turns.lookUp(calling(t, visitors), func() error {
					if working.Add(1) > 1 {
						t.Error("readers have both processors")
					}
					time.Sleep(work)
					working.Add(-1)
					served.Add(1)
					return nil
				})
				if reasonOf(err) == reasonProcessor {
					refused.Add(1)
				}
			})
		}
		synctest.Wait()
		for who, longest := range map[audience]time.Duration{bots: 0, readers: lookupsAtOnce * work} {
			begun := time.Now()
			if err := turns.lookUp(calling(t, who), func() error { return nil }); err != nil || time.Since(begun) > longest {
				t.Errorf("a %s waited %v: %v", audienceNames[who], time.Since(begun), err)
			}
		}
		crowd.Wait()
		if served.Load() < int32(turnWait/work) || refused.Load() == 0 || served.Load()+refused.Load() != 200 {
			t.Errorf("%d were served and %d refused", served.Load(), refused.Load())
		}
	})
}

func TestStuckLookupsHoldFewConnectionsAndNoProcessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, answer := newTurns(2), make(chan struct{})
		defer close(answer)
		var querying atomic.Int32
		for range 20 {
			go func() {
				_ = turns.lookUp(calling(t, visitors), func() error { // most are refused in the end
					querying.Add(1)
					<-answer
					return nil
				})
			}()
		}
		time.Sleep(time.Second)
		begun := time.Now()
		must(0, turns.compute(t.Context(), func() error { return nil }))
		if querying.Load() != lookupsAtOnce || time.Since(begun) > 0 {
			t.Errorf("%d queries run, and other work waited %v", querying.Load(), time.Since(begun))
		}
	})
}

// slowFile takes a second over each read.
type slowFile struct{ zeros }

func (f slowFile) ReadAt(p []byte, offset int64) (int, error) {
	time.Sleep(time.Second)
	return f.zeros.ReadAt(p, offset)
}

func TestDecodingTakesTurnsAndWaitsForTheStoreWithoutOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const decoders, reads, work = 4, 5, 10 * time.Millisecond
		turns, begun := newTurns(2), time.Now()
		var working atomic.Int32
		var all sync.WaitGroup
		for range decoders {
			all.Go(func() {
				must(0, turns.pace(t.Context(), io.NewSectionReader(slowFile{}, 0, reads), func(file *io.SectionReader) error {
					for range reads {
						if must(file.Read(make([]byte, 1))); working.Add(1) > 1 {
							t.Error("decoders have both processors")
						}
						time.Sleep(work)
						working.Add(-1)
					}
					return nil
				}))
			})
		}
		if all.Wait(); time.Since(begun) > reads*(time.Second+decoders*work) {
			t.Errorf("it took %v, so they did not wait for the store side by side", time.Since(begun))
		}
	})
}

func TestReadersDownloadsShareARate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Service{turns: newTurns(2)}
		for who, want := range map[audience]time.Duration{bots: 0, readers: 2 * time.Second} {
			begun := time.Now()
			must(io.Copy(io.Discard, s.sending(calling(t, who), io.NewSectionReader(zeros{}, 0, 2*sendRate))))
			if took := time.Since(begun).Round(100 * time.Millisecond); took != want {
				t.Errorf("a %s took %v, want %v", audienceNames[who], took, want)
			}
		}
	})
}

func TestAnswersAreMadeAndCompressedOnce(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	admin := n.admin()
	bot := admin.invite(mvdv1.Role_ROLE_BOT)
	admin.importOld("old", nil)
	routes := append(aboutRecording("old"), "/assets/main.js")
	for _, route := range routes {
		bot.get(route, "Accept-Encoding", "gzip")
		bot.get(route, "Accept-Encoding", "identity")
	}
	// With every processor taken, an answer that needed more work would never come.
	for range cap(n.turns.processors) {
		must(0, n.turns.processors.enter(t.Context()))
	}
	for _, route := range routes {
		plain, packed := bot.get(route, "Accept-Encoding", "gzip;q=0, br"), bot.get(route, "Accept-Encoding", "br, GZIP; q=0.5")
		if plain.header.Get("Content-Encoding") != "" || packed.header.Get("Content-Encoding") != "gzip" || packed.header.Get("Vary") != "Accept-Encoding" {
			t.Fatalf("%s: the headers are %v and %v", route, plain.header, packed.header)
		}
		if unpacked := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed.body))))); len(unpacked) == 0 || !bytes.Equal(unpacked, plain.body) {
			t.Errorf("%s: the two forms differ", route)
		}
		if part := bot.get(route, "Accept-Encoding", "gzip", "Range", "bytes=0-4"); part.code != 206 || !strings.HasPrefix(string(plain.body), string(part.body)) {
			t.Errorf("%s: a range gives %d %q", route, part.code, part.body)
		}
	}
}
