package action

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
)

// isCmdlet reports whether a command word is shaped like PowerShell's Verb-Noun.
func isCmdlet(text string) bool {
	verb, noun, ok := strings.Cut(text, "-")
	isName := func(s string) bool {
		return len(s) > 2 && 'A' <= s[0] && s[0] <= 'Z' && !strings.ContainsAny(s, "-./:, ")
	}
	if !ok || !isName(verb) || !isName(noun) {
		return false
	}
	return slices.Contains([]string{
		"Add", "Clear", "Copy", "Disable", "Enable", "Export", "ForEach", "Format", "Get", "Import", "Install", "Invoke", "Move", "New",
		"Out", "Register", "Remove", "Rename", "Reset", "Restart", "Select", "Set", "Start", "Stop", "Test", "Uninstall", "Unregister", "Where", "Write",
	}, verb)
}

// looksLikeWindows reports whether text that is not valid POSIX shell is PowerShell or cmd.
func looksLikeWindows(text string) bool {
	if strings.Contains(text, `:\`) || strings.Contains(text, "]::") || strings.Contains(text, "$env:") {
		return true
	}
	for field := range strings.FieldsFuncSeq(text[:min(len(text), 4096)], func(c rune) bool { return strings.ContainsRune(" \n(){}|;=", c) }) {
		if isCmdlet(field) {
			return true
		}
		if known := pack.Lookup(strings.ToLower(field)); known != nil && known.Style == pack.PowerShell && (len(field) == 3 || strings.Contains(field, "-")) {
			return true
		}
	}
	return false
}

// windowsVariable returns the value of $name, or of an environment variable.
func (r *reader) windowsVariable(name string, isEnv bool) word {
	upper := strings.ToUpper(name)
	if _, set := r.vars[upper]; !set {
		switch upper {
		case "HOME", "USERPROFILE", "HOMEPATH":
			return word{text: "~"}
		case "APPDATA":
			return word{text: "~/AppData/Roaming"}
		case "LOCALAPPDATA":
			return word{text: "~/AppData/Local"}
		case "PROFILE":
			return word{text: "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"}
		case "SYSTEMROOT", "WINDIR":
			return word{text: `C:\Windows`}
		case "SYSTEMDRIVE":
			return word{text: "C:"}
		case "PROGRAMFILES":
			return word{text: `C:\Program Files`}
		case "PROGRAMDATA":
			return word{text: `C:\ProgramData`}
		case "COMSPEC":
			return word{text: "cmd"}
		case "TRUE", "FALSE":
			return word{text: strings.ToLower(name)}
		case "PWD", "CD":
			return word{text: r.dir}
		}
	}
	if isEnv {
		return joinWords(r.variable(upper))
	}
	return joinWords(r.variable(strings.ToLower(name)))
}

// runWindows reads PowerShell or cmd text that a command runs.
func (r *reader) runWindows(c *call, code word) {
	r.wrap(c, func() word { return r.code("powershell", code, word{}) })
}

// commandLine joins arguments again, keeping together those that were quoted.
func commandLine(args []word) word {
	args = slices.Clone(args)
	for i := 1; i < len(args); i++ {
		if strings.Contains(args[i].text, " ") && !strings.Contains(args[i].text, `"`) {
			args[i].text = `"` + args[i].text + `"`
		}
	}
	return joinWords(args)
}

func (r *reader) powershell(c *call) {
	for i := 0; i < len(c.words); i++ {
		text, rest := strings.ToLower(c.texts[i]), c.words[i+1:]
		abbreviates := func(option string) bool { return len(text) > 1 && strings.HasPrefix(option, text[1:]) }
		switch {
		case !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "/") || strings.HasSuffix(text, ".ps1"):
			if strings.HasSuffix(text, ".ps1") {
				r.scriptFile(c, c.words[i:])
			} else {
				r.runWindows(c, commandLine(c.words[i:]))
			}
			return
		case len(rest) == 0 && abbreviates("encodedcommand"):
			r.raise("run.decoded", "")
		case len(rest) == 0:
		case abbreviates("command") && rest[0].text != "-":
			r.runWindows(c, commandLine(rest))
			return
		case abbreviates("encodedcommand") || text[1:] == "ec":
			// The text is UTF-16, and what matters in it is ASCII.
			plain, _ := base64.StdEncoding.DecodeString(rest[0].text)
			r.runWindows(c, word{strings.ReplaceAll(string(plain), "\x00", ""), decoded})
			return
		case abbreviates("executionpolicy") || text[1:] == "ep" || abbreviates("windowstyle") || abbreviates("version") || abbreviates("workingdirectory"):
			i++
		}
	}
	if r.unproved = true; c.in != (word{}) {
		r.runWindows(c, c.in)
	}
}

func (r *reader) cmd(c *call) {
	for i, text := range c.texts {
		if pack.Glob("/c*", text) || pack.Glob("/k*", text) || pack.Glob("//c", text) {
			r.runWindows(c, word{text: strings.TrimLeft(text, "/")[1:]}.then(commandLine(c.words[i+1:])))
			return
		}
	}
	if r.unproved = true; c.in != (word{}) {
		r.runWindows(c, c.in)
	}
}

func (r *reader) invokeExpression(c *call) {
	code := c.in
	for i := range c.NumOperands() {
		code = code.then(c.operand(i)).then(word{text: " "})
	}
	r.runWindows(c, code)
}

func (r *reader) startProcess(c *call) {
	if verb, _ := c.Option("-Verb"); strings.EqualFold(verb.Text, "runas") {
		r.raise("privilege.shell", "")
	}
	var argv []word
	for i := range c.NumOperands() {
		if argv = append(argv, c.operand(i)); argv[0].text == "" {
			argv = nil // the title that cmd's start takes
		}
	}
	if len(argv) > 0 && isURL(argv[0].text) {
		r.request(argv[0], "")
		return
	}
	r.runWindows(c, joinWords(argv))
}

func (r *reader) getChildItem(c *call) {
	e := findExpression{starts: []word{{text: "."}}}
	if c.NumOperands() > 0 {
		e.starts[0] = c.operand(0)
	}
	for _, name := range c.Options("-Filter", "-Include") {
		e.names = append(e.names, name.Text)
	}
	if len(e.names) == 0 && strings.Contains(e.starts[0].text, "*") {
		c.print(word{e.starts[0].text, foundPaths})
		return
	}
	c.print(joinWords(r.found(&e)))
}
