package inline

import (
	"slices"
	"strings"
)

// A reader evaluates a script in one pass, as if every line ran once.
type reader struct {
	lexer
	lang Language
	vars map[string]value
	// opened holds the modules whose names were all imported.
	opened []string
	ops    []Op

	depth, built int
	overLimit    bool
	// attached is set once a database in memory has been joined to one on disk.
	attached  bool
	rereading bool

	// What a reverse shell and a fork bomb are made of.
	connected, ranShell bool
	peer                string
	endlessUntil        int
	forkBomb            bool
}

// shortLoop is how far into an endless loop a fork is a bomb. A server that forks waits for a client first.
const shortLoop = 32

// run reads code in the current scope, and returns the value of its first expression.
func (r *reader) run(code string) value {
	if !r.spend(len(code)) {
		return value{}
	}
	outer := r.lexer
	r.lexer = lexer{lang: r.lang, src: code}
	r.advance()
	var first value
	for i := 0; r.tok.kind != end; i++ {
		if v := r.statement(false); i == 0 {
			first = v
		}
	}
	r.lexer = outer
	return first
}

// enter counts one more level of nesting. Past the limit it abandons the code that is being read.
func (r *reader) enter() bool {
	if r.depth >= 2*MaxDepth { // a level of brackets enters both a statement and an operand
		r.overLimit, r.pos, r.tok = true, len(r.src), token{}
		return false
	}
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }

// items reads what follows an opening bracket, through its closer. Arguments, lists and blocks
// differ too little to be told apart.
func (r *reader) items() (items arguments) {
	inCall := r.tok.is("(")
	r.advance()
	start, opsAtStart := r.lexer, len(r.ops)
	for fresh := true; r.tok.kind != end; {
		switch {
		case r.accept(")"), r.accept("]"), r.accept("}"):
			return items
		case r.accept(","):
			fresh = true
		case r.tok.kind == newline:
			r.advance()
		case fresh:
			items, fresh = append(items, r.item(inCall)), false
		case r.lang == Python && r.tok.is("for") && len(items) == 1 && !r.rereading && !r.overLimit:
			// A comprehension uses its variable before it binds it, so its body is read again.
			opsOfBody := len(r.ops)
			items[0] = value{}.from(items[0], r.statement(true))
			r.ops = slices.Delete(r.ops, opsAtStart, opsOfBody)
			items[0] = items[0].from(r.reread(start))
		default:
			// An item that goes on, as a conditional does, is not the value that it began with.
			last := &items[len(items)-1]
			*last = value{key: last.key}.from(*last, r.statement(true))
		}
	}
	return items
}

func (r *reader) reread(from lexer) value {
	here := r.lexer
	r.lexer, r.rereading = from, true
	for r.tok.kind == newline {
		r.advance()
	}
	v := r.item(false)
	r.spend(r.pos - from.pos)
	r.lexer, r.rereading = here, false
	return v
}

func (r *reader) item(inCall bool) value {
	if r.tok.kind == name || r.tok.kind == str {
		if next := r.peek(); next.is(":") || next.is("=") && inCall && r.lang == Python || next.is("=>") && r.lang != Node {
			key := r.tok.text
			r.advance()
			r.advance()
			v := r.expression()
			v.key = key
			return v
		}
	}
	return r.statement(true)
}

// statement reads one statement or expression. It always consumes a token.
func (r *reader) statement(inBrackets bool) value {
	if !r.enter() {
		return value{}
	}
	defer r.leave()
	if r.tok.kind == name {
		if r.keyword(inBrackets) {
			return value{}
		}
		if next := r.peek(); next.is("=") || next.is(":=") || next.is("+=") {
			return r.assign(next.is("+="))
		}
	}
	if !r.startsValue() {
		r.advance()
		return value{}
	}
	v := r.expression()
	if r.lang == Python && r.accept("as") {
		r.bindNext(v)
	}
	return v
}

func (r *reader) assign(appends bool) value {
	variable := r.tok.text
	r.advance()
	r.advance()
	v := r.expression()
	if appends {
		v = r.binary("+", r.vars[variable], v)
	}
	r.vars[variable] = v
	return v
}

func (r *reader) bindNext(v value) {
	if r.tok.kind == name {
		r.vars[r.tok.text] = v
		r.advance()
	}
}

