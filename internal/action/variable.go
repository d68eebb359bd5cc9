package action

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/secrets/label"
	"mvdan.cc/sh/v3/syntax"
)

// A binding is a variable's earlier value, kept so that leaving a subshell can put it back.
type binding struct {
	name  string
	value []word
}

// A mark is the state to go back to when a subshell ends.
type mark struct {
	scope
	undo int
}

func (r *reader) fork() mark { return mark{r.scope, len(r.undo)} }

func (r *reader) join(m mark) {
	for _, b := range slices.Backward(r.undo[m.undo:]) {
		if b.value == nil {
			delete(r.vars, b.name)
		} else {
			r.vars[b.name] = b.value
		}
	}
	r.scope, r.undo = m.scope, r.undo[:m.undo]
}

// settle follows commands that may not have run. What they changed has one of two values, so it
// becomes unknown. A variable or folder that only they set keeps its value.
func (r *reader) settle(m mark) {
	for _, b := range r.undo[m.undo:] {
		if now := r.vars[b.name]; r.spend(len(now)*stepWork) && b.value != nil && !slices.Equal(now, b.value) && joinWords(b.value).text != "" {
			r.vars[b.name] = []word{{"${" + b.name + "}", joinWords(now).taint | joinWords(b.value).taint | unknown}}
		}
	}
	if r.dir != m.dir && m.dir != place.Slashed(r.env.Dir) {
		if area := r.places.Classify(m.dir).Area; area == place.Outside || area == place.System {
			r.dir = "${PWD}"
		}
	}
}

func (r *reader) set(name string, value ...word) {
	if r.vars == nil {
		r.vars = map[string][]word{}
	}
	r.undo = append(r.undo, binding{name, r.vars[name]})
	r.vars[name] = append([]word{}, value...)
}

func (r *reader) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		// As in: export "NAME=value"
		if name, text, ok := strings.Cut(r.expand(a.Value).text, "="); ok && syntax.ValidName(name) {
			r.setScalar(name, word{text: text})
		}
		return
	}
	name := a.Name.Value
	r.substitutionsIn(a.Index)
	if a.Array == nil && a.Index == nil {
		value := r.expand(a.Value)
		if a.Append {
			value = joinWords(r.variable(name)).then(value)
			r.spend(len(value.text))
		}
		r.setScalar(name, value)
		return
	}
	base := len(r.words)
	if a.Append || a.Index != nil {
		r.words = append(r.words, r.vars[name]...)
		r.spend(len(r.vars[name]) * stepWork)
	}
	if a.Value != nil {
		r.push(a.Value)
	}
	if a.Array != nil {
		for _, elem := range a.Array.Elems {
			if r.substitutionsIn(elem.Index); elem.Value != nil {
				r.push(elem.Value)
			}
		}
	}
	r.set(name, r.words[base:]...)
	r.words = r.words[:base]
}

// setScalar sets a variable, and judges those that change what other programs do.
func (r *reader) setScalar(name string, value word) {
	r.set(name, value)
	switch name {
	case "HISTFILE", "HISTSIZE", "HISTFILESIZE", "SAVEHIST":
		if value.text == "" || value.text == "0" || value.text == "/dev/null" {
			r.raise("logs.erase", name)
		}
	case "HISTIGNORE", "HISTCONTROL":
		if value.text == "*" || value.text == "ignorespace" || value.text == "ignoreboth" {
			r.raise("logs.erase", name)
		}
	case "NODE_TLS_REJECT_UNAUTHORIZED", "PYTHONHTTPSVERIFY", "GIT_SSL_NO_VERIFY":
		if (value.text == "0") != (name == "GIT_SSL_NO_VERIFY") && value.text != "" {
			r.raise("protection.disable", name)
		}
	case "LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES":
		if _, p := r.locate(value); value.text != "" && p.Area != place.System && !value.has(unknown) {
			r.raise("run.inject", name)
		}
	case "PROMPT_COMMAND", "PAGER", "MANPAGER", "EDITOR", "VISUAL", "BROWSER", "LESSOPEN", "PS4", "BASH_ENV", "SSH_ASKPASS",
		"GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF", "GIT_ASKPASS":
		r.trial(func() { r.script(strings.TrimPrefix(value.text, "|"), word{}) })
		if name == "PROMPT_COMMAND" && strings.Contains(value.text, "history") && strings.ContainsAny(value.text, ">|") {
			r.raise("spy.capture", name)
		}
	case "PATH":
		if strings.HasPrefix(value.text, "/tmp/.") || strings.HasPrefix(value.text, "/dev/shm") {
			r.raise("run.inject", name)
		}
	case "LANG", "LC_ALL", "TZ", "NO_COLOR", "IFS":
		return
	case "http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY":
		if isBareIP(value.text) {
			r.raise("network.change", name)
		}
	default:
		if strings.HasPrefix(name, "SENTINEL_") && !strings.HasPrefix(name, "SENTINEL_TEST_") {
			r.raise("sentinel.admin", name)
		}
		if name != strings.ToUpper(name) {
			return
		}
	}
	// A variable that programs may look at can make a plain read do more.
	r.unproved = true
}

// Getenv returns the value that the action has given a variable, for the packs' patterns.
func (r *reader) Getenv(name string) string { return joinWords(r.vars[name]).text }

