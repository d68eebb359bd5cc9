package condition

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/expr-lang/expr"
	"pgregory.net/rapid"

	"github.com/sentinel/sentinel/internal/action"
)

func factsOf(args string) *Facts {
	return &Facts{
		Action: &action.Action{
			Tool: "refund", Recipients: []string{"ann@acme.example", "bob@other.example"}, Hosts: []string{"pay.example"},
			Files:      []action.File{{Path: "/srv/shop/a.csv"}},
			Operations: []action.Operation{{Verb: action.VerbPay, Destination: "bob"}},
		},
		Agent: "billing", Around: []string{"main"}, Workspace: "/srv/shop", Context: clerk(args),
	}
}

// clerk is a clerk's session, and the arguments of its next call.
type clerk string

func (c clerk) Arguments() []byte           { return []byte(c) }
func (clerk) Attributes() map[string]string { return map[string]string{"role": "clerk"} }
func (clerk) Done() (tools, verbs map[string]int, ok bool) {
	return map[string]int{"crm_find": 2, "crm_get": 1, "refund": 1}, map[string]int{"pay": 1}, true
}

// answer is "true", "false" or the error.
func answer(t testing.TB, source, args string) string {
	t.Helper()
	c, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	holds, err := c.Holds(factsOf(args))
	if err != nil {
		return err.Error()
	}
	return strconv.FormatBool(holds)
}

func TestNames(t *testing.T) {
	for _, source := range []string{
		`args.amount > 500`, `tool not in ["Read", "Grep"]`, `any(recipients, !(# endsWith "@acme.example"))`,
		`agent == "billing" && "main" in agents`, `hosts == ["pay.example"]`, `all(paths, # startsWith workspace + "/")`,
		`any(operations, .verb in ["pay", "send"] and .destination == "bob")`, `session.role != "manager"`,
		`calls("crm_*") == 3 && calls("mail") == 0 && done("pay") == 1`, `args["née"] == "ü" && args.in == 1`,
	} {
		if got := answer(t, source, `{"amount": 900, "née": "ü", "in": 1}`); got != "true" {
			t.Errorf("%s: %s", source, got)
		}
	}
}

