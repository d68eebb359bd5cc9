package sqlread

import (
	"slices"
	"strings"
	"testing"
)

func worst(text string) Statement {
	var w Statement
	for i, s := range Read(text) {
		if i == 0 || s.Effect > w.Effect {
			w = s
		}
	}
	return w
}

var byEffect = map[Effect][]string{
	Reads: {
		"SELECT * FROM t", "select 'DROP TABLE t'", "SELECT 1 -- ; DROP TABLE t", "SELECT 1 /* ; DROP TABLE t */",
		`SELECT "drop table" FROM t`, "SELECT * FROM t FOR UPDATE", "SELECT truncate(1.5, 0), t.delete FROM t",
		"EXPLAIN DELETE FROM t", "SHOW CREATE TABLE t", "WITH a AS (SELECT 1) SELECT * FROM a", "(SELECT 1)",
		"SELECT 'it''s; DROP TABLE t'", "SELECT replace(a, 'b', 'c') FROM t", ".tables", `\dt`, "PRAGMA table_info(t)",
		"SELECT a::text FROM t WHERE b = $1", "COPY t TO STDOUT",
	},
	Neutral: {"BEGIN; COMMIT", "SET search_path = app", ".mode csv", "PRAGMA foreign_keys = ON"},
	Creates: {
		"CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE ON UPDATE SET NULL)", "ALTER TABLE t ADD COLUMN a int",
		"ALTER TABLE t ALTER a DROP NOT NULL", "CREATE OR REPLACE VIEW v AS SELECT 1", "SELECT * INTO u FROM t",
		"CREATE TRIGGER g AFTER INSERT OR DELETE ON t EXECUTE FUNCTION f()", "CREATE TEMP TABLE t (a int) ON COMMIT DROP",
	},
	ChangesRows: {
		"DELETE FROM t WHERE id = 1", "UPDATE t SET a = 1 WHERE 1=1 AND b = 2", "DELETE FROM t WHERE 1=0", "DELETE FROM t WHERE a = ?",
		"INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 2", "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE b = 2",
		"DELETE FROM t WHERE a BETWEEN 1 AND 5", "DELETE a FROM a JOIN b ON a.id = b.id", "DELETE FROM t WHERE a LIKE 'x%'",
		"MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN DELETE", "DELETE FROM t WHERE id IN (SELECT id FROM u)",
		"UPDATE t SET a = 1 WHERE b = 'x' || 'y'", "CALL tidy()", "EXEC tidy", "DELETE FROM t WHERE id > 100",
	},
	ReadsFile:   {"SELECT pg_read_file('/etc/passwd')", "LOAD DATA INFILE 'a.csv' INTO TABLE t", "COPY t FROM '/a.csv'", ".read a.sql"},
	WritesFile:  {"SELECT 1 INTO OUTFILE '/a'", "VACUUM INTO 'a.db'", `\copy t to 'a.csv'`, ".output a.txt"},
	RunsProgram: {"SELECT load_extension('x')", "CREATE FUNCTION f() RETURNS int AS 'x' LANGUAGE plpython3u"},
	Unreadable: {
		"EXEC(@sql)", "PREPARE s FROM @q", "EXECUTE IMMEDIATE 'DR' || 'OP TABLE t'", `SELECT 'x' \gexec`,
		"DO $$ BEGIN EXECUTE format('%s', a); END $$", "SELECT " + strings.Repeat("(", MaxDepth+1),
	},
	Grants:      {"GRANT SELECT, DELETE, TRUNCATE, DROP ON t TO u", "ALTER ROLE u SUPERUSER", "CREATE USER u", "REVOKE DELETE ON t FROM u"},
	Administers: {"SHUTDOWN", "SET GLOBAL general_log = 0", "ALTER SYSTEM SET fsync = off", "SELECT pg_terminate_backend(pid) FROM a", "RESET MASTER"},
	Alters:      {"ALTER TABLE t DROP COLUMN a", "alter table t add b int, drop a", "ALTER TABLE t DISABLE ROW LEVEL SECURITY"},
	WipesRows: {
		"DELETE FROM t", "UPDATE t SET a = (SELECT b FROM u WHERE c = 1)", "TRUNCATE t", "DELETE FROM t -- WHERE id = 1",
		"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d WHERE a = 1", "EXPLAIN ANALYZE DELETE FROM t",
		"DELETE FROM t WHERE a = 1 OR 'x' = 'x'", "DELETE FROM t WHERE a = 1 || 1", "DELETE FROM t WHERE id IS NOT NULL",
		"DELETE t SELECT * FROM u WHERE a = 1", "SET NOCOUNT ON DELETE FROM t", "INSERT OVERWRITE TABLE t SELECT 1",
		"DO $x$ BEGIN IF a THEN DELETE FROM t; END IF; END $x$", "ALTER TABLE t DELETE WHERE 1", "DELETE FROM t WHERE a ILIKE '%%'",
		"DELETE FROM t \\g\nSELECT 1 WHERE a = 1",
	},
	Drops: {
		"drop/**/table t", "SELECT 1;DROP DATABASE d", "SELECT 1 DROP TABLE t", "CREATE OR REPLACE TABLE t (a int)",
		`SELECT 'a\'; DROP TABLE t; --'`, `SELECT 'a\''; DROP TABLE t; --'`, "SELECT 1 /*!50000 ; DROP TABLE t */",
		"SELECT 1 --1; DROP TABLE t", "SELECT 1 # '\n; DROP TABLE t; -- '", "/* /* */ ' */ DROP TABLE t; -- '", "/* /* */ DROP TABLE t; -- */",
		"SELECT $a$'$a$; DROP TABLE t; --'", "SELECT [a']; DROP TABLE t; --'", "SELECT `'`; DROP TABLE t; --'",
		"SELECT q'[']'; DROP TABLE t; --'", "SELECT 1 -- x\rDROP TABLE t", "EXEC('DROP TABLE t')", "EXEC sp_executesql N'DROP TABLE t'",
		"SELECT dblink_exec('db', 'DROP TABLE t')", `SELECT 1\G DROP TABLE t`, "\ufeffDROP TABLE t",
	},
}

