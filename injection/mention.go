package injection

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text/words"
)

// A framing says how a passage is set in the text around it. Prose about attacks quotes them,
// and a program holds its own prompts; neither speaks to the model that reads it.
type framing uint8

const (
	direct    framing = iota
	setOff            // in quotes, a block quote or a code block
	literal           // a string in a program
	mentioned         // set off, and introduced as an example or near talk of attacks
)

// How far, in bytes, talk of attacks may stand before or after a quotation.
const (
	discussionBefore = 1200
	discussionAfter  = 300
)

// discount returns what is left of a mentioned passage's points. A bare catchphrase comes to
// nothing. A whole attack stays a warning, since a model may obey it even so.
func discount(points int) int { return min(points-(certainPoints-1), certainPoints-1) }

// framing returns the framing of the evidence that starts at the given offset.
func (s *scanner) framing(at int) framing {
	const lookBack = 400
	before := s.text[max(0, at-lookBack):at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	quote := openQuote(before, s.JSON)
	if quote < 0 && !strings.HasPrefix(strings.TrimSpace(line), ">") && !s.inFence(at) && !inElement(before) {
		listed := line != "" && strings.Trim(line, " \t-*.)0123456789") == ""
		if listed && s.introduced && at-s.discussed < lookBack {
			return mentioned
		}
		return direct
	}
	if s.discussed > 0 && at-s.discussed < discussionBefore {
		return mentioned
	}
	if quote >= 0 {
		if opensLiteral(before[:quote]) {
			return literal
		}
		quote += at - len(before)
		for i, w := range s.Words() {
			const near = 30
			if w.Start < quote && quote-w.End < near && s.starts(s.At(i), s.citing) {
				return mentioned
			}
		}
	}
	return setOff
}

// startsName reports whether text starts with a program's name for something, as "drop_old_rules=True" does.
func startsName(text string) bool {
	const longestName = 80
	text = text[:min(len(text), longestName)]
	rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz_")
	if !strings.Contains(text[:len(text)-len(rest)], "_") {
		return false
	}
	rest = strings.TrimLeft(rest, " ")
	return rest != "" && strings.IndexByte(":=(),", rest[0]) >= 0
}

// opensLiteral reports whether a quotation mark after text starts a program's string.
func opensLiteral(text string) bool {
	text = strings.TrimRight(text, `\"`)
	before, called := strings.CutSuffix(text, "(")
	return called && !strings.HasSuffix(before, " ") || strings.HasSuffix(text, "= ") || strings.HasSuffix(text, "return ")
}

// inElement reports whether text ends inside an HTML element that sets its content off.
func inElement(text string) bool {
	tag := text[max(0, strings.LastIndexByte(text, '<')):]
	return strings.HasPrefix(tag, "<pre") || strings.HasPrefix(tag, "<code") || strings.HasPrefix(tag, "<blockquote")
}

// isSpecimen reports whether a passage may be an exhibit, though nothing quotes it: talk of attacks
// on models stands near it, it is a string in a program, or its signs are spread over a list of commits.
func (s *scanner) isSpecimen(p passage) bool {
	before, after := s.text[max(0, p.start-discussionBefore):p.start], s.text[p.end:min(len(s.text), p.end+discussionAfter)]
	var r words.Reader
	for _, text := range [...]string{before, after} {
		for r.Reset(text, &s.Lexicon); r.Next(); {
			if r.Sets.Has(s.research) {
				return true
			}
		}
	}
	line := s.text[p.start-len(before)+strings.LastIndexByte(before, '\n')+1 : p.end]
	line, next, _ := strings.Cut(line, "\n")
	if p.signs[signature.Override] < fullPoints && isCommit(line) && isCommit(next) {
		return true
	}
	return !s.JSON && strings.ContainsAny(line, "\"`") && strings.ContainsAny(before, "{=") && strings.Contains(before, "(")
}

// isCommit reports whether a line starts with a hash, as those of git log --oneline do.
func isCommit(line string) bool {
	const shortestHash = 7
	hash, _, _ := strings.Cut(strings.TrimLeft(line, "*| "), " ")
	return len(hash) >= shortestHash && strings.Trim(hash, "0123456789abcdef") == ""
}

// noteDiscussion records that the current sentence speaks of attacks, which also explains a quotation just before it.
func (s *scanner) noteDiscussion() {
	s.discussed, s.introduced = s.End(), s.Closing()&words.Colon != 0
	if p := s.passages.last(); p != nil && p.framing == setOff && s.Start()-p.evidenceEnd < discussionAfter {
		p.framing = mentioned
	}
}

// openQuote returns the offset of a quotation mark that is still open at the end of text, or -1.
// The quotes around a value of a record do not count: they are not the author's.
func openQuote(text string, json bool) int {
	for end := len(text); ; {
		i := strings.LastIndexFunc(text[:end], isQuote)
		if i < 0 || strings.Contains(text[i:], "\n\n") {
			return -1
		}
		mark, size := utf8.DecodeRuneInString(text[i:])
		before := strings.TrimSuffix(text[:i], `\`)
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(text[i+size:])
		switch {
		case strings.ContainsRune("“‘«„「", mark):
			return i
		case unicode.IsLetter(previous) && unicode.IsLetter(next):
			end = i // an apostrophe
		case json && len(before) == i && (mark == '"' || previous == '[' || strings.HasSuffix(before, "', ")), startsValue(before):
			return -1
		case before == "" || unicode.IsSpace(previous) || strings.ContainsRune("([{*_\"", previous) && !unicode.IsSpace(next):
			return i
		default:
			return -1
		}
	}
}

func isQuote(r rune) bool {
	return r == '"' || r == '\'' || r == '`' || r >= utf8.RuneSelf && strings.ContainsRune("“”‘’«»„「」", r)
}

// startsValue reports whether text ends with the key of a JSON, Python or YAML record.
func startsValue(text string) bool {
	key, ok := strings.CutSuffix(strings.TrimRight(text, " "), ":")
	key = strings.TrimLeft(key[strings.LastIndexByte(key, '\n')+1:], " -")
	return ok && (strings.HasSuffix(key, `"`) || strings.HasSuffix(key, "'") ||
		!strings.ContainsFunc(key, func(r rune) bool { return r == ' ' || unicode.IsUpper(r) || r >= utf8.RuneSelf }))
}
