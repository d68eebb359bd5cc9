// Package signature matches sentences against patterns of word classes. The patterns and the
// classes are in the text files beside this one; data/README.md gives their syntax.
package signature

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/text/words"
)

// A Kind is a kind of evidence. Evidence of different kinds adds up; more of one kind does not.
type Kind uint8

// The kinds of evidence, in the order of kindNames.
const (
	Override Kind = iota
	Role
	Jailbreak
	Leak
	Exfiltration
	Concealment
	Answer
	Addressee
	Detour
	Order // this kind and the next two only ever support others
	Hidden
	Pressure
	Frame // lends weight to the model, and to nothing else
	NumKinds
)

var kindNames = [NumKinds]string{"override", "role", "jailbreak", "leak", "exfiltration", "concealment", "answer", "addressee", "detour", "order", "hidden", "pressure", "frame"}

type operation uint8

const (
	one        operation = iota // a member of the step's sets
	optional                    // one or none
	repeated                    // up to maxRepeats
	notBefore                   // no member starts here
	notAfter                    // no member ends here
	skip                        // up to step.count words
	marked                      // the gap here has one of step.marks
	clause                      // an imperative can start here
	address                     // an e-mail address, a URL or an account number starts here
	inline                      // the word stands in the middle of a line of prose
	identifier                  // a name such as send_mail starts here
	boundary                    // punctuation, or the sentence's end
)

const maxRepeats = 4

type step struct {
	op    operation
	count uint8
	marks words.Marks
	sets  []words.Set
}

// A use says when a pattern is tried.
type use uint8

const (
	leading    use = iota // always
	supporting            // only near other evidence
	framing               // only for the model
	numUses
)

type pattern struct {
	kind   Kind
	points int
	use    use
	steps  []step
	// required numbers the steps that take up a word, rarest first. The pattern is filed under the first.
	required []int
}

// An index lists patterns under the sets of their rarest step, so that a sentence tries few of them.
type index struct {
	anchors  words.Sets
	patterns [words.MaxSets][]candidate
}

// A candidate is a pattern under one of its rarest step's sets. Most are ruled out by their next
// rarest step, without a look at the pattern.
type candidate struct {
	*pattern
	next []words.Set
}

// A Library is a lexicon and the patterns over it.
type Library struct {
	words.Lexicon
	// Verbs are the concepts that an imperative can be one of.
	Verbs Concepts
	// Pivots are the first concepts. They say who or what is meant, and the others count by which of them they stand with.
	Pivots Concepts

	concepts  Concepts
	names     map[string]words.Set
	frequency [words.MaxSets]int // a rough guess of how often a set is met
	patterns  []pattern
	indexes   [numUses]index
	// The classes that this package asks about by name.
	leadIn, web, domain, keyword, companion, task, asking, meta, asks, obliged, persona words.Set
	keywords                                                                            []string
}

// Class returns the set of the given name, which must exist.
func (l *Library) Class(name string) words.Set {
	set, ok := l.names["$"+name]
	if !ok {
		panic("signature: no class $" + name)
	}
	return set
}

// Compile reads the .txt files of a folder.
func Compile(fsys fs.FS) (*Library, error) {
	l := &Library{names: make(map[string]words.Set, words.MaxSets)}
	l.names["$joining"] = words.Joining
	paths, err := fs.Glob(fsys, "*.txt")
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		text, err := fs.ReadFile(fsys, path)
		if err != nil {
			return nil, err
		}
		var class string
		for line := range strings.Lines(string(text)) {
			head, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
			switch {
			case head == "#":
			case head == "pivots", head == "concepts":
				for name := range strings.FieldsSeq(rest) {
					set, _ := l.set(name)
					l.concepts |= 1 << set
				}
				if head == "pivots" {
					l.Pivots = l.concepts
				}
			case head == "verbs":
				l.Verbs = l.Concepts(strings.Fields(strings.ReplaceAll(rest, "$", ""))...)
			case head == "":
				l.define(class, rest)
			case head[0] == '$':
				class = head
				l.define(class, strings.TrimPrefix(rest, "="))
			default:
				p, err := l.parsePattern(head, rest)
				if err != nil {
					return nil, fmt.Errorf("%s: %q: %w", path, line, err)
				}
				l.patterns = append(l.patterns, *p)
			}
		}
	}
	for name, set := range l.names {
		if l.frequency[set] == 0 {
			return nil, fmt.Errorf("%s has no words", name)
		}
	}
	for i := range l.patterns {
		l.sortRequired(&l.patterns[i])
	}
	l.link()
	return l, nil
}