func TestWorstEffect(t *testing.T) {
	for want, texts := range byEffect {
		for _, text := range texts {
			if got := worst(text).Effect; got != want {
				t.Errorf("%.80q: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestDetails(t *testing.T) {
	for text, want := range map[string]Statement{
		`DROP TABLE IF EXISTS app."Order Lines"`: {Verb: "DROP", Object: "TABLE", Name: "app.Order Lines", Effect: Drops},
		"drop index concurrently by_name":        {Verb: "DROP", Object: "INDEX", Name: "by_name", Effect: Drops},
		"DROP TABLE #work":                       {Verb: "DROP", Object: "TEMPORARY", Name: "#work", Effect: Drops},
		"COPY t TO PROGRAM 'gzip > ''a b'''":     {Verb: "COPY", Effect: RunsProgram, Command: "gzip > 'a b'"},
		"EXEC master..xp_cmdshell 'dir'":         {Verb: "XP_CMDSHELL", Effect: RunsProgram, Command: "dir"},
		`\! ls; pwd`:                             {Verb: `\!`, Effect: RunsProgram, Command: "ls; pwd"},
		".sh ls -l":                              {Verb: ".sh", Effect: RunsProgram, Command: "ls -l"},
		".once '|wc -l'":                         {Verb: ".once", Effect: RunsProgram, Command: "wc -l"},
		"\\set a `date`":                         {Verb: `\set`, Effect: RunsProgram, Command: "date"},
		"system ls":                              {Verb: `\!`, Effect: RunsProgram, Command: "ls"},
		"SELECT lo_export(7, '/a')":              {Verb: "LO_EXPORT", Effect: WritesFile, Path: "/a"},
	} {
		got := worst(text)
		if got.Text = ""; got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestEachStatementIsReportedOnce(t *testing.T) {
	var got []string
	for _, s := range Read("BEGIN; -- go\nDELETE FROM t WHERE a = ';';\nDROP TABLE u;") {
		got = append(got, s.Text)
	}
	if want := []string{"BEGIN", "DELETE FROM t WHERE a = ';'", "DROP TABLE u"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIs(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"SELECT * FROM t", "select a, b from t where c > -1;", "-- note\nDROP TABLE t", "truncate users", "DELETE FROM t u WHERE a = 1",
			"UPDATE t SET a = 1", "BEGIN; DELETE FROM t; COMMIT;", "GRANT ALL ON d.* TO u", "USE d; DROP TABLE t", "SHOW TABLES;",
			"DROP TABLE t; anything", "EXEC xp_cmdshell 'dir'", "DO $$ BEGIN END $$", "CREATE TABLE t (\n a int,\n b text\n);",
		},
		false: {
			"", "ls", "truncate -s 0 a.log", "select x in a b; do echo $x; done", "Drop table tennis from the list", "delete from the list all old items",
			"update the docs", "set -e; ls", "exec bash", "copy a.txt b.txt", "./run.sh", `\rm -rf a`, "show tables; rm -rf ~", "show tables && reboot",
			"select 1\nrm -rf ~", "show tables $(reboot)", "show tables > /etc/hosts", "Select the best option from these", ".venv/bin/python a.py",
		},
	} {
		for _, text := range texts {
			if Is(text) != want {
				t.Errorf("Is(%q) = %v", text, !want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, texts := range byEffect {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		Is(text)
		Read(text)
		if worst("DROP TABLE t;\n"+text).Effect != Drops {
			t.Errorf("%q hides the statement before it", text)
		}
	})
}

// BenchmarkRepeats shows that time is linear: each text is 1 MiB of one thing.
func BenchmarkRepeats(b *testing.B) {
	for _, unit := range []string{"SELECT a FROM t WHERE b = 'c';", "DELETE ", "GRANT a ", "( ) ", `\a `, "$a", "CREATE TABLE ", "DELETE t WHERE a OR ", "USE a;", "EXEC '", "INSERT OVERWRITE "} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Is(text)
				Read(text)
			}
		})
	}
}
