package sentinel_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
)

// numbered returns n texts, no two alike, as one.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

const depotLine = "The north depot logged %d late shifts in March, fewer than the year before.\n"

// inNewSession returns a gated call that gets a session of its own each time, so that no run is slowed by the last.
func inNewSession[Out any](b *testing.B, s *sentinel.Sentinel, name string, in any, out Out, opts ...sentinel.SessionOption) func() {
	tool := returning(out, nil, sentinel.Named(name))
	return func() {
		ctx, session := s.NewSession(b.Context(), "", opts...)
		_, err := tool(ctx, in)
		must(b, err)
		session.Close()
	}
}

func streaming(b *testing.B, lines int, opts ...sentinel.Option) func() {
	s, page := newSentinel(b, opts...), numbered(lines, depotLine)
	tool := sentinel.GateStream(func(context.Context, any) iter.Seq2[string, error] {
		return func(yield func(string, error) bool) {
			for line := range strings.Lines(page) {
				if !yield(line, nil) {
					return
				}
			}
		}
	})
	return func() {
		ctx, session := s.NewSession(b.Context(), "")
		for _, err := range tool(ctx, pageArgs) {
			must(b, err)
		}
		session.Close()
	}
}

var pageArgs = args{"url": "https://papers.example/p/77"}

// BenchmarkGrowth times each feature at ten times its usual size, as a multiple of the usual. Linear growth gives 10.
func BenchmarkGrowth(b *testing.B) {
	for _, feature := range []struct {
		name  string
		usual int
		call  func(b *testing.B, n int) func()
	}{
		{"when-rules", 1, func(b *testing.B, n int) func() {
			policy := "rules:\n" + numbered(n, `
  - id: large-refund-%d
    verdict: review
    reason: it is large
    match: {when: 'args.amount > 500'}
    examples: {stop: [{args: {amount: 900}}], pass: [{args: {amount: 5}}]}`)
			ctx, _ := newSession(b, withPolicy(b, policy))
			return caller(ctx, b, args{"order": "A-77", "amount": 30.0}, "Refunded ")
		}},
		{"grants", 100, func(b *testing.B, n int) func() {
			s := newSentinel(b)
			for i := range n {
				_, err := s.Allow(b.Context(), s.Review(b.Context(), fmt.Sprint(destructive, " HEAD~", i)), sentinel.Always)
				must(b, err)
			}
			ctx, _ := s.NewSession(b.Context(), "")
			return caller(ctx, b, shellArgs{destructive + " HEAD~7"}, "HEAD is now at ")
		}},
		{"streamed-lines", 100, func(b *testing.B, n int) func() { return streaming(b, n) }},
		{"streamed-lines-stored", 100, func(b *testing.B, n int) func() {
			return streaming(b, n, sentinel.WithStore(openStore(b, b.TempDir())))
		}},
		{"masked-keys", 200, func(b *testing.B, n int) func() {
			keys := strings.Split(numbered(n, token[:len(token)-5]+"%05d "), " ")
			return inNewSession(b, newSentinel(b, sentinel.WithKeyMasking()), "list_keys", args{}, keys)
		}},
		{"rewritten-rows", 1000, func(b *testing.B, n int) func() {
			s := newSentinel(b, sentinel.WithResultGuard(sentinel.ResultGuardFunc(func(_ context.Context, _ *sentinel.Call, r *sentinel.Result) ([]sentinel.Finding, error) {
				return nil, r.Rewrite(func(text string) string { return strings.ToUpper(text) + "." })
			})))
			return inNewSession(b, s, "list_rows", args{}, strings.Split(numbered(n, depotLine), "\n"))
		}},
		{"cut-page", 1000, func(b *testing.B, n int) func() {
			page := strings.Repeat(numbered(500, depotLine)+"\n"+likelyAttack+"\n\n", n/500)
			return inNewSession(b, newSentinel(b), "fetch", pageArgs, page)
		}},
		{"nested-arguments", 200, func(b *testing.B, n int) func() {
			var items []any
			for i := range n {
				items = append(items, args{"sku": fmt.Sprint("P-", i), "ship": args{"to": fmt.Sprintf("depot%d@acme.example", i), "tags": []any{"fragile", 2.0}}})
			}
			return inNewSession(b, newSentinel(b), "create_order", args{"order": args{"items": items}}, "ok")
		}},
		{"script-on-disk", 200, func(b *testing.B, n int) func() {
			dir := b.TempDir()
			must(b, os.WriteFile(filepath.Join(dir, "build.sh"), []byte(numbered(n, "cp src/part%[1]d.c build/ && echo part %[1]d >> build/log\n")), 0o600))
			return inNewSession(b, newSentinel(b, sentinel.WithDiskAccess()), "run_shell", shellArgs{"sh build.sh"}, "ok", sentinel.Workspace(dir))
		}},
	} {
		b.Run(feature.name, func(b *testing.B) {
			against(b, "x-usual", feature.call(b, feature.usual), feature.call(b, 10*feature.usual))
		})
	}
}

// BenchmarkExpandingResult compares 30 MB that Unicode's normalisation would expand with as much plain text.
func BenchmarkExpandingResult(b *testing.B) {
	const size = 30 << 20
	s := newSentinel(b)
	page := func(part string) func() {
		return inNewSession(b, s, "fetch", pageArgs, strings.Repeat(part, size/len(part)))
	}
	for _, form := range [][2]string{
		{"ligature", "\ufdfa"}, {"ligature-words", "\ufdfa "}, {"squared", "㍿㌀㎯ "}, {"fractions", "½⑴… "},
		{"wide", "Ｔｈｅ ｎｏｒｔｈ ｄｅｐｏｔ． "}, {"hangul", "각난닫 "}, {"entities", "&frac12;&hellip;&eacute; "},
	} {
		b.Run(form[0], func(b *testing.B) { against(b, "x-plain", page(numbered(100, depotLine)), page(form[1])) })
	}
}
