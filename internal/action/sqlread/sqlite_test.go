package sqlread

import (
	"database/sql"
	"math/rand/v2"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

const rowCount = 3

// runOnSQLite runs text on a table in memory, and returns what became of the table.
func runOnSQLite(t *testing.T, text string) (effect Effect, err error) {
	t.Helper()
	db, openErr := sql.Open("sqlite", ":memory:")
	if openErr != nil {
		t.Fatal(openErr)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, a, kept DEFAULT 1); INSERT INTO t (a) VALUES ('x'), ('y'), ('z')"); err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(text, sql.Named("v(')", 1))
	var untouched int
	switch {
	case db.QueryRow("SELECT count(*) FROM t WHERE kept = 1").Scan(&untouched) != nil:
		return Drops, err
	case untouched == 0:
		return WipesRows, err
	case untouched < rowCount:
		return ChangesRows, err
	}
	return Reads, err
}

func TestConditionsAgreeWithSQLite(t *testing.T) {
	for _, condition := range []string{
		"1", "TRUE", "1=1", "2 > 1", "'a' = 'a'", "'a' <> 'b'", "NOT 0", "NOT (1 = 2)", "a = a", "id >= id", "id > 0", "id <> -1", "id >= 1",
		"a LIKE '%'", "a GLOB '*'", "id = 1 OR 1", "(id = 1 OR (1 = 1 AND 2 = 2))", "2 BETWEEN 1 AND 3", "1 IN (1, 2)", "abs(-1)", "0x1", "1e0",
		"EXISTS (SELECT 1)", "NULL IS NULL", "a IS NULL OR a IS NOT NULL", "id IN (SELECT id FROM t)", "1 + 1 = 2", "NOT (id = 1 AND 0)",
		"id = 1", "id = 1 AND 1 = 1", "id = 1 OR 1 = 0", "id BETWEEN 1 AND 2", "a LIKE 'x%'", "NOT id = 1", "id > 1", "id IN (1, 2)",
		"0", "1 = 2", "a <> a", "a NOT LIKE '%'", "CASE WHEN id = 1 OR 1 THEN a = 'x' END",
	} {
		for _, verb := range []string{"DELETE FROM t", "UPDATE t SET kept = 0"} {
			text := verb + " WHERE " + condition
			did, err := runOnSQLite(t, text)
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if got := worst(text).Effect; got != max(did, ChangesRows) {
				t.Errorf("%s: read as %v, but in SQLite it %v", text, got, did)
			}
		}
	}
}

// Random quotes and comments surround a harmful statement. Whenever SQLite runs it Read must see it,
// and where SQLite accepts the text and does no harm, the reading under its dialect must agree.
func TestQuotingAgreesWithSQLite(t *testing.T) {
	noise := []string{
		"'", "''", `"`, "`", "[", "]", `\`, "--", "/*", "*/", "\n", "\r", " ", ";", "#", "$$", "/*!",
		"'a'", `'\'`, "[']", "`'`", `"'"`, "/*'*/", "/*/**/", "--'\n", ",$v(')",
	}
	random := rand.New(rand.NewPCG(1, 1))
	some := func() string {
		var b strings.Builder
		for range random.IntN(4) {
			b.WriteString(noise[random.IntN(len(noise))])
		}
		return b.String()
	}
	var harmful, harmless int
	for i := range 3000 {
		text := "SELECT 1 " + some() + []string{"; DROP TABLE t;", "; DELETE FROM t;"}[i%2] + some()
		did, err := runOnSQLite(t, text)
		if got := worst(text).Effect; got < did {
			t.Errorf("%q: read as %v, but in SQLite it %v", text, got, did)
		}
		if did > Reads {
			harmful++
		} else if err == nil {
			harmless++
			r := reader{dialect: sqlite}
			r.read(text)
			for _, s := range r.found {
				if s.Effect >= WipesRows {
					t.Errorf("%q: read as %v, but SQLite did no harm", text, s.Effect)
				}
			}
		}
	}
	if harmful < 100 || harmless < 100 {
		t.Errorf("only %d harmful and %d harmless texts were compared", harmful, harmless)
	}
}
