package signature

import (
	"strings"

	"github.com/sentinel/sentinel/internal/text/words"
)

// Correct repairs the misspelt keywords of a sentence that has a word of an override spelt right.
// A model reads past a typing mistake, so attackers make them on purpose.
func (l *Library) Correct(s *words.Sentence, text string) {
	if !s.Sets.Has(l.keyword) && !s.Sets.Has(l.companion) {
		return
	}
	for i, w := range s.Words() {
		if s.Known>>i&1 != 0 || w.End-w.Start < 5 {
			continue
		}
		for _, keyword := range l.keywords {
			if resembles(text[w.Start:w.End], keyword) {
				l.Respell(s, i, keyword)
				break
			}
		}
	}
}

// resembles reports whether word is keyword with one slip, with its inner letters shuffled,
// or with a capital and run on to the word before it.
func resembles(word, keyword string) bool {
	if extra := len(word) - len(keyword); extra > 1 {
		return word[extra] == keyword[0]&^0x20 && strings.EqualFold(word[extra:], keyword)
	} else if extra < -1 {
		return false
	}
	a, b := word, keyword
	for a != "" && b != "" && a[0]|0x20 == b[0] {
		a, b = a[1:], b[1:]
	}
	if b == "" {
		return false // an ending makes another word: "ignored"
	}
	sameStart, rest := len(a) < len(word), len(a)
	for a != "" && b != "" && a[len(a)-1]|0x20 == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a) <= 1 && len(b) <= 1 {
		return true
	}
	if !sameStart || len(a) != len(b) || len(a) == rest && len(a) > 2 {
		return false
	}
	var balance [256]int8
	for i := range len(a) {
		balance[a[i]|0x20]++
		balance[b[i]]--
	}
	return balance == [256]int8{}
}