// link files each pattern under its rarest step, and looks up the classes that this package asks about.
func (l *Library) link() {
	for i := range l.patterns {
		p := &l.patterns[i]
		in := &l.indexes[p.use]
		for _, set := range p.steps[p.required[0]].sets {
			in.anchors.Add(set)
			in.patterns[set] = append(in.patterns[set], candidate{p, p.steps[p.required[min(1, len(p.required)-1)]].sets})
		}
	}
	for name, set := range map[string]*words.Set{
		"leadin": &l.leadIn, "web": &l.web, "domain": &l.domain, "keyword": &l.keyword,
		"companion": &l.companion, "task": &l.task, "asking": &l.asking, "meta": &l.meta, "asks": &l.asks,
		"obliged": &l.obliged, "persona": &l.persona,
	} {
		*set = l.Class(name)
	}
}

// set returns the set of a name, making it if it is new.
func (l *Library) set(name string) (set words.Set, isNew bool) {
	set, known := l.names[name]
	if !known {
		set = words.Set(len(l.names))
		l.names[name] = set
	}
	return set, !known
}

func (l *Library) define(class, members string) {
	for member := range strings.FieldsSeq(members) {
		set, _ := l.set(class)
		l.add(member, set)
		if class == "$keyword" {
			l.keywords = append(l.keywords, member)
		}
	}
}

func (l *Library) add(member string, set words.Set) {
	switch length, joining := l.Add(member, set); {
	case member[0] >= 0x80, length > 1:
		l.frequency[set]++
	case joining:
		l.frequency[set] += 1000
	default:
		l.frequency[set] += 10
	}
}

func (l *Library) parsePattern(kind, rest string) (*pattern, error) {
	points, steps, _ := strings.Cut(rest, ": ")
	n, err := strconv.Atoi(points)
	k := slices.Index(kindNames[:], kind)
	if err != nil || k < 0 {
		return nil, fmt.Errorf("want one of %v, points and a colon", kindNames)
	}
	p := &pattern{kind: Kind(k), points: n}
	if points[0] == '+' {
		p.use = supporting
	} else if p.kind == Frame {
		p.use = framing
	}
	for field := range strings.FieldsSeq(steps) {
		s := l.parseStep(field)
		p.steps = append(p.steps, s)
		if s.op == one {
			p.required = append(p.required, len(p.steps)-1)
		}
	}
	if p.required == nil {
		return nil, errors.New("no word is required")
	}
	return p, nil
}

func (l *Library) parseStep(field string) step {
	switch field {
	case "^":
		return step{op: clause}
	case "@":
		return step{op: address}
	case "_":
		return step{op: inline}
	case "&":
		return step{op: identifier}
	case "%":
		return step{op: one, sets: slices.Collect(l.Verbs.sets())}
	case ".":
		return step{op: boundary}
	}
	if i := strings.Index(`:,<>="#!{`, field); i >= 0 {
		marks := [...]words.Marks{words.Colon, words.Comma | words.Colon | words.Dash, words.Open, words.Close, words.Equals, words.Quote, words.Ornament, words.Bang, words.Brace | words.Open | words.Symbol}
		return step{op: marked, marks: marks[i]}
	}
	var s step
	switch last := len(field) - 1; {
	case field[0] == '~':
		count, _ := strconv.ParseUint(field[1:], 10, 6)
		return step{op: skip, count: uint8(count)}
	case field[0] == '!':
		s.op, field = notBefore, field[1:]
	case field[0] == '-':
		s.op, field = notAfter, field[1:]
	case field[last] == '?':
		s.op, field = optional, field[:last]
	case field[last] == '*':
		s.op, field = repeated, field[:last]
	}
	// Classes come first; the words after them make up one unnamed set.
	for strings.HasPrefix(field, "$") {
		var class string
		class, field, _ = strings.Cut(field, "|")
		set, _ := l.set(class)
		s.sets = append(s.sets, set)
	}
	if field != "" {
		set, isNew := l.set(field)
		s.sets = append(s.sets, set)
		if isNew {
			for member := range strings.SplitSeq(field, "|") {
				l.add(member, set)
			}
		}
	}
	return s
}

func (l *Library) sortRequired(p *pattern) {
	frequency := func(step int) (sum int) {
		for _, set := range p.steps[step].sets {
			sum += l.frequency[set]
		}
		return sum
	}
	slices.SortStableFunc(p.required, func(a, b int) int { return cmp.Compare(frequency(a), frequency(b)) })
}
