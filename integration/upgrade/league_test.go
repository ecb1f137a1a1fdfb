package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// A league has tokens, which close a service to callers without one, so it has a data folder of its own.
const leagueFolder, keysFile = "league", "test-keys.json"

// keys are what the league's people kept.
type keys struct{ Admin, Caster, LinkPath string }

const casterDelay = 20 * time.Second

func receiverFlags(url string) []string {
	return []string{"--receiver", "name=site events=match.stored secret=whsec_dGhpcnR5LXR3byBieXRlcyB0byBzaWduIGEgdGVzdC4= url=" + url}
}

// writeLeague stores the match "final" with its teams and a correction, merged names, a caster's token, a link
// to the match, and an event that the receiver "site" has refused.
func writeLeague(t *testing.T, data string) {
	var refused atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refused.Store(true)
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer site.Close()
	server := mvdtest.StartServer(t, mvdtest.Options{Data: data, Flags: receiverFlags(site.URL)})
	admin, err := mvdtest.Connect(t, server.GRPC).CreateToken(t.Context(), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_ADMIN, Name: "anna"})
	check(t, err)
	api, cli := mvdtest.ConnectWith(t, server.GRPC, mvdclient.Options{Token: admin.GetSecret()}), server.CLI("MVD_TOKEN="+admin.GetSecret())
	_, err = api.Import(t.Context(), "final.mvd", map[string]string{"season": "4"}, bytes.NewReader(testbed.Game(t, "reconnect")))
	check(t, err)
	cli.OK(t, "update", "final", "--red", "Alpha", "--blue", "Beta")
	cli.OK(t, "correct", "final", "--game", "1", "--score", "Alpha=11", "--score", "Beta=12", "--reason", "lag")
	cli.OK(t, "names", "merge", "A", "C")
	caster, err := api.CreateToken(t.Context(), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_READER, Delay: durationpb.New(casterDelay)})
	check(t, err)
	link := strings.TrimSpace(cli.OK(t, "link", "create", "final"))
	testbed.Eventually(t, "the event and the manifest", func() bool {
		latest, _ := filepath.Glob(filepath.Join(data, "store", "matches", "final-*", "manifest-*.json")) // the pattern is valid
		manifest, _ := os.ReadFile(latest[len(latest)-1])                                                 // or it is read again
		return refused.Load() && bytes.Contains(manifest, []byte(`"lag"`))
	})
	server.Term()
	file, err := json.Marshal(keys{admin.GetSecret(), caster.GetSecret(), strings.TrimPrefix(link, server.URL)})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(data, keysFile), file, 0o600))
}

func eachLeague(t *testing.T, test func(t *testing.T, data string)) {
	leagues := 0
	eachRelease(t, func(t *testing.T, data, _ string) {
		data = filepath.Join(data, "..", leagueFolder)
		if _, err := os.Stat(data); err == nil {
			leagues++
			test(t, data)
		}
	})
	if leagues == 0 {
		t.Error("no archive has a league")
	}
}

func expectLeague(t *testing.T, api mvdtest.API) {
	t.Helper()
	m, _ := api.Stored("final")
	r := m.GetResult()
	if len(r.GetGames()) != 1 || len(r.GetCorrections()) != 1 {
		t.Fatalf("the result is %v", r)
	}
	sides, c := r.GetGames()[0].GetSides(), r.GetCorrections()[0]
	got := fmt.Sprintln(sides[0].GetName(), sides[0].GetScore(), sides[1].GetName(), sides[1].GetScore(), r.GetWinner(), c.GetBy(), c.GetReason())
	if got != "Alpha 11 Beta 12 Beta anna lag\n" {
		t.Errorf("the result is %s", got)
	}
	totals, err := api.GetTotals(t.Context(), &mvdv1.GetTotalsRequest{Label: []string{"season=4"}})
	check(t, err)
	kills := map[string]uint32{}
	for _, p := range totals.GetPlayers() {
		kills[p.GetName()] = p.GetKills()
	}
	if kills["A"] != 5+4 || kills["C"] != 0 || totals.GetTeams()[0].GetName() != "Beta" {
		t.Errorf("the totals are %v", totals)
	}
}

func TestLeague(t *testing.T) {
	eachLeague(t, func(t *testing.T, data string) {
		var kept keys
		file, err := os.ReadFile(filepath.Join(data, keysFile))
		check(t, err)
		check(t, json.Unmarshal(file, &kept))
		var heard proc.Buffer
		site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&heard, r.Body) }))
		defer site.Close()
		server := mvdtest.StartServer(t, mvdtest.Options{Data: data, Flags: receiverFlags(site.URL)})
		expectLeague(t, mvdtest.ConnectWith(t, server.GRPC, mvdclient.Options{Token: kept.Admin}))

		if code, body := server.Get(strings.Replace(kept.LinkPath, "/matches/", "/v1/matches/", 1)); code != http.StatusOK {
			t.Errorf("the link gets %d %s", code, body)
		}
		caster := mvdtest.ConnectWith(t, server.GRPC, mvdclient.Options{Token: kept.Caster})
		made, err := caster.CreateLink(t.Context(), &mvdv1.CreateLinkRequest{MatchId: "final", Overlay: true})
		if check(t, err); made.GetLink().GetDelay().AsDuration() != casterDelay {
			t.Errorf("the caster's link is %v", made)
		}
		testbed.Eventually(t, "the event that was queued", func() bool { return strings.Contains(heard.String(), `"match.stored"`) })
	})
}

func TestLeagueFromItsStore(t *testing.T) {
	eachLeague(t, func(t *testing.T, data string) { expectLeague(t, mvdtest.Connect(t, rebuilt(t, data).GRPC)) })
}