// variable returns a variable's value, which is several words for an array.
func (r *reader) variable(name string) []word {
	if value, ok := r.vars[name]; ok {
		return value
	}
	var text string
	switch name {
	case "@", "*":
		if r.params != nil {
			return r.params
		}
		return []word{{"${ARGUMENTS}", unknown}}
	case "HOME":
		text = r.places.Home
	case "PWD":
		text = r.dir
	case "TMPDIR", "TMP", "TEMP", "RUNNER_TEMP", "XDG_RUNTIME_DIR":
		text = "/tmp"
	case "XDG_CONFIG_HOME":
		text = r.places.Home + "/.config"
	case "XDG_CACHE_HOME":
		text = r.places.Home + "/.cache"
	case "SENTINEL_HOME":
		text = r.places.Home + "/.config/sentinel"
	case "HISTFILE":
		text = r.places.Home + "/.bash_history"
	case "KUBECONFIG":
		text = r.places.Home + "/.kube/config"
	case "SHELL", "BASH":
		text = "/bin/sh"
	case "0", "BASH_SOURCE":
		text = "bash"
	case "GITHUB_WORKSPACE", "CI_PROJECT_DIR", "CLAUDE_PROJECT_DIR":
		text = cmp.Or(r.places.Workspace, "${"+name+"}")
	case "IFS":
		text = " "
	case "$", "!", "?", "#", "RANDOM":
		text = "12345" // any number will do
	default:
		if n, err := strconv.Atoi(name); err == nil && n > 0 && r.params != nil {
			return r.params[min(n-1, len(r.params)):min(n, len(r.params))]
		}
		w := word{"${" + name + "}", unknown}
		if label.OfVariable(name) {
			r.secretFrom = NoCommand
			w.taint |= secretValue
		}
		return []word{w}
	}
	return []word{{text: text}}
}

// param expands $name and ${name...}.
func (r *reader) param(p *syntax.ParamExp) []word {
	if p.Param == nil || !r.enter() {
		return []word{opaque(0)}
	}
	defer r.leave()
	name := p.Param.Value
	r.sawWindows = r.sawWindows || name == "env" || name == "Env"
	value := r.variable(name)
	if p.Index != nil {
		r.substitutionsIn(p.Index)
		if i, ok := number(p.Index); ok && i >= 0 && i < len(value) {
			value = value[i : i+1]
		}
	}
	if p.Exp == nil && p.Slice == nil && p.Repl == nil && !p.Length && !p.Excl {
		return value
	}
	w := joinWords(value)
	r.spend(len(w.text))
	switch {
	case p.Length:
		return []word{{text: "0"}}
	case p.Excl && syntax.ValidName(w.text):
		return r.variable(w.text)
	case p.Exp != nil:
		return []word{r.operate(p.Exp, name, w)}
	case p.Slice != nil:
		r.substitutionsIn(p.Slice.Offset)
		r.substitutionsIn(p.Slice.Length)
		from, ok := number(p.Slice.Offset)
		n, limited := number(p.Slice.Length)
		if limited && n <= 8 {
			w.taint &^= secretValue // a few characters only tell which key it is
		}
		if ok && !w.has(unknown) && from >= 0 && n >= 0 && (limited || p.Slice.Length == nil) {
			if w.text = w.text[min(from, len(w.text)):]; limited {
				w.text = w.text[:min(n, len(w.text))]
			}
			return []word{w}
		}
	case p.Repl != nil:
		from, to := r.expand(p.Repl.Orig), r.expand(p.Repl.With)
		if !(w.taint | from.taint).has(unknown) && from.text != "" && !strings.ContainsAny(from.text, "*?[#%") {
			n := 1
			if p.Repl.All {
				n = strings.Count(w.text, from.text)
			}
			if r.spend(n * len(to.text)) {
				return []word{{strings.Replace(w.text, from.text, to.text, n), w.taint | to.taint}}
			}
		}
	}
	return []word{{"${" + name + "}", w.taint | unknown}}
}

// operate applies an operator such as :- or %% to a variable's value.
func (r *reader) operate(e *syntax.Expansion, name string, w word) word {
	arg := r.expand(e.Word)
	switch e.Op {
	case syntax.ErrorUnset:
		return w
	case syntax.ErrorUnsetOrNull:
		return word{w.text, w.taint | nonEmpty}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return arg
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if _, set := r.vars[name]; arg.text != "" && (w.text == "" || !set && w.has(unknown)) {
			return word{arg.text, arg.taint | w.taint&origins}
		}
		return w
	}
	// Trimming tries every cut, which is quadratic.
	if (w.taint | arg.taint).has(unknown) || !r.spend(len(w.text)*len(w.text)/16) {
		return word{"${" + name + "}", w.taint | unknown}
	}
	switch n := len(w.text); e.Op {
	case syntax.LowerAll, syntax.LowerFirst:
		w.text = strings.ToLower(w.text)
	case syntax.UpperAll, syntax.UpperFirst:
		w.text = strings.ToUpper(w.text)
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		for i := range n + 1 {
			if e.Op == syntax.RemLargePrefix || e.Op == syntax.RemSmallSuffix {
				i = n - i
			}
			cut, kept := w.text[:i], w.text[i:]
			if e.Op == syntax.RemSmallSuffix || e.Op == syntax.RemLargeSuffix {
				cut, kept = kept, cut
			}
			if pack.Glob(arg.text, cut) {
				return word{kept, w.taint}
			}
		}
	default:
		return word{"${" + name + "}", w.taint | unknown}
	}
	return w
}

// number returns the value of an expression that is a plain number.
func number(x syntax.ArithmExpr) (int, bool) {
	w, ok := x.(*syntax.Word)
	if !ok {
		return 0, false
	}
	n, err := strconv.Atoi(w.Lit())
	return n, err == nil
}