// keyword reads a statement that starts with a keyword, if this is one.
func (r *reader) keyword(inBrackets bool) bool {
	switch word := r.tok.text; {
	case r.lang == Python && (word == "import" || word == "from") && !inBrackets:
		r.pythonImport()
	case r.lang == Node && word == "import" && !r.peek().is("("):
		r.advance()
		r.bindMembers("from")
	case r.lang == Node && (word == "const" || word == "let" || word == "var"):
		if r.advance(); r.tok.is("{") {
			r.bindMembers("=")
		} else if next := r.peek(); next.is("of") || next.is("in") {
			r.loop()
		}
	case r.lang == Perl && (word == "use" || word == "require"):
		r.advance()
		r.dottedName()
	case word == "for" || word == "foreach":
		r.advance()
		r.accept("my")
		r.loop()
	case word == "while" || word == "loop":
		r.advance()
		condition := r.tok
		if condition.is("(") {
			condition = r.peek()
		}
		if word == "loop" || condition.text == "1" || strings.EqualFold(condition.text, "true") || condition.is("fork") {
			r.endlessUntil = r.pos + shortLoop
		}
	case word == "def" || word == "function" || word == "sub" || word == "class":
		r.definition()
	default:
		return false
	}
	return true
}

// definition forgets the names that a function and its parameters hide.
func (r *reader) definition() {
	r.advance()
	if r.tok.kind == name {
		r.bindNext(value{})
	}
	if !r.accept("(") {
		return
	}
	for r.tok.kind == name || r.tok.is(",") {
		if r.peek().is("=") {
			r.assign(false)
		} else if !r.accept(",") {
			r.bindNext(value{})
		}
	}
	r.accept(")")
}

// loop binds a loop's variables to what they range over.
func (r *reader) loop() {
	var variables []string
	for r.tok.kind == name && !r.tok.is("in") && !r.tok.is("of") {
		variables = append(variables, r.tok.text)
		if r.advance(); !r.accept(",") {
			break
		}
	}
	if r.lang == Perl && len(variables) == 0 {
		variables = []string{"$_"}
	}
	if !r.accept("in") && !r.accept("of") && r.lang != Perl {
		return
	}
	over := r.expression()
	for i, variable := range variables {
		switch {
		case len(variables) == 1:
			r.vars[variable] = over.element()
		case over.shape == list && over.text == walkResult:
			r.vars[variable] = arguments(over.items).at(i)
		default:
			r.vars[variable] = value{}.from(over)
		}
	}
}

// walkResult marks the result of os.walk, whose items are what each round of a loop gets.
const walkResult = "os.walk()"

func (r *reader) dottedName() string {
	var parts []string
	for r.tok.kind == name {
		parts = append(parts, r.tok.text)
		if r.advance(); !r.accept(".") && !r.accept("::") {
			break
		}
	}
	return strings.Join(parts, ".")
}

func (r *reader) pythonImport() {
	prefix := ""
	if r.accept("from") {
		prefix = r.dottedName() + "."
	}
	if !r.accept("import") {
		return
	}
	if r.accept("*") && len(r.opened) < maxOptions {
		r.opened = append(r.opened, prefix)
	}
	bracketed := r.accept("(")
	for {
		for bracketed && r.tok.kind == newline {
			r.advance()
		}
		imported := r.dottedName()
		if v := r.refer(prefix + imported); r.accept("as") {
			r.bindNext(v)
		} else if prefix != "" {
			r.vars[imported] = v
		} else {
			delete(r.vars, imported)
		}
		if !r.accept(",") {
			return
		}
	}
}

// bindMembers reads JavaScript's "fs, {a, b: c, d as e}" and what follows the separator.
func (r *reader) bindMembers(separator string) {
	var members, variables []string
	for inBraces := false; r.tok.kind != end && r.tok.kind != str && !r.tok.is(separator) && !r.tok.is("of") && !r.tok.is(";"); r.advance() {
		switch {
		case r.tok.is("{") || r.tok.is("}"):
			inBraces = r.tok.is("{")
		case (r.tok.is(":") || r.tok.is("as")) && inBraces && len(variables) > 0:
			r.advance()
			variables[len(variables)-1] = r.tok.text
		case r.tok.kind == name && inBraces:
			members, variables = append(members, r.tok.text), append(variables, r.tok.text)
		case r.tok.kind == name:
			members, variables = append(members, ""), append(variables, r.tok.text)
		}
	}
	if !r.accept(separator) {
		return
	}
	source := r.expression()
	if separator == "from" {
		source = r.module(source)
	}
	for i, variable := range variables {
		if r.vars[variable] = source; members[i] != "" {
			r.vars[variable] = r.member(source, members[i])
		}
	}
}

// module returns the module that a string names.
func (r *reader) module(v value) value {
	switch module := strings.TrimSuffix(strings.TrimPrefix(v.String(), "node:"), "/promises"); module {
	case "fs-extra", "graceful-fs":
		return r.refer("fs")
	case "node-fetch":
		return r.refer("fetch")
	default:
		return r.refer(module)
	}
}
