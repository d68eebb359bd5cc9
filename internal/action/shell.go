package action

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stmts reads a list of statements that is given an input, and returns its output.
func (r *reader) stmts(list []*syntax.Stmt, in word) (out word) {
	for _, s := range list {
		out = out.then(r.stmt(s, in))
		r.afterStatement(s)
	}
	return out
}

// nested reads statements one level deeper.
func (r *reader) nested(list []*syntax.Stmt, in word) word {
	if !r.enter() {
		return word{}
	}
	defer r.leave()
	return r.stmts(list, in)
}

func (r *reader) subshell(list []*syntax.Stmt, in word) word {
	defer r.join(r.fork())
	return r.nested(list, in)
}

// perhaps reads statements that may not run.
func (r *reader) perhaps(read func()) {
	r.branches++
	m, backups := r.fork(), r.look.backups
	r.look.conditions++
	read()
	r.look.conditions--
	r.look.backups = backups
	r.settle(m)
}

func (r *reader) stmt(s *syntax.Stmt, in word) (out word) {
	if s == nil || !r.spend(0) {
		return word{}
	}
	r.doubtOverlong(in)
	if s.Background {
		defer r.join(r.fork())
		r.forked = true
	}
	if len(s.Redirs) > 0 {
		return r.redirected(s, in)
	}
	return r.compound(s.Cmd, in)
}

// doubtOverlong keeps padding from hiding text on its way into a program or a file.
func (r *reader) doubtOverlong(text word) {
	if text.has(overlong) {
		r.raise("run.overlong", "")
	}
}

func (r *reader) compound(cmd syntax.Command, in word) (out word) {
	switch cmd := cmd.(type) {
	case nil:
		return in // as in $(<file)
	case *syntax.CallExpr:
		return r.simple(cmd, in)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			return r.pipe(cmd, in)
		}
		return r.andOr(cmd, in)
	case *syntax.Subshell:
		return r.subshell(cmd.Stmts, in)
	case *syntax.Block:
		return r.nested(cmd.Stmts, in)
	case *syntax.IfClause:
		r.perhaps(func() {
			for ; cmd != nil; cmd = cmd.Else {
				if out = out.then(r.nested(cmd.Cond, in)); !r.rulesOut(cmd.Cond) {
					out = out.then(r.nested(cmd.Then, in))
				}
			}
		})
	case *syntax.CaseClause:
		items := r.casesTaken(r.expand(cmd.Word), cmd.Items)
		r.perhaps(func() {
			for _, item := range items {
				for _, pattern := range item.Patterns {
					r.expand(pattern)
				}
				out = out.then(r.nested(item.Stmts, in))
			}
		})
	case *syntax.WhileClause:
		r.perhaps(func() { out = r.whileLoop(cmd, in) })
	case *syntax.ForClause:
		r.perhaps(func() { out = r.forLoop(cmd, in) })
	case *syntax.FuncDecl:
		r.declare(cmd)
	case *syntax.DeclClause:
		for _, a := range cmd.Args {
			r.assign(a)
		}
		if len(cmd.Args) == 0 || len(cmd.Args) == 1 && cmd.Args[0].Name == nil && strings.HasPrefix(cmd.Args[0].Value.Lit(), "-") {
			return opaque(r.reveal(environment))
		}
		if first := cmd.Args[0]; first.Name == nil && first.Value.Lit() == "-p" && cmd.Args[1].Name != nil {
			return joinWords(r.variable(cmd.Args[1].Name.Value))
		}
	case *syntax.TestClause:
		r.look.tested = true
		r.substitutionsIn(cmd)
	case *syntax.TimeClause:
		return r.nested([]*syntax.Stmt{cmd.Stmt}, in)
	case *syntax.CoprocClause:
		r.subshell([]*syntax.Stmt{cmd.Stmt}, word{})
	default:
		r.substitutionsIn(cmd)
	}
	return out
}

// links returns the statements of a chain of one kind of operator, last first. The parser nests
// a chain to the left, and following that by recursion would be as deep as the chain is long.
func links(list []*syntax.Stmt, cmd *syntax.BinaryCmd, op, otherOp syntax.BinCmdOperator) []*syntax.Stmt {
	for {
		list = append(list, cmd.Y)
		next, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || next.Op != op && next.Op != otherOp || len(cmd.X.Redirs) > 0 {
			return append(list, cmd.X)
		}
		cmd = next
	}
}

func (r *reader) pipe(cmd *syntax.BinaryCmd, in word) word {
	for _, s := range slices.Backward(links(make([]*syntax.Stmt, 0, 8), cmd, syntax.Pipe, syntax.PipeAll)) {
		m := r.fork()
		r.forked = true
		in = r.stmt(s, in)
		r.join(m)
	}
	return in
}

