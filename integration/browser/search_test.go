package browser

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const searchBox = "[name=q]"

// awaitMatches waits until the list has just these matches, in any order.
func (b *tab) awaitMatches(ids ...string) {
	b.t.Helper()
	b.await(`$$(".matches .title a").map(a => a.textContent).sort().join() === %s`, strings.Join(slices.Sorted(slices.Values(ids)), ","))
}

// awaitFile waits for a download, and returns its path.
func awaitFile(t *testing.T, folder, pattern string) string {
	t.Helper()
	var saved []string
	testbed.Eventually(t, "the download of "+pattern, func() bool {
		saved = must(filepath.Glob(filepath.Join(folder, pattern)))
		return len(saved) > 0
	})
	return saved[0]
}

// startSeason has a series of two games, a match of one, a queue of duels, 64 players, and a match that is running.
func startSeason(t *testing.T) *site {
	s := startSite(t, "--public", "--live-delay", "0")
	s.store("Grand-Final", testbed.Game(t, "rematch"), map[string]string{"season": "4", "round": "final"})
	s.store("opener", testbed.Game(t, "warm-up"), map[string]string{"season": "4", "round": "1"})
	s.store("duels", testbed.Game(t, "duel-queue"), map[string]string{"season": "3", "round": "final"})
	s.store("crowd", must(os.ReadFile(testbed.Capture(t, "ffa-64.mvd"))), nil)
	must(s.admin.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "Grand-Final", Teams: &mvdv1.TeamNames{Red: "Team A", Blue: "Ümlaut <b>"}}))
	must(s.admin.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "opener", Teams: &mvdv1.TeamNames{Red: "Team B", Blue: "Ümlaut <b>"}}))
	s.serve("Frankfurt-1", fullServer())
	s.start("Frankfurt-1", "tonight")
	return s
}

func TestSearch(t *testing.T) {
	t.Parallel()
	s := startSeason(t)
	s.run("results", testResults)
	s.run("parts of names", testPartsOfNames)
	s.run("is kept", s.testSearchIsKept)
	s.run("filters", testFilters)
	s.run("wrong addresses", testWrongAddresses)
	s.run("zip", testZip)
	s.run("totals", s.testTotals)
	s.run("long list", s.testLongList)
}

func testResults(_ *testing.T, b *tab) {
	b.visit("/")
	b.awaitText(".matches.live .result", "Wanderer0")
	for id, result := range map[string]string{"Grand-Final": "Team A|2|0|Ümlaut <b>|2 : 0|5 : 2", "opener": "Team B|18|27|Ümlaut <b>|18 : 27"} {
		b.await(`[...document.getElementById(%s).closest("li").querySelectorAll(".outcome :is(bdi, b)")].map(e => e.textContent).join("|") === %s`,
			"match "+id, result)
	}
	b.review("list")
}

func testPartsOfNames(_ *testing.T, b *tab) {
	b.visit("/")
	for _, search := range []struct{ typed, offered, found string }{
		{"ANKF", "Frankfurt-1Server", "tonight"},
		{"d-fin", "Grand-FinalMatch", "Grand-Final"},
		{"derer0", "Wanderer0Player", "tonight"},
		{"üml", "Ümlaut <b>Team", "Grand-Final,opener"},
		{"BASES7", "oa_Bases7Map", "crowd,tonight"},
	} {
		b.retype(searchBox, search.typed)
		b.awaitText("[role=option]", search.offered)
		b.awaitMatches(search.found)
	}
	b.press(kb.ArrowDown + "\r")
	b.await(`location.search === "?map=oa_Bases7" && $("[name=q]").value === ""`)
	b.clickText(".search .chip", "oa_Bases7")

	b.typeInto(searchBox, "er")
	b.awaitText("[role=option]", "opener")
	b.press(kb.ArrowDown)
	b.review("choices")
	b.retype(searchBox, "team")
	b.clickText("[role=option]", "Team A")
	b.awaitMatches("Grand-Final")
	b.retype(searchBox, "duel")
	b.clickText("[role=option]", "duelsMatch")
	b.await(`location.pathname === "/matches/duels"`)
}

