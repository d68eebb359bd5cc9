package server

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// publicName stands for the name of a reverse proxy. In the browser it leads to loopback.
const publicName = "sentinel.test"

// A browser is a tab of a real Chromium that can reach nothing but loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

var stopChromium = func() {}

// chromium starts the one browser that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(os.Getenv("SENTINEL_TEST_CHROMIUM")), chromedp.WindowSize(1400, 1000),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it won't start otherwise
		chromedp.Flag("host-resolver-rules", "MAP "+publicName+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, flag := range strings.Fields("disable-gpu disable-quic disable-background-networking disable-component-update disable-sync no-proxy-server") {
		opts = append(opts, chromedp.Flag(flag, true))
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), opts...)
	ctx, stop := chromedp.NewContext(ctx)
	stopChromium = func() { stop(); stopProcess() }
	return ctx, chromedp.Do(ctx)
})

// newBrowser opens a tab.
func newBrowser(t *testing.T) browser {
	if os.Getenv("SENTINEL_TEST_CHROMIUM") == "" {
		t.Skip("set SENTINEL_TEST_CHROMIUM to the path of Chromium")
	}
	ctx, err := chromium()
	must(t, err)
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	must(t, chromedp.Do(ctx))
	ctx, cancel = context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(cancel)
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
			t.Logf("the page shows: %.1500s", text)
		}
	})
	return browser{t, ctx}
}

// open signs a tab in to the server, and goes to a view.
func (f *fixture) open(view string) browser {
	b := newBrowser(f.t.(*testing.T))
	b.signIn(f.SignInLink(f.url), view)
	return b
}

func (b browser) signIn(link, view string) {
	b.t.Helper()
	b.do(chromedp.Navigate(link))
	b.sees(".pulse", "")
	b.run(fmt.Sprintf("location.hash = %q", "#/"+view))
}

func evaluate[T any](b browser, script string) T {
	b.t.Helper()
	v, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return v
}

func (b browser) run(script string) {
	b.t.Helper()
	evaluate[bool](b, "{"+script+"}; true")
}

// pointAt returns the place of an element, to click on whatever is there later.
func (b browser) pointAt(selector, text string) (click func(count int)) {
	b.t.Helper()
	b.sees(selector, text)
	at := evaluate[[2]float64](b, "((r) => [r.x + r.width / 2, r.y + r.height / 2])("+find(selector, text)+".getBoundingClientRect())")
	return func(count int) { b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count))) }
}

// sets replaces a field's value, as pasting or choosing does.
func (b browser) sets(selector, value string) {
	b.t.Helper()
	b.sees(selector, "")
	b.run(fmt.Sprintf("const e = document.querySelector(%q); e.value = %q; for (const name of ['input', 'change']) e.dispatchEvent(new Event(name, {bubbles: true}))", selector, value))
}

func (b browser) counts(selector string, n int) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelectorAll(%q).length === %d", selector, n))
}

func (b browser) lacks(selector, text string) {
	b.t.Helper()
	b.until("!" + find(selector, text))
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

// until waits for a script to be true.
func (b browser) until(script string) {
	b.t.Helper()
	eventually(b.t, script, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean(("+script+"))")) // it fails while a page loads
		return holds
	})
}

func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q) && !e.matches(':disabled'))", selector, text)
}

func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.until(find(selector, text))
}

func (b browser) click(selector, text string) {
	b.t.Helper()
	b.sees(selector, text)
	b.do(chromedp.Click(chromedp.JSPath(find(selector, text))))
}

func (b browser) types(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}
