package service

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

// unpacked is what a zip archive holds.
type unpacked struct {
	names []string
	files map[string][]byte
}

// unzip checks each file's checksum too.
func (u *user) unzip(query string) unpacked {
	u.node.t.Helper()
	r := u.get("/v1/matches.zip?" + query)
	archive, err := zip.NewReader(bytes.NewReader(r.body), int64(len(r.body)))
	if err != nil {
		u.node.t.Fatalf("the archive of %q: %v: %d %.300s", query, err, r.code, r.body)
	}
	z := unpacked{files: map[string][]byte{}}
	for _, f := range archive.File {
		z.names, z.files[f.Name] = append(z.names, f.Name), must(io.ReadAll(must(f.Open())))
	}
	return z
}

func (z unpacked) wantNames(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(z.names, want) {
		t.Fatalf("the archive has\n%q, want\n%q", z.names, want)
	}
}

// withFiles gives each of a made-up match's recordings a file, with its players.
func (n *node) withFiles(m *match.Match, frames int) *match.Match {
	for i := range m.Recordings {
		r := &m.Recordings[i]
		game := toygame.Game{Map: "q3dm17"}
		for _, p := range r.Players {
			game.Players = append(game.Players, p.Name)
		}
		file := game.File(n.t, frames)
		r.Size, r.SHA256 = int64(len(file)), sum(file)
		must(0, n.parts.Store.Put(n.t.Context(), m.FileKey(r.Number), bytes.NewReader(file), r.Size))
	}
	return m
}

func TestZipOfARound(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	admin := n.admin()
	teams := [2]string{`=A/..\CON:`, "Брава"}
	first := madeUpMatch("final", teams, longAgo, madeUpGame("dm1", 5, 3, "Ann", "Bob"))
	rest := madeUpMatch("final-2", teams, longAgo.Add(time.Hour), madeUpGame("dm2", 1, 2, "Cy", "Ann"))
	rest.Lost = []int{2}
	linked(first, rest)
	twin := madeUpMatch("twin", teams, longAgo.Add(time.Second), madeUpGame("DM1", 0, 4, "Dee", "Dee"))
	n.insert(n.withFiles(first, 40), n.withFiles(rest, 40), n.withFiles(twin, 40))
	const one, two = "2020-01-31_2050_a-con-vs-брава_dm1", "2020-01-31_2150_a-con-vs-брава_dm2"

	z := admin.unzip("matchId=final&matchId=twin&matchId=final-2")
	z.wantNames(t, one+".mvd", two+".mvd", one+"_2.mvd", "results.csv", "notes.txt")
	if said := toygame.Said(t, z.files[one+".mvd"]); !strings.Contains(said, toygame.Chat) || strings.Contains(said, toygame.TeamChat) {
		t.Errorf("an admin's archive is not public: %.100s", said)
	}
	want := fmt.Sprintf("final 1 '%[1]s 5 3 '%[1]s 2 %[2]s.mvd; final 2 '%[1]s 2 1 '%[1]s 2 %[3]s.mvd; twin 1 '%[1]s 0 4 Брава 0 %[2]s_2.mvd", teams[0], one, two)
	if got := columns(z.files["results.csv"], "match game side1 score1 score2 winner seriesScore1 files"); got != want {
		t.Errorf("results.csv has\n%s, want\n%s", got, want)
	}
	if notes := string(z.files["notes.txt"]); notes != "recording 2 of match \"final-2\" is lost\n" {
		t.Errorf("notes.txt has %q", notes)
	}

	z = admin.unzip("map=dm2&original")
	z.wantNames(t, one+".mvd", two+".mvd", "results.csv", "notes.txt")
	if sum(z.files[two+".mvd"]) != rest.Recordings[0].SHA256 {
		t.Error("the original is not the stored file")
	}
	admin.unzip("format=dm_68&player=all").wantNames(t, one+"_ann.dm_68", one+"_bob.dm_68", two+"_cy.dm_68", two+"_ann.dm_68",
		one+"_2_dee.dm_68", one+"_2_dee_2.dm_68", "results.csv", "notes.txt")
	admin.unzip("player=bo&format=dm_68").wantNames(t, one+"_bob.dm_68", "results.csv", "notes.txt")
	admin.unzip("player=dee&format=tvd").wantNames(t, one+".tvd", "results.csv")
	z = admin.unzip("matchId=final&player=cy&format=dm_68")
	if single := admin.get("/v1/matches/final-2/recordings/1?format=dm_68&player=cy&public"); !bytes.Equal(z.files[two+"_cy.dm_68"], single.body) {
		t.Error("a view differs from its single download")
	}

	for query, message := range map[string]string{
		"matchId=final&label=season":    "not both",
		"matchId=final&format=dm_68":    "shows one player",
		"matchId=final&player=all":      "holds every player",
		"matchId=final&format=rar":      "is none of",
		"matchId=final&from=1s":         "unknown parameter",
		"matchId=final&original=please": "true or false",

		strings.Repeat("matchId=final&", maxZipMatches+1): "may hold 1000",
	} {
		wantReply(t, admin.get("/v1/matches.zip?"+query), http.StatusBadRequest, message)
	}
	wantReply(t, admin.get("/v1/matches.zip?matchId=final&matchId=typo"), http.StatusNotFound, "typo")
	wantReply(t, admin.get("/v1/matches.zip?label=season=5"), http.StatusNotFound, "finds no match")
	wantReply(t, admin.get("/v1/matches.zip?matchId=final&format=dm_68&player=Zed"), http.StatusNotFound, "Zed")
}