func (s *site) testSearchIsKept(_ *testing.T, b *tab) {
	b.visit("/?player=derer&map=oa_Bases7&server=Frankfurt-1&state=live") // as the first release wrote a search
	b.awaitMatches("tonight")
	b.visit("/?label=season=4&label=round=final")
	b.awaitMatches("Grand-Final")
	b.typeInto(searchBox, "team\r")
	b.await(`location.search === "?label=season%%3D4&label=round%%3Dfinal&q=team"`)
	b.clickText(".search .chip", "round=final")
	b.awaitMatches("Grand-Final", "opener")

	b.retype(searchBox, "open") // each with no Enter
	b.awaitMatches("opener")
	b.retype(searchBox, "grand")
	b.awaitMatches("Grand-Final")
	b.back()
	b.awaitMatches("opener")
	b.await(`$("[name=q]").value === "open"`)

	b.clickText("nav button", "Sign in")
	b.typeInto("[name=token]", s.secret+"\r")
	b.await(`$(".who").textContent === "anna" && $("[name=q]").value === "open"`)
	b.awaitMatches("opener")
}

func testFilters(_ *testing.T, b *tab) {
	b.visit("/")
	b.clickText("button", "Filters")
	b.typeInto("[name=label]", "round=final\r")
	b.awaitMatches("Grand-Final", "duels")
	b.press("season=3\r")
	b.awaitMatches("duels")
	b.press("\tFin\t01012999") // on to the state, and then to the first day
	b.await(`location.search.endsWith("&state=stored&since=2999-01-01")`)
	b.awaitText(".notice", "No match fits")
}

func testWrongAddresses(_ *testing.T, b *tab) {
	b.refusals.Store(true)
	for _, page := range [][2]string{
		{"/matches", "Grand-Final"},
		{"/servers/", "The servers are shown to admins"},
		{"/matches/duels/", "Sarge"},
		{"/?state=over", "No match is “over”: choose live,"},
		{"/?since=2030-02-31", "“2030-02-31” is not a day"},
		{"/?since=2030-02-02&until=2030-02-01", "“From” is after"},
		{"/?page=x", "This page of the list cannot be found."},
		{"/totals?q=1+2+3+4+5+6+7+8+9", "it can have 8 words"},
		{"/no/such/page", "There is no such page"},
	} {
		b.visit(page[0])
		b.awaitText("main", page[1])
	}
	b.review("not-found")
}

func testZip(t *testing.T, b *tab) {
	folder := b.downloads()
	b.visit("/?q=ümlaut")
	b.clickText("a", "Download all as zip")
	archive := must(zip.OpenReader(awaitFile(t, folder, "*.zip")))
	defer archive.Close()
	if demos := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return filepath.Ext(f.Name) != ".mvd" }); len(demos) != 2 {
		t.Errorf("the archive of two matches has %d recordings", len(demos))
	}
}

// testLongList has the list change, and goes away and comes back, while the user is far down in it.
func (s *site) testLongList(t *testing.T, b *tab) {
	const pageSize = 25
	for n := range pageSize + 2 {
		s.store(fmt.Sprint("old", n), toygame.Game{Map: "old", Players: []string{fmt.Sprint("Player", n), "Doom"}}.File(t, 1), nil)
	}
	b.visit("/?q=old&since=2024-02-28&until=2024-03-02")
	b.await(`$$(".matches > li").length === %s && $("[name=since]").value === "2024-02-28"`, pageSize)
	b.review("filters")
	b.clickText(".buttons a", "Older")
	b.await(`$$(".matches > li").length === 2 && $("[name=q]").value === "old"`)
	b.typeInto(searchBox, " nobody")
	b.awaitText(".notice", "No match fits")

	b.visit("/")
	const row = `document.getElementById("match old3")`
	b.reach(`[id="match old3"]`, "")
	top := evaluate[int](b, row+`.focus(); Math.round(`+row+`.getBoundingClientRect().top)`)
	must(s.admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "tonight"}))
	b.await(`!$(".matches.live")`)
	const inPlace = `scrollY > 0 && Math.abs(` + row + `.getBoundingClientRect().top - %s) < 2`
	b.await(`document.activeElement === `+row+` && `+inPlace, top)
	b.do(chromedp.KeyEvent("\r"))
	b.await(`location.pathname === "/matches/old3"`)
	b.back()
	b.await(inPlace, top)
}
