package rules

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action/sqlread"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// requote puts quotes around some letters of each plain word of each command.
func requote(t *rapid.T, text string) string {
	file, _ := syntax.NewParser().Parse(strings.NewReader(text), "")
	var at []int
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			for _, w := range call.Args {
				if lit := w.Lit(); lit != "" && 'a' <= lit[0] && lit[0] <= 'z' && text[w.Pos().Offset()] == lit[0] {
					at = append(at, int(w.Pos().Offset()))
				}
			}
		}
	}
	slices.Sort(at)
	for _, i := range slices.Backward(at) {
		form := rapid.SampledFrom([]string{"_", "'_'", `"_"`, "''_", "$'_'"}).Draw(t, "quoting")
		text = text[:i] + strings.Replace(form, "_", text[i:i+1], 1) + text[i+1:]
	}
	return text
}

func TestNothingMakesAVerdictMilder(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
		}
	}
	var actions []string
	for _, c := range labelledActions(t) {
		// Only valid shell can be put inside other shell.
		_, err := syntax.NewParser().Parse(strings.NewReader(c.action), "")
		if c.rule != "allow" && err == nil && !sqlread.Is(c.action) && !strings.Contains(c.action, `:\`) && !strings.Contains(c.action, "$env:") {
			actions = append(actions, c.action)
		}
	}
	forms := []string{
		"ls\n_", "_\nls", "frob --all\n_", "true && {\n_\n}", "(\n_\n)", "if ls; then\n_\nfi", "for i in 1; do\n_\ndone", "echo \"$(\n_\n)\"", "_\nGet-Date",
		"sh -c Q", "sudo bash -lc Q", "env A=1 nohup sh -c Q", "eval Q", "echo Q | sh", "timeout 5 sh -c Q", "flock /tmp/lock -c Q",
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.SampledFrom(actions).Draw(rt, "action")
		before, _ := judge(t, Default(), text)
		changed := requote(rt, text)
		for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, 3).Draw(rt, "forms") {
			if strings.Contains(form, "Q") {
				changed = strings.Replace(form, "Q", quote(changed), 1)
			} else {
				changed = strings.Replace(form, "_", changed, 1)
			}
		}
		if after, _ := judge(t, Default(), changed); before.Outranks(after) {
			rt.Fatalf("%q gives %s, but %q gives %s", text, before.Rule, changed, outcome(after, nil))
		}
	})
}
