package inline

import "strings"

// maxName is above the length of any name that is looked for.
const maxName = 80

func (r *reader) startsValue() bool {
	switch t := r.tok; t.kind {
	case end, newline:
		return false
	case symbol:
		return t.text == "(" || t.text == "[" || t.text == "{" || t.text == ":" && r.lang == Ruby
	case name:
		return !isKeyword(t.text)
	}
	return true
}

func isKeyword(word string) bool {
	switch word {
	case "if", "elif", "elsif", "else", "unless", "while", "until", "for", "foreach", "in", "of", "and", "or", "not", "is", "as", "with",
		"return", "yield", "assert", "lambda", "try", "except", "finally", "then", "do", "end", "my", "our", "local", "async":
		return true
	}
	return false
}

func (r *reader) expression() value {
	v := r.operand()
	for r.tok.kind == symbol {
		operator := r.tok.text
		if operator != "+" && operator != "/" && operator != "%" && operator != "*" && operator != "||" && operator != "." {
			break
		}
		r.advance()
		v = r.binary(operator, v, r.operand())
	}
	return v
}

func (r *reader) binary(operator string, a, b value) value {
	switch {
	case operator == "||" && a.isText():
		return a
	case operator == "/" && a.shape == pathname:
		return asPath(r.joinPath(a, b))
	case operator == "%" && a.isText():
		return r.format(a, "%", "sdr", r.positional(arguments{b}))
	case operator == "+" && a.shape == list:
		return value{shape: list, items: r.positional(arguments{a, b})}.from(a, b)
	case (operator == "+" || operator == ".") && (a.isText() || b.isText()):
		return r.join("", a, b)
	}
	return value{}.from(a, b)
}

func asPath(v value) value {
	if v.isText() {
		v.shape = pathname
	}
	return v
}

// operand reads a value, and the members, calls and indexes that follow it.
func (r *reader) operand() value {
	if !r.enter() {
		return value{}
	}
	defer r.leave()
	for r.tok.is("await") || r.lang == Node && r.tok.is("new") || r.lang == Perl && r.tok.is("my") {
		r.advance()
	}
	if !r.startsValue() {
		return value{}
	}
	bare := r.tok.kind == name
	v := r.primary()
	if bare && v.shape == reference && r.callsBare(v.text) {
		v = r.call(v, r.bareArguments())
	}
	for {
		switch t := r.tok; {
		case t.is(".") && r.lang != Perl, t.is("?."), t.is("::"), t.is("->") && r.lang == Perl:
			if r.advance(); r.tok.kind == name {
				v = r.selector(v)
			}
		case t.is("(") && (r.lang != Perl || v.shape == reference && v.text[0] != '$'):
			v = r.call(v, r.items())
		case t.is("["), t.is("{") && r.lang == Perl && !t.spaced && v.text == "$ENV":
			v = r.index(v, r.items().at(0))
		case t.kind == newline && r.lang == Node && r.peek().is("."):
			r.advance()
		default:
			return v
		}
	}
}

func (r *reader) primary() value {
	t := r.tok
	if t.kind == symbol && t.text != ":" {
		items := r.items()
		if t.text == "(" && len(items) == 1 {
			return items[0]
		}
		return value{shape: list, items: items}.from(items...)
	}
	r.advance()
	switch t.kind {
	case name:
		return r.lookUp(t.text)
	case number:
		return textOf(t.text)
	case str:
		parts := []value{r.stringOf(t)}
		for ; r.tok.kind == str && r.lang == Python; r.advance() {
			parts = append(parts, r.stringOf(r.tok))
		}
		if len(parts) == 1 {
			return parts[0]
		}
		return r.join("", parts...)
	case command:
		return r.shell(r.stringOf(t))
	case words:
		return wordsOf(t.text)
	case pattern:
		r.run(t.text) // the replacement of Perl's s///e is code
	case symbol:
		if t = r.tok; t.kind == name && !t.spaced { // Ruby's :symbol
			r.advance()
			return textOf(t.text)
		}
	}
	return value{}
}

func wordsOf(s string) value {
	v := value{shape: list}
	for w := range strings.FieldsSeq(s) {
		v.items = append(v.items, textOf(w))
	}
	return v
}

