package browser

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestReviewingAMatch(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--public", "--live-delay", "0s", "--wait-limit", "1s")
	s.run("every kill", s.testEveryKill)
	s.run("clips", s.testClips)
	s.run("keys after a click", s.testKeysAfterAClick)
	s.run("events", s.testEvents)
	s.run("gap", s.testGap)
	s.run("result", s.testResult)
	s.run("continuation", s.testContinuation)
	s.run("crowd", s.testCrowd)
	s.run("phone", s.testPhone)
	s.run("failed overview", s.testFailedOverview)
}

// study imports a file as a match, and returns its statistics.
func (s *site) study(t *testing.T, id string, file []byte) *stats.Stats {
	s.store(id, file, nil)
	return must(stats.Collect(mvdtest.Reader(t, file)))
}

func captureFile(t *testing.T, name string) []byte {
	return must(os.ReadFile(testbed.Capture(t, name+".mvd")))
}

func exported(t *testing.T, file []byte, options export.Options) []byte {
	var out bytes.Buffer
	must(0, export.Write(t.Context(), &out, bytes.NewReader(file), int64(len(file)), options))
	return out.Bytes()
}

// wantDownload clicks a link, and compares what the browser saves with an export of the match's file.
func wantDownload(b *tab, selector, text string, file []byte, options export.Options) {
	b.t.Helper()
	folder := b.downloads()
	b.clickText(selector, text)
	options.Public = true
	if got, want := must(os.ReadFile(awaitFile(b.t, folder, "*."+string(options.Format)))), exported(b.t, file, options); !bytes.Equal(got, want) {
		b.t.Errorf("%s gives %d bytes, and not the %d of %+v", text, len(got), len(want), options)
	}
	b.awaitText("[role=status]", "The download has begun")
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func (s *site) testEveryKill(t *testing.T, b *tab) {
	whole := testbed.Game(t, "warm-up")
	first := must(stats.Collect(mvdtest.Reader(t, whole))).Kills[0]
	kills := s.study(t, "kills", exported(t, whole, export.Options{Format: export.MVD, From: milliseconds(first.ElapsedMS - 1000)})).Kills
	b.shrink()
	b.visit("/matches/kills")
	b.await(`$(".scoreboard")`)
	visit := func(keys string, place int) {
		t.Helper()
		b.press(keys)
		b.await(`$(".told").textContent === %s`, fmt.Sprintf("Kill %d of %d", place, len(kills)))
		b.await(`Math.abs($(".stage canvas").dataset.time - %s) < 60`, max(kills[place-1].ElapsedMS-3000, 0))
	}
	visit("n", 1)
	visit(strings.Repeat("n", len(kills)-1), len(kills))
	b.press(strings.Repeat(kb.ArrowRight, 3), chromedp.ModifierShift)
	b.awaitState("over", "The match is over")
	visit("p", len(kills))
	visit(strings.Repeat("p", len(kills)-1), 1)
}

func (s *site) testClips(t *testing.T, b *tab) {
	file := testbed.Game(t, "rematch")
	facts := s.study(t, "clips", file)
	kill := facts.Kills[slices.IndexFunc(facts.Kills, func(k stats.Kill) bool { return k.ElapsedMS%100 != 0 && k.AttackerPlayer > 0 })]
	killer := fmt.Sprint(kill.Attacker)
	b.visit(fmt.Sprintf("/matches/clips?t=%.3f", float64(kill.ElapsedMS)/1000))
	b.awaitPicture(kill.ElapsedMS)
	b.await(`$(".scoreboard")`)
	b.clickButton("End the clip here")
	b.click(`.seat[data-slot="` + killer + `"]`)
	b.await(`$("[name=player]").value === %s`, killer)
	wantDownload(b, ".downloads a", "MVD", file, export.Options{Format: export.MVD, To: milliseconds(kill.ElapsedMS)})
	wantDownload(b, ".downloads a", "MVDZ", file, export.Options{Format: export.MVDZ, To: milliseconds(kill.ElapsedMS)})

	for _, bad := range []struct{ from, to, words string }{{"0:20", "0:10", "must end after it begins"}, {"1,05", "", "is no time"}, {"", "59:00", "past the recording's end"}} {
		b.retype(`[name=from]`, bad.from)
		b.retype(`[name=to]`, bad.to)
		b.clickText(".downloads a", "TVD")
		b.awaitText(".downloads [role=alert]", bad.words)
		if outcome := b.text(".downloads [role=status]"); outcome != "" {
			t.Errorf("from %q to %q: %s", bad.from, bad.to, outcome)
		}
	}
	b.retype(`[name=to]`, "0:10") // and straight on to the link
	wantDownload(b, ".downloads a", "ioquake3", file, export.Options{Format: export.DM71, Baseq3: true, Player: killer, To: 10 * time.Second})
	b.do(chromedp.SendKeys(chromedp.CSS(`[name=part]`), "Game 2"))
	wantDownload(b, ".downloads a", "urtdemo", file, export.Options{Format: export.URT, Player: killer, Game: 2})
}

func (s *site) testKeysAfterAClick(t *testing.T, b *tab) {
	file := captureFile(t, "duel")
	s.study(t, "duel", file)
	keyframe := must(mvdtest.Reader(t, file).Runs())[2].Elapsed.Milliseconds()
	b.visit(fmt.Sprintf("/matches/duel?t=%.3f", float64(keyframe)/1000))
	b.awaitPicture(keyframe)
	b.press(",")
	b.awaitPicture(keyframe - 25)
	b.await(`$(".heat")`)
	b.review("replay-2")

	for _, control := range []string{".seat", `[title^="Copy a link"]`, `[aria-label=Slower]`} {
		b.click(control)
		b.press(kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft + kb.ArrowRight)
		b.awaitPicture(5000)
		b.press(" ")
		b.awaitState("playing", "")
		b.press(" ")
		b.awaitState("paused", "Paused")
	}
	b.await(`$(".seat[aria-pressed=true]") && $(".speed").innerText.trim() === "0.5×"`)
	b.press("\t ") // Faster, which keeps its Space when the keyboard has reached it
	b.await(`$(".speed").innerText.trim() === "1×" && $(".viewer").dataset.state === "paused"`)

	b.press(kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft + kb.ArrowRight + kb.ArrowRight) // away from the link that was copied
	b.awaitPicture(10_000)
	b.clickText("nav a", "Totals")
	b.awaitText("h1", "Totals")
	b.back()
	b.await(`$(".stage canvas").dataset.time == 10000 && $(".seat[aria-pressed=true]")`)

	b.visit("/matches/duel?recording=9")
	b.awaitText("[role=alert]", "This match has no recording 9.")
}

func (s *site) testEvents(t *testing.T, b *tab) {
	file := captureFile(t, "ctf-6v6")
	facts := s.study(t, "ctf", file)
	b.visit("/matches/ctf")
	for _, kind := range []string{"Kills", "Flags", "Chat", "Hits"} {
		b.clickText(".kinds label", kind)
	}
	b.awaitText(".log .pages", fmt.Sprint(len(facts.Hits), " events"))
	hit := facts.Hits[slices.IndexFunc(facts.Hits, func(h stats.Hit) bool { return h.Weapon == "railgun" })]
	attacker := facts.Players[hit.AttackerPlayer]
	b.typeInto(".log [type=search]", "RAILG")
	b.await(`$$(".log li").every(e => e.textContent.includes("railgun"))`)
	b.click(".log .row")
	b.awaitPicture(hit.ElapsedMS)
	b.awaitText(".seat[aria-pressed=true]", attacker.Name)
	clock := fmt.Sprintf("%d:%06.3f", *hit.ClockMS/60_000, float64(*hit.ClockMS%60_000)/1000)
	b.await(`$(".game-clock").textContent === %s && $(".log [aria-current] .when").textContent === %s`, clock, clock)

	b.typeInto(`[name=go-to]`, "9:59\r")
	b.awaitText(".told", "Game 1 ends at")
	b.retype(`[name=go-to]`, "2:40\r")
	b.awaitPicture(facts.Games[0].Elapsed(160 * time.Second).Milliseconds())
	b.press(".")
	b.awaitText(".game-clock", "2:40.050")

	best := facts.Highlights[0]
	wantDownload(b, ".highlights a", best.Words, file, export.Options{Format: export.DM71, Player: fmt.Sprint(best.Slot), From: milliseconds(best.FromMS), To: milliseconds(best.ToMS)})
	b.clickText(".highlights .row", best.Words)
	b.awaitText(".seat[aria-pressed=true]", best.Name)
	b.await(`$$(".scoreboard td.given").some(e => /^~[1-9]/.test(e.textContent)) && $$(".scoreboard td.accuracy").some(e => /^~\d+%%$/.test(e.textContent))`)
}

func (s *site) testGap(t *testing.T, b *tab) {
	file := testbed.Game(t, "slot-changes-in-gap")
	facts := s.study(t, "gap", file)
	sarge := facts.Players[slices.IndexFunc(facts.Players, func(p stats.Player) bool { return p.Name == "Sarge" })]
	gaps := must(mvdtest.Reader(t, file).Summary()).Gaps
	gap := gaps[slices.IndexFunc(gaps, func(g demo.Gap) bool { return g.Elapsed+g.Duration+time.Second/10 >= milliseconds(sarge.LeftMS) })]
	b.visit(fmt.Sprintf("/matches/gap?t=%.3f&follow=%d", (gap.Elapsed + gap.Duration/2).Seconds(), sarge.Slot))
	b.awaitState("gap", "missing")
	b.awaitText(".status", fmt.Sprintf("(%.1f s): the game server", gap.Duration.Seconds()))
	b.await(`$(".bands .gap") && $(".bands .game")`)
	b.awaitText(".seat[aria-pressed=true]", "Sarge")
	b.clickButton("Skip the gap")
	b.awaitText(".told", "Sarge has left the game.")
	b.await(`$(%s).textContent.includes("Penguin") && !$(".seat[aria-pressed=true]")`, fmt.Sprintf(`.seat[data-slot="%d"]`, sarge.Slot))
}

func (s *site) testResult(t *testing.T, b *tab) {
	facts := s.study(t, "series", testbed.Game(t, "duel-queue"))
	cli := s.CLI("MVD_TOKEN=" + s.secret)
	cli.OK(t, "correct", "series", "--game", "1", "--void", "--reason", "<b>lag</b>")
	b.visit("/matches/series")
	b.awaitText(".scoreboard", "game 2")
	b.awaitText(".corrections", "Game 1 was voided (anna): <b>lag</b>")
	b.await(`$$(".scoreboard tbody th .name").some(e => e.textContent === "Major")`)
	// The picture is in game 1, which Sarge led against Grism, who is no side of the result.
	b.awaitText(".tabs [aria-current]", "3 : 2Sargevoid")
	b.await(`document.title === "Sarge 0 : 1 Major · series · mvd"`)
	b.clickText(".tabs a", "void")
	b.awaitText(".scoreboard", "This game is void")
	b.awaitPicture(facts.Games[0].StartMS)
	b.await(`!$(".scoreboard").innerText.includes("Major") && !$(".matrix").innerText.includes("Major") && !$(".chart").innerText.includes("Major")`)
	kills := 0
	for _, k := range facts.Kills {
		if k.Game == 1 {
			kills++
		}
	}
	b.await(`$$(".matrix td").reduce((sum, e) => sum + Number(e.textContent), 0) === %s`, kills)
	b.review("replay-series")
}

// The game server comes so late that the match is cancelled, and its play goes into a continuation.
func (s *site) testContinuation(t *testing.T, b *tab) {
	s.start("late", "early")
	s.awaitState("early", mvdv1.MatchState_MATCH_STATE_CANCELLED)
	s.openArena(t, "late", "")
	s.awaitMatch("early", "to be continued", func(m *mvdv1.Match) bool { return len(m.GetContinuedBy()) > 0 })
	b.visit("/matches/early")
	b.awaitText(".notice", "It goes on in the next part.")
	if page := b.text("main"); strings.Contains(page, "Nothing was kept") {
		t.Errorf("the page says:\n%s", page)
	}
	b.clickText(".notice a", "early")
	b.awaitLive()
	b.awaitText(".notice", "The play begins in early.")
}

// crowdFile is the short capture of 64 players, in which each now has a kill, and the best have slots ten apart.
func crowdFile(t *testing.T) []byte {
	file := must(os.Create(filepath.Join(t.TempDir(), "crowd.mvd")))
	defer file.Close()
	src := mvdtest.Reader(t, captureFile(t, "ffa-64"))
	w := must(demo.NewWriter(file, src.Header()))
	must(0, demo.Each(src, func(f *demo.Frame) error {
		for slot, p := range f.Players() {
			p[msg.PlayerPersistant] = uint32(f.Number / 10 * (20 - slot%10))
			if f.Number == 10 {
				obituary := f.AddEntity(msg.MaxEntities - 100 + slot)
				obituary.State[msg.EntityType], obituary.State[msg.EntityEventParm] = mod.TypeObituary, 1
				obituary.State[msg.EntityOther2], obituary.State[msg.EntityOther] = uint32(slot), uint32(slot+1)%64
			}
		}
		return w.Write(f)
	}))
	must(0, w.Close())
	return must(os.ReadFile(file.Name()))
}

func (s *site) testCrowd(t *testing.T, b *tab) {
	s.study(t, "crowd", crowdFile(t))
	b.visit("/matches/crowd")
	b.await(`$$(".scoreboard .scrolls > table:first-child tbody tr").length >= 64 && $(".matrix")`)
	const colorsByName = `Object.fromEntries($$(%s).map(e => [e.textContent, e.style.getPropertyValue("--color")]))`
	board, chart := evaluate[map[string]string](b, colorsByName, ".scoreboard .dotted"), evaluate[map[string]string](b, colorsByName, ".chart .dotted")
	strokes := evaluate[[]string](b, `[...new Set($$(".chart path[stroke]").map(e => e.getAttribute("stroke")))]`)
	for name, color := range chart {
		if board[name] != color || !slices.Contains(strokes, color) || len(strokes) != 8 {
			t.Errorf("%s is %s in the chart's legend and %s on the scoreboard, and the lines are %v", name, color, board[name], strokes)
		}
	}
	at := b.reach(".matrix .scrolls", "")
	b.do(chromedp.MouseEvent("mouseWheel", at.X, at.Y, func(p *input.DispatchMouseEventParams) { p.DeltaX, p.DeltaY = 2000, 2000 }))
	b.await(`(box => $(".matrix .scrolls").scrollTop > 500 && $(".matrix .scrolls").scrollLeft > 100 && Math.abs($(".matrix thead th:last-child").getBoundingClientRect().top - box.top) < 4 &&
		Math.abs($(".matrix tbody th").getBoundingClientRect().left - box.left) < 4)($(".matrix .scrolls").getBoundingClientRect())`)
	b.review("replay-64")
}

func (s *site) testPhone(t *testing.T, b *tab) {
	facts := s.study(t, "phone", captureFile(t, "restarts"))
	said := facts.Chat[slices.IndexFunc(facts.Chat, func(c stats.Chat) bool { return strings.Contains(c.Text, "gl hf") })].ElapsedMS
	for _, screen := range [][2]int64{{320, 640}, {740, 360}} {
		b.do(chromedp.EmulateViewport(screen[0], screen[1], chromedp.EmulateTouch, chromedp.EmulateMobile))
		b.visit(fmt.Sprintf("/matches/phone?t=%.3f", float64(said)/1000))
		b.await(`$(".scoreboard") && $(".feed.talk li")`)
		b.await(`!$(".feed.talk").checkVisibility() && $$(".scoreboard .name, .seat .name").every(e => !e.checkVisibility() || e.clientWidth >= Math.min(e.scrollWidth, 60))`)
		b.await(`$(".side .name").scrollWidth <= $(".side .name").clientWidth`) // a short name is whole
		b.tap("Next frame")
		b.await(`$(".stage canvas").dataset.time - %s > 0 && $(".stage canvas").dataset.time - %s < 40`, said, said)
		b.tap("Next kill")
		b.awaitText(".told", "Kill ")
		b.wantNoOverflow()
		b.screenshot(fmt.Sprint("replay-phone-", screen[0]))
	}
	b.await(`$(".viewer").clientHeight <= innerHeight`)
}

func (s *site) testFailedOverview(t *testing.T, b *tab) {
	var broken atomic.Bool
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() && strings.HasSuffix(r.URL.Path, "/overview") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	broken.Store(true)
	b.refusals.Store(true)
	b.site = proxy.URL
	s.study(t, "flaky", testbed.Game(t, "reconnect"))
	b.visit("/matches/flaky")
	b.awaitText(".retry", "could not be loaded")
	b.await(`$$("[name=player] option").length > 1 && $("a[href*=dm_68]")`)
	at := b.reach(".retry button", "Try again")
	broken.Store(false)
	b.do(chromedp.MouseClickXY(at.X, at.Y))
	b.await(`$(".scoreboard") && !$(".retry")`)
}
