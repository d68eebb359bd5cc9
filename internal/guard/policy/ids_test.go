package policy

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A policy can name only the ids in guards.txt, so that must follow the guards' code.
func TestEveryGuardsIDIsListed(t *testing.T) {
	var source strings.Builder
	root := os.DirFS("../../..")
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if path == "internal/cli" || path == "examples" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			var code []byte
			code, err = fs.ReadFile(root, path)
			source.Write(code)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	ids := regexp.MustCompile(`Rule: +"([a-z]+\.[a-z_-]+)"|"((?:provenance|secrets|loop|classifier)\.[a-z_-]+)"`)
	answers := regexp.MustCompile(`^(approver|reviewer|grant|pause|request)\.|^classifier\.harmless$`)
	for _, found := range ids.FindAllStringSubmatch(source.String(), -1) {
		if id := found[1] + found[2]; !answers.MatchString(id) && !isBuiltIn(id) && !isFixed(id) {
			t.Errorf("guards.txt lacks %s", id)
		}
	}
	for _, r := range guardRules() {
		// Some ids are put together from a family and a name.
		if _, name, _ := strings.Cut(r.Rule, "."); !strings.Contains(source.String(), `"`+r.Rule+`"`) && !strings.Contains(source.String(), `"`+name+`"`) {
			t.Errorf("no guard gives %s", r.Rule)
		}
	}
}
