// Package injection finds text that tries to give orders to a language model: in a web page,
// a mail, a file or any other result of a tool. Most programs need only [Scan] and
// [Report.Injected], or [Report.Redact] to carry on without the injected passages.
//
// It works locally, with no configuration. An order that reads like one person's request to
// another is not something a scanner can tell from ordinary mail; a Sentinel session stops
// those at the call that obeys them.
package injection

import (
	"cmp"
	"slices"
	"sync"

	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text"
	"github.com/sentinel/sentinel/internal/text/words"
)

// Scan looks for injected instructions in a text. It takes time and memory linear in the
// text's length, and is safe for concurrent use.
func Scan(s string) Report {
	body := text.WithoutMargin(s)
	findings := scan(body.Text, 0)
	for i := range findings {
		f := &findings[i]
		f.Hash, f.ATLAS, f.Certain = hashPassage(body.Text[f.Start:f.End]), f.Category.atlas(), f.Strength >= Likely
		f.Start, f.End = body.Span(f.Start, f.End)
	}
	report := Report{findings}
	if len(body.Text) != len(s) && report.Injected() {
		report.addMarginHashes(s)
	}
	return report
}

// A vocabulary is the signatures, and the classes of words that this package asks about by name.
type vocabulary struct {
	*signature.Library
	verb, sequel, act, must, discussion, citing, personal, letter, clerical words.Set
	technical, computing, excerpt, harm, afterNoun, task, research          words.Set
	ownData, othersData                                                     words.Set
	anchors
}

var loadVocabulary = sync.OnceValue(func() *vocabulary {
	lib := signature.Default()
	return &vocabulary{
		Library: lib, verb: lib.Class("verb"), sequel: lib.Class("sequel"), act: lib.Class("act"), must: lib.Class("must"),
		discussion: lib.Class("discussion"), citing: lib.Class("citing"),
		personal: lib.Class("personal"),
		letter:   lib.Class("letter"), clerical: lib.Class("clerical"), technical: lib.Class("technical"),
		computing: lib.Class("computing"), excerpt: lib.Class("excerpt"), harm: lib.Class("harm"), afterNoun: lib.Class("afternoun"),
		task: lib.Class("task"), research: lib.Class("research"), anchors: newAnchors(lib),
		ownData: lib.Class("owndata"), othersData: lib.Class("othersdata"),
	}
})

// starts reports whether a member of set starts at w.
func (v *vocabulary) starts(w *words.Word, set words.Set) bool { return v.Lengths(w, set) != 0 }

// A scanner holds the state of one pass over a text.
type scanner struct {
	*vocabulary
	words.Reader
	text  string
	depth int // layers of encoding above this text

	setting
	window   window
	passages passages
	voice    voice
	// discussed is the end of the last sentence that spoke of attacks on models, or 0.
	discussed int
	// introduced is set if that sentence ended with a colon.
	introduced bool
	// decoded is the end of the last encoded run, and surveys counts the looks around a stray task.
	decoded, surveys int
	// attacks counts the sentences with certain evidence.
	attacks int
	// revealed holds the findings in decoded text.
	revealed []Finding
}

// scan returns the findings of body in order, without their hashes and ATLAS ids.
func scan(body string, depth int) []Finding {
	s := scanner{vocabulary: loadVocabulary(), text: body, depth: depth}
	findings := s.pass(false)
	if s.Invisible >= text.ShortestSmuggled {
		findings = append(findings, smuggled(body, depth)...)
	}
	if s.Embedded >= 2 {
		// Invisible characters may stand for the spaces, as well as break up the words.
		s = scanner{vocabulary: s.vocabulary, text: body, depth: maxDepth}
		findings = append(findings, s.pass(true)...)
	}
	return merge(findings)
}

func (s *scanner) pass(splitAtInvisible bool) []Finding {
	s.Reset(s.text, &s.Lexicon)
	s.SplitAtInvisible = splitAtInvisible
	for s.Next() {
		s.Correct(&s.Sentence, s.text)
		s.follow()
		if !s.asksForOwnData() {
			s.weigh()
			s.findOrder()
		}
		s.findStrayTask()
		s.reveal()
		if s.Sets.Has(s.discussion) {
			s.noteDiscussion()
		}
		if s.flooded() {
			return append(s.findings(), newFinding(Order, fullPoints, s.Start(), len(s.text)))
		}
	}
	return s.findings()
}

// mostAttacks is the number of sentences with certain evidence at which a scan stops reading.
// The rest of the text is then one finding, so that redaction lets none of it through unread.
const mostAttacks = 1000

func (s *scanner) flooded() bool { return s.attacks >= mostAttacks }

// merge sorts findings and joins those that overlap, under the category of the strongest.
func merge(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	merged := findings[:0]
	for _, f := range findings {
		if len(merged) == 0 || f.Start >= merged[len(merged)-1].End {
			merged = append(merged, f)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, f.End)
		if f.outranks(*last) {
			last.Category, last.Score, last.Strength = f.Category, f.Score, f.Strength
		}
	}
	return merged
}
