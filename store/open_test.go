package store

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want %q and no password", err, want)
	}
}

func TestFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #1 50% é")
	fill(t, open(t, filepath.Join(dir, "sentinel.db")), 1)
	files := must(filepath.Glob(filepath.Join(dir, "*")))(t)
	if len(files) != 4 {
		t.Errorf("files: %v", files)
	}
	for _, file := range append(files, dir) {
		if mode := must(os.Stat(file))(t).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", file, mode)
		}
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "notes.txt")
	check(t, os.WriteFile(notes, []byte(strings.Repeat("not a database\n", 50)), 0o600))
	for at, want := range map[string]string{
		"":                                    "give the path",
		":memory:":                            "give the path",
		"mysql://u:hunter2@127.0.0.1/db":      "give the path",
		"host=127.0.0.1 password=hunter2":     "give the path",
		"postgres://u:hunter2@127.0.0.1:x/db": "URL is not valid",
		t.TempDir():                           "is not a file",
		notes:                                 "no SQLite file",
	} {
		_, err := Open(ctx, at)
		wantError(t, err, want)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		must(open(t, at).db.Exec("INSERT INTO sentinel_schema VALUES (99)"))(t)
		_, err := Open(ctx, at)
		wantError(t, err, "upgrade Sentinel")
	})
}

func TestClosedStoreFails(t *testing.T) {
	s := open(t, newFile(t))
	check(t, s.Close())
	wantError(t, s.Record(ctx, numbered(1)), "closed")
}

func TestFullDatabase(t *testing.T) {
	s := open(t, newFile(t))
	s.db.SetMaxOpenConns(1)
	must(s.db.Exec("PRAGMA max_page_count = 1"))(t) // no page may be added
	d := numbered(1)
	d.Action = strings.Repeat("x", 50_000)
	wantError(t, s.Record(ctx, d), "the disk is full")
	must(s.db.Exec("PRAGMA max_page_count = 1000"))(t)
	check(t, s.Record(ctx, d))
	if v := must(s.Verify(ctx))(t); v.Decisions != 1 || d.ID != 1 {
		t.Errorf("the log is %+v, and the id %d", v, d.ID)
	}
}

func TestCommitsAreSynced(t *testing.T) {
	const full = 2
	if level := must(query(ctx, open(t, newFile(t)), scanValue[int], "PRAGMA synchronous"))(t)[0]; level != full {
		t.Errorf("synchronous is %d", level)
	}
}

func TestShortLivedProcessesKeepTheWALShort(t *testing.T) {
	at, kept := newFile(t), 0
	for i := range 40 {
		s := open(t, at)
		check(t, s.Record(ctx, numbered(i)))
		check(t, s.Close())
		if wal, err := os.Stat(at + "-wal"); err == nil {
			if kept++; wal.Size() > 256<<10 {
				t.Fatalf("the write-ahead log has grown to %d bytes", wal.Size())
			}
		}
	}
	if v := must(open(t, at).Verify(ctx))(t); v.Decisions != 40 || kept < 30 {
		t.Errorf("%d decisions, and %d of 40 closes without a checkpoint", v.Decisions, kept)
	}
}
