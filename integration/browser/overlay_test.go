package browser

import (
	"bytes"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// TestWithoutSigningIn has what a caster, a guest and a league's site get from a service that is not public.
func TestWithoutSigningIn(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<title>league</title>") }))
	defer site.Close()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--live-delay", "0s", "--allow-origin", site.URL}})
	secret := strings.TrimSpace(server.CLI().OK(t, "token", "create", "--role", "admin"))
	admin, cli := mvdtest.ConnectWith(t, server.GRPC, mvdclient.Options{Token: secret}), server.CLI("MVD_TOKEN="+secret)
	mvd := func(args ...string) string {
		return strings.TrimPrefix(strings.TrimSpace(cli.OK(t, args...)), server.URL)
	}

	log := must(admin.OpenLog(t.Context(), "one", mvdclient.LogOptions{Wait: true}))
	file := testbed.Game(t, "rematch")
	src, frame := must(demo.NewSource(bytes.NewReader(file), int64(len(file)))), new(demo.Frame)
	must(0, log.BeginMap(src.Header()))
	must(0, log.Start(mvdv1.StartKind_START_KIND_EXACT, "a/b", nil))
	table := src.Header().Configstrings.Clone()
	playUntil := func(done func(redScore string) bool) {
		for !done(string(table.Get(demo.ConfigRedScore))) && src.Next(frame) == nil {
			must(0, log.WriteFrame(frame))
			must(0, table.Apply(frame.Configstrings))
		}
	}
	playUntil(func(red string) bool { return red == "1" })
	admin.Await("a/b", "to begin", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	must(admin.UpdateMatch(t.Context(), &mvdv1.UpdateMatchRequest{MatchId: "a/b", Teams: &mvdv1.TeamNames{Red: "<b>Iron Owls</b>", Blue: "Night Shift"}}))
	overlay := mvd("link", "create", "a/b", "--overlay", "--name", "caster")

	b, late := openTab(t, server.URL), openTab(t, server.URL)
	b.refusals.Store(true)
	b.do(chromedp.EmulateViewport(1280, 720))
	b.visit(overlay)
	late.visit(overlay + "&delay=1:00")
	wantScore := func(want string) {
		t.Helper()
		b.await(`!$("main").hidden && $$(".side span").map(e => e.textContent).join() === %s`, want)
	}
	wantScore("<b>Iron Owls</b>,0,1,Night Shift,0,0")

	// The first game counts in the series, although its recording is still being played.
	playUntil(func(red string) bool { return red == "3" })
	b.awaitText(".side .points", "3")
	b.await(`$(".series").textContent === "1" && $(".kills .victim").textContent && /^\d:\d\d$/.test($(".clock").textContent)`)
	for _, p := range frame.Players() {
		if health := p.Health(); health > 0 {
			b.await(`$$(".health").some(e => e.textContent == %s)`, health)
		}
	}
	b.await(`$$(".tally").reduce((kills, e) => kills + parseInt(e.textContent), 0) >= 3`)
	wantSeeThrough(b)
	late.await(`$(".phase").textContent === "Starting soon" && !$(".players li")`)
	late.refusals.Store(true)
	late.visit(overlay + "&dealy=1")
	late.awaitText(".notice", "takes only link and delay")

	server.Restart()
	playUntil(func(string) bool { return false })
	wantScore("<b>Iron Owls</b>,2,5,Night Shift,0,2")
	must(0, log.Stop())
	must(0, log.Close(t.Context()))
	wantScore("<b>Iron Owls</b>,,2,Night Shift,,0")
	b.screenshot("overlay-over")
	mvd("link", "revoke", server.URL+overlay)
	b.await(`$("main").hidden && $(".notice").textContent.includes("revoked")`)

	t.Run("guest", func(t *testing.T) {
		b := openTab(t, server.URL)
		b.visit(mvd("link", "create", "a/b"))
		b.await(`$("canvas") && $("main").textContent.includes("Sarge")`)
		b.await(`fetch($$("a").find(a => a.href.includes("/v1/matches/")).href).then(r => window.got = r.status) && window.got === 200`)
		b.screenshot("guest")
	})

	t.Run("another site", func(t *testing.T) {
		own := openTab(t, server.URL)
		own.signIn("/", secret)
		b := own.another()
		b.site = site.URL
		b.refusals.Store(true)
		b.visit("/")
		read := func(options string) string {
			return evaluate[string](b, `fetch(%s, `+options+`).then(async r => r.status + " " + (await r.json()).matchId)`, server.URL+"/v1/matches/a%2Fb")
		}
		reader := mvd("token", "create", "--role", "reader")
		if byToken, without := read(`{headers: {Authorization: "Bearer `+reader+`"}}`), read(`{}`); byToken != "200 a/b" || without != "401 undefined" {
			t.Errorf("the site gets %s by token, and %s without", byToken, without)
		}
	})
}

// wantSeeThrough checks the picture that a streaming program gets: the middle of the screen is free.
func wantSeeThrough(b *tab) {
	must(chromedp.Call(b.ctx, emulation.SetDefaultBackgroundColorOverride, emulation.SetDefaultBackgroundColorOverrideParams{Color: &cdp.RGBA{A: 1e-6}})) // 0 would be left out
	picture := must(png.Decode(bytes.NewReader(must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))))))
	b.screenshot("overlay")
	_, _, _, middle := picture.At(640, 360).RGBA()
	if _, _, _, clock := picture.At(640, 20).RGBA(); middle != 0 || clock == 0 {
		b.t.Errorf("the middle has an opacity of %d, and the clock one of %d", middle, clock)
	}
}
