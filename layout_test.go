package sentinel_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/sentinel/sentinel"

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, out)
	}
	return string(out)
}

func TestImportsPointOneWay(t *testing.T) {
	heavy := regexp.MustCompile(`grpc|database/sql$|sqlite|pgx|modelcontextprotocol|genai|otel/sdk`)
	for dep := range strings.FieldsSeq(goCommand(t, "list", "-deps", ".")) {
		if heavy.MatchString(dep) {
			t.Errorf("the root links %s", dep)
		}
	}
	stages := []string{"rules", "classifier", "reviewer", "injection", "preflight"}
	for _, stage := range stages {
		deps := goCommand(t, "list", "-deps", "./"+stage)
		for _, other := range append(stages, "") {
			if other != stage && strings.Contains(deps, strings.TrimSuffix(module+"/"+other, "/")+"\n") {
				t.Errorf("%s imports %s/%s", stage, module, other)
			}
		}
	}
}

func markdownFiles(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".md") && !strings.Contains(path, "testdata") {
			var content []byte
			content, err = os.ReadFile(path)
			pages[path] = strings.ReplaceAll(string(content), "\r\n", "\n")
		}
		return err
	}))
	return pages
}

func TestDocSnippetsCompile(t *testing.T) {
	dir, files := t.TempDir(), []string{}
	var overlay []string
	pages := markdownFiles(t)
	released, err := os.ReadFile("testdata/v1/snippets.md")
	must(t, err)
	pages["v1"] = strings.ReplaceAll(string(released), "\r\n", "\n")
	for page, text := range pages {
		for i, snippet := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			name := fmt.Sprintf("%s_%d", regexp.MustCompile(`\W`).ReplaceAllString(page, "_"), i+1)
			must(t, os.WriteFile(filepath.Join(dir, name+".go"), []byte(snippet[1]), 0o600))
			// The overlay shows each snippet as a package of this module, with nothing written here.
			overlay = append(overlay, fmt.Sprintf("%q:%q", "snippets/"+name+"/snippet.go", filepath.Join(dir, name+".go")))
			files = append(files, "./snippets/"+name)
		}
	}
	if len(files) < 2 {
		t.Fatalf("found %d snippets", len(files))
	}
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), []byte(`{"Replace":{`+strings.Join(overlay, ",")+"}}"), 0o600))
	goCommand(t, append([]string{"build", "-overlay", filepath.Join(dir, "overlay.json")}, files...)...)
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	for page, text := range markdownFiles(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]+)[)#]`).FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
