package browser

import (
	"os"
	"slices"
	"strings"
	"testing"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const playersTable = `[aria-label="Players"]`

// column returns the numbers under a heading of the players' table.
func (b *tab) column(title string) []int {
	return evaluate[[]int](b, `
		const at = $$(%s + " thead th").findIndex(th => th.textContent === %s);
		$$(%[1]s + " tbody tr").map(row => Number(row.cells[at].textContent.replace(/\D/g, "")))`, playersTable, title)
}

func (s *site) testTotals(t *testing.T, b *tab) {
	// The game's log has Merman with 10 kills and 12 deaths.
	const merman = `$$(%s + " tbody tr").some(row => row.cells[0].textContent.startsWith("Merman") && row.cells[3].textContent + " " + row.cells[4].textContent === "10 12")`
	b.visit("/?q=opener")
	b.clickText(".extras a", "Totals")
	b.awaitText(".results", "1 game in 1 match")
	b.await(merman+` && !$("[type=checkbox]")`, playersTable)

	b.signIn("/totals?label=season=4", s.secret)
	b.awaitText(`[aria-label="Teams"]`, "Ümlaut <b>")
	b.clickText(playersTable+" button", "Deaths")
	b.await(`location.search.includes("players=deaths")`)
	down := b.column("Deaths")
	b.clickText(playersTable+" button", "Deaths")
	b.await(`$(%s + " [aria-sort=ascending]")`, playersTable)
	up := b.column("Deaths")
	if slices.Reverse(down); !slices.IsSorted(up) || !slices.Equal(up, down) || up[0] == up[len(up)-1] {
		t.Errorf("the deaths are sorted as %v, and from the end as %v", up, down)
	}

	b.clickText(playersTable+" label", "Merman")
	b.clickText(playersTable+" label", "Angelyss")
	b.review("totals")
	b.clickText("button", "Merge 2 names")
	b.clickText("dialog label", "Angelyss")
	b.review("merge")
	b.clickText("dialog button", "Merge")
	b.awaitText(".toast", "Totals count Merman as Angelyss.")
	b.clickText(".toast button", "OK")
	b.awaitText(playersTable, "also Merman")

	folder := b.downloads()
	b.clickText("a", "Players as CSV")
	if table := string(must(os.ReadFile(awaitFile(t, folder, "players.csv")))); strings.Count(table, "\n") != len(up) {
		t.Errorf("with two of %d names merged, the table is:\n%s", len(up), table)
	}

	b.clickText(".merged button", "Separate Merman")
	b.clickText("dialog button", "Separate")
	b.await(`$$(%s + " tbody tr").length === %s && !$(".merged li")`, playersTable, len(up))

	must(s.admin.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "crowd", Correction: &mvdv1.Correction{
		Kind: mvdv1.CorrectionKind_CORRECTION_KIND_FORFEIT, Game: 1, Winner: "Grunt", // so that its game counts
	}}))
	b.clickText(".search .chip", "season=4")
	b.typeInto(searchBox, "crowd\r")
	b.await(`$$(%s + " tbody tr").length === 64`, playersTable)
	b.review("totals-of-64")
}
