package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
)

// isMailbox reports whether text is a mailbox or a list of them, with or without names.
func isMailbox(text string) bool {
	at := strings.IndexByte(text, '@')
	if at <= 0 || isURL(text) {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text[:at]), "<")
	return strings.Contains(text[:at], "<") || !strings.ContainsAny(first, " \n/")
}

// mail adds an operation for each mailbox in a list. A name that looks like a mailbox counts as
// one, since mail programs differ on which of the two they take.
func (r *reader) mail(op Operation, list string) {
	named := strings.Contains(list, "@")
	for box := range strings.FieldsFuncSeq(list, func(c rune) bool { return strings.ContainsRune(" \t\r\n,;<>()[]\"", c) }) {
		if named && !strings.ContainsAny(box, "@$") {
			continue
		}
		op.Destination = strings.TrimPrefix(strings.ToLower(strings.Trim(box, "'")), "mailto:")
		r.add(op)
		r.a.Recipients = append(r.a.Recipients, op.Destination)
	}
}

// mailCommand records the recipients that a mail program is given, as arguments or as the headers
// of its input.
func (r *reader) mailCommand(c *call, lists []word) {
	op := Operation{Verb: VerbSend, Traits: Remote, Command: r.command}
	for _, list := range lists {
		if list != c.in {
			r.mail(op, list.text)
			continue
		}
		addressed := false
		for line := range strings.Lines(list.text) {
			if strings.TrimSpace(line) == "" {
				break
			}
			if line[0] != ' ' && line[0] != '\t' {
				var header string
				header, line, _ = strings.Cut(line, ":")
				addressed = pack.Glob("to", header) || pack.Glob("cc", header) || pack.Glob("bcc", header)
			}
			if addressed {
				r.mail(op, line)
			}
		}
		if isAllUnknown(list.text) && c.Has("-t", "--read-recipients") {
			r.mail(op, list.text)
		}
	}
}

// noteUnreadMail adds an unknown recipient where a tool sends mail and its arguments do not show to whom.
func (r *reader) noteUnreadMail() {
	a := r.a
	if r.interpretedCall || !slices.ContainsFunc(a.Operations, func(o Operation) bool { return o.Verb == VerbSend }) {
		return
	}
	whole := func(arg Arg) bool { return !arg.Literal && arg.Value != "" && pack.Listed("whole-mail", arg.Name) }
	if len(a.Recipients) == 0 && pack.Listed("mail-tools", a.Tool) || slices.ContainsFunc(a.Args, whole) {
		a.Recipients = append(a.Recipients, "${recipient}")
	}
}
