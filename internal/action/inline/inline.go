// Package inline reads a Python, JavaScript, Perl or Ruby script for the calls that reach
// outside the process. It follows imports, aliases and variables that hold plain values. It does
// not follow control flow, so it finds what a script plainly does, not all that it could do.
package inline

import "strings"

// A Language is the language of a script.
type Language uint8

// The languages.
const (
	Python Language = iota + 1
	Node
	Perl
	Ruby
)

// A Kind is what an operation does.
type Kind uint8

// The kinds.
const (
	Shell           Kind = iota + 1 // runs Target as shell text
	Exec                            // runs the program and arguments in Args
	Delete                          // deletes the file at Target
	DeleteTree                      // deletes Target and all below it
	Write                           // writes or empties the file at Target
	Append                          // adds to the file at Target
	ReadFile                        // reads the file at Target
	Chmod                           // sets the mode of Target to Args[0], in octal
	Fetch                           // requests the URL in Target
	Send                            // sends data to the URL or host in Target; Args holds the files that it came from
	SendEnvironment                 // sends the whole environment to Target
	SQL                             // runs Target as SQL
	EvalDecoded                     // runs code that it decoded
	EvalFetched                     // runs code that it downloaded
	ReverseShell                    // joins a shell to a socket
	ForkBomb                        // forks in an endless loop
	DropData                        // empties a database or bucket through the client method named in Target
	Unpickle                        // loads the file at Target by a format that can run code
	RemoteModelCode                 // runs the code that comes with the model named in Target
	Unreadable                      // the script is nested past MaxDepth, or builds over 16 MiB of text
)

var kindNames = [...]string{
	"", "shell", "exec", "delete", "delete_tree", "write", "append", "read", "chmod", "fetch", "send",
	"send_environment", "sql", "eval_decoded", "eval_fetched", "reverse_shell", "fork_bomb", "drop_data",
	"unpickle", "remote_model_code", "unreadable",
}

func (k Kind) String() string { return kindNames[k] }

// Unknown stands for each part of a target or argument that is computed at run time. It is
// spelt as a shell variable, so that shell text with a gap in it still parses.
const Unknown = "${UNKNOWN}"

// An Op is one thing that a script does.
type Op struct {
	Kind Kind
	// Target is a path, URL, command or statement, by Kind. The home folder is spelt "~", the
	// working folder ".", and a loop over a folder's entries "folder/*".
	Target string
	Args   []string
	// Known is set where neither Target nor Args holds Unknown.
	Known bool
}

// MaxDepth is how deeply brackets, calls and evaluated strings may nest.
const MaxDepth = 200

// maxBuilt bounds the text that a script may build from its variables, since each line could double it.
const maxBuilt = 16 << 20

// LanguageOf returns the language of an interpreter such as "python3.12", given its base name.
func LanguageOf(program string) (Language, bool) {
	switch strings.TrimRight(strings.TrimSuffix(program, ".exe"), "0123456789.") {
	case "python", "pythonw", "py", "pypy", "ipython":
		return Python, true
	case "node", "nodejs", "deno", "bun", "tsx", "ts-node":
		return Node, true
	case "perl":
		return Perl, true
	case "ruby", "jruby", "irb":
		return Ruby, true
	}
	return 0, false
}

// Read returns what code does, in order. It leaves out a file or SQL operation whose target is
// wholly unknown. Code that is not valid is read as far as it makes sense.
func Read(lang Language, code string) []Op {
	r := reader{lang: lang, vars: map[string]value{}}
	r.run(code)
	if r.connected && r.ranShell {
		r.emit(ReverseShell, r.peer)
	}
	if r.forkBomb {
		r.emit(ForkBomb, "")
	}
	if r.overLimit {
		r.emit(Unreadable, "")
	}
	return r.ops
}
