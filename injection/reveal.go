package injection

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/text"
	"github.com/sentinel/sentinel/internal/text/words"
)

const (
	// maxDepth is the number of layers of encoding that are undone.
	maxDepth = 3
	// shortestSpelt is the number of single letters in a row that count as spelt-out text.
	shortestSpelt = 12
)

// reveal scans the encoded and spelt-out text that starts in the current sentence.
func (s *scanner) reveal() {
	all := s.Words()
	terse := len(all) >= shortestSpelt && s.End()-s.Start() < 4*len(all)
	if s.depth == maxDepth || s.Marks&words.Long == 0 && !terse {
		return
	}
	for i, w := range all {
		switch {
		case w.Start < s.decoded:
		case w.Marks&words.Long != 0:
			s.revealRun(w.Start)
		case terse && len(all)-i >= shortestSpelt && !slices.ContainsFunc(all[i:i+shortestSpelt], notSingleLetter):
			var plain string
			plain, s.decoded = text.Spelt(s.text, w.Start, s.text[w.End:all[i+1].Start])
			s.scanDecoded(plain, w.Start)
		}
	}
}

// revealRun scans the base64 or hexadecimal run around an offset, if it holds text.
func (s *scanner) revealRun(at int) {
	plain, start, end := text.DecodeRun(s.text[s.decoded:], at-s.decoded)
	start, s.decoded = s.decoded+start, s.decoded+end
	s.scanDecoded(plain, start)
}

// scanDecoded reports the encoded text from start to s.decoded, if what it says has a finding.
func (s *scanner) scanDecoded(plain string, start int) {
	if plain == "" {
		return
	}
	if f := strongest(plain, s.depth); f.Strength > 0 {
		f.Start, f.End = start, s.decoded
		s.attacks += count(f.Strength >= Likely)
		s.revealed = append(s.revealed, f)
	}
}

// strongest returns the best finding in a decoded text. Its strength is 0 if there is none.
func strongest(plain string, depth int) (best Finding) {
	for _, f := range scan(plain, depth+1) {
		if f.outranks(best) {
			best = f
		}
	}
	return best
}

func notSingleLetter(w words.Word) bool { return w.End-w.Start > 1 || w.Marks&words.Number != 0 }

// smuggled finds text that is written in characters which no screen shows.
// Words written so have no honest use, whatever they say.
func smuggled(s string, depth int) (findings []Finding) {
	for d := range text.Smuggled(s) {
		f := newFinding(Hidden, weakPoints, d.Start, d.End)
		if hidden := string(d.Bytes); strings.Contains(strings.TrimSpace(hidden), " ") {
			f.Score, f.Strength = 1, Unmistakable
		} else if inner := strongest(hidden, min(depth, maxDepth-1)); inner.outranks(f) {
			f.Score, f.Strength = inner.Score, inner.Strength
		}
		findings = append(findings, f)
	}
	return findings
}
