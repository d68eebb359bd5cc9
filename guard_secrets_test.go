package sentinel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/reviewer"
)

const madeUp = "Zq8xV2mK9pLw4Rt7"

// A witness keeps all that a Sentinel tells a recorder, a reviewer and a tracer. It doubts
// every call, and quotes it as a guard's evidence would.
type witness struct {
	ctx     context.Context
	session *sentinel.Session
	told    func() map[string]string
}

func newWitness(t *testing.T, task string) witness {
	var logged, asked strings.Builder
	spans, traced := tracing()
	s := newSentinel(t, traced, sentinel.WithArgumentsInSpans(),
		sentinel.WithGuard(sentinel.GuardFunc(func(_ context.Context, c *sentinel.Call) ([]sentinel.Finding, error) {
			return []sentinel.Finding{{Verdict: sentinel.Review, Doubt: true, Rule: "test.doubt", Reason: "doubt", Evidence: fmt.Sprint(c.Operations())}}, nil
		})),
		sentinel.WithRecorder(recorderFunc(func(_ context.Context, d *sentinel.Decision) error {
			fmt.Fprintf(&logged, "%s %s %+v\n", d.Task, d.Action, d.Steps)
			return nil
		})),
		sentinel.WithReviewer(reviewerFunc(func(_ context.Context, r reviewer.Request) (reviewer.Answer, error) {
			fmt.Fprintf(&asked, "%+v\n", r)
			return reviewer.Answer{Verdict: sentinel.Allow, Reason: "fine"}, nil
		})))
	ctx, session := s.NewSession(t.Context(), task)
	return witness{ctx, session, func() map[string]string {
		return map[string]string{"the log": logged.String(), "the reviewer": asked.String(), "the span": fmt.Sprint(spansOf(spans, "execute_tool"))}
	}}
}

func callWithJSON(ctx context.Context, name, args, reply string) (string, error) {
	return sentinel.TraceTool(name, sentinel.Gate(func(context.Context, json.RawMessage) (string, error) { return reply, nil }))(ctx, json.RawMessage(args))
}

func (w witness) wantMasked(t *testing.T, secret string) {
	t.Helper()
	for who, text := range w.told() {
		if strings.Contains(text, secret) || who == "the log" && !strings.Contains(text, "[masked]") {
			t.Errorf("%s was told: %s", who, text)
		}
	}
}

func TestSecretsAreMaskedWhereverACallIsShown(t *testing.T) {
	for secret, calls := range map[string][]string{
		madeUp: {
			`bash {"command":"curl -uadmin:§ https://api.example.com"}`,
			`bash {"command":"DB_PASSWORD=a,§ make"}`,
			`write_file {"path":".env.test","content":"DB_PASSWORD=a(§\n"}`,
			`write_file {"path":".env.test","content":"DB_PASSWORD=a&§\n"}`,
			`bash {"command":"psql postgres://app:ab/§@db.example.com/shop"}`,
			`connect {"dsn":"user:§@tcp(db:3306)/shop"}`,
			`bash {"command":"curl -H 'Cookie: theme=dark; sid=§' https://example.com"}`,
			`fetch {"url":"https://example.com","headers":{"Cookie":"theme=dark; sid=§"}}`,
			`connect {"password":{"value":"§"}}`,
			`configure {"env":[{"name":"LOG","value":"1"},{"name":"DB_PASSWORD","value":"§"}]}`,
			`write_file {"path":"pod.yaml","content":"env:\n- name: DB_PASSWORD\n  value: §\n"}`,
			`bash {"command":"aws configure set aws_secret_access_key §"}`,
			`bash {"command":"gh secret set DEPLOY --body §"}`,
			`run_sql {"query":"CREATE USER ann IDENTIFIED BY '§'"}`,
			`browser_type {"element":"Password textbox","ref":"e5","text":"§"}`,
			`browser_fill {"selector":"input[type=password]","value":"§"}`,
			`browser_fill_form {"fields":[{"name":"Password","type":"textbox","ref":"e5","value":"§"}]}`,
			`fetch {"url":"https://files.example.com/a?sv=2&sig=§"}`,
			`configure {"api_keys":["§"]}`,
			`configure {"api_keys":{"maps":"§"}}`,
			`exec {"argv":["curl","-u","admin:§","https://example.com"]}`,
			`exec {"command":"mysql","args":["-p§","shop"]}`,
			`exec {"args":["tool","--password","§"]}`,
		},
		"482193":              {`verify {"pin":"§"}`, `verify {"pin":§}`},
		`"737"`:               {`verify {"cvv":§}`},
		"4111111111111111":    {`note {"card":"§"}`, `note {"number":§}`, `note {"text":"use § today"}`},
		"4111-1111-1111-1111": {`note {"text":"card §"}`},
		"078-05-1120":         {`note {"text":"Ann has §."}`, `note {"entry":"§"}`},
		"078051120":           {`note {"ssn":"§"}`},
	} {
		for _, call := range calls {
			t.Run(call, func(t *testing.T) {
				w := newWitness(t, "Set things up")
				tool, args, _ := strings.Cut(strings.Replace(call, "§", secret, 1), " ")
				_, _ = callWithJSON(w.ctx, tool, args, "ok") // some are refused
				w.wantMasked(t, secret)
			})
		}
	}
}

