package cli

import (
	"bufio"
	"context"
	"encoding/csv"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/store"
)

func exported(t *testing.T, format string, d sentinel.Decision) [][]string {
	var text strings.Builder
	out := bufio.NewWriter(&text)
	write, err := exporter(out, format)
	if err != nil || write(d) != nil || out.Flush() != nil {
		t.Fatal("the export failed: ", err)
	}
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || len(rows) != 2 {
		t.Fatalf("exported %q: %v", &text, err)
	}
	return rows
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", " @SUM(A1)": " '@SUM(A1)", "-2+3": "'-2+3", "＝1": "'＝1", "a;+1": "a;'+1", `a;"=1`: `a;"'=1`,
		"\t=1": `\t=1`, "a\r\n=1": `a\r\n=1`, "ls -l; echo a=b": "ls -l; echo a=b",
	} {
		rows := exported(t, "csv", sentinel.Decision{Action: text, Session: text, Finding: sentinel.Finding{Evidence: text}})
		for i, column := range rows[0] {
			if (column == "action" || column == "session" || column == "evidence") && rows[1][i] != want {
				t.Errorf("%s %q became %q, want %q", column, text, rows[1][i], want)
			}
		}
	}
}

func TestTrainingExport(t *testing.T) {
	rows := exported(t, "training", sentinel.Decision{Action: "-- all\nDELETE FROM t;=1 \x1b[2J\u202e\n@x", Steps: []sentinel.Finding{
		{Stage: verdict.StageRules, Verdict: verdict.Review}, {Stage: verdict.StageApprover, Verdict: verdict.Block},
	}})
	if got := strings.Join(append(rows[0], rows[1]...), "|"); got != "action_text|label|\\-- all\nDELETE FROM t;\\=1 \\x1b[2J\\u202e\n\\@x|risky" {
		t.Errorf("got %q", got)
	}
}

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "2027-03-10 10:30:00", "9d": "2027-03-01 12:00:00", "2027-01-31": "2027-01-31 00:00:00",
		"2027-01-31T09:00:00+02:00": "2027-01-31 07:00:00", "-1h": "", "30": "", "-3d": "", "Yesterday": "2027-03-09 00:00:00",
	} {
		if got, err := parseTime(text, now); (err != nil) != (want == "") || err == nil && got.UTC().Format(time.DateTime) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestQuarantineCommands(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SENTINEL_HOME", dir)
	t.Setenv("SENTINEL_STORE", "")
	s, err := store.Open(context.Background(), filepath.Join(dir, "sentinel.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, sum := range []string{"ab01", "ab02"} {
		if _, err := s.Swap(context.Background(), sentinel.Entry{Key: "dataset/" + sum, Value: `{"path":"` + sum + `\u001b[2J.csv"}`}, ""); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range [][2]string{
		{"list", `ab01\x1b[2J.csv`}, {"release ab", "2 checksums"}, {"release SHA256:AB01", "Released ab01"},
		{"release ab01", "0 checksums"}, {"release ab", "Released ab02"}, {"list --json", "[]"},
	} {
		var out strings.Builder
		Run(strings.Fields("quarantine "+step[0]), nil, &out, &out)
		if !strings.Contains(out.String(), step[1]) {
			t.Errorf("%s: got %q, want %q", step[0], &out, step[1])
		}
	}
}

// logOf returns what runs a command line on a log of these decisions.
func logOf(t *testing.T, decisions ...sentinel.Decision) func(string) string {
	dir := t.TempDir()
	t.Setenv("SENTINEL_HOME", dir)
	t.Setenv("SENTINEL_STORE", "")
	s, err := store.Open(t.Context(), filepath.Join(dir, "sentinel.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, d := range decisions {
		if err := s.Record(t.Context(), &d); err != nil {
			t.Fatal(err)
		}
	}
	return func(line string) string {
		var out strings.Builder
		Run(strings.Fields(line), nil, &out, &out)
		return out.String()
	}
}

func TestJSONHoldsNothingThatATerminalActsOn(t *testing.T) {
	run := logOf(t, sentinel.Decision{Finding: sentinel.Finding{Verdict: sentinel.Block}, Action: "a\u009b2J\u202eb"})
	for _, line := range []string{"audit --json", "audit export", "audit export --json --format a\u009b2J\u202eb"} {
		if out := run(line); strings.ContainsAny(out, "\u009b\u202e") || !strings.Contains(out, `u009b2`) {
			t.Errorf("%s: %q", line, out)
		}
	}
}

func TestSummary(t *testing.T) {
	stop := func(rule, project, hash string, answers ...sentinel.Finding) sentinel.Decision {
		f := sentinel.Finding{Verdict: sentinel.Review, Stage: sentinel.StageRules, Rule: rule, Key: rule, Evidence: "do " + hash}
		d := sentinel.Decision{Finding: f, Session: "s", Workspace: project, ArgsHash: hash, Action: "do " + hash, Time: time.Now()}
		if len(answers) > 0 && answers[0].Verdict == sentinel.Allow {
			d.Finding, f.Lifted = answers[0], true
		}
		d.Steps = append([]sentinel.Finding{f}, answers...)
		return d
	}
	yes, no := sentinel.Finding{Verdict: sentinel.Allow, Stage: sentinel.StageApprover}, sentinel.Finding{Verdict: sentinel.Block, Stage: sentinel.StageApprover}
	old, trial := stop("git.discard", "/a", "0"), stop("git.discard", "/a", "0")
	old.Time, trial.Session = old.Time.AddDate(0, 0, -3), "doctor-1"
	run := logOf(t, old, trial,
		stop("git.discard", "/a", "1"), stop("git.discard", "/a", "1", yes), // as a hook logs it
		stop("git.discard", "/a", "2", yes), stop("git.discard", "/a", "3"), stop("git.discard", "/b", "4"),
		stop("sql.drop", "/a", "5", no), stop("sql.drop", "/a", "6", no), stop("sql.drop", "/a", "7"), stop("sql.drop", "/a", "8"),
		sentinel.Decision{Finding: sentinel.Finding{Verdict: sentinel.Allow}, Time: time.Now()})
	const want = `8 stops in 9 calls.

STOPS  APPROVED  DENIED  NO ANSWER  VERDICT  RULE         PROJECT
4      0         2       2          review   sql.drop     /a
3      2         0       1          review   git.discard  /a
1      0         0       1          review   git.discard  /b

One grant would silence 3 of them: do 3
If that is always fine, run: sentinel allow 6 --project
`
	if got := run("audit summary --since yesterday"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestFiltersAndEvents(t *testing.T) {
	project, allow := t.TempDir(), sentinel.Finding{Verdict: sentinel.Allow}
	run := logOf(t,
		sentinel.Decision{Finding: allow, Action: "first", Workspace: project, Attributes: map[string]string{"user": "ann", "tenant": "acme"}},
		sentinel.Decision{Finding: allow, Action: "second", Attributes: map[string]string{"user": "bo", "tenant": "acme"}},
		sentinel.Decision{Finding: sentinel.Finding{Stage: "event", Rule: "pause", Reason: "calls were paused"}})
	t.Chdir(project)
	for flags, want := range map[string]string{"--workspace .": "first", "--tenant acme --user bo": "second", "--rule pause": "event       calls were paused"} {
		if out := run("audit " + flags); strings.Count(out, "\n") != 1 || !strings.Contains(out, want) {
			t.Errorf("%s: got %q", flags, out)
		}
	}
}