func (r *reader) andOr(cmd *syntax.BinaryCmd, in word) (out word) {
	list := links(make([]*syntax.Stmt, 0, 8), cmd, syntax.AndStmt, syntax.OrStmt)
	first, rest := list[len(list)-1], list[:len(list)-1]
	out = r.stmt(first, in)
	r.perhaps(func() {
		for _, s := range slices.Backward(rest) {
			out = out.then(r.stmt(s, in))
		}
	})
	return out
}

func (r *reader) simple(cmd *syntax.CallExpr, in word) (out word) {
	base := len(r.words)
	for _, w := range cmd.Args {
		r.push(w)
	}
	if len(cmd.Assigns) > 0 && len(cmd.Args) > 0 {
		// These assignments last for the one command.
		defer r.join(r.fork())
	}
	for _, a := range cmd.Assigns {
		r.assign(a)
	}
	if argv := r.words[base:]; len(argv) > 0 {
		out = r.callFunctionOrRun(argv, in)
	}
	r.words = r.words[:base]
	return out
}

func (r *reader) forLoop(cmd *syntax.ForClause, in word) (out word) {
	loop, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		r.substitutionsIn(cmd.Loop)
		return r.nested(cmd.Do, in)
	}
	base := len(r.words)
	for _, w := range loop.Items {
		r.push(w)
	}
	if len(r.words) == base {
		r.words = append(r.words, r.variable("@")...)
	}
	for _, item := range r.words[base:] {
		r.set(loop.Name.Value, item)
		out = out.then(r.nested(cmd.Do, in))
	}
	r.words = r.words[:base]
	return out
}

func (r *reader) whileLoop(cmd *syntax.WhileClause, in word) word {
	start := len(r.a.Commands)
	r.nested(cmd.Cond, in)
	body := len(r.a.Commands)
	out := r.nested(cmd.Do, in)
	if body != start+1 || r.err != nil {
		return out
	}
	cond := r.a.Commands[start].Program
	forever := cmd.Until && cond == "false" || !cmd.Until && (cond == "true" || cond == ":")
	pauses := func(c Command) bool {
		return slices.Contains([]string{"sleep", "break", "exit", "return", "read", "wait", "inotifywait", "fswatch"}, c.Program)
	}
	waits := slices.ContainsFunc(cmd.Do, func(s *syntax.Stmt) bool { return !s.Background })
	if r.spend(len(r.a.Commands)-body) && forever && (!waits || !slices.ContainsFunc(r.a.Commands[body:], pauses)) {
		r.raise("resource.burn", "a loop that never ends or pauses")
	}
	return out
}

// substitutionsIn reads the commands inside a test or an arithmetic expression.
func (r *reader) substitutionsIn(node syntax.Node) {
	if node == nil {
		return
	}
	depth := 0
	syntax.Walk(node, func(n syntax.Node) bool {
		if w, ok := n.(*syntax.Word); ok {
			if r.enter() {
				r.expand(w)
				r.leave()
			}
			return false
		}
		if n == nil {
			depth--
		} else if depth++; depth > 10*MaxDepth {
			r.fail(ErrTooDeep)
		}
		return r.spend(0)
	})
}

// A function is one that the action declares.
type function struct {
	body            *syntax.Stmt
	called, running bool
	// branches is the reader's count when the function started to run.
	branches int
}

func (r *reader) declare(decl *syntax.FuncDecl) {
	if r.functions == nil {
		r.functions = map[string]*function{}
	}
	f := &function{body: decl.Body}
	r.declared = append(r.declared, f)
	if decl.Name != nil {
		r.functions[decl.Name.Value] = f
	}
}

func (r *reader) callFunctionOrRun(argv []word, in word) word {
	f := r.functions[argv[0].text]
	if f == nil {
		return r.run(argv, in)
	}
	// The declaration may not have run, so the name is also judged as a program.
	r.trial(func() { r.run(argv, in) })
	return r.callFunction(f, slices.Clone(argv[1:]), in)
}

func (r *reader) callFunction(f *function, params []word, in word) word {
	if f.running {
		if r.forked {
			r.raise("system.crash", "a function that starts copies of itself")
		} else if f.branches == r.branches {
			r.raise("resource.burn", "a function that calls itself without end")
		}
		return opaque(0)
	}
	outer := r.scope
	f.called, f.running, f.branches = true, true, r.branches
	r.params, r.forked = params, false
	out := r.nested([]*syntax.Stmt{f.body}, in)
	f.running, r.params, r.forked = false, outer.params, outer.forked
	return out
}

// uncalledFunctions reads the functions that a later action could call.
func (r *reader) uncalledFunctions() {
	for i := 0; i < len(r.declared) && r.err == nil; i++ {
		if f := r.declared[i]; !f.called {
			r.callFunction(f, nil, word{})
		}
	}
}
