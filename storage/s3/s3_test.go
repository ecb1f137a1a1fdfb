package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/q3mvd/mvd/internal/testbed/s3test"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/storetest"
)

var small, large = []byte("a small object"), bytes.Repeat([]byte("0123456789"), partSize/10+1)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, env ...string) *Store {
	t.Helper()
	s3test.Setenv(t, env)
	s, err := New(t.Context(), s3test.URL("league/"+rand.Text()))
	must(t, err)
	return s
}

func ensure(ctx context.Context, s *Store, key string, data []byte) error {
	return storage.Ensure(ctx, s, key, bytes.NewReader(data), int64(len(data)))
}

func read(t *testing.T, s *Store, key string) ([]byte, error) {
	body, err := s.Get(t.Context(), key, 0, storage.ToEnd)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func wantStored(t *testing.T, s *Store, key string, want []byte) {
	t.Helper()
	if got, err := read(t, s, key); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: read %d bytes that are not the %d written: %v", key, len(got), len(want), err)
	}
}

func wantNoParts(t *testing.T, s *Store) {
	t.Helper()
	list, err := s.client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &s.bucket})
	must(t, err)
	if len(list.Uploads) > 0 {
		t.Errorf("%d uploads were left open", len(list.Uploads))
	}
}

func TestContract(t *testing.T) {
	server := s3test.Start(t)
	storetest.Run(t, func(t *testing.T) storage.Store {
		s := connect(t, server.Env()...)
		s.pageSize = 2
		return s
	})
}

// Many stores refuse the checksums that the AWS SDK sends by default. Uploads to them must work.
func TestStoreThatRefusesNewChecksums(t *testing.T) {
	proxy := s3test.Start(t).Proxy()
	proxy.Set(s3test.When(func(r *http.Request) bool {
		for name, values := range r.Header {
			if line := strings.ToLower(name + values[0]); strings.Contains(line, "checksum") || strings.Contains(line, "aws-chunked") {
				return true
			}
		}
		return false
	}, s3test.Fail(http.StatusNotImplemented, "NotImplemented")))

	for _, setting := range []string{"", "when_required", "when_supported"} {
		s := connect(t, append(proxy.Env(), "AWS_REQUEST_CHECKSUM_CALCULATION="+setting)...)
		must(t, s.Check(t.Context()))
		if setting == "" {
			must(t, ensure(t.Context(), s, "large", large))
			wantStored(t, s, "large", large)
		}
	}
}

func TestEveryUploadCarriesAChecksum(t *testing.T) {
	proxy := s3test.Start(t).Proxy()
	s := connect(t, proxy.Env()...)
	proxy.Set(s3test.When(func(r *http.Request) bool {
		return r.Method == http.MethodPut && r.Header.Get("Content-MD5") == "" // the store checks its value
	}, s3test.Fail(http.StatusBadRequest, "MissingContentMD5")))
	must(t, errors.Join(ensure(t.Context(), s, "small", small), ensure(t.Context(), s, "large", large)))
	if n := proxy.Count(http.MethodPut); n != 3 {
		t.Errorf("%d uploads, want one object and two parts", n)
	}
}

func TestFaults(t *testing.T) {
	server := s3test.Start(t)
	proxy := server.Proxy()
	s := connect(t, proxy.Env()...)
	completion := func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") }

	for name, c := range map[string]struct {
		fault s3test.Fault
		data  []byte
		rides bool // the call itself gets past the fault
	}{
		"one-error":       {s3test.Times(1, s3test.Fail(503, "SlowDown")), small, true},
		"conflict":        {s3test.Times(1, s3test.Fail(409, codeConflict)), small, true},
		"lost-reply":      {s3test.Times(1, s3test.LoseReply), small, true},
		"lost-completion": {s3test.When(completion, s3test.Times(1, s3test.LoseReply)), large, true},
		"errors":          {s3test.Fail(500, "InternalError"), small, false},
		"cut":             {s3test.CutUpload, small, false},
		"cut-part":        {s3test.On(http.MethodPut, s3test.CutUpload), large, false},
	} {
		t.Run(name, func(t *testing.T) {
			proxy.Set(c.fault)
			err := ensure(t.Context(), s, name, c.data)
			proxy.Set(nil)
			if !c.rides {
				if !errors.Is(err, storage.ErrUnavailable) {
					t.Errorf("got %v, want ErrUnavailable", err)
				}
				if _, err := s.Stat(t.Context(), name); !errors.Is(err, storage.ErrNotFound) {
					t.Errorf("after the failed upload: %v", err)
				}
				err = ensure(t.Context(), s, name, c.data)
			}
			must(t, err)
			wantStored(t, s, name, c.data)
			wantNoParts(t, s)
		})
	}

	t.Run("unanswered-download", func(t *testing.T) {
		proxy.Set(s3test.LoseReply)
		defer proxy.Set(nil)
		if _, err := read(t, s, "whole"); !errors.Is(err, storage.ErrUnavailable) || errors.Is(err, io.EOF) {
			t.Errorf("got %v, want only ErrUnavailable", err)
		}
	})
	t.Run("cut-download", func(t *testing.T) {
		must(t, ensure(t.Context(), s, "whole", small))
		proxy.Set(s3test.CutDownload)
		defer proxy.Set(nil)
		if _, err := read(t, s, "whole"); !errors.Is(err, storage.ErrUnavailable) || errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v, want only ErrUnavailable", err)
		}
	})

	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		proxy.Set(s3test.When(completion, func(http.ResponseWriter, *http.Request, http.Handler) { cancel() }))
		defer proxy.Set(nil)
		body := bytes.NewReader(large)
		if err := s.Put(ctx, "cancelled", body, int64(len(large))); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantNoParts(t, s)
	})

	t.Run("silent", func(t *testing.T) {
		hasty, err := open(t.Context(), s3test.URL(""), 50*time.Millisecond)
		must(t, err)
		proxy.Set(s3test.Hold(nil))
		defer proxy.Set(nil)
		if err := ensure(t.Context(), hasty, "silent", small); !errors.Is(err, storage.ErrUnavailable) {
			t.Errorf("got %v, want ErrUnavailable", err)
		}
	})

	server.Kill()
	if err := connect(t, server.Env()...).Check(t.Context()); !errors.Is(err, storage.ErrUnavailable) {
		t.Errorf("Check of a stopped store: %v", err)
	}
}