func TestAReadersZipIsDelayedAndPublic(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.LiveDelay = 5 * time.Minute })
	reader := n.admin().invite(mvdv1.Role_ROLE_READER)
	n.insert(n.withFiles(madeUpMatch("final", alphaBravo, match.Now(), madeUpGame("dm1", 5, 3, "Ann", "Bob"), madeUpGame("dm2", 9, 0, "Ann", "Bob")), 40))

	z := reader.unzip("label=season")
	if got := columns(z.files["results.csv"], "map seriesScore1 seriesWinner"); len(z.names) != 3 || got != "dm1 1 " {
		t.Errorf("the archive has %q, and the results %q", z.names, got)
	}
	if !bytes.Contains(z.files["notes.txt"], []byte(`"final" is still recording`)) {
		t.Errorf("notes.txt has %q", z.files["notes.txt"])
	}
	wantReply(t, reader.get("/v1/matches.zip?matchId=final"), http.StatusConflict, "5m0s behind")
	wantReply(t, reader.get("/v1/matches.zip?label=season&original=true"), http.StatusForbidden, "private text")
	n.load.behind.Store(true)
	wantReply(t, reader.get("/v1/matches.zip?label=season"), http.StatusTooManyRequests, shedMessage)
}

func TestAZipThatFailsHalfWayDoesNotOpen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	n := startNode(t, func(s *setup) { s.store = must(local.New(dir)) })
	admin := n.admin()
	must(admin.Import(t.Context(), "big.mvd", nil, bytes.NewReader(must(os.ReadFile(testbed.Capture(t, "ctf-6v6.mvd"))))))
	bad := n.withFiles(madeUpMatch("bad", alphaBravo, longAgo, madeUpGame("dm1", 5, 3, "Ann", "Bob")), 40)
	n.insert(bad)
	path := filepath.Join(dir, bad.FileKey(1))
	file := must(os.ReadFile(path))
	file[len(file)/2]++
	must(0, os.Remove(path))
	must(0, os.WriteFile(path, file, 0o600))

	response, err := http.DefaultClient.Do(admin.request(http.MethodGet, "/v1/matches.zip?matchId=big&matchId=bad&original", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	part, err := io.ReadAll(response.Body)
	if _, zipErr := zip.NewReader(bytes.NewReader(part), int64(len(part))); response.StatusCode != http.StatusOK || err == nil || zipErr == nil {
		t.Errorf("status %d, then %d bytes ended with %v, and opening them gave %v", response.StatusCode, len(part), err, zipErr)
	}

	for _, original := range []bool{true, false} {
		stream := must(admin.DownloadZip(t.Context(), &mvdv1.DownloadZipRequest{MatchId: []string{"big", "bad"}, Original: original}))
		for err = nil; err == nil; {
			_, err = stream.Recv()
		}
		wantCode(t, err, codes.DataLoss, `recording 1 (dm1) of match "bad"`)
	}
}
