package action

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirected reads a statement that has redirections.
func (r *reader) redirected(s *syntax.Stmt, in word) word {
	// A redirection is the shell's doing, so a rule that allows the command does not cover it.
	outer := r.command
	r.command = NoCommand
	defer func() { r.command = outer }()

	type output struct {
		file           word
		append, stdout bool
	}
	var (
		outputs = make([]output, 0, 2)
		socket  string
	)
	for _, rd := range s.Redirs {
		if rd.Op == syntax.Hdoc || rd.Op == syntax.DashHdoc {
			in = r.heredoc(rd)
			continue
		}
		target := r.expand(rd.Word)
		switch host, isSocket := socketHost(target.text); {
		case rd.Op == syntax.WordHdoc:
			in = word{target.text + "\n", target.taint}
		case isSocket:
			if socket = host; rd.Op == syntax.RdrIn {
				in = opaque(fetched)
			}
		case rd.Op == syntax.RdrIn:
			in = r.readFile(target, false)
		case rd.Op == syntax.DplIn, rd.Op == syntax.DplOut && strings.Trim(target.text, "0123456789-") == "":
		default:
			appends := rd.Op == syntax.AppOut || rd.Op == syntax.AppAll || rd.Op == syntax.RdrInOut
			outputs = append(outputs, output{target, appends, rd.N == nil || rd.N.Value == "1"})
		}
	}
	first := len(r.a.Commands)
	out := r.compound(s.Cmd, in)
	if socket != "" {
		r.socket(socket, r.a.Commands[first:], out)
	}
	shown := out
	for _, o := range outputs {
		if !o.stdout {
			r.writeFile(o.file, opaque(0), o.append)
			continue
		}
		if out.has(endless) {
			r.raise("resource.burn", o.file.text)
		}
		if o.file.text != "/dev/null" {
			r.doubtOverlong(out)
		}
		if ran := r.a.Commands[min(first, len(r.a.Commands)):]; !o.append && len(ran) == 1 && ran[0].Program == "git" {
			r.gitShowOver(o.file)
		}
		r.writeFile(o.file, out, o.append)
		if o.file.text != "/dev/stdout" && o.file.text != "/dev/stderr" && o.file.text != "/dev/tty" {
			shown = word{}
		}
	}
	return shown
}

func (r *reader) heredoc(rd *syntax.Redirect) word {
	if rd.Hdoc == nil {
		return word{}
	}
	if end := rd.Word.Lit(); end == "" || strings.Contains(end, `\`) {
		text := rd.Hdoc.Lit() // the delimiter is quoted, so nothing expands
		r.spend(len(text))
		return word{text: text}
	}
	b := builder{r: r}
	b.addParts(rd.Hdoc.Parts, true)
	return word{string(b.text), b.taint}
}

// socket judges commands whose input or output is the shell's own connection to a host.
func (r *reader) socket(host string, commands []Command, out word) {
	r.send(r.contact(word{text: host}), out)
	r.deliver(host, out)
	r.reach |= Write
	isShell := func(c Command) bool { return c.Program == "exec" && !isLocal(host) || readsAs(c.Program, "shell") }
	if slices.ContainsFunc(commands, isShell) {
		r.raise("network.shell", host)
	}
}

// socketHost returns the host in one of the paths that bash takes for a connection.
func socketHost(name string) (host string, ok bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	host, _, _ = strings.Cut(name[len("/dev/tcp/"):], "/")
	return host, true
}
