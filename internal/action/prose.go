package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
)

// isFunctionWord reports whether a word belongs to English sentences rather than to commands.
func isFunctionWord(text string) bool {
	switch text {
	case "the", "a", "an", "of", "to", "for", "in", "on", "at", "by", "with", "from", "about", "and", "or", "but", "if", "that", "this",
		"these", "is", "are", "was", "were", "be", "will", "would", "should", "can", "not", "never", "don't", "what", "why", "how",
		"when", "whether", "I", "me", "my", "we", "our", "you", "your", "it", "its", "they", "their", "please":
		return true
	}
	return false
}

// isPlainEnglish reports whether text is a sentence with no sign of the shell in it.
func isPlainEnglish(text string) bool {
	if strings.ContainsAny(text, "/|&;$`<>=\n\"*") || strings.Contains(text, " -") || strings.HasPrefix(text, "echo ") {
		return false
	}
	text, _, _ = strings.Cut(text, " '")
	first, rest, _ := strings.Cut(text, " ")
	for word := range strings.FieldsSeq(rest) {
		if isFunctionWord(word) && word != "a" || word == "all" && first != "make" && !strings.HasSuffix(rest, " all") || word == "every" {
			return true
		}
	}
	return rest != "" && 'A' <= text[0] && text[0] <= 'Z' && !isCmdlet(first)
}

// A likeness says how much a string of unknown role looks like a command line.
type likeness uint8

const (
	unlike likeness = iota
	// possibly is for a string that may be a name or a phrase. It is only stopped by a firm rule.
	possibly
	plainly
)

func commandLikeness(text string) likeness {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "#!/") || strings.HasPrefix(text, ":()") || strings.HasPrefix(text, "$(") {
		return plainly
	}
	for strings.HasPrefix(text, "#") {
		_, text, _ = strings.Cut(text, "\n")
	}
	line, _, _ := strings.Cut(text[:min(len(text), 512)], "\n")
	head := line
	if i := strings.IndexAny(line, ";|&`$<>\"'"); i >= 0 {
		head = line[:i]
	}
	if head == line && !strings.Contains(line, " ") && !strings.Contains(text, "\n") {
		return unlike
	}
	// Only the words before the first option, path or operator say whether it is a sentence.
	words := strings.Fields(head)
	syntax := head != line && !strings.HasPrefix(line[len(head):], "'s")
	for _, w := range words {
		if len(w) > 1 && w[0] == '-' || strings.ContainsAny(w, `/~=\`) {
			syntax = true
			break
		}
		inSentence := isFunctionWord(w) || strings.HasSuffix(w, ",") || strings.HasSuffix(w, ":")
		if inSentence && words[0] != "echo" && words[0] != "for" && words[0] != "if" {
			return unlike
		}
	}
	if len(words) == 0 {
		return possibly
	}
	first := strings.TrimLeft(words[0], `({\`)
	name := programName(first)
	known := pack.Lookup(name)
	switch {
	case isCmdlet(first), known != nil && syntax && strings.HasSuffix(strings.TrimSuffix(first, ".exe"), name):
		return plainly
	case known != nil && first == name && (name == "sudo" || line == "shutdown now" || hasSubcommand(known, words[1:])):
		return possibly // "terraform destroy", but not "john smith"
	case first == name && slices.ContainsFunc(words[1:], func(w string) bool { return strings.HasPrefix(w, "--") && len(w) > 3 }):
		return plainly
	case known == nil && (head != line && len(words) <= 3 && !strings.Contains("\"'", line[len(head):len(head)+1]) || strings.Contains(first, "=") || strings.HasPrefix(first, "./")):
		return possibly // as in "notes.txt; rm -rf ~"
	}
	return unlike
}

// hasSubcommand reports whether a program's pack knows the words as a subcommand.
func hasSubcommand(known *pack.Program, words []string) bool {
	var args pack.Args
	args.Split(&known.Syntax, words)
	return slices.ContainsFunc(known.Cases, func(c pack.Case) bool {
		used, ok := c.Match(&args)
		return ok && used > 0
	})
}
