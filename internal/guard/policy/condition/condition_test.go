package condition

import (
	"strconv"
	"strings"
	"testing"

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
		`let parts = recipients[1] | split("@"); parts[-1] == "other.example" && now().Year() > 2000 && args.day < "2031-02-01"`,
		`{"a": 1}.a in 1..3 && sum(filter([1, 2], # > 1)) == 2 && date(args.day) > date("2030-01-01") && 1 < args.amount < 1000`,
		`args.amount > 500`, `tool not in ["Read", "Grep"]`, `any(recipients, !(# endsWith "@acme.example"))`,
		`agent == "billing" && "main" in agents`, `hosts == ["pay.example"]`, `all(paths, # startsWith workspace + "/")`,
		`any(operations, .verb in ["pay", "send"] and .destination == "bob")`, `session.role != "manager"`,
		`calls("crm_*") == 3 && calls("mail") == 0 && done("pay") == 1`, `args["née"] == "ü" && args.in == 1`,
	} {
		if got := answer(t, source, `{"amount": 900, "née": "ü", "in": 1, "day": "2031-01-01"}`); got != "true" {
			t.Errorf("%s: %s", source, got)
		}
	}
}

func TestWhatIsNotKnownIsAnError(t *testing.T) {
	for _, c := range []struct{ source, args, want string }{
		{`args.amount > 500`, `{}`, "args.amount is missing"},
		{`args.amount > 500`, `{"amount": "900"}`, "args.amount is text, not a number"},
		{`args.amount > 500`, `{"amount": null}`, "args.amount is missing"},
		{`args.amount > 500`, `{"amount": 900, "amount": 1}`, "args.amount is given twice"},
		{`args.amount > 500`, `{"amount": 1, "\u0061mount": 900}`, "args.amount is given twice"},
		{`args.amount > 500`, `{"amount": 1, "AMOUNT": 900}`, "args.amount is spelt in another case"},
		{`(args.sum ?? 0) > 500`, `{"ſum": 900}`, "args.sum is spelt in another case"},
		{`"bcc" in args`, `{"Bcc": "x"}`, "the key is spelt in another case"},
		{`args.amount > 500`, `{"amount": -18446744073709550716}`, "args.amount is too large to compare exactly"},
		{`args.amount > 500`, `{"amount": 1e999}`, "args.amount is too large to compare exactly"},
		{`float(args.amount) > 500`, `{"amount": "NaN"}`, "a value is not a number"},
		{`float(args.amount) > 500`, `{"amount": "1,000"}`, "invalid operation: float(1,000)"},
		{`args.amount > 500`, `{"amount": 1} {"amount": 900}`, "args is not JSON"},
		{`args.amount > 500`, `"text"`, "args.amount is looked for in text"},
		{`args.amount > args.limit`, `{"amount": "900", "limit": "95"}`, "args.amount is text, not a number"},
		{`args.role == "admin"`, `{"role": ["admin"]}`, "args.role is a list, and is compared with text"},
		{`args.role != "user"`, `{"role": null}`, "args.role is missing"},
		{`args.id in [1, 2]`, `{"id": "1"}`, "args.id is text, and is compared with a number"},
		{`sum(args.items, .price) > 9`, `{"items": [{"price": 1}, {}]}`, ".price is missing"},
		{`session.tenant == "a"`, `{}`, "session.tenant is missing"},
		{`all(args.list, # > 1)`, `{"list": ["x", 2]}`, "a value is text, not a number"},
		{`any(args.ids, # == 1)`, `{"ids": [null]}`, "a value is null, and is compared with a number"},
		{`args.to endsWith "@rival.example"`, `{"to": null}`, "args.to is missing"},
		{`args.urgent`, `{"urgent": "yes"}`, "it gives text, not true or false"},
		{`args.price * args.count > 500`, `{"price": 4294967296, "count": 4294967296}`, "true"},
		{`tool == "mail" && args.amount > 500`, `{}`, "false"},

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

func TestARepeatedKeyDoesNotHideInJSON(t *testing.T) {
	if got := answer(t, `toJSON(args) contains "drop"`, `{"q": "drop", "q": "drop"}`); !strings.HasSuffix(got, "a value is given twice") {
		t.Errorf("got %s", got)
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		`amount > 500`:                              "unknown name amount: use tool, args,",
		`any(operations, .kind == "pay")`:           "has no field kind",
		`any(operations, .verb in ["pay", "mail"])`: `unknown verb "mail"`,
		`done("refund") > 1`:                        `unknown verb "refund"`,
		`get(args, "amount") > 1`:                   "unknown name get",
		`$env.args.amount > 1`:                      "unknown name $env",
		`recipients endsWith "@a.example"`:          "test the items of a list",
		`tool == 5`:                                 "mismatched types",
		`tool`:                                      "expected bool",
		`any(recipients,`:                           "ends too soon",
		`tool matches "("`:                          "missing closing )",
		strings.Repeat("(", maxSource) + "1":        "over the limit",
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
		`any(1..1000000000, # < 0)`,
		`len(repeat(args.text, 100000)) > 0`,
	} {
		if got := answer(t, source, args); got != errTooMuchWork.Error() && got != "memory budget exceeded" {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`any(args.list, {(.a?.b[0] ?? 1) > 2}) ? tool not in ["é"] : sum(map(keys(args), len(#))) == calls("a")`, `{"list": [{"a": {"b": [3]}}]}`)
	f.Fuzz(func(t *testing.T, source, args string) {
		c, err := Compile(source)
		if err != nil {
			return
		}
		if _, err := c.program(); err != nil {
			t.Errorf("it was accepted, and can't be run: %v", err)
		}
		if holds, err := c.Holds(factsOf(args)); holds && err != nil {
			t.Errorf("it holds, and fails with %v", err)
		}
	})
}
