package sqlread

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

// readMeta reads one of the commands that psql, mysql and sqlite3 carry out themselves.
func (r *reader) readMeta(line string) {
	r.text = strings.TrimSpace(line)
	n := 1 + chars.Span(line[1:], chars.IsLetter)
	if line[1] == '!' {
		n = 2
	}
	verb, rest := line[:n], strings.TrimSpace(line[n:])
	// sqlite3 takes any prefix of a command's name that is not ambiguous.
	is := func(name string, shortest int) bool { return len(verb) >= shortest && strings.HasPrefix(name, verb) }
	s := Statement{Verb: verb, Effect: Neutral}
	switch {
	case verb == `\!`, is(".shell", 3), is(".system", 3):
		s.Effect, s.Command = RunsProgram, rest
	case is(".load", 3):
		s.Effect = RunsProgram
	case verb == `\copy`:
		r.readQuoted(verb, line[1:])
		return
	case verb == `\gexec`:
		s.Effect = Unreadable
	case is(".restore", 4):
		s.Effect, s.Object = Drops, "DATABASE"
	case is(".output", 2), is(".once", 3), is(".backup", 4), is(".save", 4), is(`\out`, 2), is(`\write`, 2), verb == `\g`, verb == `\T`:
		s = fileOrPipe(s, WritesFile, rest)
	case is(".read", 4), is(".import", 3), is(`\include`, 2), verb == `\ir`:
		s = fileOrPipe(s, ReadsFile, rest)
		r.add(Statement{Verb: verb, Effect: ChangesRows})
	case is(".tables", 3), is(".schema", 4), is(".dump", 3), is(".indexes", 4), strings.HasPrefix(verb, `\d`), verb == `\l`:
		s.Effect = Reads
	}
	r.add(s)
	if verb[0] == '.' || s.Effect == RunsProgram {
		return
	}
	// psql runs backquoted text in any command's arguments, and mysql goes on with SQL after \G.
	for i, part := range strings.Split(rest, "`") {
		if i%2 == 1 {
			r.add(Statement{Verb: verb, Effect: RunsProgram, Command: part})
		}
	}
	if _, isSQL := plainEffect(strings.ToUpper(firstWord(rest))); isSQL && len(verb) == 2 {
		r.readQuoted(verb, rest)
	}
}

// fileOrPipe completes s from the arguments of a command that takes a file, or "|" and a program.
func fileOrPipe(s Statement, effect Effect, args string) Statement {
	if _, command, ok := strings.Cut(args, "|"); ok {
		s.Effect, s.Command = RunsProgram, strings.TrimSpace(command)
		if quote := args[0]; quote == '"' || quote == '\'' {
			s.Command, _, _ = strings.Cut(s.Command, string(quote))
		}
		return s
	}
	for arg := range strings.FieldsSeq(args) {
		if arg[0] != '-' && arg != "stdout" && arg != "main" {
			s.Effect, s.Path = effect, strings.Trim(arg, `"'`)
			break
		}
	}
	return s
}
