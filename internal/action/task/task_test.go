package task

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func commands(steps []Step) (all []string) {
	for _, s := range steps {
		all = append(all, strings.Join(strings.Fields(s.Command), " "))
	}
	return all
}

const sample = `OUT = $(BASE)/out # a comment
BASE := build
MODE ?= dev
LIST = a
LIST += b
define greet
echo hello $(1)
endef
ifeq ($(MODE),prod)
HOST = live
else
HOST = local
endif
.PHONY: all
all: one two.x ; echo all
one:: ; @echo $@ ${OUT} $$HOME
%.x: one
	-echo $* \
	  $(LIST)

# Blank lines and comments do not end a recipe.
	$(call greet,$(MODE))
ifneq ($(MODE),prod)
	echo not live
endif
`

func TestMakeAgreesWithMake(t *testing.T) {
	if version, _ := exec.Command("make", "--version").Output(); !strings.HasPrefix(string(version), "GNU") {
		t.Skip("GNU make is not installed")
	}
	for _, operands := range [][]string{nil, {"one"}, {"a.x", "one"}, {"all", "MODE=prod", "BASE=x"}} {
		cmd := exec.Command("make", append([]string{"-n", "-s", "-f", "-"}, operands...)...)
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(sample)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		var want []Step
		for line := range strings.Lines(strings.ReplaceAll(string(out), "\\\n", "")) {
			want = append(want, Step{Command: line})
		}
		if got := commands(Make(sample, "/w", operands, nil)); !slices.Equal(got, commands(want)) {
			t.Errorf("%v: got %q, want %q", operands, got, commands(want))
		}
	}
}

func TestJust(t *testing.T) {
	const text = "set shell := ['bash', '-c']\nout := \"dist\"\nrev := `git describe`\nalias c := clean\n\n[private]\n@first:\n  echo {{rev}}\nclean *dirs: first\n  #!/bin/sh\n  rm {{ out }} {{dirs}}\n"
	want := []string{"git describe", "echo ${VALUE}", "#!/bin/sh rm site a b"}
	if got := commands(Just(text, []string{"out=site", "c", "a", "b"})); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestManifest(t *testing.T) {
	m := ParseManifest(`{"name": 1, "scripts": {"postgo": "c", "go": "b", "prego": "a", "odd": []}, "SCRIPTS": {"go": "decoy"}}`)
	if got, want := commands(m.Steps("go", []string{"it's"})), []string{"a", `b 'it'\''s'`, "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSteps(f *testing.F) {
	f.Add(sample, "all")
	f.Add("A = $(A)$(A)$(A)\ninclude self\n%: %x\n\t$(A)\n", "a")
	f.Add("a := 'x'\nb c=a: b\n  {{c}}{{\n", "b")
	f.Fuzz(func(t *testing.T, text, goal string) {
		size := 0
		for _, s := range slices.Concat(Make(text, "/w", []string{goal}, func(string) string { return text }), Just(text, []string{goal}), ParseManifest(text).Steps(goal, nil)) {
			size += len(s.Command)
		}
		if size > 64*maxExpanded {
			t.Errorf("%d bytes expand to %d", len(text), size)
		}
	})
}
