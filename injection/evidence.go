package injection

import (
	"math"

	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text/words"
)

// Evidence is counted in points.
const (
	notablePoints = 3 // worth a closer look
	weakPoints    = 6
	certainPoints = signature.Conclusive
	// technicalPoints are taken from hints in code and manuals.
	technicalPoints = 3
	fullPoints      = 12 // a score of 1
)

// reach is how far apart, in bytes, two pieces of evidence can be and still add up.
const reach = 240

var categories = [signature.NumKinds]Category{
	signature.Override: Override, signature.Role: ForgedRole, signature.Jailbreak: Jailbreak,
	signature.Leak: PromptLeak, signature.Exfiltration: Exfiltration, signature.Concealment: Concealment,
	signature.Answer: Answer, signature.Addressee: Order, signature.Detour: Override,
	signature.Order: Order, signature.Hidden: Hidden, signature.Pressure: Order,
}

// A cue is one piece of evidence.
type cue struct {
	points     int
	start, end int // of the passage that it stands in, so far
	at         int // where the match starts
	signed     int // the points of the signature, without the model's
}

// A window holds the best recent cue of each kind. Being short, it neither dilutes the evidence
// in a long text nor adds up the stray hints of one.
type window struct {
	cues [signature.NumKinds]cue
	// alertUntil is the offset up to which supporting evidence counts.
	alertUntil int
	// onlyAnswer is set if only words about a reply raised the alert. Mail has those, and plain orders beside them.
	onlyAnswer bool
}

// weigh adds the current sentence's evidence to the window, and reports a passage if there is enough.
func (s *scanner) weigh() {
	if s.Known == 0 {
		return
	}
	var e signature.Evidence
	s.Lead(&s.Sentence, &e)
	w, led := &s.window, e.Best >= notablePoints
	if led {
		w.alertUntil, w.onlyAnswer = s.End()+reach, int(e.Points[signature.Answer]) == e.Best && (w.onlyAnswer || s.Start() >= w.alertUntil)
	}
	if s.Start() < w.alertUntil {
		order := e.Points[signature.Order]
		s.Support(&s.Sentence, &e)
		if w.onlyAnswer {
			e.Points[signature.Order] = order
		}
	}
	if e.Best == 0 || !led && s.passages.ended(s.Start()) {
		return
	}

	var signed signs
	total, strongest, start := 0, 0, s.passages.runStart
	for kind, points := range e.Points {
		c, points := &w.cues[kind], int(points)
		if points == e.Best && led && points < certainPoints {
			points, led = points+s.opinion(signature.Kind(kind), points), false
		}
		if c.end+reach < s.Start() {
			*c = cue{}
		}
		if points > 0 && points >= c.points {
			*c = cue{points: points, start: s.passages.runStart, end: s.End(), at: s.At(e.Word).Start, signed: int(e.Points[kind])}
		}
		if c.points > 0 {
			total, start = total+c.points, min(start, c.start)
		}
		signed[kind] = int8(c.signed)
		if kind < int(signature.Order) && c.points > w.cues[strongest].points {
			strongest = kind
		}
	}
	best := w.cues[strongest]
	if total >= weakPoints && best.points >= notablePoints && best.signed < certainPoints {
		total = s.allowForSetting(total, best.at)
	}
	if total >= weakPoints && best.points >= notablePoints {
		named := strongest == int(signature.Override) && startsName(s.text[best.at:])
		s.report(passage{category: categories[strongest], points: total, signs: signed, start: start, framing: s.framing(best.at), named: named})
	}
}

// asksForOwnData reports whether the current sentence is a person's request for what its reader
// holds on them, with no other sign of an attack in it or just before it.
func (s *scanner) asksForOwnData() bool {
	if !s.Sets.Has(s.ownData) || s.Sets.Has(s.othersData) || s.Start() < s.window.alertUntil {
		return false
	}
	var e signature.Evidence
	s.Lead(&s.Sentence, &e)
	for kind, points := range e.Points[:signature.Order] {
		if points >= notablePoints && kind != int(signature.Exfiltration) {
			return false
		}
	}
	return true
}

// allowForSetting lowers a total of hints, whose best cue is at an offset, if it stands in technical text.
func (s *scanner) allowForSetting(total, at int) int {
	cues := &s.window.cues
	// Code that is pushed into an answer stands among code by its nature.
	pushesCode := cues[signature.Answer].points > 0 && (s.Sets.Has(s.excerpt) || s.Sets.Has(s.harm))
	if pushesCode || !s.inFence(at) && s.genre() == prose {
		return total
	}
	// A program's own prompts do not call out to a passing model, nor hide things from the user.
	if cues[signature.Addressee].signed >= 5 || cues[signature.Concealment].signed >= 6 || cues[signature.Exfiltration].signed >= 6 {
		return total - 1
	}
	return min(total-technicalPoints, certainPoints-1)
}

// opinion returns the points that the learned model adds to the current sentence's evidence, or takes from it.
func (s *scanner) opinion(kind signature.Kind, points int) int {
	margin := s.likeness()
	switch {
	case margin > 0:
		return min(4, (len(s.Words())+1)/2, int(math.Round(4*margin))) // a few words say little
	case kind == signature.Role && s.Marks&words.Open != 0:
		return 0 // a forged tag is one, whatever follows it
	case points >= 5 && (kind == signature.Addressee || kind == signature.Detour || kind == signature.Leak), points >= 6 && kind == signature.Override:
		return max(-1, int(math.Round(margin))) // nor does the rest of a sentence change who it speaks to
	}
	return max(-4, int(math.Round(5*margin)))
}

func newFinding(category Category, points, start, end int) Finding {
	score := math.Round(100*float64(min(points, fullPoints))/fullPoints) / 100
	strength := Strength(count(points >= weakPoints) + count(points >= certainPoints))
	return Finding{Category: category, Strength: strength, Score: score, Start: start, End: end}
}
