package pack

import (
	"fmt"
	"slices"
	"strings"
)

// An Operation is the kind of effect that a rule or a command has, as in "delete remote".
type Operation struct {
	Verb                        string
	Remote, Foreign, Credential bool
}

// parseOperation reads a verb and its traits, and returns the words after them.
func parseOperation(words []string) (op Operation, rest []string, err error) {
	const verbs = "read write delete send publish pay grant run install"
	if len(words) == 0 || !slices.Contains(strings.Fields(verbs), words[0]) {
		return op, nil, fmt.Errorf(`"does" takes one of these verbs: %s`, verbs)
	}
	for op.Verb, rest = words[0], words[1:]; len(rest) > 0; rest = rest[1:] {
		switch rest[0] {
		case "remote":
			op.Remote = true
		case "foreign":
			op.Foreign = true
		case "credential":
			op.Credential = true
		default:
			return op, rest, nil
		}
	}
	return op, nil, nil
}
