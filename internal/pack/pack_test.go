package pack

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestBuiltInPacksAreValid(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

func TestMistakesHaveAFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"program a\n  => frobs":                       `x.pack:2: unknown outcome "frobs"`,
		"program a\n\n  # why\n  b => no.rule":        "x.pack:4: there is no rule no.rule",
		"program a\n  => as b":                        "x.pack:2: there is no program b",
		"program a\nprogram b a":                      "x.pack:2: program a is already defined at x.pack:1",
		"program a\n  => read":                        "x.pack:2: wrong number of words",
		"program a\n  => read @0":                     "x.pack:2: \"@0\" is not a range",
		"program a\n  -f|force => ok":                 "x.pack:2: \"-f|force\" mixes",
		"program a\n  $ b => ok":                      "x.pack:2: \"$\" follows",
		"program a\n  => ok\n  style: long":           "x.pack:3: the style comes first",
		"program a\n  delete":                         "x.pack:2: expected",
		"rule a.b review\n  reason: x":                "x.pack:1: a rule needs",
		"rule a.b halt\n  reason: x\n  hint: Do not.": "x.pack:1: unknown verdict",
		"programme a":                                 "x.pack:1: an unindented line",
	} {
		err := newIndex(fstest.MapFS{"x.pack": {Data: []byte(text)}}).check(&index{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLookupTakesTheLongestFamily(t *testing.T) {
	if p := Lookup("mkfs.ext4"); p == nil || p.Names[0] != "mkfs" {
		t.Errorf("got %v", p)
	}
	if p := Lookup("no-such-program"); p != nil {
		t.Errorf("got %v", p.Names)
	}
}

func program(t testing.TB, body string) *Program {
	t.Helper()
	p, err := parseProgram(&entry{heading: "a", body: strings.ReplaceAll(body, "; ", "\n")})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ entry, matches, misses string }{
		{"push -f|--force => a.b", "push -uf, --force PUSH x, push --forc, --region eu push -f", "push -- -f, push --force=false, push --force-with-lease, log push -f"},
		{"push --dry-run => ok", "push --dry-run=client", "push --dry, push --dry-run=none, --region eu push --dry-run"},
		{"options: -m; -f => a.b", "-fm x, -m x -f", "-m -f, -mf"},
		{"options: -X; -X|--method=delete => a.b", "-XDELETE, -sX delete, --method=Delete, --method delete", "-X get, delete"},
		{"** delete $ => a.b", "delete, a b delete", "delete a"},
		{`rm \* => a.b`, "rm *", "rm a"},
		{"~*prod* !--plan !~*test* => a.b", "--env=prod, prod --pla", "prod --plan, prod-test"},
		{"wrapper: 1; -l => a.b", "-l ls", "ls -l"},
		{"style: long; -force => a.b", "-force, --force", "-f, -forc"},
		{"style: cmd; /s /q => a.b", "/S /Q, /f/s/q, -s -q", "/s, /src/q/s"},
		{"style: powershell; -Recurse => a.b", "-r, -RECURSE, -Rec:$true", "-Recurse:$false, -Force"},
	} {
		p := program(t, c.entry)
		for want, lines := range map[bool]string{true: c.matches, false: c.misses} {
			for line := range strings.SplitSeq(lines, ", ") {
				var args Args
				args.Split(&p.Syntax, strings.Fields(line))
				if _, got := p.Cases[0].Match(&args); got != want {
					t.Errorf("%s on %q: got %v", c.entry, line, got)
				}
			}
		}
	}
}

func TestSelect(t *testing.T) {
	for selector, want := range map[string]string{
		"@": "a b of=c", "@2": "b", "@2..": "b of=c", "@-1": "of=c", "@1..-2": "a b", "@9": "", "of=": "c", "-o|--out": "x y", `"."`: ".",
	} {
		p := program(t, "options: -o; put => read "+selector)
		var args Args
		args.Split(&p.Syntax, strings.Fields("put a -o x b --out=y of=c"))
		used, _ := p.Cases[0].Match(&args)
		var got []string
		for _, v := range p.Cases[0].Outcomes[0].Of[0].Select(nil, &args, used) {
			got = append(got, v.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q, want %q", selector, got, want)
		}
	}
}

func FuzzProgram(f *testing.F) {
	f.Add("style: cmd\noptions: /o\n** a|b* !/f ~c $ +> read @1..-2 /o, a.b", "/o x a /s/q")
	f.Add("wrapper: 2\n-X|--m=a => run @2", "-Xa b -- c")
	f.Fuzz(func(t *testing.T, body, line string) {
		p, err := parseProgram(&entry{body: body})
		if err != nil {
			return
		}
		raw := strings.Split(line, " ")
		var args Args
		args.Split(&p.Syntax, raw)
		for _, c := range p.Cases {
			used, _ := c.Match(&args)
			for _, o := range c.Outcomes {
				for _, s := range o.Of {
					for _, v := range s.Select(nil, &args, used) {
						if v.Index >= 0 && !strings.HasSuffix(raw[v.Index], v.Text) {
							t.Errorf("%q is not from %q", v.Text, raw[v.Index])
						}
					}
				}
			}
		}
	})
}

// BenchmarkColdStart is what a new process pays before it can judge a git command.
func BenchmarkColdStart(b *testing.B) {
	for b.Loop() {
		must(parseProgram(loadIndex().byName["git"]))
	}
}
