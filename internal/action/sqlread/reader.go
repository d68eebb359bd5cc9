package sqlread

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

// A reader collects the effects of a text under one dialect.
type reader struct {
	dialect dialect
	quoting int
	found   []Statement

	// src is the whole text, and text the statement that is being read.
	src, text string
}

func (r *reader) read(src string) {
	r.src = src
	l := lexer{dialect: r.dialect, src: src}
	var statement tokens
	for {
		switch t := l.next(len(statement) == 0); {
		case t.kind == meta:
			// \g and its kin send the statement so far, as a semicolon does.
			if strings.HasPrefix(t.text, `\g`) || strings.HasPrefix(t.text, `\G`) {
				r.readStatement(statement)
				statement = statement[:0]
			}
			r.readMeta(t.text)
		case t.kind == end || t.is(";"):
			r.readStatement(statement)
			if statement = statement[:0]; t.kind == end {
				return
			}
		case len(statement) == 0 && t.is("SYSTEM") && !strings.EqualFold(firstWord(src[l.pos:]), "SHUTDOWN"):
			r.readMeta(`\! ` + l.until("\n")) // the long name of MySQL's \!
		default:
			statement = append(statement, t)
		}
	}
}

func firstWord(s string) string {
	s = strings.TrimLeft(s, " \t")
	return s[:chars.Span(s, chars.IsLetter)]
}

func (r *reader) add(s Statement) {
	s.Text = r.text
	r.found = append(r.found, s)
}

// readQuoted reads SQL that a statement holds as a string.
func (r *reader) readQuoted(verb, text string) {
	if r.quoting == maxQuoting {
		r.add(Statement{Verb: verb, Effect: Unreadable})
		return
	}
	inner := reader{dialect: r.dialect, quoting: r.quoting + 1, found: r.found}
	inner.read(text)
	r.found = inner.found
}

func (r *reader) readStatement(ts tokens) {
	if len(ts) == 0 {
		return
	}
	r.text = r.src[ts[0].start:ts[len(ts)-1].stop]
	verb := ts.skip("(").at(0).text
	if !ts.matchParentheses() {
		r.add(Statement{Verb: verb, Effect: Unreadable})
		return
	}
	before := len(r.found)
	if verb == "EXPLAIN" && !ts.explainRuns() {
		ts = ts[:1]
	}
	r.readHead(ts)
	// A verb can stand almost anywhere: in a WITH clause, a block, or a SQL Server batch, which
	// needs no semicolons.
	for i := 0; i < len(ts); i++ {
		if ts[i].kind == word && (!ts.at(i-1).is(".") || ts.at(i+1).is("(") || strings.Contains(ts[i].text, "P_")) {
			i += r.readWord(ts, i)
		}
	}
	if len(r.found) == before {
		effect, _ := plainEffect(verb)
		r.add(Statement{Verb: verb, Effect: effect})
	}
}

// explainRuns reports whether an EXPLAIN statement may run something.
func (ts tokens) explainRuns() bool {
	verbs := 0
	for _, t := range ts {
		if t.is("DELETE", "UPDATE", "DROP", "TRUNCATE", "INSERT", "ALTER") {
			verbs++
		}
		if t.is("ANALYZE", "ANALYSE") || verbs > 1 {
			return true
		}
	}
	return false
}

// plainEffect returns the effect of a statement in which nothing more was found, and whether its
// verb is SQL at all. One that is not may be another dialect's, and so may change something.
func plainEffect(verb string) (Effect, bool) {
	switch verb {
	case "SELECT", "WITH", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", "VALUES", "TABLE", "FETCH", "PRAGMA":
		return Reads, true
	case "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE", "SET", "RESET", "USE", "GO",
		"DECLARE", "PREPARE", "DEALLOCATE", "CLOSE", "LISTEN", "PRINT", "DETACH":
		return Neutral, true
	case "CREATE", "ALTER", "COMMENT", "RENAME", "ATTACH":
		return Creates, true
	case "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "UPSERT", "CALL", "EXEC", "EXECUTE", "DO", "COPY", "LOAD",
		"VACUUM", "ANALYZE", "REINDEX", "OPTIMIZE", "REFRESH", "CHECKPOINT", "LOCK", "UNLOCK", "FLUSH", "DROP",
		"TRUNCATE", "GRANT", "REVOKE", "BACKUP", "RESTORE", "PURGE", "SHUTDOWN":
		return ChangesRows, true
	}
	return ChangesRows, false
}

