package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/q3mvd/mvd/internal/testbed"
)

// tab is used as a person uses one, with the mouse and the keyboard. It fails its test on any message in the console.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site string
	// refusals lets the console report requests that fail.
	refusals atomic.Bool
}

// openTab returns a tab with cookies and connections of its own, as on another machine.
func openTab(t *testing.T, site string) *tab {
	return newTab(t, chromium(t), site, chromedp.WithNewBrowserContext())
}

// another opens a further tab that shares this one's cookies and connections. Both stay visible.
func (b *tab) another() *tab { return newTab(b.t, b.ctx, b.site) }

func newTab(t *testing.T, parent context.Context, site string, options ...chromedp.ContextOption) *tab {
	ctx, stop := chromedp.NewContext(parent, options...)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	must(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: slowScreen}))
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

// back presses the Back button, and waits for the address to change. A page from the back/forward cache does not load.
func (b *tab) back() {
	b.t.Helper()
	left := evaluate[int](b, `setTimeout(() => history.back()); navigation.currentEntry.index`)
	b.await(`navigation.currentEntry.index < %s`, left)
}

// signIn opens a page by way of the sign-in form.
func (b *tab) signIn(path, secret string) {
	b.t.Helper()
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	b.visit(path + separator + "sign-in")
	b.typeInto(`input[name=token]`, secret+"\r")
	b.await(`!location.search.includes("sign-in") && !$(".sign-in") && $(".who").textContent`)
}

// downloads returns a new folder, in which the browser saves this tab's downloads from now on.
func (b *tab) downloads() string {
	folder := b.t.TempDir()
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: folder, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	}))
	return folder
}

// point is a place in the window.
type point struct{ X, Y float64 }

// reach waits until the mouse can hit the middle of an element, scrolling if it must, and returns that place.
// It takes the first element that has the text in its content or its label.
func (b *tab) reach(selector, text string) point {
	b.t.Helper()
	return awaitValue[point](b, `(() => {
		const e = $$(%s).find(e => e.checkVisibility() && (e.textContent + (e.ariaLabel ?? "")).includes(%s));
		const hit = () => {
			const box = e.getClientRects()[0], X = box.x + box.width / 2, Y = box.y + box.height / 2;
			return e.contains(document.elementFromPoint(X, Y)) ? {X, Y} : null;
		};
		return hit() ?? (e.scrollIntoView({block: "center", inline: "center", behavior: "instant"}), null);
	})()`, selector, text)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.clickText(selector, "")
}

// clickText clicks the first element that has a text in its content or its label.
func (b *tab) clickText(selector, text string) {
	b.t.Helper()
	at := b.reach(selector, text)
	b.do(chromedp.MouseClickXY(at.X, at.Y))
}

// press sends keys to whatever has the focus. Package kb names those that are no letters.
func (b *tab) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

func (b *tab) typeInto(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.press(text)
}

// retype replaces what a field has.
func (b *tab) retype(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.press("a", chromedp.ModifierCtrl)
	b.press("\b" + text)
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
	awaitValue[bool](b, "!!("+expression+") || null", values...)
}

// awaitValue returns an expression's first value that is not null.
func awaitValue[T any](b *tab, expression string, values ...any) T {
	b.t.Helper()
	for begun := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		value, err := chromedp.Run(b.ctx, chromedp.Evaluate[*T](script(expression, values)))
		if err == nil && value != nil {
			return *value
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