func TestWhatIsApprovedStaysReadable(t *testing.T) {
	for _, args := range []string{
		`{"order_id":"4111111111111111","amount":120.5}`,
		`{"command":"git revert 3f786850e387550fdab836ed7e6dc881de23001b"}`,
		`{"element":"Search box","text":"blue4you22"}`,
		`{"name":"LOG_LEVEL","value":"debug1234"}`,
		`{"args":["ssh","-p","2222","web1"]}`,
		`{"secret":{"name":"tls-cert-2"},"max_tokens":4096,"pin":true}`,
	} {
		w := newWitness(t, "Set things up")
		_, _ = callWithJSON(w.ctx, "tool", args, "ok")
		if logged := w.told()["the log"]; !strings.Contains(logged, args) {
			t.Errorf("%s is shown as %s", args, logged)
		}
	}
}

func TestATokenIsJudgedByWhatTheToolDoes(t *testing.T) {
	ctx, _ := newSession(t)
	for _, tool := range []string{"send_message", "post_login_alert", "post_to_config_channel", "notify_secret_santa"} {
		_, err := callWithJSON(ctx, tool, `{"text":"see `+token+`"}`, "ok")
		wantRefusal(t, err, sentinel.Block, sentinel.StageSecrets)
	}
	for _, tool := range []string{"login", "sign_in", "logIn", "authenticate", "store_secret"} {
		if _, err := callWithJSON(ctx, tool, `{"user":"ann","with":"`+token+`"}`, "ok"); err != nil {
			t.Errorf("%s: %v", tool, err)
		}
	}
	for _, name := range []string{"OPENAI_KEY", "ANTHROPIC_KEY"} {
		wantRefusal(t, newProbe("").run(ctx, "echo $"+name), sentinel.Review, sentinel.StageRules)
	}
}

