package secrets

import (
	"strings"

	"github.com/sentinel/sentinel/internal/secrets/label"
)

// labelOf is [label.Of] for a value that is about to be read. In data, names such as rowKey hold identifiers.
func labelOf(name string) label.Label {
	l := label.Of(name)
	if l == label.Address || l == label.Maybe && (strings.HasSuffix(name, "ey") || strings.HasSuffix(name, "eys")) {
		return label.None
	}
	return l
}

// fits reports whether value can be the credential that l announces.
func fits(l label.Label, value string) bool {
	switch {
	case l == label.None, len(value) < 3:
		return false
	case l == label.Code:
		return len(value) <= 12 && digit.skip(value, 0) == len(value)
	case l == label.Personal:
		return len(value) >= 9 && strings.Trim(value, "0123456789- ") == ""
	case l <= label.Signature && !isRandom(value), l != label.Password && len(value) < 6, l == label.Cookie && !isHardToGuess(value):
		return false
	case strings.Contains(value, " "):
		// A passphrase is plain words. Masking more could hide a command from whoever approves it.
		return l == label.Password && value[0] != ' ' &&
			alnum.skip(strings.ReplaceAll(value, " ", "a"), 0) == len(value) && !isPlaceholder(value)
	}
	return !isReference(value) && !isPlaceholder(value)
}

// isReference reports whether value is a variable, template, path or keyword.
func isReference(value string) bool {
	switch strings.ToLower(value) {
	case "true", "false", "null", "none", "nil", "undefined", "yes", "string", "str", "required", "optional",
		"password", "secret", "bearer":
		return true
	}
	switch value[0] {
	case '$':
		name := value[1:]
		return word.skip(name, 0) == len(name) && classesIn(name)&alnum != alnum ||
			strings.ContainsAny(name, "{(") || hasPrefixFold(name, "env:")
	case '{', '<', '[', '(':
		return strings.ContainsAny(value[len(value)-1:], "}>])") || !isHardToGuess(value)
	case '%':
		return value[len(value)-1] == '%' || value[1] == '('
	case '/', '~', '.':
		if strings.Contains(value, "/") && !isRandom(value) {
			return true
		}
	}
	return strings.Contains(value, "$(") || strings.Contains(value, "${") || strings.Contains(value, "`") ||
		strings.Contains(value, "://")
}

// isPlaceholder reports whether value is what documentation prints in place of a credential.
func isPlaceholder(value string) bool {
	// Markers are long enough not to turn up by chance in a random value.
	return mentions(value, "example", "xxxxx", "*****", "...", "…", "your_", "your-", "your ", "yourapi", "yourpass",
		"yourtoken", "placeholder", "changeme", "change_me", "change-me", "replace_", "replace-", "replaceme",
		"redacted", "masked", "dummy", "_here", "-here", "0000000000") ||
		strings.Trim(value, value[:1]) == "" ||
		strings.HasSuffix(value, "_adQssw5c") // the signature of the sample token in JWT tutorials
}

// isGenerated tells the body of a token from an identifier that starts like one.
func isGenerated(body string) bool {
	const longerThanNames = 30 // one token in 500 has no digit, and some issuers use none
	c := classesIn(body)
	return c&digit != 0 || c&dotted == upper || c&dotted == letter && len(body) >= longerThanNames || isRandom(body)
}

// isRandom reports whether value is long, and changes between digits and cases more often than words do.
func isRandom(value string) bool {
	if len(value) < 16 {
		return false
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		a, b := classes[value[i-1]]&alnum, classes[value[i]]&alnum
		// A capital before a small letter starts a word.
		if a != 0 && b != 0 && a != b && (a != upper || b != lower) {
			changes++
		}
	}
	return changes*5 > len(value)
}

// isHardToGuess reports whether value is unlikely to turn up in a later call as an ordinary word or name.
func isHardToGuess(value string) bool {
	if len(value) < minHeld || strings.Contains(value, " ") {
		return false
	}
	c := classesIn(value)
	return c&letter != 0 && (c&digit != 0 || strings.ContainsAny(value, "!@#$%^+")) || isRandom(value)
}

// isPlainWord reports whether value is spelt as a word of a sentence or a name in code is.
func isPlainWord(value string) bool {
	return value == "" || (lower|joiner|dot).skip(value, 1) == len(value) && !digit.has(value[0])
}

// isFileName reports whether value looks like a relative path, as what follows the pattern of a search does.
func isFileName(value string) bool {
	extension := lower.suffix(value)
	return !isRandom(value) && (strings.Contains(value, "/") || len(extension) <= 4 && at(value, len(value)-len(extension)-1) == '.')
}
