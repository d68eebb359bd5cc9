package sqlread

import (
	"slices"
	"strings"
)

// Is reports whether text reads as SQL rather than as shell or prose. Text that could be either,
// such as "show tables; rm -rf ~", is SQL only if that reading is itself alarming, so that a
// harmless query can't be used to hide a command.
func Is(text string) bool {
	l := lexer{dialect: sqlite, src: text}
	first := l.next(true)
	if first.kind == meta {
		return isMeta(first.text)
	}
	if _, ok := plainEffect(first.text); !ok || first.kind != word {
		return false
	}
	ts := tokens{first}
	for t := l.next(false); t.kind != end; t = l.next(false) {
		ts = append(ts, t)
	}
	if !ts.opensLikeSQL() {
		return false
	}
	return !ts.holdShell(text) || slices.ContainsFunc(Read(text), func(s Statement) bool { return s.Effect >= Grants })
}

func isMeta(line string) bool {
	name, _, _ := strings.Cut(line, " ")
	switch name {
	case `\!`, `\copy`, ".shell", ".system":
		return true
	case `\d`, `\dt`, `\l`, ".tables", ".schema":
		return !strings.ContainsAny(line, ";&|`$>")
	}
	return false
}

func (ts tokens) opensLikeSQL() bool {
	// Prose goes on after the name: "drop table tennis from the list".
	nameEnds := func(rest tokens) bool {
		return len(rest) > 0 && !rest[0].is("-", "/") && (rest.at(1).kind != word || rest.at(2).is("WHERE") || rest.at(2).is(";") ||
			rest[1].is("WHERE", "CASCADE", "RESTRICT", "RESTART", "PURGE", "USING", "RETURNING", "LIMIT", "ORDER", "AS", "ON", "WITH", "GO", "INCLUDING", "SYNC"))
	}
	second, first := ts.at(1), ts[:ts.index(";")]
	switch ts[0].text {
	case "SELECT":
		return !ts.at(2).is("IN") && (second.kind != word || ts.at(2).kind != word || ts[2].is("FROM", "AS", "INTO") || second.is("DISTINCT", "TOP", "CASE", "ALL") && first.has("FROM"))
	case "WITH":
		return second.is("RECURSIVE") || ts.at(2).is("AS", "(")
	case "INSERT", "REPLACE", "MERGE", "UPSERT":
		return second.is("INTO", "OR", "IGNORE", "OVERWRITE")
	case "UPDATE":
		set := first.index("SET")
		return first.from(set).has("=")
	case "DELETE":
		return second.is("FROM") && nameEnds(ts.from(2).skip("ONLY")) || ts.at(2).is("FROM") && first.has("JOIN", "WHERE")
	case "TRUNCATE":
		return second.isName() && nameEnds(ts.from(1).skip("TABLE", "ONLY"))
	case "DROP":
		rest := ts.from(1).skip("MATERIALIZED", "TEMPORARY", "FOREIGN")
		return isObject(rest.at(0)) && nameEnds(rest.from(1).skip("IF", "EXISTS", "CONCURRENTLY", "BY"))
	case "CREATE", "ALTER":
		return isObject(ts.from(1).skip("OR", "REPLACE", "UNIQUE", "MATERIALIZED", "TEMP", "TEMPORARY", "VIRTUAL", "UNLOGGED").at(0))
	case "GRANT", "REVOKE":
		return first.has("TO", "FROM") && (first.has("ON") || ts.at(2).is("TO", "FROM"))
	case "COPY":
		rest := first.from(first.index("TO", "FROM") + 1)
		return rest.at(0).kind == literal || rest.at(0).is("PROGRAM", "STDIN", "STDOUT")
	case "SHOW":
		return second.is("TABLES", "DATABASES", "COLUMNS", "CREATE", "INDEX", "GRANTS", "VARIABLES", "PROCESSLIST", "SCHEMAS", "FULL", "STATUS")
	case "EXPLAIN":
		return second.is("SELECT", "ANALYZE", "QUERY", "WITH", "DELETE", "UPDATE", "INSERT", "(")
	case "SET":
		return second.is("GLOBAL", "PASSWORD", "TRANSACTION", "NOCOUNT") || second.isName() && ts.continuesAsSQL()
	case "EXEC", "EXECUTE":
		return strings.HasPrefix(second.text, "XP_") || strings.HasPrefix(second.text, "SP_") || second.is("IMMEDIATE", "(") || second.is("MASTER") && ts.at(2).is(".")
	case "DO":
		return second.kind == literal || second.is("$") || second.kind == parameter
	case "LOAD", "ATTACH", "RESTORE", "BACKUP", "PURGE", "FLUSH", "VACUUM", "START", "BEGIN", "LOCK", "RESET", "RENAME":
		return second.is("DATA", "DATABASE", "BINARY", "MASTER", "PRIVILEGES", "FULL", "ANALYZE", "INTO", "TRANSACTION", "TABLE", "TABLES") || second.is(";") && !ts[0].is("RESET")
	case "PRAGMA":
		return second.isName()
	case "USE", "DECLARE", "PREPARE":
		return ts.continuesAsSQL()
	case "DESCRIBE", "ANALYZE", "COMMIT", "ROLLBACK":
		return len(first) <= 2 && len(first) < len(ts)
	}
	return false
}

// continuesAsSQL reports whether a later statement is plainly SQL, where the first could be anything.
func (ts tokens) continuesAsSQL() bool {
	for i, t := range ts {
		if next := ts.at(i + 1); t.is(";") && next.is("SELECT", "INSERT", "UPDATE", "DELETE", "DROP", "CREATE", "ALTER", "TRUNCATE", "EXECUTE") {
			return ts[i+1:].opensLikeSQL() || next.is("EXECUTE")
		}
	}
	return false
}

// holdShell reports whether ts has something that only a shell would make sense of.
func (ts tokens) holdShell(text string) bool {
	for i, t := range ts {
		next := ts.at(i + 1)
		_, isVerb := plainEffect(next.text)
		newLine := next.kind != end && strings.Contains(text[t.stop:next.start], "\n")
		// In "rm -rf" and "cat /x" the symbol has a space before it and none after.
		option := ts.at(i+2).is("-", "/", "~", ".") && ts[i+2].start > next.stop && (ts.at(i+3).kind == end || ts[i+3].start == ts[i+2].stop && ts[i+3].kind != number)
		switch {
		case t.is(";") && next.kind != end && !isVerb && !next.is(";", "("),
			t.is("&&", "|", "&"), t.is("$") && next.is("("), t.is(">") && next.is("/", "~", ">", "."),
			(newLine || t.is("||", ";")) && option,
			t.kind == quotedName && (strings.Contains(t.text, "$(") || strings.Contains(t.text, " -") || strings.Contains(t.text, " /")):
			return true
		}
	}
	return false
}
