package stores

import (
	"fmt"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
)

func TestOpen(t *testing.T) {
	s3test.Setenv(t, new(s3test.Server).EnvVia("http://"+testbed.FreeAddr(t)))
	t.Chdir(t.TempDir())
	for location, want := range map[string]string{
		"demos": "*local.Store", "s3://bucket/a": "*s3.Store",
		"": "<nil>", "s3://": "<nil>", "gs://user:secret@bucket": "<nil>", "s3:/bucket": "<nil>", "s3:bucket": "<nil>",
	} {
		store, err := Open(t.Context(), location, false)
		if got := fmt.Sprintf("%T", store); got != want || (err == nil) == (store == nil) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%q: got %s, %v", location, got, err)
		}
	}
}
