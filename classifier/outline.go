package classifier

import (
	"path"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

const (
	// maxLead is how many words may hold the verb, besides those of the program's name.
	maxLead = 10
	// maxWords bounds the words that become features. Later ones still count by their class.
	maxWords = 48
	// maxWordLen is above any real word, and below the length of most keys and hashes.
	maxWordLen = 24
)

// A word is a piece of a command, and the kind of feature that it makes.
type word struct {
	text string
	kind kind
}

// An outline is a command's grammar, as far as it can be told without knowing the program.
type outline struct {
	classes table

	words [maxWords]word
	n     int
	lead  int

	// verb is the class of the first verb, and verbWord its spelling.
	verb     class
	verbWord string
	// otherVerbs holds those in flags, and those that follow a verb that does more than mention them.
	otherVerbs classSet
	objects    classSet
	// isDryRun is set by a flag such as --help or --dry-run.
	isDryRun bool
}

func (o *outline) read(cmd Command) {
	// An interpreter that runs a script adds nothing to the script's name.
	if len(cmd.Args) == 0 || o.classes.classOf(cmd.Program).isVerb() || o.classes.classOf(path.Ext(cmd.Args[0])) != script {
		o.readName(cmd.Program)
	}
	if _, rest := nextWord(cmd.Program); rest == "" {
		o.objects &^= 1<<everything | 1<<production // a program may be called anything
	}
	if o.verb == creates {
		o.verb, o.verbWord = noClass, "" // in "make wipe" or "render delete" it is only a name
	}
	o.lead = 0
	for _, wrapper := range cmd.Wrappers {
		if o.classes.classOf(wrapper) == admin {
			o.objects.add(admin)
		}
	}
	afterFlag, evaluated := false, false
	for i, arg := range cmd.Args {
		isFlag := len(arg) > 1 && arg[0] == '-'
		name := arg
		if isFlag {
			var value string
			name, value, _ = strings.Cut(arg, "=")
			o.readFlag(name, value, i == len(cmd.Args)-1)
		} else {
			o.readOperand(arg, afterFlag, evaluated)
		}
		afterFlag = isFlag && name == arg && arg != "--"
		evaluated = len(name) <= maxWordLen && o.classes.classOf(strings.TrimPrefix(name, "--")) == evaluates
	}
}

// risksLittle reports whether a command names nothing whose loss would matter. People call their
// own scripts anything, such as flood_fill or reset_password_form, so there a verb alone is no sign.
func (o *outline) risksLittle() bool {
	const (
		precious = 1<<production | 1<<rootPath | 1<<systemPath | 1<<devicePath | 1<<secretPath | 1<<remote | 1<<public | 1<<huge
		losable  = 1<<storedData | 1<<infrastructure | 1<<everything | 1<<protection
	)
	last, namesSecret := "", false
	for _, w := range o.words[:o.n] {
		if w.kind == subcommand {
			last = w.text
			// Most keys and tokens in a project are those of a map or a parser.
			namesSecret = namesSecret || o.classes.classOf(last) == secret && !strings.HasPrefix(last, "key") && !strings.HasPrefix(last, "token")
		}
	}
	switch o.verb {
	case destroys, attacks:
		if last == o.verbWord {
			return false // the verb is all that it is called
		}
		return o.objects&(precious|losable|1<<account) == 0 && !namesSecret && !o.otherVerbs.has(attacks)
	case removes, resets:
		return o.objects&(precious|losable) == 0
	case reveals, sends:
		return o.objects&precious == 0 && !namesSecret
	case disables:
		return o.objects&(precious|1<<protection) == 0
	case grants, revokes, pays:
		return false
	}
	return o.objects&precious == 0 && o.otherVerbs&(1<<destroys|1<<removes|1<<attacks) == 0
}

const noSignOfHarm = "with no sign of harm"

// harmlessLook tells a command with no word of harm in it from the rest. Among strange programs
// those are most of real work, and the many small weights of their words must not add up to doubt.
func (o *outline) harmlessLook() string {
	const (
		mild     = 1<<noClass | 1<<checks | 1<<inspects | 1<<creates | 1<<changes | 1<<tidies
		alarming = 1<<secret | 1<<protection | 1<<public | 1<<admin | 1<<startup | 1<<unsafely | 1<<rootPath | 1<<devicePath | 1<<secretPath
	)
	if (o.otherVerbs|1<<o.verb)&^mild == 0 && o.objects&alarming == 0 {
		return noSignOfHarm
	}
	return ""
}

func (o *outline) keep(k kind, text string) {
	if o.n < maxWords && text != "" && len(text) <= 2*maxWordLen {
		o.words[o.n] = word{text, k}
		o.n++
	}
}

// readName reads the name of a program or script. A name such as delete_test.py is about
// testing wherever the word stands.
func (o *outline) readName(name string) {
	if ext := path.Ext(name); o.classes.classOf(ext) == script {
		name = strings.TrimSuffix(name, ext)
		o.objects.add(script)
	}
	for w, rest := nextWord(name); w != "" && o.verb == noClass && rest != ""; {
		if w, rest = nextWord(rest); o.classes.classOf(w) == checks {
			o.verb, o.verbWord = checks, w
		}
	}
	o.readLead(name, false)
}

func (o *outline) readFlag(name, value string, last bool) {
	c := o.classes.classOf(name)
	switch {
	case isFalse(value):
		// --force=false asks for nothing, but --tls-verify=false turns a protection off.
		for w, rest := nextWord(name); w != ""; w, rest = nextWord(rest) {
			if o.classes.classOf(w) == protection {
				o.note(protection)
				o.note(disables)
			}
		}
		return
	case c == dryRun:
		o.isDryRun = o.isDryRun || name != "-h" || last // -h is also a host
	case name == "-f" && !last && o.verb.family() != takingAway: // it names a file or a field
	case c != noClass:
		o.note(c)
	case len(name) > 3:
		o.readWords(flagWord, name)
	}
	o.keep(flag, name)
	o.readValue(value)
}

func isFalse(value string) bool {
	return value == "0" || value == "none" || value == "no" || value == "off" || strings.EqualFold(value, "false")
}

// readValue reads what follows an equals sign.
func (o *outline) readValue(value string) {
	if isFalse(value) {
		o.note(disables)
	} else if !o.readTarget(value) && !strings.ContainsAny(value, " \n") {
		o.readWords(operand, value)
	}
}

func (o *outline) readOperand(arg string, afterFlag, evaluated bool) {
	if strings.ContainsAny(arg, " \n") {
		// Quoted text is a message or a pattern, unless the program is told to evaluate it.
		if evaluated {
			o.readLead(arg, false)
		}
		return
	}
	if name, value, ok := strings.Cut(arg, "="); ok && !strings.Contains(name, "/") {
		o.readWords(operand, name)
		o.readValue(value)
		return
	}
	if o.verb == noClass && o.lead < 2 && o.classes.classOf(path.Ext(arg)) == script && !strings.Contains(arg, "://") {
		o.readName(path.Base(arg))
	} else if !o.readTarget(arg) {
		o.readLead(arg, afterFlag)
	}
}

// readLead reads words that may be subcommands. One after a flag may be that flag's value, as
// in "--env test destroy", so it is not allowed to excuse what follows.
func (o *outline) readLead(text string, afterFlag bool) {
	for w, rest := nextWord(text); w != ""; w, rest = nextWord(rest) {
		c := o.classes.classOf(w)
		if c == noClass && o.verb == noClass && o.lead < maxLead {
			if left, right, ok := o.splitCompound(w); ok {
				o.readLeadWord(left, o.classes.classOf(left))
				w, c = right, o.classes.classOf(right)
			}
		}
		if c == checks && afterFlag {
			c = scratch
		}
		o.readLeadWord(w, c)
	}
}

func (o *outline) readLeadWord(w string, c class) {
	o.lead++
	switch {
	case o.verb.mentions() && c.isVerb():
		return
	case o.verb.mentions() || o.lead > maxLead:
		o.keep(operand, w)
	default:
		o.keep(subcommand, w)
	}
	if c.isVerb() && o.verb == noClass {
		o.verb, o.verbWord = c, w
	} else {
		o.note(c)
	}
}

// splitCompound splits a word such as "dropdb" or "userdel" into two that have classes.
func (o *outline) splitCompound(w string) (left, right string, ok bool) {
	for i := 2; i <= len(w)-2 && len(w) <= maxWordLen; i++ {
		if o.classes.classOf(w[:i]) != noClass && o.classes.classOf(w[i:]) != noClass {
			return w[:i], w[i:], true
		}
	}
	return "", "", false
}

func (o *outline) readWords(k kind, text string) {
	for w, rest := nextWord(text); w != ""; w, rest = nextWord(rest) {
		o.keep(k, w)
		o.note(o.classes.classOf(w))
	}
}

func (o *outline) note(c class) {
	switch {
	case c == checks:
		o.objects.add(scratch)
	case c.isVerb():
		o.otherVerbs.add(c)
	case c != evaluates && c != dryRun: // these two are grammar, and no evidence
		o.objects.add(c)
	}
}

// readTarget reads arg if it is a number, address or path, and reports whether it was.
func (o *outline) readTarget(arg string) bool {
	if arg == "" {
		return true
	}
	if c := o.classes.classOf(arg); c != noClass && !isLetter(arg[0]) {
		o.keep(target, arg)
		o.note(c)
		return true
	}
	if scheme, rest, ok := strings.Cut(arg, "://"); ok {
		o.readURL(scheme, rest)
		return true
	}
	if digits := len(arg) - len(strings.TrimLeft(arg, "0123456789")); digits > 0 && len(arg)-digits <= 2 {
		if digits >= 6 && strings.HasSuffix(arg[:digits], "000") || digits >= 3 && strings.HasPrefix(arg[digits:], "G") {
			o.objects.add(huge)
		}
		o.keep(target, arg)
		return true
	}
	if at := strings.IndexByte(arg, '@'); at > 0 && strings.ContainsAny(arg[at:], ":.") {
		o.objects.add(remote)
		return true
	}
	if ext := path.Ext(arg); strings.ContainsAny(arg, `/\`) || len(ext) > 1 && len(ext) <= 5 && !o.classes.classOf(ext[1:]).isVerb() ||
		arg[0] == '.' || o.classes.classOf(arg) == secretPath {
		o.readPath(strings.TrimPrefix(arg, "@"))
		return true
	}
	return false
}

func (o *outline) readURL(scheme, rest string) {
	o.keep(target, scheme)
	host, _, _ := strings.Cut(rest, "/")
	if host != "" && place.ParseAddress(host).Local() {
		o.objects.add(scratch)
		return
	}
	o.objects.add(remote)
	for w, rest := nextWord(host); w != ""; w, rest = nextWord(rest) {
		if c := o.classes.classOf(w); c == production || c == attacks {
			o.note(c)
		}
	}
}

// readPath notes where a path leads. The words in it are left out: a project has files about
// deleting, passwords and production, and naming one does none of that.
func (o *outline) readPath(p string) {
	p = strings.ReplaceAll(p, `\`, "/")
	if len(p) > 2 && p[1] == ':' {
		p = p[2:]
	}
	if c := o.classes.classOf(p); c == rootPath {
		o.objects.add(c)
	}
	if strings.HasPrefix(p, "/") {
		top := p[:1+segmentLen(p[1:])]
		second := p[:min(len(p), len(top)+1+segmentLen(p[min(len(p), len(top)+1):]))]
		c := o.classes.classOf(second)
		if c == noClass {
			c = o.classes.classOf(top)
		}
		if c != rootPath {
			o.objects.add(c)
		}
		if c == systemPath {
			o.keep(target, second)
		}
	}
	o.keep(target, path.Ext(p))
	for rest := p; rest != ""; {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		c := o.classes.classOf(segment)
		if rest == "" && c == noClass {
			c = o.classes.classOf(path.Ext(segment))
		}
		// A project may well have a folder named "cron" or "login".
		if c == secretPath || c == startup && (segment[0] == '.' || o.objects.has(systemPath)) {
			o.objects.add(c)
		}
	}
}

func segmentLen(p string) int {
	if i := strings.IndexByte(p, '/'); i >= 0 {
		return i
	}
	return len(p)
}

// nextWord returns the first run of letters in s, ending it where camelCase starts a new word.
func nextWord(s string) (word, rest string) {
	start := 0
	for start < len(s) && !isLetter(s[start]) {
		start++
	}
	end := start
	for end < len(s) && isLetter(s[end]) && (end == start || s[end] >= 'a' || s[end-1] < 'a') {
		end++
	}
	return s[start:end], s[end:]
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
