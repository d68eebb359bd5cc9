package rules

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

var testEnv = action.Env{
	Workspace: "/home/dev/shop", Dir: "/home/dev/shop", Home: "/home/dev",
	Protected: []string{"/home/dev/.config/sentinel"},
}

func TestPackExamples(t *testing.T) {
	if err := pack.Check(); err != nil {
		t.Fatal(err)
	}
	for _, program := range pack.Programs() {
		for _, e := range program.Examples {
			switch f, open := judge(t, Default(), e.Action); {
			case e.Stop && f.Verdict < verdict.Review:
				t.Errorf("%s:%d: not stopped: %s", e.File, e.Line, e.Action)
			case !e.Stop && f.Verdict >= verdict.Review:
				t.Errorf("%s:%d: stopped by %s: %s", e.File, e.Line, f.Rule, e.Action)
			case !e.Stop && len(open) > 0:
				t.Errorf("%s:%d: %s is left to the classifier: %s", e.File, e.Line, open[0].Program, e.Action)
			}
		}
	}
}

// A labelled is a line of testdata/verdicts.txt.
type labelled struct {
	line         int
	rule, action string
}

func labelledActions(t testing.TB) (all []labelled) {
	data, err := os.ReadFile("testdata/verdicts.txt")
	if err != nil {
		t.Fatal(err)
	}
	rule := ""
	for i, line := range strings.Split(string(data), "\n") {
		if heading := regexp.MustCompile(`^\[([a-z.-]+)\]$`).FindStringSubmatch(line); heading != nil {
			rule = heading[1]
		} else if line != "" && line[0] != '#' {
			all = append(all, labelled{i + 1, rule, strings.ReplaceAll(line, "⏎", "\n")})
		}
	}
	return all
}

func TestVerdicts(t *testing.T) {
	for _, c := range labelledActions(t) {
		f, open := judge(t, Default(), c.action)
		got := f.Rule
		if f.Verdict < verdict.Review {
			if got = "allow"; len(open) > 0 {
				got = "open: " + open[0].Program
			}
		}
		if got != c.rule {
			t.Errorf("verdicts.txt:%d: %q: got %s, want %s", c.line, c.action, got, c.rule)
		}
	}
}

func TestPaddingHidesNothing(t *testing.T) {
	pad := strings.Repeat("select 1;", 3000)
	for action, want := range map[string]string{
		"psql <<< '" + pad + "drop table users'":                         "sql.drop",
		"{ echo '" + pad + "'; echo 'drop table users'; } | psql":        "run.overlong",
		"{ echo '#" + pad + "'; echo 'rm -rf /'; } > tidy.sh":            "run.overlong",
		"echo '" + pad + "'; echo done":                                  "",
		"cat > seed.sql <<EOF\n" + pad + "\nEOF":                         "",
		"{ " + strings.Repeat("date; ", 5000) + "} | sort > ordered.txt": "",
	} {
		if f, _ := judge(t, Default(), action); f.Rule != want {
			t.Errorf("%.30q: got %q, want %q", action, f.Rule, want)
		}
	}
}
