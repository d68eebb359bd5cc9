package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEraseAndRetainCommands(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SENTINEL_HOME", dir)
	t.Setenv("SENTINEL_STORE", "")
	old, err := os.ReadFile("../../testdata/v1/hooks.db")
	if err != nil || os.WriteFile(filepath.Join(dir, "sentinel.db"), old, 0o600) != nil {
		t.Fatal("no copy of the store: ", err)
	}
	for _, step := range [][2]string{
		{"", "at least one of"}, {"--user nobody", "holds nothing"}, {"--session work", "1 sessions and the text of 6 decisions"},
		{"--session work", "holds nothing"}, {"verify", "is intact"},
		{"retain", "without limit"}, {"retain 0", "number of days"}, {"retain 36500D", "for 36500 days"}, {"retain forever", "without limit"},
	} {
		args := strings.Fields(step[0])
		if len(args) == 0 || strings.HasPrefix(args[0], "--") {
			args = append([]string{"erase"}, args...)
		}
		var out strings.Builder
		cmd := newAuditCommand()
		cmd.PersistentFlags().Bool("json", false, "")
		cmd.SetArgs(args)
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		if _ = cmd.ExecuteContext(t.Context()); !strings.Contains(out.String(), step[1]) {
			t.Errorf("%v printed %q, want %q", args, &out, step[1])
		}
	}
}
