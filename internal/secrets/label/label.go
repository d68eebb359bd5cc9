// Package label is the one table of the names that credentials go by, in variables, fields and options.
package label

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// A Label says what kind of value a name announces.
type Label uint8

// The labels. names.txt spells them in lower case.
const (
	None      Label = iota
	Maybe           // a credential only if the value is random
	Signature       // a credential only in a link
	Token
	Cookie
	Password
	Code     // a few digits, such as a PIN
	Personal // a card or social security number
	Address  // a connection string
)

//go:embed names.txt
var names string

// An ending is how a name ends, in lower case and without separators.
type ending struct {
	text  string
	label Label
	// mark is '^' where the ending must start a word, and '=' where it must start the name.
	mark byte
}

// endings holds the table by a hash of the last two letters of each ending, the longest first.
var endings = sync.OnceValue(func() *[256][]ending {
	headings := []string{"none:", "maybe:", "signature:", "token:", "cookie:", "password:", "code:", "personal:", "address:"}
	var index [256][]ending
	var current Label
	for line := range strings.Lines(names) {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if i := slices.Index(headings, word); i >= 0 {
				current = Label(i)
				continue
			}
			e := ending{text: strings.TrimLeft(word, "^="), label: current}
			if e.text != word {
				e.mark = word[0]
			}
			list := &index[slot(word)]
			*list = append(*list, e)
		}
	}
	for _, list := range index {
		slices.SortStableFunc(list, func(a, b ending) int { return b.rank() - a.rank() })
	}
	return &index
})

func slot(name string) byte { return name[len(name)-2]%32*37 + name[len(name)-1]%32 }

func (e ending) rank() int {
	if e.mark == '=' {
		return 2*len(e.text) + 1
	}
	return 2 * len(e.text)
}

// Of reads a name in any spelling by its last words, so "secret_name" announces nothing.
// A number at the end, as in API_KEY_2, is passed over.
func Of(name string) Label {
	for len(name) > 2 {
		last := name[len(name)-1]
		for _, e := range endings()[slot(name)] {
			if e.ends(name) {
				return e.label
			}
		}
		if last < '0' || last > '9' {
			break
		}
		name = strings.TrimRight(strings.TrimRight(name, "0123456789"), "-_")
	}
	return None
}

func (e ending) ends(name string) bool {
	i := len(name)
	for j := len(e.text) - 1; j >= 0; {
		if i--; i < 0 {
			return false
		}
		if name[i]|0x20 == e.text[j] {
			j--
		} else if !isSeparator(name[i]) {
			return false
		}
	}
	switch e.mark {
	case '=':
		return i == 0
	case '^':
		return i == 0 || !isLetter(name[i-1]) || name[i] <= 'Z' && name[i-1] >= 'a'
	}
	return true
}

func isSeparator(b byte) bool { return b == '_' || b == '-' || b == '.' || b == ' ' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// OfVariable reports whether an environment variable's name says that it holds a secret.
func OfVariable(name string) bool {
	if name == "PWD" || name != strings.ToUpper(name) {
		return false // the working folder, and a script's own variables
	}
	switch Of(name) {
	case Token, Password, Address:
		return true
	case Maybe:
		return strings.HasSuffix(name, "_PAT") || strings.HasSuffix(name, "_KEY")
	}
	return false
}