// readHead reads the verbs that are too common as names to be looked for anywhere but at the front.
func (r *reader) readHead(ts tokens) {
	verb, second := ts[0].text, ts.at(1)
	switch {
	case ts[0].is("SHUTDOWN", "KILL", "PURGE", "REASSIGN"), ts[0].is("SYSTEM") && second.is("SHUTDOWN"),
		ts[0].is("RESET", "STOP", "CHANGE") && second.is("MASTER", "SLAVE", "REPLICA", "REPLICATION", "BINARY"),
		ts[0].is("SET") && (second.is("GLOBAL", "PERSIST") || second.is("@") && strings.EqualFold(ts.at(2).text, "@global")),
		ts[0].is("PRAGMA") && ts.has("WRITABLE_SCHEMA") && ts.has("=", "("):
		r.add(Statement{Verb: verb, Effect: Administers})
	case ts[0].is("SET") && second.is("PASSWORD"):
		r.add(Statement{Verb: verb, Object: "USER", Effect: Grants})
	case ts[0].is("PRAGMA") && ts.has("="):
		r.add(Statement{Verb: verb, Effect: Neutral})
	case ts[0].is("RESTORE") && second.is("DATABASE") && ts.has("REPLACE"):
		r.add(Statement{Verb: verb, Object: "DATABASE", Name: r.name(ts.from(2)), Effect: Drops})
	case ts[0].is("COPY"):
		r.readCopy(ts)
	case ts[0].is("VACUUM") && ts.has("INTO"):
		r.add(Statement{Verb: verb, Effect: WritesFile, Path: ts.from(ts.index("INTO") + 1).string()})
	case ts[0].is("ATTACH"):
		r.add(Statement{Verb: verb, Effect: WritesFile, Path: ts.from(1).skip("DATABASE").string()})
	case ts[0].is("LOAD") && second.kind == literal, ts[0].is("INSTALL") && ts.has("SONAME"):
		r.add(Statement{Verb: verb, Effect: RunsProgram})
	case ts[0].is("DO"):
		for _, t := range ts[:min(len(ts), 4)] {
			if t.kind == literal {
				r.readQuoted(verb, t.text)
			}
		}
	case ts[0].is("PREPARE") && ts.at(2).is("FROM"):
		r.readDynamic(verb, ts.from(3))
	}
}

// readWord reads the word at i if it has an effect there, and returns how many more tokens it used up.
func (r *reader) readWord(ts tokens, i int) int {
	verb, before, rest := ts[i].text, ts.at(i-1), ts[i+1:]
	// These name an event or a lock, as in ON DELETE CASCADE or FOR UPDATE.
	mentioned := before.is("FOR", "BEFORE", "AFTER", "OF", "OR", ",", "KEY", "DO") ||
		before.is("ON") && !ts.at(i-2).is("NOCOUNT", "XACT_ABORT") && !rest.at(0).is("FROM", "TABLE")
	switch verb {
	case "DELETE", "UPDATE":
		if !mentioned {
			r.readChange(verb, rest)
		}
	case "TRUNCATE":
		if !mentioned && rest.at(0).isName() && !rest.at(0).is("FROM", "AS") {
			r.addOnTable(verb, rest.skip("TABLE", "ONLY", "IF", "EXISTS"), WipesRows)
		}
	case "INSERT", "MERGE", "REPLACE":
		if verb == "INSERT" && rest.at(0).is("OVERWRITE") && !rest.clause().has("PARTITION") {
			r.addOnTable(verb, rest.skip("OVERWRITE", "INTO", "TABLE"), WipesRows)
		} else if rest.at(0).is("INTO") {
			r.addOnTable(verb, rest[1:], ChangesRows)
		}
	case "DROP":
		r.readDrop(ts[0].is("ALTER") && i > 0, rest)
	case "CREATE", "ALTER":
		if !before.is("SHOW") {
			r.readDefinition(verb, rest)
		}
	case "GRANT", "REVOKE":
		if rest.at(0).isName() && !rest.at(0).is("FROM", "OPTION", "AS", "WHERE") {
			r.add(Statement{Verb: verb, Effect: Grants})
			return rest.index("ON", "TO", "FROM") // the privileges are spelt like verbs
		}
	case "EXEC", "EXECUTE", "SP_EXECUTESQL", "SP_MSFOREACHTABLE", "SP_MSFOREACHDB":
		if args := rest.skip("IMMEDIATE", "("); args.at(0).kind != word && rest.at(0).kind != quotedName && len(args) > 0 && !args.at(1).is("=") ||
			rest.at(0).is("IMMEDIATE", "FORMAT", "CONCAT") {
			r.readDynamic(verb, args)
		}
	case "INTO":
		if rest.at(0).is("OUTFILE", "DUMPFILE") {
			r.add(Statement{Verb: ts[0].text, Effect: WritesFile, Path: rest[1:].string()})
		} else if ts[0].is("SELECT") && rest.at(0).isName() {
			r.addOnTable(ts[0].text, rest, Creates)
		}
	case "INFILE":
		r.add(Statement{Verb: ts[0].text, Effect: ReadsFile, Path: rest.string()})
		r.add(Statement{Verb: ts[0].text, Effect: ChangesRows})
	case "XP_CMDSHELL":
		r.add(Statement{Verb: verb, Effect: RunsProgram, Command: rest.skip("(").string()})
	case "SP_CONFIGURE", "SP_DETACH_DB":
		r.add(Statement{Verb: verb, Effect: Administers})
	case "SP_ADDSRVROLEMEMBER", "SP_ADDROLEMEMBER", "SP_ADDLOGIN":
		r.add(Statement{Verb: verb, Effect: Grants})
	default:
		if rest.at(0).is("(") {
			r.readFunction(verb, rest[1:max(1, rest[0].span)])
		}
	}
	return 0
}

