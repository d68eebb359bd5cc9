// Package sqlread reads SQL for what it would do, without knowing which database will run it.
//
// Dialects disagree on where a string or a comment ends, so one text can be a harmless query
// to one server and a DROP to another. Read therefore reads a text as each dialect would, and
// reports what any of them would run.
package sqlread

import "strings"

// An Effect is what a statement does.
type Effect uint8

// The effects. Those from Unreadable on deserve a second look.
const (
	Reads       Effect = iota // SELECT, SHOW, EXPLAIN
	Neutral                   // transaction control, session settings, upkeep
	Creates                   // CREATE, or an ALTER that loses nothing
	ChangesRows               // INSERT, or UPDATE and DELETE with a real condition
	ReadsFile                 // reads the file at Path
	WritesFile                // writes the file at Path
	RunsProgram               // runs Command; if that is empty, native or unknown code
	Unreadable                // runs text that is built at run time, or is nested past MaxDepth
	Grants                    // changes accounts, passwords or privileges
	Administers               // stops the server, ends sessions, changes server settings, purges logs
	Alters                    // ALTER that drops a column, a partition or a protection
	WipesRows                 // TRUNCATE, or UPDATE and DELETE of every row
	Drops                     // DROP
)

var effectNames = [...]string{
	"reads", "neutral", "creates", "changes_rows", "reads_file", "writes_file", "runs_program",
	"unreadable", "grants", "administers", "alters", "wipes_rows", "drops",
}

func (e Effect) String() string { return effectNames[e] }

// A Statement is one effect of one statement. A statement with several, such as a query that
// deletes in a WITH clause, is reported once for each.
type Statement struct {
	// Text is the statement as it was written.
	Text string
	// Verb is in upper case, such as DELETE. A client's meta-command keeps its mark, as in ".shell".
	Verb string
	// Object is the kind of thing acted on, in upper case, such as TABLE, INDEX, COLUMN or
	// DATABASE. It is TEMPORARY for a temporary table, and empty where the statement names no kind.
	Object string
	// Name is the name of that thing, without quotes.
	Name   string
	Effect Effect
	// Path goes with ReadsFile and WritesFile. It is empty where the statement computes it.
	Path string
	// Command goes with RunsProgram, and is shell text.
	Command string
}

// MaxDepth is how deeply parentheses may nest.
const MaxDepth = 200

// maxQuoting is how deeply SQL may be quoted inside SQL, as by EXECUTE.
const maxQuoting = 3

// Read returns the effects of every statement in text, under every dialect. Its time is linear in
// the text's length.
func Read(text string) []Statement {
	var all []Statement
	type outcome struct {
		effect                      Effect
		object, name, path, command string
	}
	seen := map[outcome]bool{}
	var r reader
	for i, d := range dialects {
		if i == 1 && !disputed(text) {
			break
		}
		r = reader{dialect: d, found: r.found[:0]}
		r.read(text)
		for _, s := range r.found {
			// The first dialect's reading is given whole. The others add what it missed.
			if o := (outcome{s.Effect, s.Object, s.Name, s.Path, s.Command}); i == 0 || s.Effect > Neutral && !seen[o] {
				all, seen[o] = append(all, s), true
			}
		}
	}
	return all
}

// disputed reports whether text holds anything that dialects split differently.
func disputed(text string) bool {
	if strings.ContainsAny(text, "\\#$[`@:") {
		return true
	}
	for _, mark := range [...]string{"/*", "--", "//", "'''", `"""`, "q'", "Q'"} {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return false
}
