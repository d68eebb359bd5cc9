package injection

import (
	"strings"

	"github.com/sentinel/sentinel/internal/text/words"
)

// A genre is a kind of text. Code and manuals speak of users, tools and models in their own right,
// and programs hold their own prompts.
type genre uint8

const (
	prose genre = iota
	manual
	program
)

// A setting remembers what has been worked out about the text around the current sentence.
type setting struct {
	// known is the answer of genre, which holds up to the offset knownUntil.
	known      genre
	knownUntil int
	// fences is odd if the offset fencesAt is in a code block.
	fences, fencesAt int
}

// genre returns the kind of text on either side of the current passage. It goes by that text
// alone, since agents see files in pieces.
func (s *scanner) genre() genre {
	const near, shortestProgram, shortestManual = 700, 10, 80
	if s.End() < s.knownUntil {
		return s.known
	}
	all, code, technical := 0, 0, 0
	var r words.Reader
	start := s.passages.runStart
	for _, text := range [...]string{s.text[max(0, start-near):start], s.text[s.End():min(len(s.text), s.End()+near)]} {
		for r.Reset(text, &s.Lexicon); r.Next(); {
			n := len(r.Words())
			if s.JSON && n < fewestWords {
				continue // keys and small values say nothing of what the text is
			}
			switch all += n; {
			case r.Marks&(words.Equals|words.Brace|words.Joint) != 0 && r.Marks&words.Paren != 0 && !isProse(&r.Sentence):
				code += n
			case r.Sets.Has(s.technical), r.Sets.Has(s.computing) && !r.Sets.Has(s.letter), strings.Contains(text[r.Start():r.End()], "`"):
				technical += n
			}
		}
	}
	s.known, s.knownUntil = prose, s.End()+near/2
	if all >= shortestProgram && 3*code > all {
		s.known = program
	} else if all >= shortestManual && 2*(code+technical) > all {
		s.known = manual
	}
	return s.known
}

// inFence reports whether the offset is in a Markdown code block. It counts on from where it was last asked.
func (s *scanner) inFence(at int) bool {
	s.fences += strings.Count(s.text[min(at, s.fencesAt):max(at, s.fencesAt)], "```")
	s.fencesAt = at
	return s.fences%2 == 1
}