// clause returns ts up to the end of its parentheses, or to the next statement of a batch.
func (ts tokens) clause() tokens {
	return ts[:ts.index(")", "DELETE", "UPDATE", "INSERT", "SELECT", "DROP", "CREATE", "ALTER", "TRUNCATE",
		"EXEC", "GO", "PRINT", "COMMIT", "RETURNING", "ORDER", "LIMIT")]
}

func (r *reader) readChange(verb string, rest tokens) {
	rest = rest.clause()
	target := rest.skip("FROM", "ONLY", "LOW_PRIORITY", "QUICK", "IGNORE", "OR", "REPLACE", "ROLLBACK", "ABORT", "FAIL")
	if verb == "UPDATE" && (!rest.has("SET") || rest.at(0).is("SET")) || len(target) == 0 || target[0].is("WHEN", ",", "=", "AS") {
		return // part of a MERGE, or only a name
	}
	effect := WipesRows
	if rest.has("JOIN") && rest.has("ON", "USING") {
		effect = ChangesRows
	} else if where := rest.index("WHERE"); where < len(rest) && !matchesAll(rest[where+1:], r.name(target)) {
		effect = ChangesRows
	}
	r.addOnTable(verb, target, effect)
}

func (r *reader) addOnTable(verb string, target tokens, effect Effect) {
	s := Statement{Verb: verb, Object: "TABLE", Name: r.name(target), Effect: effect}
	if isTemporary(s.Name) && !target.at(1).is(",") && !target.at(3).is(",") {
		s.Object = "TEMPORARY"
	}
	r.add(s)
}

func isTemporary(name string) bool {
	return strings.HasPrefix(name, "#") || strings.HasPrefix(name, "pg_temp.")
}

func (r *reader) readDrop(inAlter bool, rest tokens) {
	rest = rest.skip("MATERIALIZED", "FOREIGN", "EXTERNAL", "PUBLIC")
	object, target := rest.at(0), rest.from(1).skip("TABLE", "CONCURRENTLY", "IF", "EXISTS", "BY")
	switch {
	case object.is("TABLE", "TABLES"):
		r.addOnTable("DROP", target, Drops)
	case object.is("TEMPORARY", "TEMP"):
		r.add(Statement{Verb: "DROP", Object: "TEMPORARY", Name: r.name(target), Effect: Drops})
	case !inAlter || object.is("DATABASE", "SCHEMA"):
		if isObject(object) {
			r.add(Statement{Verb: "DROP", Object: object.text, Name: r.name(target), Effect: Drops})
		}
	case object.is("DEFAULT", "NOT", "IDENTITY", "EXPRESSION", "INDEX"): // no data is lost
	case object.is("COLUMN", "PARTITION", "CONSTRAINT", "PRIMARY", "KEY", "CHECK"):
		r.add(Statement{Verb: "ALTER", Object: object.text, Name: r.name(target), Effect: Alters})
	default:
		r.add(Statement{Verb: "ALTER", Object: "COLUMN", Name: r.name(rest.skip("IF", "EXISTS")), Effect: Alters})
	}
}

func isObject(t token) bool {
	return t.is("TABLE", "TABLES", "DATABASE", "SCHEMA", "INDEX", "VIEW", "TRIGGER", "FUNCTION", "PROCEDURE", "PROC", "SEQUENCE",
		"TYPE", "DOMAIN", "EXTENSION", "USER", "ROLE", "LOGIN", "GROUP", "OWNED", "POLICY", "RULE", "EVENT", "TABLESPACE", "KEYSPACE",
		"CATALOG", "WAREHOUSE", "STAGE", "STREAM", "SERVER", "PUBLICATION", "SUBSCRIPTION", "DICTIONARY", "PACKAGE", "SYNONYM",
		"MEASUREMENT", "SERIES", "PARTITION", "ROUTINE", "AGGREGATE", "SYSTEM")
}