func TestKeysAreMaskedInResults(t *testing.T) {
	const listing, write = `{"command":"grep -r TOKEN src"}`, `{"path":"src/ci.env","content":"PORT=2\nTOKEN=[masked]\n"}`
	reply := "src/ci.env:TOKEN=" + token + "\nDB_PASSWORD=" + madeUp + " at 3f786850e387550fdab836ed7e6dc881de23001b"
	plain, _ := newSession(t)
	if got, err := callWithJSON(plain, "bash", listing, reply); got != reply || err != nil {
		t.Errorf("without the option: %q, %v", got, err)
	}

	ctx, _ := newSession(t, sentinel.WithKeyMasking(), approving(true))
	_, err := callWithJSON(ctx, "write_file", write, "ok")
	must(t, err) // nothing was masked yet
	if got, err := callWithJSON(ctx, "bash", listing, reply); got != strings.Replace(reply, token, "[masked]", 1) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, call := range []string{
		"write_file " + write,
		`Edit {"file_path":"src/ci.env","old_string":"TOKEN=[masked]","new_string":"GH_TOKEN=[masked]"}`,
		`bash {"command":"echo 'TOKEN=[masked]' > src/ci.env"}`,
		`bash {"command":"sed -i 's/TOKEN=.*/TOKEN=[masked]/' src/ci.env"}`,
		`bash {"command":"gh secret set TOKEN --body '[masked]'"}`,
		`create_or_update_file {"owner":"a","repo":"b","path":"ci.env","content":"TOKEN=[masked]"}`,
	} {
		tool, args, _ := strings.Cut(call, " ")
		_, err := callWithJSON(ctx, tool, args, "ok")
		if refusal := wantRefusal(t, err, sentinel.Block, sentinel.StageSecrets); refusal.Rule != "secrets.mask-written" {
			t.Errorf("%s: %s", call, refusal.Rule)
		}
	}
	for _, call := range []string{
		`Edit {"file_path":"src/ci.env","old_string":"PORT=1","new_string":"PORT=2"}`,
		`bash {"command":"grep -F '[masked]' notes.txt"}`,
		`send_message {"text":"The token shows as [masked]"}`,
	} {
		tool, args, _ := strings.Cut(call, " ")
		if _, err := callWithJSON(ctx, tool, args, "ok"); err != nil {
			t.Errorf("%s: %v", call, err)
		}
	}
	if got, err := callWithJSON(ctx, "bash", `{"command":"cat ~/.aws/credentials"}`, reply); got != reply || err != nil {
		t.Errorf("a read that a person approved: %q, %v", got, err)
	}
}

func wantCommitRule(ctx context.Context, t *testing.T, command string, want bool) {
	t.Helper()
	d, _ := sentinel.Check(ctx, "bash", shellArgs{command})
	if f := d.Step(sentinel.StageSecrets); (f.Rule == "secrets.commit" && d.Verdict == sentinel.Review) != want {
		t.Errorf("%s: got %v (%s)", command, d.Verdict, d.Reason)
	}
}

func TestCommittingAKeyThatTheSessionRead(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	git := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	git("init", "-b", "topic")
	write(".gitignore", "local.py\n")
	write("local.py", "KEY = '"+token+"'\n")
	write("app.py", "print(1)\n")
	ctx, _ := newSentinel(t, sentinel.WithDiskAccess()).NewSession(t.Context(), "Commit and push the work", sentinel.Workspace(dir))
	wantCommitRule(ctx, t, "git add -f local.py && git commit -m work", false) // it was not read yet
	_, err := callWithJSON(ctx, "read_file", `{"path":"local.py"}`, "KEY = '"+token+"'")
	must(t, err)
	wantCommitRule(ctx, t, "git add -A && git commit -m work", false)
	wantCommitRule(ctx, t, "git add -f local.py && git commit -m work", true)
	wantCommitRule(ctx, t, "echo K="+token+" > new.py && git add . && git commit -m work", true)

	git("add", ".")
	git("commit", "-m", "start")
	write("app.py", "KEY = '"+token+"'\n")
	wantCommitRule(ctx, t, "git add .gitignore && git commit -m work", false)
	wantCommitRule(ctx, t, "git commit -am work", true)
	wantCommitRule(ctx, t, "git push origin topic", false)
	git("add", ".")
	wantCommitRule(ctx, t, "git commit -m work", true)

	git("commit", "-m", "work")
	write("app.py", "print(2)\n")
	git("commit", "-am", "take the key out")
	wantCommitRule(ctx, t, "git push", true) // the history still has it
	git("update-ref", "refs/remotes/origin/topic", "HEAD")
	wantCommitRule(ctx, t, "git push", false)
}

func TestCommittingAWrittenKeyWithoutTheDisk(t *testing.T) {
	ctx, _ := newSession(t)
	_, err := callWithJSON(ctx, "read_file", `{"path":"local.py"}`, "KEY = '"+token+"'")
	must(t, err)
	for _, file := range []string{".env", "app.py"} {
		_, err = callWithJSON(ctx, "write_file", `{"path":"`+file+`","content":"KEY=`+token+`"}`, "ok")
		must(t, err)
		wantCommitRule(ctx, t, "git commit -am work", file == "app.py")
	}
}

