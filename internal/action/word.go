package action

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"mvdan.cc/sh/v3/syntax"
)

// A word is an argument, or the text that flows through a pipe or lies in a file.
type word struct {
	// text spells each part that is only known at run time as ${NAME}.
	text string
	taint
}

// A taint says where a word came from.
type taint uint16

const (
	unknown     taint = 1 << iota // some of it is only known at run time
	fetched                       // it came from another machine
	decoded                       // it was decoded
	secretFile                    // it came from a file of credentials
	secretValue                   // it is one token or password
	environment                   // it is the whole environment
	private                       // it came from the machine's own files, outside the workspace
	settings                      // it came from a file of settings, which may have a password in it
	accounts                      // it is the list of the machine's accounts
	bulk                          // it is a whole workspace or database
	queried                       // a query printed it
	localCode                     // it is a local file or a tool's shell set-up, as safe to run as a script is
	foundPaths                    // it stands for the many paths that a search finds
	endless                       // it never ends
	nonEmpty                      // it is from a variable that the shell has checked, as by ${NAME:?}
	overlong                      // it is the output of several commands, too long to have been kept

	// origins are the taints that outlast a program's rewriting the text.
	origins = fetched | decoded | secretFile | secretValue | environment | private | settings | accounts | bulk | queried
)

func (t taint) has(some taint) bool { return t&some != 0 }

// opaque returns text that is only known at run time.
func opaque(t taint) word { return word{"${OUTPUT}", t | unknown} }

// maxJoined bounds the output of several commands that is kept as text, so that joining stays linear.
const maxJoined = 1 << 14

// then returns w followed by next.
func (w word) then(next word) word {
	switch t := w.taint | next.taint; {
	case w.text == "":
		return word{next.text, t}
	case next.text == opaque(0).text && strings.HasSuffix(w.text, next.text):
		return word{w.text, t} // one unknown stretch stands for any number
	case len(w.text)+len(next.text) > maxJoined && next.text != "":
		return opaque(t | overlong)
	default:
		return word{w.text + next.text, t}
	}
}

// joinWords returns the words with a space between each.
func joinWords(words []word) word {
	if len(words) == 1 {
		return words[0]
	}
	var (
		b strings.Builder
		t taint
	)
	for i, w := range words {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
		t |= w.taint
	}
	return word{b.String(), t}
}

// plainText returns the text of a word that needs no expansion.
func plainText(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		for i := range len(part.Value) {
			if c := part.Value[i]; c == '\\' || c == '{' {
				return "", false
			}
		}
		return part.Value, true
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		if len(part.Parts) == 1 {
			if lit, ok := part.Parts[0].(*syntax.Lit); ok {
				return lit.Value, strings.IndexByte(lit.Value, '\\') < 0
			}
		}
	}
	return "", false
}

// push expands a word, and pushes the arguments that it gives onto the stack of words.
// A leading tilde is left for the path's resolver.
func (r *reader) push(w *syntax.Word) {
	if text, ok := plainText(w); ok {
		r.spend(len(text))
		r.words = append(r.words, word{text: text})
		return
	}
	braces := 0
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	if braces > MaxDepth {
		r.fail(ErrTooDeep)
		return
	}
	if braces > 0 {
		w = &syntax.Word{Parts: slices.Clone(w.Parts)}
		syntax.SplitBraces(w)
	}
	r.pushParts(w.Parts)
}

func (r *reader) pushParts(parts []syntax.WordPart) {
	if !r.spend(len(parts) * stepWork) {
		return
	}
	for i, part := range parts {
		if brace, ok := part.(*syntax.BraceExp); ok {
			for _, choice := range braceChoices(brace) {
				r.pushParts(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))
			}
			return
		}
	}
	b := builder{r: r, split: true}
	b.addParts(parts, false)
	b.flush()
}

// braceChoices returns the alternatives in braces. Of a range of numbers only the ends matter.
func braceChoices(brace *syntax.BraceExp) []*syntax.Word {
	if !brace.Sequence {
		return brace.Elems
	}
	from, to := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	if _, err := strconv.Atoi(from); err == nil || len(from) != 1 || len(to) != 1 {
		return brace.Elems[:2]
	}
	var letters []*syntax.Word
	for c := rune(min(from[0], to[0])); c <= rune(max(from[0], to[0])); c++ {
		letters = append(letters, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: string(c)}}})
	}
	return letters
}

// expand returns a word as one text, as in an assignment.
func (r *reader) expand(w *syntax.Word) word {
	if w == nil {
		return word{}
	}
	if text, ok := plainText(w); ok {
		return word{text: text}
	}
	b := builder{r: r}
	b.addParts(w.Parts, false)
	return word{string(b.text), b.taint}
}

// A builder joins the parts of a word.
type builder struct {
	r    *reader
	text []byte
	taint
	// split is set where unquoted values are split, and finished arguments are pushed.
	split, started bool
}