func TestWhatIsNotKnownIsAnError(t *testing.T) {
	for _, c := range []struct{ source, args, want string }{
		{`args.amount > 500`, `{}`, "args.amount is missing"},
		{`args.amount > 500`, `{"amount": "900"}`, "args.amount is text, not a number"},
		{`args.amount > 500`, `{"amount": null}`, "args.amount is null, not a number"},
		{`args.amount > 500`, `{"amount": 900, "amount": 1}`, "args.amount is given twice"},
		{`args.amount > 500`, `{"amount": 1, "\u0061mount": 900}`, "args.amount is given twice"},
		{`args.amount > 500`, `{"amount": 1, "AMOUNT": 900}`, "args.amount is spelt in another case"},
		{`(args.sum ?? 0) > 500`, `{"ſum": 900}`, "args.sum is spelt in another case"},
		{`"bcc" in args`, `{"Bcc": "x"}`, `"bcc" in args is spelt in another case`},
		{`args.amount > 500`, `{"amount": -18446744073709550716}`, "args.amount is too large to compare exactly"},
		{`args.amount > 500`, `{"amount": 1e999}`, "args.amount is too large to compare exactly"},
		{`float(args.amount) > 500`, `{"amount": "NaN"}`, "float(args.amount) is too large to compare exactly"},
		{`float(args.amount) > 500`, `{"amount": "1,000"}`, "float(args.amount) is not a number"},
		{`args.amount > 500`, `{"amount": 1} {"amount": 900}`, "args is not JSON"},
		{`args.amount > 500`, `"text"`, "args.amount is looked for in text"},
		{`args.amount > args.limit`, `{"amount": "900", "limit": "95"}`, "args.amount is text, not a number"},
		{`args.role == "admin"`, `{"role": ["admin"]}`, `args.role == "admin" compares a list with text`},
		{`args.role != "user"`, `{"role": null}`, `args.role != "user" compares null with text`},
		{`args.id in [1, 2]`, `{"id": "1"}`, "args.id in [1, 2] compares text with a number"},
		{`sum(args.items, .price) > 9`, `{"items": [{"price": 1}, {}]}`, ".price is missing"},
		{`session.tenant == "a"`, `{}`, "session.tenant is missing"},

		// What settles the answer does so whichever side it is on.
		{`args.amount > 500 && tool == "mail"`, `{}`, "false"},
		{`args.amount > 500 || tool == "refund"`, `{}`, "true"},
		{`args.amount > 500 || tool == "mail"`, `{}`, "args.amount is missing"},
		{`any(args.list, # > 1)`, `{"list": ["x", 2]}`, "true"},
		{`all(args.list, # > 1)`, `{"list": ["x", 2]}`, "# is text, not a number"},

		// These ask whether a field is there.
		{`(args.fee.amount ?? 0) > 500`, `{}`, "false"},
		{`args?.role == "admin"`, `{}`, "false"},
		{`args.user?.role == "admin"`, `{"user": null}`, "false"},
		{`args.bcc != nil`, `{}`, "false"},
		{`args.bcc != nil`, `{"bcc": ""}`, "true"},
		{`"bcc" in args`, `{}`, "false"},
	} {
		if got := answer(t, c.source, c.args); got != c.want {
			t.Errorf("%s of %s: got %s, want %s", c.source, c.args, got, c.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		`amount > 500`:                       "unknown name amount: use tool, args,",
		`any(operations, .kind == "pay")`:    "unknown name kind: use destination, target, verb",
		`any(operations, .verb == "mail")`:   `.verb is never "mail"`,
		`now() > 1`:                          "unknown function now",
		`recipients endsWith "@a.example"`:   "recipients is a list, not text: test its items",
		`recipients in ["a@b.example"]`:      "recipients is a list, not text",
		`tool == 5`:                          "tool is text, not a number",
		`tool in "Read"`:                     `"Read" is text, not a list`,
		`tool`:                               "tool is text, not true or false",
		`tool = "a"`:                         "compare with ==",
		`tool.endsWith("a")`:                 "unexpected endsWith",
		`args.to.includes("a")`:              "there are no methods",
		`any(recipients,`:                    "ends too soon",
		`# > 1`:                              "unexpected #",
		`tool matches "("`:                   "missing closing )",
		`any(1..1000000000, # > 1)`:          "no operator ..",
		`args.id == 12345678901234567890`:    "not a decimal number below 2^53",
		`tool == "a`:                         "not terminated",
		strings.Repeat("(", maxSource) + "1": "over the limit",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	args := `{"list": [` + strings.Repeat("1,", 5000) + `1], "text": "` + strings.Repeat("a", 1<<20) + `"}`
	for _, source := range []string{
		`any(args.list, any(args.list, any(args.list, # > 1)))`,
		`len(map(args.list, args.text + "a")) > 0`,
		`any(args.list, len(split(args.text, "")) == 0)`,
	} {
		if got := answer(t, source, args); got != errTooMuchWork.Error() {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

// draw returns an expression of a kind. Brackets are left to chance, so precedence is tested too.
func draw(t *rapid.T, k byte, depth int) string {
	forms := map[byte][]string{
		'B': {"args.yes", "false", "N < N", "N >= N", "N == N", "T != T", "T in args.names", "T not in [T, T]", "T contains T", "T not endsWith T",
			`T matches "^a"`, "B && B", "B or B", "!(B)", "(B)", "not args.yes", "any(L, # > N)", "all(L, {# <= N})", "none(args.items, .n == N)", "one(L, # == N)", `"n" in args`, `lower(T) < T`},
		'N': {"args.n", "2", "0.5", "N + N", "N - N", "N * N", "N / 4", "-(N)", "(N)", "abs(N)", "len(T)", "len(L)", "sum(args.items, .n)", "count(L, # > N)", "(B ? N : N)", "(args.none ?? (N))", "args.items[-1].n", `float("1.5")`},
		'T': {"args.text", `"a"`, `'Ab\u00e9'`, "upper(T)", `trim(T + " ")`, `split(T, "b")[0]`, `args["names"][1]`},
		'L': {"args.list", "[]", "[1, 2]", "[N, N]", "filter(L, # != N)", "map(args.items, .n * 2)"},
	}[k]
	if depth == 0 {
		forms = forms[:2]
	}
	form := rapid.SampledFrom(forms).Draw(t, "form")
	var b strings.Builder
	for i := range len(form) {
		if c := form[i]; strings.IndexByte("BNTL", c) >= 0 {
			b.WriteString(draw(t, c, depth-1))
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

func TestAgreesWithExpr(t *testing.T) {
	const args = `{"yes": true, "n": 3, "text": "abc", "names": ["a", "abc"], "list": [1, 2.5, 3], "items": [{"n": 2}, {"n": 3}]}`
	var decoded any
	if err := json.Unmarshal([]byte(args), &decoded); err != nil {
		t.Fatal(err)
	}
	sources := rapid.Custom(func(t *rapid.T) string { return draw(t, 'B', 3) })
	for seed := range 2000 {
		source := sources.Example(seed)
		want, err := expr.Eval(source, map[string]any{"args": decoded})
		if got := answer(t, source, args); err != nil || got != fmt.Sprint(want) {
			t.Fatalf("%s: got %s, and expr gives %v, %v", source, got, want, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`any(args.list, {.a?.b[0] ?? 1 > 2}) ? tool not in ["é"] : sum(map(keys(args), len(#))) == calls("a")`, `{"list": [{"a": {"b": [3]}}]}`)
	f.Fuzz(func(t *testing.T, source, args string) {
		c, err := Compile(source)
		if err != nil {
			return
		}
		first, firstErr := c.Holds(factsOf(args))
		if again, err := c.Holds(factsOf(args)); again != first || (err == nil) != (firstErr == nil) {
			t.Errorf("got %v, %v and then %v, %v", first, firstErr, again, err)
		}
	})
}