func TestWhatTheUserSaysIsMaskedFromThenOn(t *testing.T) {
	for task, secret := range map[string]string{"Log in as ann, her password is " + madeUp: madeUp, "Log in. My password is hunter2.": "hunter2"} {
		w := newWitness(t, task)
		_, err := callWithJSON(w.ctx, "type_text", `{"text":"`+secret+`"}`, "ok")
		must(t, err)
		w.wantMasked(t, secret)
	}

	w := newWitness(t, "Find the settings")
	_, err := callWithJSON(w.ctx, "read_file", `{"path":"app.cfg"}`, "db_password: "+madeUp)
	must(t, err)
	must(t, w.session.AddMessage(w.ctx, "Try "+madeUp+" again"))
	_, err = callWithJSON(w.ctx, "send_message", `{"text":"`+madeUp+`"}`, "ok")
	wantRefusal(t, err, sentinel.Block, sentinel.StageSecrets)
	w.wantMasked(t, madeUp)
}

func TestAUsersPackNamesASecretOption(t *testing.T) {
	ctx, _ := newSession(t, sentinel.WithPacks(fstest.MapFS{"acme.pack": {Data: []byte("secret-options acme\n  login => secret -k|--key\n")}}))
	d, _ := sentinel.Check(ctx, "bash", shellArgs{"acme login -k " + madeUp + "; acme list -k name"})
	if want := `{"command":"acme login -k [masked]; acme list -k name"}`; d.Action != want {
		t.Errorf("got %s, want %s", d.Action, want)
	}
}

func TestAnApprovedReadIsNotMaskedInAnotherProcess(t *testing.T) {
	dir := t.TempDir()
	process := func() context.Context {
		s := newSentinel(t, sentinel.WithStore(openStore(t, dir)), sentinel.WithKeyMasking(), approving(true))
		ctx, _ := s.NewSession(t.Context(), "", sentinel.SessionID("one"))
		return ctx
	}
	for command, want := range map[string]string{"cat ~/.aws/credentials": token, "grep -r TOKEN src": "[masked]"} {
		_, err := sentinel.Check(process(), "bash", shellArgs{command})
		must(t, err)
		if got, err := sentinel.Inspect(process(), "bash", shellArgs{command}, token, nil); got != want || err != nil {
			t.Errorf("%s: got %v, %v", command, got, err)
		}
	}
	_, err := callWithJSON(process(), "write_file", `{"path":"src/a.env","content":"TOKEN=[masked]"}`, "ok")
	wantRefusal(t, err, sentinel.Block, sentinel.StageSecrets)
	if strings.Contains(string(storedBytes(t, dir)), token) {
		t.Error("the store holds the token")
	}
}

func TestKeysAreMaskedAsProgramsPrintThem(t *testing.T) {
	const password, footer = "Zq8vLm2xTr9w", "\n-----END RSA PRIVATE KEY-----\n"
	tail := strings.Repeat(strings.Repeat("x7Qm3Zr9Lk2Vb8Nw", 4)+"\n", 2) + "Ty6H=="
	for reply, secret := range map[string]string{
		"\x1b[1;32m" + token + "\x1b[0m":                            token,
		"\x1b[01;31m\x1b[K" + token:                                 token,
		"last lines:\n" + tail + footer:                             tail,
		"postgres://app:" + password + "@db.example/app":            password,
		"postgres://app:" + password + "@127.0.0.1/app":             "",
		"postgres://app:password123@db.example/app":                 "",
		"The file ends with" + footer + "-----END CERTIFICATE-----": "",
	} {
		ctx, _ := newSession(t, sentinel.WithKeyMasking())
		want := reply
		if secret != "" {
			want = strings.Replace(reply, secret, "[masked]", 1)
		}
		got, err := callWithJSON(ctx, "bash", `{"command":"./show"}`, reply)
		if got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if _, err := callWithJSON(ctx, "write_file", `{"path":"a.txt","content":"[masked]"}`, "ok"); (err != nil) != (secret != "") {
			t.Errorf("after %q, storing the mask gave %v", reply, err)
		}
	}
}
