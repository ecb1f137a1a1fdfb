// Package browser uses the web pages in real browsers, against a real mvd-server.
package browser

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/q3mvd/mvd/internal/testbed"
)

// shared is the one Chromium of all tests, since starting it costs more than using it.
var shared struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop func()
}

// unusedFeatures would each start a process for every window, which is half of what a new tab costs.
const unusedFeatures = "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI," +
	"InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess"

// slowScreen holds a moving picture to ten frames a second, since they are drawn without a graphics card. A
// picture that stands still answers the user as soon as ever.
const slowScreen = `{
	const request = requestAnimationFrame;
	let drawing = false;
	window.requestAnimationFrame = draw => {
		const ask = () => request(time => {
			drawing = true;
			try { draw(time) } finally { drawing = false }
		});
		drawing ? setTimeout(ask, 85) : ask();
	};
}`

func TestMain(m *testing.M) {
	code := m.Run()
	if shared.stop != nil {
		shared.stop()
	}
	os.Exit(code)
}

// chromium returns a browser that can reach no name but loopback's address. Its back/forward cache is on, as a user's is.
func chromium(t *testing.T) context.Context {
	program := testbed.Program(t, "chromium")
	shared.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(program), chromedp.WindowSize(1200, 900), chromedp.DisableGPU, chromedp.WSURLReadTimeout(testbed.Patience),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
			chromedp.Flag("enable-features", "NetworkServiceInProcess,BackForwardCache"),
			chromedp.Flag("disable-features", unusedFeatures),
			chromedp.IgnoreCertErrors) // the tests make their own certificates
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, stop := chromedp.NewContext(allocator)
		shared.ctx, shared.err = ctx, chromedp.Do(ctx)
		shared.stop = func() {
			stop()
			stopAllocator()
		}
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.ctx
}