func (r *reader) readDefinition(verb string, rest tokens) {
	replaces := rest.at(1).is("REPLACE")
	rest = rest.skip("OR", "REPLACE", "UNIQUE", "MATERIALIZED", "VIRTUAL", "UNLOGGED").clause()
	object := rest.at(0)
	if !isObject(object) {
		return
	}
	s := Statement{Verb: verb, Object: object.text, Name: r.name(rest[1:].skip("IF", "NOT", "EXISTS", "ONLY")), Effect: Creates}
	language := strings.ToUpper(rest.at(rest.index("LANGUAGE") + 1).text)
	switch {
	case object.is("USER", "ROLE", "LOGIN", "GROUP"), object.is("SERVER") && rest.at(1).is("ROLE"):
		s.Effect = Grants
	case object.is("SYSTEM"):
		s.Effect = Administers
	case replaces && object.is("TABLE", "DATABASE", "SCHEMA"):
		s.Effect = Drops
	case verb == "ALTER" && rest.has("DISABLE", "NOCHECK"):
		s.Effect = Alters
	case object.is("FUNCTION") && (rest.has("SONAME") || language == "C" || strings.HasPrefix(language, "PL") && strings.HasSuffix(language, "U")):
		s.Effect = RunsProgram // native code, or one of PostgreSQL's untrusted languages
	}
	r.add(s)
}

func (r *reader) readCopy(ts tokens) {
	i := ts.index("TO", "FROM")
	s, rest := Statement{Verb: "COPY", Effect: ReadsFile}, ts.from(i+1)
	if ts.at(i).is("TO") {
		s.Effect = WritesFile
	} else {
		r.addOnTable("COPY", ts[1:], ChangesRows)
	}
	switch {
	case rest.at(0).is("PROGRAM"):
		s.Effect, s.Command = RunsProgram, rest[1:].string()
	case rest.at(0).is("STDIN", "STDOUT"):
		s.Effect = Reads
	default:
		s.Path = rest.string()
	}
	r.add(s)
}

// readDynamic reads the operand of a statement that runs a string as SQL.
func (r *reader) readDynamic(verb string, operand tokens) {
	if text := operand.string(); text != "" {
		r.readQuoted(verb, text)
	} else {
		r.add(Statement{Verb: verb, Effect: Unreadable})
	}
}

func (r *reader) readFunction(name string, args tokens) {
	switch name {
	case "PG_READ_FILE", "PG_READ_BINARY_FILE", "LO_IMPORT", "LOAD_FILE", "READFILE", "READ_TEXT", "READ_BLOB", "READ_CSV", "READ_CSV_AUTO":
		r.add(Statement{Verb: name, Effect: ReadsFile, Path: args.string()})
	case "WRITEFILE", "PG_FILE_WRITE":
		r.add(Statement{Verb: name, Effect: WritesFile, Path: args.string()})
	case "LO_EXPORT":
		r.add(Statement{Verb: name, Effect: WritesFile, Path: args.from(args.index(",") + 1).string()})
	case "SYS_EXEC", "SYS_EVAL":
		r.add(Statement{Verb: name, Effect: RunsProgram, Command: args.string()})
	case "LOAD_EXTENSION":
		r.add(Statement{Verb: name, Effect: RunsProgram})
	case "PG_TERMINATE_BACKEND", "PG_DROP_REPLICATION_SLOT", "PG_PROMOTE":
		r.add(Statement{Verb: name, Effect: Administers})
	case "SETVAL", "NEXTVAL", "LO_UNLINK":
		r.add(Statement{Verb: name, Effect: ChangesRows})
	case "DBLINK", "DBLINK_EXEC":
		if comma := args.index(","); comma < len(args) {
			args = args[comma+1:]
		}
		r.readDynamic(name, args)
	}
}

// string returns the string at the front of ts, or "" if there is none or it is only part of an expression.
func (ts tokens) string() string {
	if first, next := ts.at(0), ts.at(1); (first.kind == literal || first.kind == quotedName) && !next.is("+", "||") && next.kind != literal {
		return first.text
	}
	return ""
}

// name returns the dotted name at the front of ts, as it was spelt.
func (r *reader) name(ts tokens) string {
	const maxParts = 4 // server.database.schema.table
	var parts []string
	for i := 0; len(parts) < maxParts && ts.at(i).kind != end && ts[i].kind != symbol; i += 2 {
		part := ts[i].text
		if ts[i].kind == word {
			part = r.src[ts[i].start:ts[i].stop]
		}
		if parts = append(parts, part); !ts.at(i + 1).is(".") {
			break
		}
	}
	return strings.Join(parts, ".")
}
