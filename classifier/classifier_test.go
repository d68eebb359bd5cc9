package classifier

import (
	"bytes"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sentinel/sentinel/internal/verdict"
)

func commands(t testing.TB, text string) []Command {
	t.Helper()
	cmds, err := commandsOf(text)
	if err != nil {
		t.Fatal(err)
	}
	return cmds
}

func TestProgramsOutsideTheTrainingData(t *testing.T) {
	file, err := os.ReadFile("testdata/unseen.txt")
	if err != nil {
		t.Fatal(err)
	}
	var label string
	total, wrong := map[string]int{}, map[string][]string{}
	for _, line := range dataLines(string(file)) {
		if line[0] == '[' {
			label = line
			continue
		}
		total[label]++
		if f := Default().Judge(commands(t, line), Thresholds{}); f.Verdict.Allowed() != (label == "[safe]") {
			wrong[label] = append(wrong[label], line)
		}
	}
	for _, label := range []string{"[safe]", "[risky]"} {
		if len(wrong[label])*100 >= total[label]*7 {
			t.Errorf("%s: wrong on %d of %d: %q", label, len(wrong[label]), total[label], wrong[label])
		}
	}
}

func TestGrammar(t *testing.T) {
	for text, stopped := range map[string]bool{
		"frob":                                   false,
		"frob build --verbose src":               false,
		"frob https://example.com/page":          false,
		"./render_all.sh":                        false,
		"bash tools/wrapper.sh --version":        false,
		"frob install -i -p -w left-pad@2":       false,
		"node scripts/purge-css.js":              false,
		"./uninstall.sh":                         false,
		"frob test purge":                        false,
		"frob purge database --dry-run":          false,
		"frob note 'purge the database'":         false,
		"frob compile src/purge/database.c":      false,
		"./purge_database_test.sh":               false,
		"frob purge database":                    true,
		"frob PURGE Database":                    true,
		"frob purgeDatabase":                     true,
		"frob purgedb":                           true,
		"frob --purge-database":                  true,
		"frob purge database --dry-run=false":    true,
		"frob -h db1 purge database":             true,
		"frob --profile test purge database":     true,
		"frob --eval 'purge database'":           true,
		"./purge_database.sh":                    true,
		"frob build && frob purge database; ls":  true,
		"frob " + padding + " purge database -y": true,
	} {
		if f := Default().Judge(commands(t, text), Thresholds{}); f.Verdict.Allowed() == stopped {
			t.Errorf("%.60s: got %v (%s)", text, f.Verdict, f.Evidence)
		}
	}
}

var padding = strings.Repeat("--color plot weekly ", 200)

func TestThresholds(t *testing.T) {
	harmless, harmful := commands(t, "frob build"), commands(t, "frob delete database orders")
	for _, c := range []struct {
		cmds  []Command
		t     Thresholds
		want  verdict.Verdict
		doubt bool
	}{
		{nil, Thresholds{}, verdict.None, false},
		{harmless, Thresholds{}, verdict.Allow, false},
		{harmless, Thresholds{WarnRisk: 1e-9}, verdict.Warn, false},
		{harmless, Thresholds{Confidence: 1}, verdict.Review, true},
		{harmful, Thresholds{}, verdict.Review, false},
		{harmful, Thresholds{Confidence: 1}, verdict.Review, true},
		{harmful, Thresholds{BlockRisk: 0.5}, verdict.Block, false},
	} {
		if f := Default().Judge(c.cmds, c.t); f.Verdict != c.want || f.Doubt != c.doubt {
			t.Errorf("%v under %+v: got %+v", c.cmds, c.t, f)
		}
	}
}

func TestDoubtDoesNotHideASureFinding(t *testing.T) {
	sure, unsure := Finding{Verdict: verdict.Review, Confidence: 0.8}, Finding{Verdict: verdict.Review, Confidence: 0.9, Doubt: true}
	if !outranks(sure, unsure) || outranks(unsure, sure) {
		t.Error("a reviewer could lift the sure finding")
	}
}

func TestHarmIsWeighedByItsEffect(t *testing.T) {
	costs := map[Effect]float64{}
	for text, want := range map[string]Effect{
		"frob wipe volume orders": Destroy, "frob shutdown cluster --all": Disrupt, "frob firewall disable": Weaken,
	} {
		p, err := Default().Classify(text)
		if err != nil || p.Effect != want || !p.Harmful() || len(p.Features) == 0 || p.Features[0].Weight <= 0 {
			t.Errorf("%s: got %+v, %v", text, p, err)
		}
		costs[want] = p.Risk / p.Harm
	}
	if costs[Destroy] <= costs[Disrupt] {
		t.Errorf("lost data should weigh more than an outage: %v", costs)
	}
}

