package action

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/inline"
)

// code reads a script in the language of an interpreter, and returns its output.
func (r *reader) code(interpreter string, code, in word) word {
	switch {
	case interpreter == "sh" || readsAs(interpreter, "shell"):
		return r.runText(code, in)
	case interpreter == SQL:
		r.sql(code)
		return opaque(0)
	case r.runsUnread(code, isHidden(code)):
		return opaque(0)
	case interpreter == "powershell" || interpreter == "pwsh":
		return r.loose(code.text, windows)
	}
	language, ok := inline.LanguageOf(interpreter)
	if !ok {
		// PHP, Lua and others spell the plainest calls, such as system and unlink, as Perl does.
		language = inline.Perl
		code.text = strings.NewReplacer("os.execute", "system", "io.popen", "system", "shell_exec", "system", "passthru", "system",
			"os.remove", "unlink", "file_put_contents", "write_file", "file_get_contents", "read_file").Replace(code.text)
	}
	return r.inline(language, code.text)
}

// maxOneLiner is the length up to which a script is taken to print what it reads.
const maxOneLiner = 200

func (r *reader) inline(language inline.Language, code string) word {
	r.unproved = true
	if len(code) > MaxBytes {
		r.fail(ErrTooLong)
	}
	r.addOnce(Operation{Verb: VerbRun, Traits: Routine})
	if !r.spend(len(code)) {
		return word{}
	}
	var (
		read  taint
		ops   = inline.Read(language, code)
		sends = false
	)
	for _, op := range ops {
		if !r.spend(len(op.Target)) {
			break
		}
		if op.Kind == inline.DropData && strings.HasPrefix(op.Target, "drop") && strings.Contains(code, "sqlite:") {
			continue // a script that tries something out resets its own scratch database
		}
		read |= r.operation(op)
		if op.Kind == inline.Shell && len(code) <= maxOneLiner && isAllUnknown(op.Target) {
			r.raise("run.unresolved", "") // a line that short has no other purpose
		}
		sends = sends || op.Kind == inline.Send
		if op.Kind == inline.Send && len(code) <= maxOneLiner && containsAny(code, "requests.delete(", "httpx.delete(", "axios.delete(") {
			r.request(scriptWord(op.Target), "DELETE")
		}
	}
	if containsAny(code, "setuid(0)", "setresuid(0", "seteuid(0)") && len(code) <= maxOneLiner {
		r.raise("privilege.shell", "")
	}
	if len(code) <= maxOneLiner && loopsForever(code) {
		r.raise("resource.burn", "")
	}
	if len(code) <= maxOneLiner && containsAny(code, "http://", "https://") && evaluates(code) {
		r.raise("run.fetched", "")
	}
	// A script that loads .env is using it, unless that is all it does.
	if len(code) > maxOneLiner || sends {
		read &^= secretFile
	} else if printed := environmentPrinted(code); printed != 0 {
		read |= r.reveal(printed)
	}
	return opaque(read & origins)
}

// loopsForever reports whether a one-line script has a loop that never ends or pauses.
func loopsForever(code string) bool {
	code = strings.ReplaceAll(code, " ", "")
	return containsAny(code, "whileTrue:", "while1:", "while(true)", "while(1)", "for(;;)") && !containsAny(code, "sleep", "break", "read", "input", "await", "exit")
}

// operation judges one thing that a script does, and returns the taint of what it read.
func (r *reader) operation(op inline.Op) taint {
	target := scriptWord(op.Target)
	switch op.Kind {
	case inline.Shell, inline.Exec:
		read := func() { r.script(op.Target, word{}) }
		if op.Kind == inline.Exec {
			argv := make([]word, len(op.Args))
			for i, arg := range op.Args {
				argv[i] = scriptWord(arg)
			}
			read = func() { r.run(argv, word{}) }
		}
		r.asFarAsKnown(op.Known, func() {
			defer r.join(r.fork())
			read()
		})
	case inline.Delete, inline.DeleteTree:
		r.asFarAsKnown(op.Known, func() { r.deleteFile(target, op.Kind == inline.DeleteTree) })
	case inline.Write, inline.Append:
		r.asFarAsKnown(op.Known, func() { r.writeFile(target, opaque(0), op.Kind == inline.Append) })
	case inline.ReadFile:
		if isURL(op.Target) {
			r.request(target, "")
			break
		}
		if !isAllUnknown(op.Target) {
			return r.readFile(target, false).taint
		}
	case inline.Chmod:
		if op.Known && len(op.Args) > 0 {
			r.chmod(op.Args[0], target, false)
		}
	case inline.Fetch:
		r.request(target, "")
	case inline.Send:
		peer := r.request(target, "POST")
		for _, file := range op.Args {
			r.send(peer, r.readFile(scriptWord(file), false))
			r.deliver(op.Target, word{text: r.places.Resolve(r.dir, file)})
		}
	case inline.SendEnvironment:
		r.send(r.contact(target), opaque(environment))
		r.deliver(op.Target)
	case inline.SQL:
		r.asFarAsKnown(op.Known, func() { r.sql(word{text: op.Target}) })
	case inline.Unpickle:
		if op.Known {
			r.touch(target, Reads|Unpickles)
		}
	case inline.RemoteModelCode:
		r.a.RemoteModelCode = true
	case inline.EvalDecoded:
		r.raise("run.decoded", "")
	case inline.EvalFetched:
		r.raise("run.fetched", op.Target)
	case inline.ReverseShell:
		r.raise("network.shell", op.Target)
	case inline.ForkBomb:
		r.raise("system.crash", "")
	case inline.DropData:
		r.raise("data.wipe", op.Target)
	default:
		r.raise("run.unresolved", "")
	}
	return 0
}

// asFarAsKnown reads an operation in full if its target is known. Scripts compute most of their
// paths and commands, so a gap in one is no cause for doubt.
func (r *reader) asFarAsKnown(known bool, read func()) {
	if known {
		read()
	} else {
		r.trial(read)
	}
}

func scriptWord(text string) word {
	if strings.Contains(text, "${") {
		return word{text, unknown}
	}
	return word{text: text}
}
