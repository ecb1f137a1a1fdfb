package upgrade

import (
	"archive/zip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
)

// The archive is the data folder of the first release, which had stored the match "queued" while both of its
// webhooks were down.
func TestQueuedEvents(t *testing.T) {
	t.Parallel()
	const secret = "whsec_dGhpcnR5LXR3byBieXRlcyB0byBzaWduIGEgdGVzdC4="
	for name, first := range map[string][2]string{"as it was": {"--webhook", ""}, "with a name": {"--receiver", "name=webhook-1 url="}} {
		t.Run(name, func(t *testing.T) {
			archive, err := zip.OpenReader("testdata/webhooks/1.zip")
			check(t, err)
			defer archive.Close()
			dir := t.TempDir()
			check(t, os.CopyFS(dir, archive))

			var mu sync.Mutex
			got := map[string][]string{}
			site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				var event struct {
					Type string
					Data struct{ MatchID string }
				}
				_ = json.NewDecoder(r.Body).Decode(&event) // a bad one is noted as empty
				mu.Lock()
				defer mu.Unlock()
				got[r.URL.Path] = append(got[r.URL.Path], event.Data.MatchID+" "+event.Type)
			}))
			defer site.Close()
			mvdtest.StartServer(t, mvdtest.Options{Data: filepath.Join(dir, "data"), Flags: []string{
				first[0], first[1] + site.URL + "/a", "--webhook", site.URL + "/b", "--webhook-secret", secret,
			}})
			testbed.Eventually(t, "both receivers to get both events, in order", func() bool {
				mu.Lock()
				defer mu.Unlock()
				want := []string{"queued match.started", "queued match.stored"}
				return slices.Equal(got["/a"], want) && slices.Equal(got["/b"], want)
			})
		})
	}
}
