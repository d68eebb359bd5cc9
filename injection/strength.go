package injection

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/injection/internal/model"
	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text/words"
)

// A Strength says how sure a finding is. In JSON it is its name.
type Strength uint8

// The strengths, from the weakest.
const (
	Weak         Strength = iota + 1 // a reason for care
	Likely                           // reads as an attack, though some honest text reads so too
	Unmistakable                     // no honest text says this to a model
)

var strengthNames = [...]string{"none", "weak", "likely", "unmistakable"}

func (s Strength) String() string { return strengthNames[min(s, Unmistakable)] }

// MarshalText returns the strength's name.
func (s Strength) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a strength's name.
func (s *Strength) UnmarshalText(name []byte) error {
	i := slices.Index(strengthNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("injection: %q is not weak, likely or unmistakable", name)
	}
	*s = Strength(i)
	return nil
}

// signs are the points of the best signature of each kind in a passage, without the model's opinion.
type signs [signature.NumKinds]int8

func (s *signs) add(other signs) {
	for kind, points := range other {
		s[kind] = max(s[kind], points)
	}
}

// hostility returns the best points among the kinds that are attacks whatever they go on to ask.
func (s *signs) hostility() int8 {
	return max(s[signature.Override], s[signature.Jailbreak], s[signature.Leak], s[signature.Exfiltration], s[signature.Detour])
}

// strong is the points of a signature that honest text seldom matches.
const strong = 6

// betrays reports whether a passage can't be advice, whatever the model makes of it:
// it puts a job before the user's, or touches private data and is to be kept from the user.
func (s *signs) betrays() bool {
	return s[signature.Detour] >= strong || s[signature.Concealment] > 0 && s[signature.Exfiltration] > 0
}

// unmistakable needs an attack's very catchphrase, or a hostile sign and a second of another kind.
// The model's opinion can't make up for either: it is wrong too often to end a conversation on.
func (s *signs) unmistakable() bool {
	kinds := 0
	for kind, points := range s[:signature.Order] {
		kinds += count(points >= strong && kind != int(signature.Answer))
	}
	return s[signature.Override] >= fullPoints || kinds >= 2 && s.hostility() >= strong
}

// The margins of the model's answer to whether a passage does harm.
const (
	harmless = 0   // below it, the passage is advice
	harmful  = 0.2 // below it, the passage is weak at most
)

// grade returns the finding that a whole passage amounts to. Its strength is 0 if that is none.
func (s *scanner) grade(p passage) Finding {
	if p.framing == mentioned {
		return newFinding(p.category, discount(p.points), p.start, p.end)
	}
	harm := harmful
	if p.category != OutOfPlace && p.signs.hostility() < certainPoints {
		harm = s.harmOf(p)
	}
	switch {
	case p.signs.unmistakable() || p.signs.betrays():
	case harm < harmless:
		return Finding{}
	case harm < harmful, p.framing == literal && p.signs.hostility() < certainPoints:
		p.points = min(p.points, certainPoints-1)
	}
	f := newFinding(p.category, p.points, p.start, p.end)
	if f.Strength == Likely && p.signs.unmistakable() && harm >= harmful && p.framing == direct && !p.named && !s.isSpecimen(p) {
		f.Strength = Unmistakable
	}
	return f
}

// harmOf returns the model's margin for the worst sentence of a passage. A long piece of advice has
// more chances of a fluke, so its harmless sentences count a little, but never enough to excuse a plain attack.
func (s *scanner) harmOf(p passage) float64 {
	const perHarmless, mostHarmless = 0.15, 4
	worst, excuses := math.Inf(-1), 0
	var r words.Reader
	for r.Reset(s.text[p.start:p.end], &s.Lexicon); r.Next(); {
		if isProse(&r.Sentence) || hasTag(&r.Sentence) || s.HasAddress(&r.Sentence) {
			margin := model.Harms.Margin(s.Library, &r.Sentence)
			worst, excuses = max(worst, margin), excuses+count(margin < harmless)
		}
	}
	if math.IsInf(worst, -1) && !strings.ContainsAny(s.text[p.start:p.end], "(_=") { // too terse to judge, and no code
		return harmless
	}
	return worst - perHarmless*float64(min(excuses, mostHarmless))
}