func (r *reader) lookUp(variable string) value {
	if v, ok := r.vars[variable]; ok {
		return v
	}
	for _, module := range r.opened {
		if functionOf(r.lang, module+variable) != unknownFunction {
			return r.refer(module + variable)
		}
	}
	return r.refer(variable)
}

func (r *reader) refer(dotted string) value {
	switch dotted {
	case "":
		return value{}
	case "os.environ", "process.env", "ENV", "$ENV", "Deno.env", "Bun.env":
		return value{shape: reference, text: dotted, origin: environment}
	case "fs.promises":
		dotted = "fs"
	}
	return value{shape: reference, text: dotted}
}

func (v value) isEnvironment() bool {
	return v.shape == reference && v.origin&environment != 0 && !strings.HasSuffix(v.text, ")") && strings.Count(v.text, ".") <= 1
}

func variableOfEnvironment(variable value) value {
	switch variable.text { // Perl needs no quotes around it
	case "HOME", "USERPROFILE":
		return textOf("~")
	case "PWD":
		return textOf(".")
	}
	return value{}
}

func (r *reader) member(v value, field string) value {
	switch {
	case v.isEnvironment() && r.lang == Node:
		return variableOfEnvironment(textOf(field))
	case v.shape == pathname && field == "parent":
		return asPath(r.joinPath(v, textOf("..")))
	case v.shape != reference || len(v.text)+len(field) > maxName:
		return value{}.from(v)
	}
	switch v.text {
	case "builtins", "__builtins__", "globalThis", "global", "Kernel", "CORE", "File.Path":
		return r.refer(field)
	}
	return r.refer(v.text + "." + field).from(v)
}

func (r *reader) index(v, key value) value {
	switch {
	case v.isEnvironment():
		return variableOfEnvironment(key)
	case r.lang == Ruby && v.text == "Dir":
		return key
	case v.shape == reference && key.isText() && r.lang == Node:
		return r.member(v, key.text)
	case v.shape == list && key.isText():
		return arguments(v.items[:min(len(v.items), maxOptions)]).named(key.text).from(v).unkeyed()
	}
	return value{}.from(v)
}

func (v value) unkeyed() value {
	v.key = ""
	return v
}

// selector reads ".name" after v, and its arguments if it is a call.
func (r *reader) selector(v value) value {
	field := r.tok.text
	r.advance()
	switch field {
	case "forEach", "each", "map":
		r.bindBlockVariable(v.element())
	case "then":
		r.bindBlockVariable(value{}.from(v))
	}
	member := r.member(v, field)
	var args arguments
	switch {
	case r.tok.is("("):
		args = r.items()
	case r.lang == Ruby && (field[0] >= 'a' || r.tok.spaced && r.tok.kind == str), r.lang == Perl && member.shape == reference && r.callsBare(member.text):
		args = r.bareArguments()
	default:
		return member
	}
	if member.shape == reference && functionOf(r.lang, member.text) != unknownFunction {
		return r.call(member, args)
	}
	if result, ok := r.method(v, field, args); ok {
		return result
	}
	return r.call(member, args)
}

// bindBlockVariable looks ahead for the variable of "(f => ...)" or "{ |f| ... }".
func (r *reader) bindBlockVariable(v value) {
	ahead := r.lexer
	opened := 0
	for opened < 3 && (ahead.accept("(") || ahead.accept("{") || ahead.accept("do") || ahead.accept("|") || ahead.accept("function")) {
		opened++
	}
	if next := ahead.peek(); ahead.tok.kind == name && (next.is("=>") || next.is("|") || next.is(")") && opened > 1) && r.lang != Python {
		r.vars[ahead.tok.text] = v
	}
}

// callsBare reports whether a name is a call without parentheses, as Perl and Ruby allow.
func (r *reader) callsBare(function string) bool {
	return (r.lang == Perl || r.lang == Ruby) && !r.tok.is("(") && !r.tok.is("::") && !r.tok.is("=>") && functionOf(r.lang, function) != unknownFunction
}

func (r *reader) bareArguments() (args arguments) {
	for (r.startsValue() || r.tok.is("my")) && !r.tok.is("{") && (r.tok.kind != symbol || r.tok.spaced || len(args) > 0) {
		r.accept("my")
		if args = append(args, r.item(false)); !r.accept(",") {
			break
		}
	}
	return args
}
