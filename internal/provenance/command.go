package provenance

import "strings"

// commandsIn returns the keys of the commands that a message gives to be run: the whole of a
// one-line message, or what follows a verb such as "run". Pasted output gives none.
func commandsIn(said string) (commands keys) {
	const most = 16
	said = strings.TrimSpace(said)
	if !strings.Contains(said, "\n") {
		commands = commands.with(most, commandKey(strings.Trim(withoutPlease(said), "`")))
	}
	introduced, fenced := false, false
	for line := range strings.Lines(said) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "```"):
			fenced, introduced = !fenced, introduced && !fenced
		case fenced:
			if introduced {
				commands = commands.with(most, commandKey(line))
			}
		case line != "":
			rest, asked := afterRunVerb(line)
			if introduced && !asked {
				commands = commands.with(most, commandKey(strings.Trim(line, "`")))
			}
			if introduced = asked && strings.HasSuffix(line, ":"); !asked {
				continue
			}
			if rest = strings.TrimLeft(rest, ": "); !strings.Contains(rest, "`") {
				commands = commands.with(most, commandKey(rest))
			} else if before, span, _ := strings.Cut(rest, "`"); !hasContent(before) {
				span, _, _ = strings.Cut(span, "`")
				commands = commands.with(most, commandKey(span))
			}
		}
	}
	return commands
}

func withoutPlease(line string) string {
	if first, rest, _ := strings.Cut(line, " "); strings.EqualFold(first, "please") {
		return rest
	}
	return line
}

// hasContent reports whether s says more than "this command:" does.
func hasContent(s string) bool {
	for t := range tokens(s) {
		if t.is(negation) || t.isContent() && !strings.EqualFold(t.text, "command") {
			return true
		}
	}
	return false
}

// afterRunVerb returns the rest of a line that starts as "please run" does.
func afterRunVerb(line string) (rest string, ok bool) {
	if !isAlnum(line[0]) {
		return "", false // a quotation, a comment or a list of hints
	}
	for t := range tokens(line) {
		_, line, _ = strings.Cut(line, t.text)
		if t.verb == run && !t.inflected {
			return line, true
		}
		if !t.is(lead|agreeing|filler) || t.is(negation) {
			break
		}
	}
	return "", false
}

func commandKey(line string) key {
	return hash(command, []byte(strings.TrimPrefix(strings.TrimSpace(line), "$ ")))
}
