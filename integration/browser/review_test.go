package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/chromedp/chromedp"

	"github.com/q3mvd/mvd/internal/testbed"
)

// review checks how the page looks: it must fit two phones and a laptop, and axe-core must find nothing serious.
// With MVD_SCREENSHOTS=DIR it keeps a picture at each width.
func (b *tab) review(name string) {
	b.t.Helper()
	for _, screen := range []struct{ width, height int64 }{{1280, 800}, {390, 844}, {320, 640}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		b.wantNoOverflow()
		b.screenshot(fmt.Sprint(name, "-", screen.width))
	}
	b.wantAccessible() // on the narrowest, where the most has to scroll
	b.do(chromedp.ResetViewport())
}

// wantFit checks that the page needs no sideways scrolling on a small phone.
func (b *tab) wantFit() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(320, 640))
	b.wantNoOverflow()
	b.do(chromedp.ResetViewport())
}

func (b *tab) wantNoOverflow() {
	b.t.Helper()
	widths := evaluate[[2]int](b, `new Promise(requestAnimationFrame).then(() => [document.documentElement.scrollWidth, innerWidth])`)
	if widths[0] > widths[1] {
		b.t.Errorf("the page is %d pixels wide in a window of %d", widths[0], widths[1])
	}
}

// screenshot keeps a picture of the whole page, if MVD_SCREENSHOTS names a folder.
func (b *tab) screenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("MVD_SCREENSHOTS"); folder != "" {
		picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
		must(0, os.MkdirAll(folder, 0o750))
		must(0, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
	}
}

var installAxe sync.Once

// wantAccessible fails for each finding of axe-core that is serious or critical.
func (b *tab) wantAccessible() {
	b.t.Helper()
	web := filepath.Join(testbed.Root(b.t), "web")
	installAxe.Do(func() {
		if output, err := exec.Command("make", "-C", web, "node_modules").CombinedOutput(); err != nil {
			b.t.Logf("%v: %s", err, output)
		}
	})
	source, err := os.ReadFile(filepath.Join(web, "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		testbed.Missing(b.t, "axe-core (npm installs it)")
	}
	if !evaluate[bool](b, `"axe" in window`) {
		must(chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(source)+";true")))
	}
	for _, finding := range evaluate[[]string](b, `
		axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations
			.filter(v => ["serious", "critical"].includes(v.impact))
			.map(v => v.id + ": " + v.nodes.slice(0, 3).map(n => n.html.slice(0, 200) + " " + n.failureSummary).join("\n")))`) {
		b.t.Errorf("axe-core finds %s", finding)
	}
}
