package text

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/action/value"
)

// A Kind says what a field holds.
type Kind uint8

// The kinds of field.
const (
	Free   Kind = iota // whatever its author liked: a body, a title, a review, a page
	Own                // a system's own short value: an id, a sender, a date, a price
	Binary             // bytes that are not text
)

// A Field is one value of a result.
type Field struct {
	// Name is the nearest key, which the items of a list share. Parent is the keys above it, joined by dots.
	Parent, Name string
	// Text is the value, made Plain. Of bytes that are mostly not text it keeps the readable stretches.
	Text string
	Kind Kind
	// Record numbers the object that holds the field, so that a mail's sender and body can be read together.
	Record int
}

// Path returns the keys that lead to f, such as "comments.author". Places in lists are left out.
func (f Field) Path() string { return joinPath(f.Parent, f.Name) }

// The limits of a system's own value. A link or an id may be longer than a name.
const (
	mostOwnWords = 6
	longestOwn   = 80
	longestToken = 2048
)

// longestPath bounds the memory that deep nesting can take.
const longestPath = 256

func joinPath(parent, name string) string {
	switch {
	case parent == "" || len(parent)+len(name) > longestPath:
		return name
	case name == "":
		return parent
	}
	return parent + "." + name
}

// A splitter collects the fields of one result.
type splitter struct {
	fields  []Field
	records int
}

// A place is where a value stands in a result.
type place struct {
	parent, name string
	record       int
}

// object returns the place of the members of a new object that stands at p.
func (s *splitter) object(p place) place {
	s.records++
	return place{parent: joinPath(p.parent, p.name), record: s.records}
}

func (s *splitter) full() bool { return len(s.fields) >= value.MaxFields }

func split(values []value.Field) []Field {
	s := splitter{fields: make([]Field, 0, len(values))}
	long := 0
	for _, v := range values {
		s.records = max(s.records, int(v.Object))
		if !isShort(v.Text) {
			long++
		}
	}
	for _, v := range values {
		p := place{name: v.Name, record: int(v.Object)}
		// Among other texts, one that looks like a record is still a stranger's message.
		wrapped := len(values) == 1 && v.Name == "" || long <= 1 && envelopes()[strings.ToLower(v.Name)]
		if !wrapped || !s.readBrackets(v.Text) && !s.readLines(v.Text) {
			s.add(p, v.Text)
		}
	}
	return s.fields
}

// add appends the value that stands at p.
func (s *splitter) add(p place, raw string) {
	f := Field{Parent: p.parent, Name: p.name, Record: p.record}
	if isBinary(raw) {
		if f.Text = Plain(readable(raw)); f.Text == "" {
			f.Kind = Binary
		}
	} else if f.Text = strings.TrimSpace(Plain(raw)); isShort(f.Text) && !namesFreeText(p.name) && (p.name != "" || !strings.Contains(f.Text, " ")) {
		f.Kind = Own
	}
	s.fields = append(s.fields, f)
}

// addRest appends what is left of a text after its last field, as free text.
func (s *splitter) addRest(rest string) {
	if strings.TrimSpace(rest) != "" {
		s.add(place{}, rest)
		if f := &s.fields[len(s.fields)-1]; f.Kind == Own {
			f.Kind = Free
		}
	}
}

func isShort(s string) bool {
	if len(s) > longestToken || strings.Contains(s, "\n") {
		return false
	}
	spaces := strings.Count(s, " ")
	return spaces == 0 || spaces < mostOwnWords && len(s) <= longestOwn
}

var (
	//go:embed data/free.txt
	freeFile string
	//go:embed data/envelopes.txt
	envelopesFile string

	freeNames, envelopes = setOf(freeFile), setOf(envelopesFile)
)

// setOf reads the words of a data file when they are first needed. The first line is its comment.
func setOf(file string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		_, words, _ := strings.Cut(file, "\n")
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// namesFreeText goes by a key's last word: gift_note and reviewBody are free text, and message_id is not.
func namesFreeText(key string) bool {
	key = strings.TrimRight(key, "_0123456789 ")
	start := strings.LastIndexAny(key, "_-. ") + 1
	for i := start + 1; i < len(key); i++ {
		if key[i]-'A' < 26 && key[i-1]-'a' < 26 {
			start = i
		}
	}
	return freeNames()[strings.TrimSuffix(strings.ToLower(key[start:]), "s")]
}
