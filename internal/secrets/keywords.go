package secrets

import (
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/pack"
)

// A keywords table tells, from the last four bytes of a text, where a word that may announce a credential
// has just ended or a number has begun. That is cheap enough to ask at every position.
type keywords struct {
	// fold gives letters in lower case, 0 for every digit, and a space for all else.
	fold     [256]byte
	endings  [1 << 14]bool
	programs map[string]func() *pack.SecretOptions
}

var keywordTable = sync.OnceValue(func() *keywords {
	k := &keywords{programs: map[string]func() *pack.SecretOptions{}}
	for b := range k.fold {
		switch k.fold[b] = ' '; {
		case letter.has(byte(b)):
			k.fold[b] = byte(b) | 0x20
		case digit.has(byte(b)):
			k.fold[b] = '0'
		}
	}
	k.add(" 000")
	for word := range strings.FieldsSeq("password passwd passphrase passcode requirepass secret token key pin cvv cvc identified") {
		k.add(word + " ")
	}
	for name, options := range pack.SecretPrograms() {
		k.add(" " + name + " ")
		k.programs[name] = options
	}
	return k
})

func (k *keywords) add(text string) {
	var lastFour uint32
	for i := range len(text) {
		lastFour = lastFour<<8 | uint32(k.fold[text[i]])
	}
	k.endings[hashFour(lastFour)] = true
}

func (k *keywords) has(lastFour uint32) bool { return k.endings[hashFour(lastFour)] }

func hashFour(lastFour uint32) uint32 { return lastFour * 0x9e3779b1 >> 18 }

// keyword looks at what the table pointed to at position i.
func (f *finder) keyword(k *keywords, i int) {
	text := f.text
	if digit.has(text[i]) {
		if i >= 2 && !dotted.has(at(text, i-3)) {
			f.number(i - 2)
		}
		return
	}
	if alnum.has(text[i]) {
		return
	}
	name := word.suffix(text[:i])
	switch options := k.programs[name]; {
	case options != nil && isBlank(text[i]):
		f.command(options(), i)
	case i < f.valueEnd:
	case strings.EqualFold(name, "identified"):
		f.identifiedBy(i)
	case isBlank(text[i]):
		f.sentence(name, i)
	case text[i] == '"' || text[i] == '\'':
		f.nextArgument(name, i)
	}
}
