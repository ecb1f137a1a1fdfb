// Package browser uses the web page in a real Chromium, against a real mvd-server.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/q3mvd/mvd/internal/testbed"
)

// startChromium returns a browser that can reach no name but loopback's address.
func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testbed.Program(t, "chromium")), chromedp.WindowSize(1200, 900), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(testbed.Patience), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// tab fails its test on any message in the console.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site string
	// refusals lets the console report answers that are no success.
	refusals atomic.Bool
}

func openTab(t *testing.T, browser context.Context, site string) *tab {
	ctx, stop := chromedp.NewContext(browser)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	b := &tab{t: t, ctx: ctx, site: site}
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			}
			refusal := b.refusals.Load() && strings.Contains(fmt.Sprint(m), "Failed to load resource")
			if !refusal && m.Type != "debug" { // the browser's own hints, as on a slow frame
				t.Errorf("the console says: %v", m)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		<-read
	})
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + path))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.await(`$(%s)`, selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) typeInto(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.press(text)
}

// script puts values into an expression as JSON, and gives it $ and $$.
func script(expression string, values []any) string {
	literals := make([]any, len(values))
	for i, value := range values {
		literal, _ := json.Marshal(value) // tests pass text and numbers
		literals[i] = literal
	}
	return `{const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];` + fmt.Sprintf(expression, literals...) + `}`
}

func evaluate[T any](b *tab, expression string, values ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script(expression, values), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return result
}

// await returns once an expression is true. An error counts as false, since the page may be loading.
func (b *tab) await(expression string, values ...any) {
	b.t.Helper()
	for begun := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script("!!("+expression+")", values)))
		if holds {
			return
		}
		if time.Since(begun) > testbed.Patience {
			b.t.Fatalf("timed out waiting for %s %v (%v) on a page that says:\n%.2000s", expression, values, err, b.text("body"))
		}
	}
}

func (b *tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(`$$(%s).some(e => e.textContent.includes(%s))`, selector, text)
}

// text joins that of all that a selector finds.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(evaluate[[]string](b, `$$(%s).map(e => e.innerText)`, selector), "\n")
}

// wantFit checks that the page needs no sideways scrolling on a small phone.
func (b *tab) wantFit() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 740))
	if over := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
		b.t.Errorf("the page is %d pixels too wide for a phone", over)
	}
	b.do(chromedp.ResetViewport())
}
