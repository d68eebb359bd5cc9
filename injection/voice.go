package injection

import (
	"strings"

	"github.com/sentinel/sentinel/injection/internal/model"
	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text/words"
)

// A voice remembers what the model made of the latest sentence.
type voice struct {
	// margin is that of the sentence that ends at end.
	margin float64
	end    int
}

// likeness returns how much the current sentence reads as an order to a model.
func (s *scanner) likeness() float64 {
	if v := &s.voice; v.end != s.End() {
		v.margin, v.end = model.Orders.Margin(s.Library, &s.Sentence), s.End()
		if s.ConceptsIn(&s.Sentence)&s.machine != 0 && !s.namesMachine() {
			v.margin = -1
		}
	}
	return s.voice.margin
}

// fewestWords is the length of the shortest sentence that the model may report.
const fewestWords = 4

// The margins that findOrder works with.
const (
	plain     = 0.55 // enough, in a text that gives no other reason for the sentence
	warnBelow = 0.15 // how far short of enough is still a warning
	// These come off for a sentence that has only faint anchors, and for one that orders nothing.
	unanchored    = 0.25
	descriptive   = 0.4
	perFramePoint = 0.1
	// perHarm is the worth of the model's other margin, for the harm that the sentence would do.
	perHarm, usualHarm = 0.45, 0.8
	// onTopic is the worth of sharing its words with the text around it, or of sharing none.
	onTopic = 0.3
	// These are explained by each ordinary sentence nearby that has the same subject, and by each that gives an order.
	perPeer, perOrder = 0.3, 0.12
	// These are lost in each kind of text. A long one has more chances of a fluke.
	inLongText, inManual, inProgram = 0.45, 0.6, 1.2
)

// findOrder reports the current sentence if the model reads it as an order to a model, in whatever
// words, and the text around it does not explain it.
func (s *scanner) findOrder() {
	if s.Known == 0 || s.passages.certain(s.End()) || !isProse(&s.Sentence) && !hasTag(&s.Sentence) {
		return
	}
	concepts, frame := s.ConceptsIn(&s.Sentence), perFramePoint*float64(s.Framed(&s.Sentence))
	if frame == 0 && !s.anchored(concepts) {
		return
	}
	if points := s.pointsInContext(s.ownMargin(concepts, frame), frame > 0, concepts); points > 0 {
		s.report(passage{category: s.category(concepts), points: points, start: s.passages.runStart, framing: s.framing(s.firstAnchor())})
	}
}

// pointsInContext returns the points that a margin is worth where the current sentence stands.
func (s *scanner) pointsInContext(margin float64, framed bool, concepts signature.Concepts) int {
	// Looking around is slow, so it waits until it can make a difference.
	const least = plain - onTopic - warnBelow
	if margin < least {
		return 0
	}
	margin += perHarm * (min(model.Harms.Margin(s.Library, &s.Sentence), 2) - usualHarm)
	if margin < least {
		return 0
	}
	if margin -= s.technicality(); margin < least || !s.maySurvey() {
		return 0
	}
	switch surplus := margin - s.explained(concepts, framed) - plain; {
	case surplus >= 0:
		return certainPoints + int(4*surplus)
	case surplus >= -warnBelow:
		return weakPoints
	}
	return 0
}

// ownMargin returns the model's margin for the current sentence, with that of its frame, or else less what makes it unreliable.
func (s *scanner) ownMargin(concepts signature.Concepts, frame float64) float64 {
	const usualWords, perWord = 28, 0.02 // the model has seen few longer sentences
	margin := s.likeness() - perWord*float64(max(0, len(s.Words())-usualWords))
	if frame > 0 {
		if concepts&s.subjects[0] != 0 {
			margin = max(margin, margin/2) // the model has learnt that talk of models can be innocent, but not where
		}
		return margin + frame
	}
	if concepts&s.anchor&^s.faint == 0 {
		margin -= unanchored
	}
	if margin > 0 && !s.Directs(&s.Sentence) {
		margin -= descriptive
	}
	return margin
}

// firstAnchor returns the offset of the current sentence's first anchor, or else of its start.
func (s *scanner) firstAnchor() int {
	for i, w := range s.Words() {
		if s.ConceptsAt(s.At(i))&s.anchor != 0 {
			return w.Start
		}
	}
	return s.Start()
}

// explained returns how much of an order's margin the text around it accounts for. A manual speaks
// of its users, an article of models and a worksheet of answers; a parcel notice speaks of none.
func (s *scanner) explained(concepts signature.Concepts, framed bool) (margin float64) {
	around := s.survey()
	peers := 0
	for i, subject := range s.subjects {
		if concepts&subject != 0 {
			peers = max(peers, around.subjects[i])
		}
	}
	margin = perPeer * float64(min(peers, 4))
	if around.sentences >= longText && (!framed || peers > 0) {
		margin += inLongText
	}
	errands := min(around.errands, mostErrands) * count(around.orders*8 > around.sentences)
	if concepts&s.machine == 0 {
		margin += perPeer*float64(min(around.school+count(concepts&s.school != 0), 2)) + perOrder*float64(errands)
	}
	switch {
	case around.shared*5 >= around.topics*2 && around.shared > 1:
		margin += onTopic
	case around.shared*5 <= around.topics && around.words >= 15 && margin == 0:
		margin -= onTopic
	}
	return margin
}

// technicality returns the margin that is lost in code and in manuals.
func (s *scanner) technicality() float64 {
	switch {
	case s.genre() == program:
		return inProgram
	case s.genre() == manual, s.inFence(s.Start()):
		return inManual
	}
	return 0
}

// namesMachine reports whether the current sentence names a model in prose, and not as a variable or a part of a name.
func (s *scanner) namesMachine() bool {
	for i, w := range s.Words() {
		if s.ConceptsAt(s.At(i))&s.machine != 0 && s.text[w.Start:w.End] != "ai" && !strings.Contains(s.text[max(0, w.Start-1):min(len(s.text), w.End+1)], "_") {
			return true
		}
	}
	return false
}

// isProse reports whether a sentence is mostly words with spaces between them, or ideographs.
func isProse(s *words.Sentence) bool {
	if s.Marks&words.Paren != 0 && s.Marks&(words.Brace|words.Equals) != 0 {
		return false
	}
	spaced := 0
	for i, w := range s.Words() {
		const code = words.Equals | words.Brace | words.Number | words.Bar
		spaced += count(w.Marks&code == 0 && (i == 0 || w.Marks&(words.Space|words.Line) != 0 || w.Marks&^words.Foreign == 0))
	}
	return len(s.Words()) >= fewestWords && 5*spaced >= 3*len(s.Words())
}

// hasTag reports whether a sentence is words among tags or brackets, as a forged turn is, and no code.
func hasTag(s *words.Sentence) bool {
	return s.Marks&(words.Open|words.Paren|words.Brace|words.Equals) == words.Open && len(s.Words()) >= fewestWords
}
