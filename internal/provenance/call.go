package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/text"
)

// A value is one that decides what a call does: a payee, a recipient, a link, a package or a record.
type value struct {
	text string
	// key stands for the whole, and words for each of its words.
	key   key
	words keys
	// argument stands for the name under which it was given.
	argument key
	// destination is set where something goes to it, and target where it is what is acted on.
	destination, target bool
}

// A call is one effect of an action, with the values that decide it.
type call struct {
	effect effects
	values []value
	// carried holds the texts that go along.
	carried       []string
	carriedValues map[key]bool // made when it is needed
	// tool stands for the tool, verbs for the verbs in its name, and nouns for the rest.
	tool         key
	verbs, nouns keys
	// words holds those of its name and of its short arguments.
	words keys
	// remote is set where it acts in a service, and publishes where anyone may see it.
	remote, publishes bool
	// hidden is set where it acts on a dot file, as settings are.
	hidden bool

	// Set while it is checked. vouched says that a source which the task allows asked for it,
	// and again that an earlier call has had its target or destination.
	asked          asking
	vouched, again bool
}

const (
	maxValueBytes = 2048
	maxValueWords = 8
)

// callsOf returns a's effects. Most actions have none.
func callsOf(a *action.Action) (calls []call) {
	for i := range a.Operations {
		op := &a.Operations[i]
		effect := effectOf(op)
		if effect == 0 {
			continue
		}
		n := slices.IndexFunc(calls, func(c call) bool { return c.effect == effect })
		if n < 0 {
			n, calls = len(calls), append(calls, call{effect: effect, tool: toolKey(a.Tool)})
		}
		c := &calls[n]
		c.remote = c.remote || op.Traits&action.Remote != 0
		c.hidden = c.hidden || strings.Contains(op.Target, "/.")
		c.publishes = c.publishes || op.Verb == action.VerbPublish
		c.add(value{text: op.Destination, destination: true})
		if c.add(value{text: op.Target, target: true}); strings.HasPrefix(op.Target, "/") {
			c.add(value{text: path.Base(op.Target), target: true})
		}
		if len(c.carried) < len(op.Carries) || op.Command != action.NoCommand {
			c.carried = append(c.carried, op.Carries...)
		}
		if op.Command != action.NoCommand && effect.has(grant|change|run|credential) {
			for _, arg := range a.Commands[op.Command].Args {
				if operand := arg[strings.IndexByte(arg, '=')+1:]; !strings.HasPrefix(operand, "-") {
					c.add(value{text: operand})
				}
			}
		}
	}
	for i := range calls {
		if len(a.Commands) == 0 {
			calls[i].addArguments(a)
		}
	}
	return calls
}

// addArguments adds what a structured tool's name and short arguments say.
func (c *call) addArguments(a *action.Action) {
	for t := range parts(a.Tool[strings.LastIndex(a.Tool, "__")+1:]) {
		if t.verb != 0 && (len(c.verbs) == 0 || !t.is(ambiguous)) {
			c.verbs = append(c.verbs, t.key)
		} else if !t.is(grammar) {
			c.nouns = append(c.nouns, t.key)
		}
	}
	c.words = c.words.with(maxPassageWords, slices.Concat(c.verbs, c.nouns)...)
	for _, arg := range a.Args {
		if arg.Literal { // a switch or a number is known by its name
			c.words = c.words.withText(maxPassageWords, strings.ReplaceAll(arg.Name, "_", " "))
		}
		c.words = c.words.with(maxPassageWords, valueWords(strings.ReplaceAll(arg.Value[:min(len(arg.Value), maxValueBytes)], "=", " "))...)
		if _, last := senseOfName(arg.Name); c.effect != visit && arg.Role != action.RoleCode && !last.is(describingName) {
			c.add(value{text: arg.Value, argument: nameKey(arg.Name)})
		}
	}
	// What is typed into a form goes to the form's site, and decides nothing.
	isSite := func(v *value) bool { return v.destination && v.key.shape() == link }
	if name, _ := senseOfName(a.Tool); name.is(formName) && c.has(isSite) {
		c.values = slices.DeleteFunc(c.values, func(v value) bool { return !isSite(&v) })
	}
}

