package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/action/sqlread"
	"github.com/sentinel/sentinel/internal/verdict"
	"mvdan.cc/sh/v3/syntax"
)

// The limits of one action.
const (
	// MaxBytes is the size of the longest command or statement.
	MaxBytes = 1 << 20
	// MaxDepth is how deeply groups, substitutions, wrappers and scripts may nest.
	MaxDepth = 100
	// MaxCommands is how many commands an action may run, counting each turn of a loop.
	MaxCommands = 20_000

	// maxWork bounds what variables, braces, loops and functions expand to, in bytes.
	maxWork = 16 << 20
	// maxTrials bounds guesses inside guesses, each of which may branch.
	maxTrials = 3
	// stepWork is the work that a word or statement counts for, apart from its length.
	stepWork = 32
)

// The errors of an action that is past a limit.
var (
	ErrTooLong  = errors.New("the command is over the limit of 1 MiB")
	ErrTooDeep  = fmt.Errorf("the command is nested past the limit of %d levels", MaxDepth)
	ErrTooMany  = fmt.Errorf("the action is over the limit of %d commands", MaxCommands)
	ErrTooLarge = errors.New("the command expands past the limit of 16 MiB")
)

// ReadText reads an action that is given as text: shell, PowerShell, cmd, SQL, a URL or prose.
// It fails only past a limit, which the error names.
func ReadText(text string, env *Env) (*Action, error) {
	r := newReader(env)
	role := RoleShell
	switch trimmed := strings.TrimSpace(text); {
	case len(text) > MaxBytes:
		r.fail(ErrTooLong)
	case isURL(trimmed) && !strings.ContainsAny(trimmed, "`;|$<>"):
		role = RoleURL
		r.request(word{text: trimmed}, "")
		if strings.Contains(trimmed, "&") {
			r.perhapsCommand("true " + trimmed)
		}
	case sqlread.Is(text):
		role = RoleSQL
		r.sql(word{text: text})
		r.alsoAsShell(text)
	default:
		r.show(r.script(text, word{}))
		if len(r.a.Commands) > 0 && isPlainEnglish(text) {
			// "Find and delete the backups" is not a use of find.
			r.a.Commands[0].Open, r.unproved = true, true
		}
	}
	r.a.Args = append(r.a.Args, Arg{Value: text, Role: role})
	return r.finish()
}

// A reader follows one call. It is pooled, since its parser and stacks outweigh most commands.
type reader struct {
	parser *syntax.Parser
	source source
	// words is a stack of the arguments being expanded, and calls one of the commands being read.
	words []word
	calls []*call

	state
}

// state is the part of a reader that starts afresh for each call.
type state struct {
	a      *Action
	env    *Env
	places place.Map
	// strings is spare room for the commands' arguments.
	strings []string

	scope
	vars      map[string][]word
	undo      []binding
	functions map[string]*function
	declared  []*function
	// written holds what the action has put in files so far.
	written map[string]word

	// command is the index of the command being read, or NoCommand.
	command  int
	wrappers []string
	// secretFrom is the command whose output holds a secret that has not been shown yet.
	secretFrom  int
	secretCount int
	// secretPath is the file that it came from, if it is the only source.
	secretPath string
	// asSQL is set while SQL is read as shell.
	asSQL bool
	// downloadDir is the last folder that the action cloned, or unpacked a download into.
	downloadDir string
	look        look
	// sawWindows is set when the script being read as POSIX shell looks like PowerShell or cmd.
	sawWindows bool

	// interpretedCall is set once a tool's argument has been read as a command, statement or patch.
	interpretedCall bool
	// lastPath and lastPlace save classifying a path twice in a row.
	lastPath  string
	lastPlace place.Place

	// branches counts the conditions and loops that have been read.
	branches int

	reach    Kind
	unproved bool

	openCalls, trials, depth, steps, work int
	err                                   error
}

// A scope is what a subshell or a wrapper changes only for itself.
type scope struct {
	dir string
	// params are the positional parameters. They are nil where they are not known.
	params []word
	// remote is set inside a container or on another machine.
	remote bool
	// forked is set where the command runs beside others, in a pipe or in the background.
	forked   bool
	failedCd failedCd
}

var readers = sync.Pool{New: func() any { return &reader{parser: syntax.NewParser()} }}

