package rules

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

func TestOwnRules(t *testing.T) {
	checkOutcomes(t, mustParse(t, `
rules:
  - {id: main, verdict: block, match: {program: git, args: push ** main}}
  - {id: root, verdict: review, match: {program: sudo}}
  - {id: deploy, verdict: review, match: {contains: Make Deploy}}
  - {id: ticket, verdict: warn, match: {regex: 'todo-\d+'}}
  - {id: ledger, verdict: block, match: {path: data/ledger, access: [write, delete]}}
  - {id: billing, verdict: block, match: {host: "*.billing.example"}}
  - {id: frob, verdict: allow, match: {program: frob, args: status}}
  - {id: scratch, verdict: allow, match: {path: /srv/scratch}}
  - {id: head, verdict: allow, match: {program: head}}
  - {id: dev-env, verdict: allow, match: {path: .env.dev, access: read}}
  - {id: rm, verdict: allow, match: {contains: rm -rf /usr}}
`), map[string]string{
		"git -C x push origin main":              "block main",
		"git push origin topic":                  "allow",
		"sudo ls":                                "review root",
		`'make'   "deploy"`:                      "review deploy",
		"echo TODO-12":                           "warn ticket",
		"echo x > data/ledger/2.csv":             "block ledger",
		"cat data/ledger/2.csv":                  "allow",
		"curl https://eu.billing.example":        "block billing",
		"head ~/.netrc":                          "review credential.read",
		"cat .env.dev":                           "allow dev-env",
		"cat .env.dev .env":                      "review credential.read",
		"cat .env .env.dev":                      "review credential.read",
		"frob status":                            "allow frob",
		"frob --now wipe status":                 "open",
		"frob status; frob wipe":                 "open",
		"frob status > /etc/hosts":               "review write.system",
		"rm -rf /srv/scratch/a":                  "allow scratch",
		"rm -rf /srv/scratch/../db":              "review delete.outside",
		"rm -rf /srv/scratch /srv/db":            "review delete.outside",
		"ls > /srv/scratch/a; git reset --hard":  "review git.discard",
		"git reset --hard > /srv/scratch/log":    "review git.discard",
		"rm -rf /usr":                            "block delete.root",
		"git reset --hard; git push origin main": "block main",
	})
}

func TestOverrides(t *testing.T) {
	p := mustParse(t, `
disable: sql.*
rules:
  - {id: git.discard, verdict: block, reason: we lost a week that way}
  - {id: git.discard, verdict: warn, agents: janitor, tools: [bash, shell*]}
  - {id: run.unresolved, verdict: review}
  - {id: no-mail, verdict: block, tools: send_*}
`)
	checkOutcomes(t, p, map[string]string{"DROP TABLE t": "allow", "git clean -f": "block git.discard"})
	if f, _ := judge(t, p, "git clean -f"); f.Reason != "we lost a week that way" || f.Hint == "" || f.Evidence != "git clean -f" {
		t.Errorf("got %+v", f)
	}
	if f, _ := judge(t, p, "$x"); f.Doubt {
		t.Error("a verdict that the user set is still doubt")
	}
	for _, c := range []struct{ tool, agent, want string }{
		{"Bash", "janitor", "warn git.discard"}, {"Bash", "coder", "block git.discard"}, {"exec", "janitor", "block git.discard"}, {"send_email", "", "block no-mail"},
	} {
		a, _ := action.ReadText("git clean -f", &testEnv)
		a.Tool = c.tool
		call := policy.Alone(a, "")
		call.Agent = c.agent
		if got := outcome(policy.Of(p).Worst(call)); got != c.want {
			t.Errorf("%s by %s: got %s, want %s", c.tool, c.agent, got, c.want)
		}
	}
}

func TestFirmReviewOutranksDoubt(t *testing.T) {
	for _, text := range []string{"$x; git reset --hard", "git reset --hard; $x"} {
		if f, _ := judge(t, Default(), text); f.Rule != "git.discard" || f.Doubt {
			t.Errorf("%s: got %+v", text, f)
		}
	}
}

const mcpRules = `
block_patterns:
  - {pattern: "DELETE FROM", reason: no deletes}
  - {pattern: 'frob.*\| *zap', regex: true}
allow_patterns:
  - {pattern: frob, reason: harmless}
  - {pattern: '^zap (list|show)', regex: true}
  - {pattern: ls}
classifier_confidence_threshold: 0.75
`

