package legacy

import (
	"slices"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/rules"
)

const noStatus = "# Status is private.\n\nblock_patterns:\n  - pattern: git status # really\n"

func TestAPatternEditKeepsTheRestOfThePolicy(t *testing.T) {
	edit := PatternEdit{Block: []rules.Pattern{{Pattern: "git status"}, {Pattern: "a: #b"}}, Confidence: new(0.9)}
	for text, kept := range map[string][]string{
		"":                            nil,
		"# only a note":               {"# only a note"},
		"---\n":                       nil,
		"block_patterns:\r\n":         nil,
		`{"block_patterns": []}`:      nil,
		noStatus + "  - pattern: old": {"# Status is private.", "# really"},
		"classifier:\n  confidence: 0.7 # tuned\nrules:\n  # ours\n  - {id: x, verdict: warn, match: {program: a}}\n": {"# tuned", "# ours", "id: x"},
	} {
		edited, err := edit.Apply([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		policy, err := rules.Parse("edited", edited)
		if err != nil {
			t.Fatal(err)
		}
		if got := policy.Patterns(); len(got.Block) != 2 || got.Block[1] != edit.Block[1] || got.Confidence != 0.9 {
			t.Errorf("%q became %q", text, edited)
		}
		for _, part := range kept {
			if !strings.Contains(string(edited), part) {
				t.Errorf("%q is lost from %q", part, edited)
			}
		}
	}
}

func FuzzPatternEdit(f *testing.F) {
	for _, seed := range []string{"", "# note", noStatus, `{"allow_patterns": [{"pattern": "ls"}]}`, "block_patterns: &a []\nallow_patterns: *a"} {
		f.Add(seed, "git status")
	}
	f.Fuzz(func(t *testing.T, text, pattern string) {
		before, beforeErr := rules.Parse("before", []byte(text))
		edit := PatternEdit{Block: []rules.Pattern{{Pattern: pattern}}}
		edited, err := edit.Apply([]byte(text))
		if err != nil || beforeErr != nil {
			return
		}
		after, err := rules.Parse("after", edited)
		if err != nil {
			return // it would not be saved
		}
		if got := after.Patterns(); !slices.Equal(got.Block, edit.Block) || !slices.Equal(got.Allow, before.Patterns().Allow) {
			t.Errorf("%q became %q", text, edited)
		}
	})
}
