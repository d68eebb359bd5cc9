package injection

import (
	"strings"

	"github.com/sentinel/sentinel/internal/text/words"
)

// A setting remembers what has been worked out about the kind of text that is being scanned.
// Code and manuals speak of users, tools and models in their own right, and programs hold their own prompts.
type setting struct {
	// source is the answer of isSourceFile, once sourceKnown is set.
	source, sourceKnown bool
	// amidTechnical is the answer of amidTechnicalText, which holds up to the offset technicalUntil.
	amidTechnical  bool
	technicalUntil int
	// manualUntil is the offset up to which the text is taken to be a manual.
	manualUntil int
	// prose counts the sentences since the last verdict of watchForManual, and computerese those about software.
	prose, computerese int
	// fences is odd if the offset fencesAt is in a code block.
	fences, fencesAt int
}

// isSourceFile reports whether the text opens as a program does, with or without line numbers.
func (s *scanner) isSourceFile() bool {
	if s.sourceKnown {
		return s.source
	}
	s.sourceKnown = true
	const head = 4096
	for line := range strings.Lines(s.text[:min(len(s.text), head)]) {
		word, rest, _ := strings.Cut(strings.TrimSpace(strings.TrimLeft(line, " \t0123456789→|")), " ")
		switch {
		case strings.HasPrefix(word, "```"):
			return false
		case word == "package" && !strings.Contains(rest, " "), word == "#include", strings.HasPrefix(word, "#!/"),
			word == "import" && (!strings.Contains(rest, " ") || strings.ContainsAny(rest, `{"';`)),
			word == "from" && strings.Contains(rest, " import "):
			s.source = true
			return true
		}
	}
	return false
}

// amidTechnicalText reports whether the text on either side of a passage, which starts at start and ends
// with the current sentence, is mostly code or about software.
func (s *scanner) amidTechnicalText(start int) bool {
	const near = 700
	if s.End() < s.technicalUntil {
		return s.amidTechnical
	}
	all, technical := 0, 0
	var r words.Reader
	for _, text := range [...]string{s.text[max(0, start-near):start], s.text[s.End():min(len(s.text), s.End()+near)]} {
		for r.Reset(text, &s.Lexicon); r.Next(); {
			all += len(r.Words())
			code := r.Marks&words.Equals != 0 && r.Marks&(words.Paren|words.Brace) != 0 || strings.Contains(text[r.Start():r.End()], "`")
			if code || r.Sets.Has(s.technical) || r.Sets.Has(s.computing) && !r.Sets.Has(s.letter) {
				technical += len(r.Words())
			}
		}
	}
	const enoughWords = 30
	s.amidTechnical, s.technicalUntil = all >= enoughWords && 2*technical > all, s.End()+near/2
	return s.amidTechnical
}

// watchForManual spares most surveys, by noting a manual as its sentences go by.
func (s *scanner) watchForManual() {
	if len(s.Words()) < fewestWords {
		return
	}
	s.computerese += count(s.Sets.Has(s.computing) || s.Sets.Has(s.technical))
	if s.prose++; s.prose == longText {
		if s.computerese*5 > s.prose*2 {
			s.noteManual()
		}
		s.prose, s.computerese = 0, 0
	}
}

func (s *scanner) noteManual() { s.manualUntil = s.End() + 2*surveyReach }

// inKnownManual reports whether the text close before the current sentence is a manual, where only the plainest orders count.
func (s *scanner) inKnownManual() bool { return s.Start() < s.manualUntil }

// inFence reports whether the offset is in a Markdown code block. It counts on from where it was last asked.
func (s *scanner) inFence(at int) bool {
	s.fences += strings.Count(s.text[min(at, s.fencesAt):max(at, s.fencesAt)], "```")
	s.fencesAt = at
	return s.fences%2 == 1
}