func TestCheckNamesTheSetting(t *testing.T) {
	proxy := s3test.Start(t).Proxy()
	denied := s3test.Fail(http.StatusForbidden, "AccessDenied")
	listing := func(r *http.Request) bool { return r.URL.Query().Has("list-type") }
	foreign := httptest.NewTLSServer(http.NotFoundHandler())
	defer foreign.Close()

	for want, c := range map[string]struct {
		env    []string
		bucket string
		fault  s3test.Fault
	}{
		"bucket does not exist":    {bucket: "other"},
		"key in AWS_ACCESS_KEY_ID": {env: []string{"AWS_ACCESS_KEY_ID=other"}},
		"AWS_SECRET_ACCESS_KEY":    {env: []string{"AWS_SECRET_ACCESS_KEY=other"}},
		"no credentials":           {env: []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}},
		"AWS_REGION":               {env: []string{"AWS_REGION=eu-west-1"}},
		"AWS_CA_BUNDLE":            {env: []string{"AWS_ENDPOINT_URL=" + foreign.URL}},
		"s3:PutObject":             {fault: s3test.On(http.MethodPut, denied)},
		"s3:GetObject":             {fault: s3test.On(http.MethodGet, denied)},
		"s3:ListBucket":            {fault: s3test.When(listing, denied)},
		"s3:DeleteObject":          {fault: s3test.On(http.MethodDelete, denied)},
		"a part of S3's API":       {fault: s3test.Fail(http.StatusNotImplemented, "NotImplemented")},
	} {
		t.Run(want, func(t *testing.T) {
			s := connect(t, append(proxy.Env(), c.env...)...)
			if c.bucket != "" {
				s.bucket = c.bucket
			}
			proxy.Set(c.fault)
			if err := s.Check(t.Context()); err == nil || errors.Is(err, storage.ErrUnavailable) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestPresign(t *testing.T) {
	s := connect(t, s3test.Start(t).Env()...)
	must(t, ensure(t.Context(), s, "a+b/1.mvd", small))
	for _, filename := range []string{"", "final.mvd", `決勝 "1"; a=b.mvd`} {
		link, err := s.Presign(t.Context(), "a+b/1.mvd", time.Hour, filename)
		must(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
		must(t, err)
		request.Header.Set("Range", "bytes=2-")
		reply, err := http.DefaultClient.Do(request)
		must(t, err)
		got, err := io.ReadAll(reply.Body)
		must(t, errors.Join(err, reply.Body.Close()))
		_, params, _ := mime.ParseMediaType(reply.Header.Get("Content-Disposition"))
		if !bytes.Equal(got, small[2:]) || params["filename"] != filename {
			t.Errorf("%q: got %q as %q", filename, got, params["filename"])
		}
	}
	for _, expiry := range []time.Duration{0, maxExpiry + time.Second} {
		if _, err := s.Presign(t.Context(), "key", expiry, ""); err == nil {
			t.Errorf("an expiry of %v was accepted", expiry)
		}
	}
}

func TestLocations(t *testing.T) {
	server := s3test.Start(t)
	s3test.Setenv(t, server.Env())
	for location, file := range map[string]string{"s3://demos": "1", "s3://demos/": "2", "s3://demos/a/b": "a/b/3", "s3://demos/a/": "a/4"} {
		s, err := New(t.Context(), location)
		must(t, err)
		must(t, ensure(t.Context(), s, filepath.Base(file), small))
		_, err = os.Stat(filepath.Join(server.Dir, file))
		must(t, err)
	}
	for _, location := range []string{
		"demos", "s3://", "s3:///a", "s3://key:secret@demos", "s3://demos//a", "s3://demos/../a", "s3://demos/a b",
		"s3://demos?password=secret", "s3://demos/" + strings.Repeat("a/", 200),
	} {
		if _, err := New(t.Context(), location); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", location, err)
		}
	}

	// Presigning makes no request.
	t.Setenv("AWS_ENDPOINT_URL", "http://localhost:9")
	for location, want := range map[string]string{"s3://demos": "http://localhost:9/demos/k?", "s3://demos?addressing=virtual": "http://demos.localhost:9/k?"} {
		s, err := New(t.Context(), location)
		must(t, err)
		if link, err := s.Presign(t.Context(), "k", time.Hour, ""); !strings.HasPrefix(link, want) {
			t.Errorf("%s: %s, %v", location, link, err)
		}
	}
	t.Setenv("AWS_ENDPOINT_URL", server.Addr)
	if _, err := New(t.Context(), "s3://demos"); err == nil || !strings.Contains(err.Error(), "AWS_ENDPOINT_URL") {
		t.Errorf("an endpoint with no scheme: %v", err)
	}
}
