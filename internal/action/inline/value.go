package inline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

type shape uint8

const (
	opaque    shape = iota
	reference       // text is a dotted name, such as "os.path.join" or "socket.socket().connect"
	text            // text is a string or number, perhaps with Unknown in it
	pathname        // text is the path of a path object
	list            // items are the elements
	oneOf           // a loop's variable: items are the values that it takes
)

// An origin is where data came from. It passes through every call and operator.
type origin uint8

const (
	decoded origin = 1 << iota
	fetched
	environment
	socket
	inMemory // a database that ends with the script
)

// maxFiles bounds the files that one value remembers coming from.
const maxFiles = 8

// A value is what is known of an expression.
type value struct {
	text  string
	items []value
	files []string
	// key is the keyword of an argument, or the key of a dictionary's entry.
	key    string
	shape  shape
	origin origin
}

func textOf(s string) value { return value{shape: text, text: s} }

func (v value) isText() bool { return v.shape == text || v.shape == pathname }

func (v value) String() string {
	if v.isText() {
		return v.text
	}
	return Unknown
}

// from returns v with the origins of others added to its own.
func (v value) from(others ...value) value {
	for _, o := range others {
		v.origin |= o.origin
		for _, f := range o.files {
			if len(v.files) < maxFiles && !slices.Contains(v.files, f) {
				v.files = append(slices.Clip(v.files), f)
			}
		}
	}
	return v
}

func (v value) withOrigin(o origin) value {
	v.origin |= o
	return v
}

// element returns the variable of a loop over v. The result of a glob stands for its matches.
func (v value) element() value {
	if v.shape == list {
		v.shape = oneOf
	} else if !v.isText() {
		return value{}.from(v)
	}
	return v
}

type arguments []value

// at returns the argument at a position, or the one with any of the keywords.
func (args arguments) at(position int, keywords ...string) value {
	if position >= 0 && position < len(args) && args[position].key == "" {
		return args[position]
	}
	return args.named(keywords...)
}

// named also looks in an object of options, which JavaScript has in place of keywords.
func (args arguments) named(keywords ...string) value {
	for _, a := range args {
		if a.key != "" && slices.Contains(keywords, a.key) {
			return a
		}
		for _, option := range a.items[:min(len(a.items), maxOptions)] {
			if option.key != "" && slices.Contains(keywords, option.key) {
				return option
			}
		}
	}
	return value{}
}

const maxOptions = 32

func (args arguments) isSet(keyword string) bool {
	v := args.named(keyword).text
	return v == "True" || v == "true" || v == "1"
}

// positional returns the arguments that have no keyword, with lists spread out.
func (r *reader) positional(args arguments) (values []value) {
	for _, a := range args {
		if a.key != "" || !r.spend(64*len(a.items)) {
			continue
		}
		if a.shape != list && a.shape != oneOf {
			values = append(values, a)
		}
		for _, item := range a.items {
			if item.key == "" {
				values = append(values, item)
			}
		}
	}
	return values
}

// spend reports whether the script may build n more bytes.
func (r *reader) spend(n int) bool {
	r.built += n
	r.overLimit = r.overLimit || r.built > maxBuilt
	return r.built <= maxBuilt
}

func (r *reader) join(separator string, parts ...value) value {
	var b strings.Builder
	for i, p := range parts {
		if !r.spend(len(separator) + len(p.String())) {
			return value{}
		}
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(p.String())
	}
	return textOf(b.String()).from(parts...)
}

// joinPath joins parts as Python does, where an absolute one starts afresh.
func (r *reader) joinPath(parts ...value) value {
	for i := len(parts) - 1; i > 0 && r.lang == Python; i-- {
		if strings.HasPrefix(parts[i].String(), "/") {
			parts = parts[i:]
			break
		}
	}
	if len(parts) > 1 && parts[0].String() == "/" {
		parts = append([]value{textOf("")}, parts[1:]...)
	}
	return r.join("/", parts...)
}

// format fills each placeholder, which runs from opener to one of closers, with the next argument.
func (r *reader) format(template value, opener, closers string, args []value) value {
	var parts []value
	for rest := template.text; ; {
		head, tail, _ := strings.Cut(rest, opener)
		stop := strings.IndexAny(tail, closers)
		if stop < 0 {
			return r.join("", append(parts, textOf(rest))...).from(template).from(args...)
		}
		parts, rest = append(parts, textOf(head), arguments(args).at(len(parts)/2)), tail[stop+1:]
	}
}

// stringOf returns the value of a string token, and reads the code that is interpolated in it.
func (r *reader) stringOf(t token) value {
	if !t.template && !strings.Contains(t.text, `\`) || t.raw {
		return textOf(t.text)
	}
	var parts []value
	var b []byte
	for s := t.text; s != ""; {
		if code, n := r.interpolation(s); t.template && n > 0 {
			parts, b, s = append(parts, textOf(string(b)), r.run(code)), b[:0], s[n:]
		} else if c, _, tail, err := strconv.UnquoteChar(s, 0); s[0] == '\\' && err == nil {
			b, s = append(b, string(c)...), tail
		} else if len(s) > 1 && (s[0] == '\\' && !chars.IsLetter(s[1]) || t.template && r.lang == Python && (s[:2] == "{{" || s[:2] == "}}")) {
			b, s = append(b, s[1]), s[2:]
		} else {
			b, s = append(b, s[0]), s[1:]
		}
	}
	return r.join("", append(parts, textOf(string(b)))...)
}

// interpolation returns the code at the start of s, and the length of it with its brackets.
func (r *reader) interpolation(s string) (code string, n int) {
	opener := [...]string{Python: "{", Node: "${", Perl: "$", Ruby: "#{"}[r.lang]
	if !strings.HasPrefix(s, opener) || strings.HasPrefix(s, "{{") {
		return "", 0
	}
	if r.lang == Perl {
		if n = 1 + chars.Span(s[1:], chars.IsName); strings.HasPrefix(s[n:], "{") {
			n = min(n+before(s[n:], "}")+1, len(s))
		}
		if n == 1 {
			return "", 0
		}
		if s[1] == '{' {
			return "$" + strings.Trim(s[1:n], "{}"), n
		}
		return s[:n], n
	}
	braces := lexer{lang: Ruby, src: s, pos: len(opener) - 1}
	code = braces.delimited()
	return code, braces.pos
}
