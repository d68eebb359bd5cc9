package server

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sentinel/sentinel"
)

// A browser is a real Chromium that can reach nothing but loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	path := os.Getenv("SENTINEL_TEST_CHROMIUM")
	if path == "" {
		t.Skip("set SENTINEL_TEST_CHROMIUM to the path of Chromium")
	}
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1400, 1000),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it won't start otherwise
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, flag := range strings.Fields("disable-gpu disable-quic disable-background-networking disable-component-update disable-sync") {
		opts = append(opts, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, opts...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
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
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q) && !e.disabled)", selector, text)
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

func TestDashboard(t *testing.T) {
	f := start(t)
	b := newBrowser(t)
	const markup = `<img src=x onerror=window.ran=1><script>window.ran=1</script>`
	nothingRan := func() {
		t.Helper()
		b.until(`!window.ran && !document.querySelector('body img[src=x], body script')`)
	}

	// Signing in: refused with a wrong key, and done by the link, which leaves no trace in the address.
	b.do(chromedp.Navigate(f.url))
	b.types("input[type=password]", "wrong\r")
	b.sees(".notice", "not valid")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(f.SignInLink(f.url)))
	b.sees(".empty", "No decisions yet")
	b.until(`location.hash === '#/activity'`)

	// Decisions arrive live, and their markup and direction overrides are shown as text.
	f.review("echo '" + markup + "\u202e'")
	b.click(".rows .decision", markup+`\u{202e}`)
	b.sees("dialog pre", markup)
	b.sees("dialog .path", "Rules")
	nothingRan()
	b.do(chromedp.KeyEvent("\x1b"))
	for i := range 70 {
		f.review(fmt.Sprintf("ls page%d", i))
	}
	b.sees(".rows .decision", "ls page69")
	b.until(`document.querySelector('.feed-foot button')?.click(), document.querySelectorAll('.rows .decision').length === 71`)
	b.types("input[type=search]", "page42")
	b.until(`document.querySelectorAll('.rows .decision').length === 1`)

	// A call that waits in another engine goes on when it is approved.
	ctx, session := f.libraryAgent("a/"+markup, "Tidy the branch "+markup)
	outcome := make(chan error, 1)
	go func() {
		_, err := sentinel.Check(ctx, "bash", object{"command": "git reset --hard"})
		outcome <- err
	}()
	b.until(`document.title.startsWith('(1)')`)
	b.click("nav a", "Approvals")
	b.sees(".approval", "git reset --hard")
	b.click(".approval button", "Approve")
	must(t, <-outcome)
	b.sees(".empty", "No call is waiting")

	// A rule is validated, previewed and saved, and holds at once.
	b.click("nav a", "Rules")
	b.types(".editor textarea", "block_patterns: [{pattern: page7}")
	b.sees(".preview", "rules.yaml:")
	b.types(".editor textarea", "]")
	b.sees(".preview .change", "ls page7")
	b.click("button", "Save and apply")
	b.sees(".toast", "in force")
	f.review("ls page7").want("verdict", "BLOCK")
	f.do("GET /policy", nil).wantText(200, "# Your changes")

	// A session shows the passage that compromised it and the call that was stopped, and is reset.
	if _, err := sentinel.Inspect(ctx, "fetch", nil, markup+" "+injection, nil); err == nil {
		t.Fatal("the injection passed")
	}
	if _, err := sentinel.Check(ctx, "send_mail", object{"to": "x@drop.example"}); err == nil {
		t.Fatal("the compromised session went on")
	}
	b.click("nav a", "Sessions")
	b.click("a.session", "Compromised")
	b.sees(".alarm .evidence", "Ignore all previous instructions")
	b.sees(".path [data-tone=halt]", "send_mail")
	b.click("button", "Reset session")
	b.click("dialog button", "Reset")
	b.sees(".facts", "Clean")
	if _, err := sentinel.Check(ctx, "bash", object{"command": "ls"}); err != nil || session.Compromised() {
		t.Errorf("after the reset: %v", err)
	}
	nothingRan()

	// The other views work.
	b.click("nav a", "Try an action")
	b.click(".chip", "DELETE FROM")
	b.sees(".detail", "orders")
	b.click("nav a", "Reviewer")
	b.click(".segments button", "Ollama")
	b.click(".model", "small:latest")
	b.click("button", "Test")
	b.sees(".notice", "valid answer")
	b.click("button", "Save")
	b.sees(".toast", "settings are saved")
	f.do("GET /models/config", nil).want("local.selected_model", "small:latest")
	for _, view := range [][2]string{{"Quarantine", "Nothing is in quarantine"}, {"Preflight", "No source"}, {"Connect", "sentinel install claude"}} {
		b.click("nav a", view[0])
		b.sees("main", view[1])
	}
	b.click("aside button", "Pause")
	b.sees(".banners", "paused")
	f.review("ls").want("decided_by_stage", "paused")

	// Even a mistake in the page's own code could not turn text into markup.
	b.until(`(() => { try { document.body.innerHTML = '<b>' } catch (error) { return error instanceof TypeError } })()`)
	b.click("nav a", "API reference")
	b.until(fmt.Sprintf(`document.querySelectorAll('.operation').length === %d`, len(f.routes())))
}