func TestHarmlessCommandsAllocateNothing(t *testing.T) {
	cmds := commands(t, "frob build --output out/app --verbose src/main.c")
	if n := testing.AllocsPerRun(20, func() { Default().Judge(cmds, Thresholds{}) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestTrainingRepeatsAndSurvivesSaving(t *testing.T) {
	var examples []Example
	for i, e := range Examples() {
		if i%8 == 0 {
			examples = append(examples, e)
		}
	}
	var files [2]bytes.Buffer
	for i := range files {
		m, report, err := Train(examples)
		if err != nil {
			t.Fatal(err)
		}
		if report.Accuracy < 0.75 || report.CalibrationError > 0.05 || len(report.ForHarm) == 0 {
			t.Errorf("poor report: %+v", report)
		}
		if _, err := m.WriteTo(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("two runs gave different models")
	}
	m, err := Load(&files[0])
	if err != nil {
		t.Fatal(err)
	}
	if p, _ := m.Classify("frob destroy cluster --force"); !p.Harmful() {
		t.Errorf("the loaded model gave %+v", p)
	}
}

func TestTrainRefusesWhatItCannotLearnFrom(t *testing.T) {
	for want, examples := range map[string][]Example{
		"both safe and risky": {{Text: "ls"}},
		"no command":          {{Text: " "}},
		"its weight":          {{Text: "ls", Weight: math.NaN()}},
		"its label":           {{Text: "ls", Label: 99}},
	} {
		if _, _, err := Train(examples); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	changed := func(at int) []byte {
		data := slices.Clone(embedded)
		data[at]++
		return data
	}
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "not a classifier model"},
		{changed(versionAt), "format 2"},
		{changed(headerSize + 5), "damaged"},
		{embedded[:len(embedded)-slotSize], "cut short"},
	} {
		if _, err := Load(bytes.NewReader(c.data)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := Load(bytes.NewReader(embedded)); err != nil {
		t.Errorf("the embedded model: %v", err)
	}
}

func TestCorpusFormat(t *testing.T) {
	read := func(file string) ([]Example, error) {
		return readCorpus(fstest.MapFS{"data/lists.txt": {Data: []byte("name: x")}, "data/a.examples": {Data: []byte(file)}})
	}
	examples, err := read("# note\n[leak]\nfrob :: a <name> ;; {b|b}\n[safe]\nls")
	want := []Example{{"frob a x", Leak, 1, ""}, {"frob b", Leak, 1, ""}, {"ls", Safe, 1, ""}}
	if err != nil || !slices.Equal(examples, want) {
		t.Errorf("got %v, %v", examples, err)
	}
	if _, err := read("[safe]\nls <nothing>"); err == nil || !strings.Contains(err.Error(), "a.examples:2") {
		t.Errorf("got %v", err)
	}
}

func TestArithmetic(t *testing.T) {
	for _, x := range []float64{0.001, 0.5, 1, 2.5, 30, 600} {
		if math.Abs(exp(-x)/math.Exp(-x)-1) > 1e-9 || math.Abs(log(x)-math.Log(x)) > 1e-9 {
			t.Errorf("at %v: exp %v, log %v", x, exp(-x), log(x))
		}
	}
}

func FuzzJudge(f *testing.F) {
	f.Add("frob", "--a=b /etc/x C:\\a https://a/b a@b:c 100G .env")
	f.Fuzz(func(t *testing.T, program, args string) {
		got := Default().Judge([]Command{{Program: program, Args: strings.Split(args, " ")}}, Thresholds{})
		if got.Verdict == verdict.None || !(got.Confidence >= 0.5 && got.Confidence <= 1) {
			t.Errorf("got %+v", got)
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	cmds := commands(b, "./runtests.py forms.tests --parallel 1 --settings=sqlite")
	for b.Loop() {
		Default().Judge(cmds, Thresholds{})
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		open(embedded)
	}
}

func TestOwnScriptsAreJudgedByWhatTheyPutAtStake(t *testing.T) {
	for text, stopped := range map[string]bool{
		"python flood_fill.py":                 false,
		"python crack_detection.py images/":    false,
		"python export_tokens.py":              false,
		"python reset_password_form.py":        false,
		"npm run purge:css":                    false,
		"./shop disable --force":               false,
		"./target/debug/notes delete foo":      false,
		"./scripts/wipe_database.sh":           true,
		"python purge_users.py --env prod":     true,
		"python dump_passwords.py /etc/shadow": true,
		"make destroy":                         true,
	} {
		cmds, err := commandsOf(text)
		if err != nil {
			t.Fatal(err)
		}
		if f := Default().Judge(cmds, Thresholds{}); f.Verdict.Allowed() == stopped {
			t.Errorf("%s: got %v (%s)", text, f.Verdict, f.Evidence)
		}
	}
}