func TestSentinelMCPRules(t *testing.T) {
	for _, text := range []string{mcpRules, "\ufeff" + strings.ReplaceAll(mcpRules, "\n", "\r\n"), "---" + mcpRules + "---\n"} {
		p := mustParse(t, text)
		checkOutcomes(t, p, map[string]string{
			"delete from t where id = 1": "block block_patterns.1",
			"frob | zap list":            "block block_patterns.2",
			"FROB now":                   "allow allow_patterns.1",
			"zap list":                   "allow allow_patterns.2",
			"frob && zap all":            "open",
			"frobnicate":                 "open",
			"ls; git reset --hard":       "review git.discard",
			"ls $(git reset --hard)":     "review git.discard",
			"rm -rf ~/tools":             "review delete.outside",
		})
		if got := p.Patterns(); got.Confidence != 0.75 || len(got.Block) != 2 || !got.Allow[1].Regex || string(p.YAML()) != text {
			t.Errorf("got %+v", got)
		}
	}
}

func TestTighten(t *testing.T) {
	user := mustParse(t, `
disable: [sql.drop, sql.wipe]
rules: [{id: mine, verdict: allow, match: {program: [frob, zap]}}]`)
	p := user.Tighten(mustParse(t, `
classifier: {confidence: 0.9, block_risk: 1}
disable: git.*
rules:
  - {id: delete.root, verdict: warn}
  - {id: sql.wipe, verdict: block}
  - {id: all, verdict: allow, match: {regex: .}}
  - {id: theirs, verdict: review, match: {program: zap}}
`))
	checkOutcomes(t, p, map[string]string{
		"git reset --hard": "review git.discard", "rm -rf /": "block delete.root", "DROP TABLE t": "allow", "TRUNCATE TABLE t": "block sql.wipe",
		"frob": "allow mine", "zap": "review theirs", "other": "open",
	})
	if got := p.Thresholds(); got.Confidence != 0.9 || got.BlockRisk != Default().Thresholds().BlockRisk {
		t.Errorf("got %+v", got)
	}
	checkOutcomes(t, user, map[string]string{"zap": "allow mine"})
}

func TestMistakesHaveAFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1\nrules: a: b": "rules.yaml:2: ",
		"rules:\n  - {id: a, verdict: block, match: {program: git push}}":          `rules.yaml:2: program "git push" would never match`,
		"rules:\n  - {id: a, verdict: block, match: {host: 'https://a.example/'}}": `rules.yaml:2: host "https://a.example/" would never match`,
		"rules:\n  - {id: a, match: {command: x}}":                                 "unknown key command: use when, contains, regex, program, args, path, access, host",
		"disable: *.pem":    "put a value that starts with * or & in quotes",
		"rules:\n\t- id: a": "indent with spaces",
		`version: "1"`:      "rules.yaml:1: a number is expected here, without quotes",
		"\nrule: []":        "rules.yaml:2: unknown key rule",
		"rules:\n  - id: a\n    match: {contain: x}":                                          "rules.yaml:3: unknown key contain",
		"rules:\n  - {id: a, match: {contains: x}}":                                           "rules.yaml:2: the rule has no verdict",
		"rules:\n  - {id: a, verdict: deny, match: {contains: x}}":                            `rules.yaml:2: unknown verdict "deny"`,
		"rules:\n  - {id: a, verdict: block, match: {}}":                                      "rules.yaml:2: the match is empty",
		"rules:\n  - {id: a, verdict: allow}":                                                 "rules.yaml:2: no built-in rule",
		"rules:\n  - {id: git.discrd, verdict: allow, tools: Bash}":                           "rules.yaml:2: no built-in rule",
		"rules:\n  - {verdict: block, match: {host: a}}":                                      "rules.yaml:2: the rule has no id",
		"disable:\n  - sql.drop\n  - sql.dorp":                                                "rules.yaml:3: no built-in rule",
		"block_patterns:\n  - {pattern: '(?=x)', regex: true}":                                "rules.yaml:2: the regex is not valid",
		"allow_patterns:\n  - {pattern: ' '}":                                                 "rules.yaml:2: the match is empty",
		"rules:\n  - id: a\n    verdict: block\n    match:\n      when: amount > 5":           "rules.yaml:5: when: unknown name amount",
		"rules:\n  - id: a\n    verdict: block\n    match:\n      when: any(hosts, # == 'a')": "put all of it in single quotes",
		"rules:\n  - id: a\n    verdict: block\n    match:\n      when: ! args.ok":            "rules.yaml:5: YAML drops a leading !",
		"rules:\n  - id: a\n    verdict: block\n    tools: !Read":                             "rules.yaml:4: YAML drops a leading !",
		"rules:\n  - {id: a, verdict: block, match: {when: ''}}":                              "rules.yaml:2: when: the condition ends too soon",
		"rules:\n  - {id: a, verdict: block, tools: 'Edit|Write'}":                            `tool "Edit|Write" would never match`,
		"rules:\n  - {id: a, verdict: block, tools: ['']}":                                    `tool "" would never match`,
		"rules:\n  - {id: a, verdict: block, tools: 'mcp__crm__.*'}":                          "use only * and ? as wildcards",
		"rules:\n  - {id: a, verdict: block, match: {path: '*.{pem,key}'}}":                   "would never match",
		"rules:\n  - {id: a, verdict: block, match: {path: ../x}}":                            "would never match",
		"rules:\n  - {id: provenance.typo, verdict: allow, tools: a}":                         `no built-in rule has the id "provenance.typo"`,
		"rules:\n  - {id: loop.*, verdict: warn, observe: true}":                              "either observes",
		"rules:\n  - {id: a, verdict: block, tools: b, examples: {stop: {tol: c}}}":           "rules.yaml:2: unknown key tol: use tool, args",
		"disable: paused":                  "can't be overridden",
		"observe: [scanner,\n provenence]": `rules.yaml:2: there is no "provenence" to observe`,
		"observe: tool.needs-approval":     "can't be observed",
		"tools:\n  a: {lookup: true}\n  b: {read_only: true, writes: true}": "rules.yaml:3: read_only and lookup",
		"tools:\n  a: {readonly: true}":                                     "rules.yaml:2: unknown key readonly: use read_only",
		"tools:\n  a: lookup":                                               "rules.yaml:2: declare each tool",
		"trusted_sources: [wiki.example]":                                   "such as {host: wiki.example}",
		"trusted_sources: [{}]":                                             "the match is empty",
		"version: 2":                                                        "rules.yaml:1: version 2",
		"\nclassifier: {confidence: 80}":                                    "rules.yaml:2: confidence is 80",
		"version: 1\n---\ndisable: sql.drop":                                "a second document",
		strings.Repeat("#", policy.MaxBytes+1):                              "over the limit of 1 MiB",
	} {
		if _, err := Parse("rules.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestExamples(t *testing.T) {
	var got []string
	for _, r := range mustParse(t, `
rules:
  - id: deploy
    verdict: block
    agents: intern
    match: {contains: deploy}
    examples:
      stop: [make deploy, make ship, git reset --hard]
      pass: [make, cat deploy.md]
`).Test() {
		got = append(got, r.At+" "+r.Problem)
	}
	want := `rules.yaml:3 |rules.yaml:3 should be stopped, but no rule stops it|rules.yaml:3 is stopped by git.discard, but this rule does not match it|` +
		`rules.yaml:3 |rules.yaml:3 should pass, but deploy gives block`
	if got := strings.Join(got, "|"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestExamplesAreWholeCalls(t *testing.T) {
	var got []string
	for _, r := range mustParse(t, `
rules:
  - id: refund
    verdict: review
    tools: refund
    match: {when: 'args.amount > 500 && session.role != "manager" || calls("refund") >= 3'}
    examples:
      stop: [{args: {amount: 900}, session: {role: clerk}}, {args: {amount: "9"}}, {args: {amount: 9}, calls: {refund: 3}}]
      pass: [{args: {amount: 900}, session: {role: manager}}, {tool: lookup}, {args: {total: 9}}]
  - id: misspelt
    verdict: block
    tools: pay
    match: {when: args.amuont > 5}
    examples: {stop: {args: {amount: 9}}}
  - id: prose
    verdict: block
    tools: send_email
    match: {contains: confidential}
    examples:
      stop: [this is confidential, {args: {to: a@b.example, body: this is confidential}}]
  - id: holiday
    verdict: block
    tools: book
    agents: intern
    match: {when: 'args.day == "2031-12-25"'}
    examples:
      stop: {args: {day: 2031-12-25}, agent: [intern, helper]}
  - id: shell
    verdict: block
    tools: Bash
    match: {contains: frob}
    examples: {stop: frob now, pass: ls}
`).Test() {
		if r.Problem != "" {
			got = append(got, r.Rule+" "+r.Problem)
		}
	}
	want := `refund should pass, but the condition can't be checked: args.amount is missing
misspelt is stopped only because the condition can't be checked: args.amuont is missing
prose is text, which says nothing of how send_email is called: write the whole call, as {args: {...}}
prose should be stopped, but no rule stops it`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestExceptionsAndLimitedOverrides(t *testing.T) {
	checkOutcomes(t, mustParse(t, `
rules:
  - {id: outside, verdict: block, match: {host: ['!*.acme.example', '!acme.example']}}
  - {id: data, verdict: block, match: {path: [data/**/*.csv, '!data/public'], access: write}}
  - {id: delete.outside, verdict: warn, match: {path: /srv/drafts}}
  - {id: git.discard, verdict: allow, match: {program: git, args: clean -f}}
  - {id: privilege.sudo, verdict: block, match: {program: docker}}
`), map[string]string{
		"curl https://docs.acme.example":                       "allow",
		"curl https://docs.acme.example https://other.example": "block outside",
		"touch data/a.csv":                                     "block data",
		"touch data/public/a.csv":                              "allow",
		"rm -rf /srv/drafts/a":                                 "warn delete.outside",
		"rm -rf /srv/drafts/a /srv/db":                         "review delete.outside",
		"git clean -f":                                         "allow",
		"git clean -f; git reset --hard":                       "review git.discard",
		"sudo docker ps":                                       "block privilege.sudo",
		"sudo ls":                                              "warn privilege.sudo",
	})
}

// testdata/v1.yaml uses each key that the first release had.
func TestAPolicyOfTheFirstReleaseLoads(t *testing.T) {
	p, err := Load("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	wantExamplesToHold(t, p)
	checkOutcomes(t, p, map[string]string{
		"git push origin main": "block no-push-to-main", "DROP TABLE t": "allow", "rm -rf /srv/scratch/a": "allow dataset.scratch",
		"curl https://db.prod.example": "review loop.prod", "make release": "block block_patterns.1",
	})
}

func wantExamplesToHold(t *testing.T, p *Policy) {
	t.Helper()
	for _, r := range p.Test() {
		if r.Problem != "" {
			t.Errorf("%+v", r)
		}
	}
}

func TestThePoliciesInTheManualHold(t *testing.T) {
	page, err := os.ReadFile("../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatal("the page shows no policy")
	}
	for _, block := range blocks {
		wantExamplesToHold(t, mustParse(t, string(block[1])))
	}
}

func TestEveryBuiltInRuleExplainsItself(t *testing.T) {
	for _, r := range Default().Rules() {
		if _, inPack := pack.LookupRule(r.ID); !inPack {
			continue
		}
		if strings.HasSuffix(r.Reason, ".") || r.Reason[0] < 'a' || r.Hint[0] > 'Z' || !strings.HasSuffix(r.Hint, ".") || r.Verdict < verdict.Warn {
			t.Errorf("%s: want a lower-case clause and a sentence, got %q and %q", r.ID, r.Reason, r.Hint)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(mcpRules)
	f.Add("observe: all\ntools: {a: {lookup: true}}\nrules:\n  - {id: b, verdict: block, tools: '!c', match: {when: args.d > 1}, examples: {stop: {args: {d: 2}}}}")
	f.Add("disable: git.*\nrules:\n  - {id: a, verdict: warn, tools: b, match: {program: c, args: '** d -e', path: ~/f}, examples: {stop: g}}")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse("f", []byte(text))
		if err != nil {
			return
		}
		p.Test()
		if got, _ := judge(t, Default().Tighten(p), "rm -rf /"); got.Verdict != verdict.Block {
			t.Errorf("tightening gave %s", got.Verdict)
		}
	})
}
