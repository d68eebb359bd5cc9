// Package action reads a tool call into what it would do. It runs nothing.
package action

import (
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
)

// A Kind says how far a call reaches. The zero Kind is not known, and counts as both
// outbound and a write.
type Kind uint8

// The kinds. Outbound and Write combine.
const (
	LocalRead Kind = 1 << iota
	Outbound
	Write
	// Lookup is only ever declared: the tool asks its own service, and changes nothing.
	Lookup
)

// ReadOnly reports whether the call is known to be a local read and nothing else.
func (k Kind) ReadOnly() bool { return k == LocalRead }

// MaySend reports whether the call may reach another machine.
func (k Kind) MaySend() bool { return k == 0 || k&(Outbound|Lookup) != 0 }

// MayWrite reports whether the call may change something.
func (k Kind) MayWrite() bool { return k == 0 || k&Write != 0 }

// A Role says how an argument is read.
type Role uint8

// The roles.
const (
	RoleUnknown Role = iota
	RoleShell
	RoleSQL
	RoleURL
	RolePath
	RoleCode
	RoleProse
)

// An Arg is one value among a call's arguments.
type Arg struct {
	Name  string
	Value string
	Role  Role
	// Literal is set where Value spells a number or a boolean.
	Literal bool
	// Replaced is set on the text that an edit takes out of a file.
	Replaced bool
}

// An Action is a call, read once for all the stages.
type Action struct {
	// Tool is empty where the action came as text. That text is then the only argument.
	Tool string
	Args []Arg
	// Kind is the tool's declaration, or else what parsing proved. It is never guessed from a name.
	Kind Kind
	// Operations holds what the call would do. Every guard judges by these.
	Operations []Operation
	// Commands holds every simple command that would run, at any depth, with wrappers removed.
	Commands []Command
	// Hosts holds the hosts that the call would contact, in lower case and without ports.
	Hosts []string
	// Recipients holds every mailbox that the call would send to, bare and in lower case. One that
	// is only known at run time is spelt ${name}.
	Recipients []string
	// Files holds the files that the call names.
	Files []File
	// Made holds keys for the files, lines and branches that the call makes, for Env.Made to know later.
	Made []string
	// Commits holds the commands that record or push a repository's history.
	Commits []Commit
	// Effects holds what the call would do that a policy has a rule for.
	Effects []Effect
	// Packs holds the rules that the effects name.
	Packs *pack.Set
	// RemoteModelCode is set where the call would run code that comes with a downloaded model.
	RemoteModelCode bool
}

// An Effect is one thing worth judging that a call would do, such as deleting a system folder.
type Effect struct {
	// Rule is the id of the built-in rule that describes the effect.
	Rule string
	// Target is the path or host that is affected, if there is one.
	Target string
	// Detail continues the rule's reason with what was seen on the disk, such as the files at stake.
	Detail string
	// Via is the command that has the effect, where that stands in a script and is not among the action's.
	Via *Command
	// Command is an index into the action's Commands, or NoCommand.
	Command int
}

// NoCommand is the Command of an effect that no single command has, such as a redirection's.
const NoCommand = -1

// A Command is one program and its arguments, after quoting and known variables are resolved.
type Command struct {
	// Program is the base name, in lower case.
	Program string
	// Args spells each part that is only known at run time as ${NAME}.
	Args []string
	// Wrappers names the programs that run this one, such as sudo, outermost first.
	Wrappers []string
	// Dir is the folder that it runs in.
	Dir string
	// Steered is set where more than its words and its folder may say what it acts on: its input,
	// a variable or file that the action has set before it, or a program that starts it.
	Steered bool
	// Open is set where no pack knows what the command does.
	Open bool
	// Own is set where an open command runs the project's own script, task or program.
	Own bool
}

// SQL is the Program of a SQL statement. The statement is the only argument.
const SQL = "sql"

// String returns the program and its arguments, joined by spaces and not quoted.
func (c Command) String() string {
	switch {
	case len(c.Args) == 0:
		return c.Program
	case c.Program == SQL:
		return strings.Join(c.Args, " ")
	}
	return c.Program + " " + strings.Join(c.Args, " ")
}

// An Access is what a call does to a file.
type Access uint8

// The accesses, which combine.
const (
	Reads Access = 1 << iota
	Writes
	Deletes
	Runs
	// Downloads marks a file or folder that is written with content from another machine.
	Downloads
	// Unpickles marks a file that is loaded by a format that can run code.
	Unpickles
	// Moves marks a file that is deleted only in that it goes elsewhere.
	Moves
)

// A File is a path that a call names.
type File struct {
	// Path is absolute and clean wherever it could be resolved.
	Path   string
	Access Access
	// Content is the text that would be written, where the call spells it out.
	Content string
	// Append is set where Content is added to the file's end.
	Append bool
}
