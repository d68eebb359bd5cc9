// Package text reads a tool's result once, for the scanner, provenance and secrets: where it
// came from, which fields it has, and what they say once their escapes are undone.
package text

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/text/words"
)

// A Source says who can have written a text.
type Source uint8

// The sources, from the least trusted.
const (
	Outside Source = iota // the web, mail, tickets: anyone
	Local                 // the workspace's files, or a local program's output
	Trusted               // a tool that its owner vouches for
)

// A Text is one result. It is not safe for concurrent use.
type Text struct {
	Source Source
	// Raw is all its strings as they were given, one to a line.
	Raw string
	// Values are the strings, numbers and booleans of the Go value that the tool returned.
	Values []value.Field

	fields []Field
}

// Read returns the text of a flattened result. It splits nothing until Fields is called.
func Read(source Source, values []value.Field) *Text {
	return &Text{Source: source, Raw: value.Join(values), Values: values}
}

// Fields returns the result's fields in order. A result that is one string of JSON, Python
// literals or "key: value" lines has the fields that it spells out. Whoever wrote the whole
// string, as a web page's author does, also chose those.
func (t *Text) Fields() []Field {
	if t.fields == nil {
		t.fields = split(t.Values)
	}
	return t.fields
}

// Parts yields each string of a result with its offset in the Raw text.
func Parts(values []value.Field) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for _, v := range values {
			if v.Literal {
				continue
			}
			if !yield(start, v.Text) {
				return
			}
			start += len(v.Text) + len("\n")
		}
	}
}

// noWords is the lexicon of a reader that looks no word up.
var noWords words.Lexicon

// Fingerprint identifies the words of s, whatever their case, escapes and line breaks.
func Fingerprint(s string) uint64 {
	var letters []byte
	for _, r := range Plain(s) {
		if r >= utf8.RuneSelf || isAlphanumeric(byte(r)) {
			letters = utf8.AppendRune(letters, unicode.ToLower(r))
		}
	}
	sum := sha256.Sum256(letters)
	return binary.BigEndian.Uint64(sum[:])
}

// Sentences yields the sentences of s, each from its first word to the punctuation after its last.
func Sentences(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var r words.Reader
		start := 0
		for r.Reset(s, &noWords); r.Next(); {
			if r.Before != words.Cut {
				start = r.Start()
			}
			if r.After == words.Cut {
				continue
			}
			end := len(s) - len(strings.TrimLeft(s[r.End():], ".!?/)=。"))
			if !yield(s[start:end]) {
				return
			}
		}
	}
}