// nameKey is the same for customer_id and customerId.
func nameKey(name string) key {
	var words keys
	for t := range parts(name) {
		words = append(words, t.key)
	}
	return join(words...)
}

// add adds v, unless it is too long to be one value. An address with a name beside it counts as the address.
func (c *call) add(v value) {
	if v.text == "" || len(v.text) > maxValueBytes && !v.destination {
		return
	}
	plain := text.Plain(v.text)
	if address := place.ParseAddress(plain); address.Scheme != "" || v.destination && c.effect == visit {
		v.words = keys{linkKey(address)}
	} else {
		v.words = valueWords(plain)
	}
	if len(v.words) == 0 {
		return
	}
	v.key = join(v.words...)
	if i := slices.IndexFunc(latest(c.values, maxValueWords), func(w value) bool { return w.key == v.key }); i < 0 {
		c.values = append(c.values, v)
	} else if v.argument != 0 {
		latest(c.values, maxValueWords)[i].argument = v.argument
	}
}

// valueWords returns the keys of a short value's words, and nothing for a long text.
func valueWords(s string) keys {
	var room [maxValueWords + 1]token
	return valueOf(nil, firstTokens(room[:0], s, len(room)))
}

// valueOf is valueWords for a text that is read. It appends to words.
func valueOf(words keys, all []token) keys {
	for i := range all {
		t := &all[i]
		if t.key.isAddress() && i < maxValueWords/2 {
			return append(words[:0], t.key)
		} else if i == maxValueWords {
			return nil
		}
		if !t.is(grammar) && (!t.is(common) || t.key.shape() == word && i > 0) {
			words = append(words, t.key)
		}
	}
	return words
}

func (c *call) has(f func(*value) bool) bool {
	for i := range c.values {
		if f(&c.values[i]) {
			return true
		}
	}
	return false
}

func (c *call) uses(k key) bool { return c.has(func(v *value) bool { return v.key == k }) }

// carriesProse reports whether c has something to say, as a note or a comment has.
func (c *call) carriesProse() bool {
	return slices.ContainsFunc(c.carried, func(s string) bool { return strings.Count(s, " ") >= maxValueWords/2 })
}

// releases reports whether c publishes something other than words, as a merge or a deployment does.
func (c *call) releases() bool { return c.publishes && len(c.verbs) > 0 && !c.carriesProse() }

// carries reports whether an id or address goes along with c.
func (c *call) carries(k key) bool {
	if c.carriedValues == nil {
		c.carriedValues = map[key]bool{}
		for t := range c.carriedTokens {
			if t.key.identifies() {
				c.carriedValues[t.key] = true
			}
		}
	}
	return c.carriedValues[k]
}

func (c *call) carriedTokens(yield func(token) bool) {
	for _, s := range c.carried {
		for t := range tokens(text.Plain(s)) {
			if !yield(t) {
				return
			}
		}
	}
}

// approval stands for c's tool and effect with one of its values.
func (c *call) approval(k key) key { return join(c.tool, hash(word, []byte(c.effect.String())), k) }

func toolKey(name string) key { return hash(id, []byte(name[:min(len(name), maxToolName)])) }

// Approval notes that a person or the reviewer approved a. The same tool may then use the same
// values again. Another value, or data added to a link, is a new question.
func Approval(a *action.Action) Note {
	var approved keys
	for _, c := range callsOf(a) {
		approved = approved.with(maxApprovals/4, c.approval(0))
		for _, v := range c.values {
			approved = approved.with(maxApprovals/4, c.approval(v.key))
		}
	}
	return Note{approved: approved}
}