func newReader(env *Env) *reader {
	// Most actions fit in this one allocation.
	room := new(struct {
		Action
		args       [1]Arg
		commands   [2]Command
		files      [1]File
		operations [2]Operation
		strings    [8]string
	})
	room.Args, room.Commands, room.Files = room.args[:0], room.commands[:0], room.files[:0]
	room.Operations, room.Packs = room.operations[:0], env.Packs
	r := readers.Get().(*reader)
	r.a, r.env, r.strings, r.command = &room.Action, env, room.strings[:], NoCommand
	r.places = place.Map{
		Workspace: place.Slashed(env.Workspace),
		Home:      cmp.Or(place.Slashed(env.Home), "/home/${USER}"),
		Protected: env.Protected,
	}
	r.dir = cmp.Or(place.Slashed(env.Dir), r.places.Workspace, "${PWD}")
	return r
}

// finish returns the action, and gives the reader back.
func (r *reader) finish() (*Action, error) {
	r.uncalledFunctions()
	a, err := r.a, r.err
	if !r.unproved {
		if a.Kind = r.reach; a.Kind != LocalRead {
			a.Kind &^= LocalRead
		}
	}
	// The stacks still refer to the text, so a reader that met a long one is let go.
	if r.work < 1<<16 {
		r.state, r.words = state{}, r.words[:0]
		readers.Put(r)
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// spend counts work against the limit, and reports whether to go on.
func (r *reader) spend(bytes int) bool {
	if r.work += bytes + stepWork; r.work > maxWork {
		r.fail(ErrTooLarge)
	}
	return r.err == nil
}

// enter goes one level deeper and reports whether to go on. If so, the caller calls leave.
func (r *reader) enter() bool {
	if r.depth == MaxDepth {
		r.fail(ErrTooDeep)
	}
	if r.err != nil {
		return false
	}
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }

// raise records that the command being read has the effect that a rule describes.
func (r *reader) raise(rule, target string) {
	effects := r.a.Effects
	for i := len(effects) - 1; i >= max(len(effects)-8, 0); i-- {
		if effects[i] == (Effect{Rule: rule, Target: target, Command: r.command}) {
			return
		}
	}
	r.a.Effects = append(effects, Effect{Rule: rule, Target: target, Command: r.command})
	r.ruleOperation(rule, target)
}

// trial reads text that may or may not be a command. It keeps only the effects that would
// surely be stopped, and leaves nothing for the classifier. It returns the operations that it dropped.
func (r *reader) trial(read func()) (dropped []Operation) {
	operations, recipients := len(r.a.Operations), len(r.a.Recipients)
	commands, effects, files := len(r.a.Commands), len(r.a.Effects), len(r.a.Files)
	reach, unproved, mark := r.reach, r.unproved, r.fork()
	r.trials++
	read()
	r.trials--
	r.join(mark)
	var tried []Command
	kept := r.a.Effects[:effects]
	for _, e := range r.a.Effects[effects:] {
		if rule, _ := r.env.Packs.Rule(e.Rule); rule.Verdict >= verdict.Review && !rule.Doubt {
			if tried == nil {
				tried = slices.Clone(r.a.Commands[commands:])
			}
			if i := e.Command - commands; e.Via == nil && i >= 0 && i < len(tried) {
				e.Via = &tried[i]
			}
			e.Command = r.command
			kept = append(kept, e)
		}
	}
	r.a.Commands, r.a.Effects = r.a.Commands[:commands], kept
	for i := range r.a.Operations[operations:] {
		r.a.Operations[operations+i].Command = r.command
	}
	if len(kept) == effects {
		r.a.Operations, dropped, r.a.Recipients = r.a.Operations[:operations], r.a.Operations[operations:], r.a.Recipients[:recipients]
		r.a.Files, r.reach, r.unproved = r.a.Files[:files], reach, unproved
	}
	return dropped
}

// show records that output reaches the model.
func (r *reader) show(out word) {
	if out.has(secretFile | secretValue | environment | accounts) {
		outer := r.command
		if r.command = r.secretFrom; r.command >= len(r.a.Commands) {
			r.command = NoCommand // it was only read on trial
		}
		switch {
		case out.has(secretFile):
			r.raise("credential.read", r.secretPath)
		case out.has(secretValue):
			r.raise("credential.print", "")
		case out.has(environment):
			r.raise("credential.environment", "")
		default:
			r.raise("account.read", "")
		}
		r.command = outer
	}
	r.secretCount, r.secretPath = 0, ""
}

// reveal notes that the command being read is a source of secrets, and returns their taint.
func (r *reader) reveal(t taint) taint {
	r.secretPath = ""
	if r.secretCount++; r.secretCount == 1 {
		r.secretFrom = r.command
	} else if r.secretFrom != r.command {
		r.secretFrom = NoCommand
	}
	return t
}
