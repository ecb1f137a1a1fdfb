package browser

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/testbed"
)

// In the capture "restarts", this player is on the red team.
const (
	oddName = "Sarge<b>&amp"
	oddSlot = 1
)

func (l *league) testReplay(t *testing.T, b *tab) {
	b.visit("/")
	b.awaitText(".matches", "edges")
	b.typeInto(searchBox, "sarge<B>\r")
	b.await(`$$(".matches > li").length === 1 && new URLSearchParams(location.search).get("q") === "sarge<B>"`)
	b.click(".matches a")
	for _, selector := range []string{".scoreboard", ".matrix", ".heat select", ".downloads select"} {
		b.awaitText(selector, oddName)
	}
	b.await(`$(".scoreboard .q1").textContent === "S" && $$(".chart path[stroke]").length === 2`)
	if chat := b.text(".log"); !strings.Contains(chat, "gl hf everyone") || strings.Contains(chat, "only for you") || strings.Contains(chat, "rag-tag") {
		t.Errorf("the public reads:\n%s", chat)
	}

	b.click(".play")
	b.await(`$(".stage canvas").dataset.time > 300`)
	b.click(".play")
	b.await(`$(".play").ariaLabel === "Play"`)

	// The middle of the timeline, and then 20 s back and on to the next frame.
	original := must(os.ReadFile(testbed.Capture(t, "restarts.mvd")))
	file := must(demo.NewReader(bytes.NewReader(original), int64(len(original))))
	b.click(".timeline input")
	b.await(`Math.abs($(".stage canvas").dataset.time - %s) < 500`, must(file.Summary()).Duration.Milliseconds()/2)
	b.press(strings.Repeat(kb.ArrowLeft, 4))
	b.await(`$(".stage canvas").dataset.time < 32000`)
	b.press(".")
	at := shownTime(b)
	if next := frameAt(file, at).Elapsed; next != at {
		t.Fatalf("the picture stands at %v, and the next frame is at %v", at, next)
	}
	x, y := wantDrawn(b, frameAt(file, at))

	b.do(chromedp.MouseClickXY(x, y))
	b.awaitText(`.seat[aria-pressed=true]`, oddName)
	b.click(`[title^="Copy a link"]`)
	b.await(`location.search`)
	b.do(chromedp.Reload())
	b.awaitText(`.seat[aria-pressed=true]`, oddName)
	b.await(`$(".stage canvas").dataset.time == %s && $(".downloads")`, at.Milliseconds())
	x, _ = wantDrawn(b, frameAt(file, at))
	if middle := evaluate[float64](b, `(r => r.x + r.width / 2)($(".stage").getBoundingClientRect())`); math.Abs(x-middle) > 1 {
		t.Errorf("the followed player is at x %.0f, and the middle at %.0f", x, middle)
	}

	l.testDownload(t, b, at)
	b.wantFit()
}

// shownTime waits for the next picture.
func shownTime(b *tab) time.Duration {
	return time.Duration(evaluate[int](b, `new Promise(requestAnimationFrame).then(() => Number($(".stage canvas").dataset.time))`)) * time.Millisecond
}

func frameAt(file *demo.Reader, at time.Duration) *demo.Frame {
	f := new(demo.Frame)
	must(0, file.Seek(at))
	return must(f, file.Next(f))
}

// wantDrawn looks at the pixel where the file has the player, and returns its place in the window.
func wantDrawn(b *tab, f *demo.Frame) (x, y float64) {
	b.t.Helper()
	at := f.Player(oddSlot).Origin()
	got := evaluate[struct {
		X, Y, Mirror float64
		Color        [4]int
	}](b, `
		const canvas = $(".stage canvas"), matrix = new DOMMatrix(canvas.dataset.matrix), box = canvas.getBoundingClientRect();
		const {x, y} = matrix.transformPoint({x: %s, y: %s});
		const pixel = new OffscreenCanvas(1, 1).getContext("2d");
		pixel.drawImage(canvas, -Math.floor(x * devicePixelRatio), -Math.floor(y * devicePixelRatio));
		({X: box.x + x, Y: box.y + y, Mirror: matrix.a * matrix.d - matrix.b * matrix.c, Color: [...pixel.getImageData(0, 0, 1, 1).data]})`,
		at[0], at[1])
	if red := [4]int{0xff, 0x5c, 0x5c, 0xff}; got.Color != red || f.Player(oddSlot).Health() <= 0 {
		b.t.Errorf("at %v, the pixel for %v is %v", f.Elapsed, at, got.Color)
	}
	if got.Mirror >= 0 { // the canvas counts y downward
		b.t.Error("the map is seen from below")
	}
	return got.X, got.Y
}

// testDownload marks a clip from where the replay stands, and saves a player's view of it.
func (l *league) testDownload(t *testing.T, b *tab, from time.Duration) {
	folder := b.downloads()
	b.press("i")
	b.typeInto(`[name=to]`, "0:40") // and with no Enter, straight on to the link
	b.click(`a[href*=dm_68]`)
	var saved []string
	testbed.Eventually(t, "the download", func() bool {
		saved = must(filepath.Glob(filepath.Join(folder, "*.dm_68")))
		return len(saved) > 0
	})

	original := filepath.Join(t.TempDir(), "restarts.mvd")
	l.CLI("MVD_TOKEN="+l.secret).OK(t, "get", "restarts", "-o", original)
	stored, want := must(os.ReadFile(original)), new(bytes.Buffer)
	options := export.Options{Format: "dm_68", Player: oddName, From: from, To: 40 * time.Second, Public: true}
	must(0, export.Write(t.Context(), want, bytes.NewReader(stored), int64(len(stored)), options))
	if got := must(os.ReadFile(saved[0])); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("%s has %d bytes, and is not the %d of %+v", filepath.Base(saved[0]), len(got), want.Len(), options)
	}
}
