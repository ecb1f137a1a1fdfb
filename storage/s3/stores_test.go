package s3

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed/s3test"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/storetest"
)

// onEachUnconditionalStore runs a test on a store that ignores If-None-Match, and on one that refuses it.
func onEachUnconditionalStore(t *testing.T, test func(t *testing.T, server *s3test.Server, env []string, lack error)) {
	t.Run("ignores", func(t *testing.T) {
		server := s3test.StartUnconditional(t)
		test(t, server, server.Env(), errIgnored)
	})
	t.Run("refuses", func(t *testing.T) {
		server := s3test.Start(t)
		proxy := server.Proxy()
		proxy.Set(s3test.RefuseConditions)
		test(t, server, proxy.Env(), errRefused)
	})
}

// Check is not called first, as happens when the store is away while the service starts.
func TestContractOfOneWriterWithoutConditionalWrites(t *testing.T) {
	onEachUnconditionalStore(t, func(t *testing.T, _ *s3test.Server, env []string, _ error) {
		storetest.Run(t, func(t *testing.T) storage.Store {
			s := connect(t, env...)
			s.SetWriters(OneWriter)
			return s
		})
	})
}

func TestOneWriterLearnsOfTheLackAndReplacesNothing(t *testing.T) {
	onEachUnconditionalStore(t, func(t *testing.T, _ *s3test.Server, env []string, lack error) {
		s := connect(t, env...)
		s.SetWriters(OneWriter)
		must(t, errors.Join(s.Unconditional(), s.Check(t.Context()), ensure(t.Context(), s, "key", small)))
		if err := s.Unconditional(); !errors.Is(err, lack) {
			t.Errorf("got %v, want %v", err, lack)
		}
		if err := ensure(t.Context(), s, "key", []byte("other")); !errors.Is(err, storage.ErrExists) {
			t.Errorf("other bytes gave %v", err)
		}
		wantStored(t, s, "key", small)
	})
}

func TestOtherWritersRefuseAStoreWithoutConditionalWrites(t *testing.T) {
	onEachUnconditionalStore(t, func(t *testing.T, server *s3test.Server, env []string, lack error) {
		if err := connect(t, env...).Check(t.Context()); !errors.Is(err, lack) {
			t.Errorf("Check gave %v, want %v", err, lack)
		}

		s := connect(t, env...)
		s.SetWriters(ManyWriters)
		server.Kill()
		if err := ensure(t.Context(), s, "key", small); !errors.Is(err, storage.ErrUnavailable) {
			t.Errorf("while the store is away, Put gave %v", err)
		}
		server.Restart()
		for range 2 {
			if err := ensure(t.Context(), s, "key", small); !errors.Is(err, lack) {
				t.Errorf("Put gave %v, want %v", err, lack)
			}
		}
		must(t, fs.WalkDir(os.DirFS(server.Dir), "league", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				t.Errorf("%s was written", path)
			}
			return nil
		}))
	})
}

func TestManyWritersShareOneCheckOfAGoodStore(t *testing.T) {
	proxy := s3test.Start(t).Proxy()
	s := connect(t, proxy.Env()...)
	s.SetWriters(ManyWriters)
	var group sync.WaitGroup
	for _, key := range []string{"a", "b", "c"} {
		group.Go(func() {
			if err := ensure(t.Context(), s, key, small); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if puts, heads := proxy.Count(http.MethodPut), proxy.Count(http.MethodHead); puts != 2+3 || heads != 0 {
		t.Errorf("there were %d writes and %d looks", puts, heads)
	}
}

// The proxy answers as Cloudflare R2 is documented to.
func TestStoreThatTakesOneWriteASecondToAKey(t *testing.T) {
	proxy := s3test.Start(t).Proxy()
	var written sync.Map
	var refusals atomic.Int32
	proxy.Set(s3test.On(http.MethodPut, s3test.When(func(r *http.Request) bool {
		last, again := written.Swap(r.URL.Path, time.Now())
		return again && time.Since(last.(time.Time)) < time.Second && refusals.Add(1) > 0
	}, s3test.Fail(http.StatusTooManyRequests, "TooManyRequests"))))

	s := connect(t, proxy.Env()...)
	must(t, s.Check(t.Context()))
	if n := refusals.Load(); n > 0 {
		t.Errorf("the check went over the limit %d times", n)
	}
	must(t, errors.Join(ensure(t.Context(), s, "key", small), ensure(t.Context(), s, "key", small)))
}

// The proxy changes requests as Google's front end is reported to, and the store behind it checks each signature.
func TestSignaturesSurviveAChangeOfAcceptEncoding(t *testing.T) {
	proxy := s3test.Start(t).Proxy()
	proxy.Set(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if encoding := r.Header.Get("Accept-Encoding"); encoding != "identity" || r.URL.Query().Has("x-id") {
			t.Errorf("%s %s accepts %q", r.Method, r.URL, encoding)
		}
		r.Header.Set("Accept-Encoding", "identity,gzip(gfe)")
		store.ServeHTTP(w, r)
	})
	s := connect(t, proxy.Env()...)
	must(t, errors.Join(s.Check(t.Context()), s.Put(t.Context(), "large", bytes.NewReader(large), int64(len(large)))))
	_, err := s.Stat(t.Context(), "large")
	must(t, err)
	if link, err := s.Presign(t.Context(), "large", time.Hour, ""); err != nil || !strings.Contains(link, "SignedHeaders=host&") {
		t.Errorf("the link is %s: %v", link, err)
	}
}
