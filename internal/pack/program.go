package pack

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Program is what is known of one program, or of several that take the same arguments.
type Program struct {
	Names []string
	Syntax
	// Console is set where each line of standard input counts as further arguments.
	Console bool
	// Cases are tried in order.
	Cases    []Case
	Examples []Example
}

// A Case says what a program does when its arguments match a pattern.
type Case struct {
	Pattern
	Outcomes []Outcome
	// Continues is set where later cases are tried even if this one matches.
	Continues bool
	// Harmless is set where the outcomes only say how far the program reaches.
	Harmless bool
	line     int
}

// An Example is an action that the built-in rules must stop, or must allow without the classifier.
type Example struct {
	Action string
	Stop   bool
	File   string
	Line   int
}

// An Outcome is one thing that a program does.
type Outcome struct {
	Verb Verb
	// Name goes with Raise, As and Native.
	Name string
	// Does goes with the verb Does.
	Does Operation
	// Of selects the arguments that the verb applies to.
	Of []Selector
}

// A Verb is the kind of an outcome. docs/packs.md says what each means.
type Verb uint8

// The verbs. Those up to OK say how far a program reaches, those from As to Native take a name,
// and those from Read on take selectors.
const (
	Reads Verb = iota
	Fetches
	Writes
	OK
	Open
	Task
	Interactive
	Quiet
	Decodes
	PrintsSecret
	PrintsEnvironment
	PrintsPrivate
	Raise
	As
	Native
	Read
	ReadTree
	List
	Search
	Write
	Append
	Edit
	Delete
	DeleteTree
	Own
	Copy
	Move
	Upload
	Download
	Mount
	Serve
	Unpickle
	Script
	Run
	Shell
	RemoteRun
	RemoteShell
	SQL
	URL
	Host
	Send
	Chdir
	Mail
	Does
)

var verbNames = [...]string{
	"reads", "fetches", "writes", "ok", "open", "task", "interactive", "quiet", "decodes", "prints-secret", "prints-environment", "prints-private",
	"", "as", "native",
	"read", "read-tree", "list", "search", "write", "append", "edit", "delete", "delete-tree", "own",
	"copy", "move", "upload", "download", "mount", "serve", "unpickle", "script", "run", "shell", "remote-run", "remote-shell",
	"sql", "url", "host", "send", "chdir", "mail", "does",
}

func parseProgram(e *entry) (*Program, error) {
	p := &Program{Names: strings.Fields(e.heading)}
	for n, line := range e.lines() {
		var err error
		switch key, text, _ := strings.Cut(line, " "); key {
		case "stop:", "pass:":
			p.Examples = append(p.Examples, Example{text, key == "stop:", e.file, n})
		case "style:":
			err = p.setStyle(text)
		case "options:":
			for option := range strings.FieldsSeq(text) {
				p.valued = append(p.valued, p.flagName(option))
			}
		case "wrapper:":
			p.optionsEnd, err = strconv.Atoi(text)
		case "stdin:":
			if p.Console = true; text != "arguments" {
				err = errors.New(`expected "stdin: arguments"`)
			}
		default:
			err = p.addCase(line, n)
		}
		if err != nil {
			return nil, e.errorAt(n, err)
		}
	}
	return p, nil
}

var styleNames = [...]string{"getopt", "long", "cmd", "powershell"}

func (p *Program) setStyle(name string) error {
	i := slices.Index(styleNames[:], name)
	if i < 0 || len(p.valued)+len(p.Cases) > 0 {
		return errors.New("the style comes first, and is getopt, long, cmd or powershell")
	}
	p.Style = Style(i)
	return nil
}

func (p *Program) addCase(line string, n int) error {
	pattern, outcomes, ok := strings.Cut(line, "=> ")
	c := Case{Harmless: true, Continues: !ok, line: n}
	if !ok {
		if pattern, outcomes, ok = strings.Cut(line, "+> "); !ok {
			return errors.New(`expected "PATTERN => OUTCOME" or "PATTERN +> OUTCOME"`)
		}
	}
	var err error
	if c.Pattern, err = p.ParsePattern(pattern); err != nil {
		return err
	}
	for text := range strings.SplitSeq(outcomes, ",") {
		o, err := p.parseOutcome(strings.Fields(text))
		if err != nil {
			return err
		}
		c.Outcomes = append(c.Outcomes, o)
		c.Harmless = c.Harmless && o.Verb <= OK
	}
	c.Exact = c.Harmless
	p.Cases = append(p.Cases, c)
	return nil
}

func (p *Program) parseOutcome(words []string) (Outcome, error) {
	if len(words) == 0 {
		return Outcome{}, errors.New("an outcome is empty")
	}
	name, rest := words[0], words[1:]
	if strings.Contains(name, ".") && len(rest) == 0 {
		return Outcome{Verb: Raise, Name: name}, nil
	}
	i := slices.Index(verbNames[:], name)
	if i < 0 {
		return Outcome{}, fmt.Errorf("unknown outcome %q", name)
	}
	o := Outcome{Verb: Verb(i)}
	if o.Verb == Does {
		var err error
		if o.Does, rest, err = parseOperation(rest); err != nil || len(rest) == 0 {
			return o, err
		}
	}
	switch {
	case o.Verb < As && len(rest) == 0:
	case (o.Verb == As || o.Verb == Native) && len(rest) == 1:
		o.Name = rest[0]
	case o.Verb >= Read && len(rest) > 0:
		for _, text := range rest {
			s, err := p.parseSelector(text)
			if err != nil {
				return o, err
			}
			o.Of = append(o.Of, s)
		}
	default:
		return o, fmt.Errorf("wrong number of words after %q", name)
	}
	return o, nil
}