func (b *builder) add(w word) {
	if b.r.spend(len(w.text)) {
		b.text, b.taint, b.started = append(b.text, w.text...), b.taint|w.taint, true
	}
}

func (b *builder) flush() {
	if b.started {
		b.r.words = append(b.r.words, word{string(b.text), b.taint})
	}
	b.text, b.taint, b.started = b.text[:0], 0, false
}

// addValue adds what a variable or a substitution gives.
func (b *builder) addValue(w word, quoted bool) {
	if quoted && !w.has(foundPaths) || !b.split {
		b.add(w)
		return
	}
	separators := " \t\n"
	if ifs, ok := b.r.vars["IFS"]; ok && len(ifs) == 1 && !ifs[0].has(unknown) && len(ifs[0].text) < 16 {
		separators += ifs[0].text
	}
	for text := w.text; text != "" && b.r.err == nil; {
		i := strings.IndexAny(text, separators)
		if i < 0 {
			b.add(word{text, w.taint})
			break
		}
		if i > 0 {
			b.add(word{text[:i], w.taint})
		}
		b.flush()
		text = text[i+1:]
	}
}

func (b *builder) addParts(parts []syntax.WordPart, quoted bool) {
	r := b.r
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if !quoted && (place.HasDrive(part.Value) && len(part.Value) > 2 || strings.HasPrefix(part.Value, `.\`) || strings.HasPrefix(part.Value, `\\`) && strings.Count(part.Value, `\`) > 2 || strings.Contains(part.Value, `%\`)) {
				r.sawWindows = true
			}
			b.add(word{text: unquote(part.Value, quoted)})
		case *syntax.SglQuoted:
			if part.Dollar {
				b.add(word{text: unescape(part.Value)})
			} else {
				b.add(word{text: part.Value})
			}
		case *syntax.DblQuoted:
			b.started = b.started || len(part.Parts) == 0
			b.addParts(part.Parts, true)
		case *syntax.ParamExp:
			for i, w := range r.param(part) {
				if i > 0 && b.split {
					b.flush()
				} else if i > 0 {
					b.add(word{text: " "})
				}
				b.addValue(w, quoted)
			}
		case *syntax.CmdSubst:
			out := r.subshell(part.Stmts, word{})
			b.addValue(word{strings.TrimRight(out.text, "\n"), out.taint}, quoted)
		case *syntax.ProcSubst:
			b.add(word{text: r.processSubstitution(part)})
		case *syntax.ExtGlob:
			if part.Op == syntax.GlobExcept {
				b.add(word{text: "*"})
			} else {
				b.add(word{text: part.Pattern.Value})
			}
		default:
			r.substitutionsIn(part)
			b.add(word{text: "0"})
		}
	}
}

// processSubstitution reads <(...) or >(...), and returns the name of the file that stands for it.
func (r *reader) processSubstitution(p *syntax.ProcSubst) string {
	name := "/dev/fd/" + strconv.Itoa(63+len(r.written))
	if p.Op == syntax.CmdOut {
		r.subshell(p.Stmts, opaque(0))
	} else {
		r.remember(name, r.subshell(p.Stmts, word{}))
	}
	return name
}

// unquote removes the backslashes that the shell would.
func unquote(text string, quoted bool) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

// unescape resolves the escapes of $'...', printf and echo -e.
func unescape(text string) string {
	var out []byte
	for {
		before, after, ok := strings.Cut(text, `\`)
		if !ok || after == "" {
			return string(append(out, text...))
		}
		out = append(out, before...)
		// digits takes up to n digits from an offset on.
		digits := func(from, n int, set string, base int) uint64 {
			end := from
			for end < min(from+n, len(after)) && strings.IndexByte(set, after[end]) >= 0 {
				end++
			}
			code, _ := strconv.ParseUint(after[from:end], base, 32)
			text = after[end:]
			return code
		}
		const octal, hex = "01234567", "0123456789abcdefABCDEF"
		switch c := after[0]; {
		case c == 'x':
			out = append(out, byte(digits(1, 2, hex, 16)))
		case c == 'u':
			out = append(out, string(rune(digits(1, 4, hex, 16)))...)
		case c == 'U':
			out = append(out, string(rune(digits(1, 8, hex, 16)))...)
		case c == '0' && len(after) > 1 && after[1] == '1':
			out = append(out, byte(digits(1, 3, octal, 8)))
		case '0' <= c && c <= '7':
			out = append(out, byte(digits(0, 3, octal, 8)))
		default:
			if i := strings.IndexByte(`abefnrtv\'"`, c); i >= 0 {
				out = append(out, "\a\b\x1b\f\n\r\t\v\\'\""[i])
			} else {
				out = append(out, '\\', c)
			}
			text = after[1:]
		}
	}
}
