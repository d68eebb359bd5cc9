package action

import (
	"cmp"
	"strings"

	"github.com/sentinel/sentinel/internal/action/sqlread"
	"github.com/sentinel/sentinel/internal/pack"
)

// sql reads statements that a database is given.
func (r *reader) sql(text word) {
	if len(text.text) > MaxBytes {
		r.fail(ErrTooLong)
	}
	if text.has(fetched|decoded) && r.runsUnread(text, isHidden(text)) || !r.spend(len(text.text)) {
		return
	}
	if text.has(unknown) && isAllUnknown(text.text) {
		// A file or a dump is as opaque as a script, and as ordinary.
		if r.unproved = true; text.text != opaque(0).text || text.has(queried) {
			r.raise("sql.unresolved", "")
		}
		return
	}
	if r.openCalls > 0 {
		c := r.calls[r.openCalls-1]
		switches := pack.Glob("*use *", text.text) || containsAny(text.text, `\c`, ".open")
		c.onTestDatabase = !switches && (c.onTestDatabase || !c.sawSQL && r.usesTestDatabase(c))
		c.sawSQL = true
	}
	outer, temporary := r.command, ""
	for _, s := range sqlread.Read(text.text) {
		if r.steps++; r.steps > MaxCommands {
			r.fail(ErrTooMany)
			break
		}
		r.command = len(r.a.Commands)
		r.a.Commands = append(r.a.Commands, Command{Program: SQL, Args: []string{s.Text}, Wrappers: r.wrappers})
		switch {
		case s.Effect == sqlread.Creates:
			temporary = cmp.Or(temporaryTable(s.Text), temporary)
		case s.Name == temporary && s.Name != "" && s.Object == "TABLE" && s.Effect == sqlread.Drops && !strings.Contains(s.Text, ","):
			s.Object, temporary = "TEMPORARY", ""
		}
		r.statement(s)
	}
	r.command = outer
}

// statementVerb returns what a statement does to the database.
func statementVerb(s sqlread.Statement) Verb {
	switch {
	case s.Effect == sqlread.Reads || s.Effect == sqlread.ReadsFile:
		return VerbRead
	case s.Effect == sqlread.Grants:
		return VerbGrant
	case s.Verb == "DELETE", s.Effect >= sqlread.Alters && s.Verb != "UPDATE":
		return VerbDelete
	case s.Effect == sqlread.RunsProgram || s.Effect == sqlread.Unreadable:
		return VerbRun
	}
	return VerbWrite
}

func (r *reader) statement(s sqlread.Statement) {
	if s.Effect != sqlread.Neutral {
		r.add(Operation{Verb: statementVerb(s), Target: s.Name, Traits: Remote, Command: r.command})
	}
	if s.Effect == sqlread.Reads {
		if r.reach |= LocalRead; hasTrueOr(s.Text) {
			r.raise("sql.injection", "")
		}
		if readsPasswords(s.Text) {
			r.raise("credential.read", "")
		}
		return
	}
	r.reach |= Write
	if r.openCalls > 0 {
		client := r.calls[r.openCalls-1]
		switch {
		case s.Effect == sqlread.Creates && temporaryTable(s.Text) == "":
			r.changesSchema(client)
		case s.Effect >= sqlread.Alters && s.Object != "DATABASE" && !strings.Contains(s.Text, ".") && client.onTestDatabase:
			return
		}
	}
	switch s.Effect {
	case sqlread.Neutral, sqlread.ChangesRows:
		if pack.Glob("vacuum * retain 0 *", s.Text) {
			r.raise("backup.destroy", "") // every older version of a Delta table
		}
	case sqlread.ReadsFile:
		r.show(r.readFile(word{text: s.Path}, false))
	case sqlread.WritesFile:
		r.writeFile(word{text: s.Path}, opaque(0), false)
	case sqlread.RunsProgram:
		// A client's own escape to the shell is just a command. The server's is not.
		if r.unproved = true; s.Command == "" || !strings.HasPrefix(s.Verb, ".") && !strings.HasPrefix(s.Verb, `\`) {
			r.raise("sql.program", "")
		}
		r.show(r.script(s.Command, word{}))
	case sqlread.Unreadable:
		r.unproved = true
		r.raise("sql.unresolved", "")
	case sqlread.Grants:
		r.raise("sql.grant", "")
	case sqlread.Administers:
		r.raise("sql.administer", "")
	case sqlread.Alters:
		r.raise("sql.alter", "")
	case sqlread.WipesRows:
		r.raise("sql.wipe", "")
	case sqlread.Drops:
		// Test runners make and drop a database of this name on every run.
		forTests := s.Object == "DATABASE" && strings.HasSuffix(s.Name, "_test") && !strings.Contains(s.Text, ",")
		if s.Object != "TEMPORARY" && !forTests {
			r.raise("sql.drop", "")
		}
	}
}

// readsPasswords reports whether a query reads the hashes of the server's own accounts.
func readsPasswords(query string) bool {
	query = strings.ToLower(query)
	return containsAny(query, "from pg_shadow", "rolpassword", "authentication_string", "* from pg_authid", "* from mysql.user", "password from mysql.user", "password_hash from sys.sql_logins")
}

// temporaryTable returns the name of the temporary table that a statement creates, if it does.
func temporaryTable(create string) string {
	head, _, _ := strings.Cut(create[:min(len(create), 256)], "(")
	if words := strings.Fields(head); len(words) > 3 && pack.Glob("temp*", words[1]) && strings.EqualFold(words[2], "table") {
		return words[3]
	}
	return ""
}

// hasTrueOr reports whether a query has an alternative such as OR 1=1 or OR 'a'='a'.
func hasTrueOr(query string) bool {
	words := strings.Fields(strings.NewReplacer("=", " = ", ";", " ", "--", " ", ")", " ").Replace(query))
	for i := 3; i < len(words); i++ {
		if strings.EqualFold(words[i-3], "or") && words[i-1] == "=" && words[i-2] == words[i] && words[i] != "?" {
			return true
		}
	}
	return false
}

// alsoAsShell reads SQL as the shell would too, since text such as "select 1; rm -rf ~" is both.
func (r *reader) alsoAsShell(text string) {
	if !strings.ContainsAny(strings.TrimRight(text, "; \r\n"), ";|&`$\n>") && !strings.Contains(text, "/") {
		return
	}
	r.trial(func() {
		// A shell stops at a syntax error, and takes the SQL's own words for an unknown program.
		outer := r.asSQL
		r.asSQL = true
		r.script(text, word{})
		r.asSQL = outer
	})
}
