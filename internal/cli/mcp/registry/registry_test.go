package registry

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAddListRemove(t *testing.T) {
	dir := t.TempDir()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	want := []Server{
		{Name: "files", Endpoint: "'" + self + "' --root 'my files'"},
		{Name: "wiki", Endpoint: "https://wiki.example/mcp", Description: "Team wiki"},
		{Name: "Old one", Endpoint: "http://old.example:8002/sse?x=1"},
	}
	for i, transport := range []Transport{Stdio, HTTP, SSE} {
		if err := In(dir).Add(want[i]); err != nil || want[i].Transport() != transport {
			t.Fatalf("%+v: %v, %s", want[i], err, want[i].Transport())
		}
	}
	if words, err := want[0].Command(); err != nil || !slices.Equal(words, []string{self, "--root", "my files"}) {
		t.Errorf("Command = %q, %v", words, err)
	}
	for _, bad := range []Server{
		want[1], {Name: "", Endpoint: want[1].Endpoint}, {Name: "a/b", Endpoint: want[1].Endpoint}, {Name: "x"},
		{Name: "x", Endpoint: "wiki.example:9000"}, {Name: "x", Endpoint: "$(echo go) version"},
	} {
		if err := In(dir).Add(bad); !errors.Is(err, ErrInvalid) {
			t.Errorf("Add(%+v) = %v", bad, err)
		}
	}
	if err := In(dir).Remove("files"); err != nil {
		t.Fatal(err)
	}
	if err := In(dir).Remove("files"); !errors.Is(err, ErrNotFound) {
		t.Errorf("a second Remove = %v", err)
	}
	if got, err := In(dir).List(); err != nil || !slices.Equal(got, want[1:]) {
		t.Errorf("List = %+v, %v", got, err)
	}
}

func TestAnotherVersionIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, File), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := In(dir).Add(Server{Name: "x", Endpoint: "https://x.example"}); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("Add = %v", err)
	}
}
