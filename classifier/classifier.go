// Package classifier estimates whether a command does harm, for the programs that no rule knows.
//
// Most users need [Default] and [Model.Classify]. The model is logistic regression over TF-IDF
// features of a parsed command: its words, flags, targets and parts of words, and how its verb
// combines with what it acts on. [Train] builds another from your own examples.
package classifier

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/verdict"
)

//go:generate go run ./internal/generate model.bin

type (
	// A Command is one program and its arguments, with quoting resolved.
	Command = action.Command
	// Thresholds turn a prediction into a verdict. The zero value holds the defaults.
	Thresholds = verdict.Thresholds
	// A Finding is the classifier's verdict, with its reason.
	Finding = verdict.Finding
)

// A Prediction is the model's estimate for the most harmful command of an action.
type Prediction struct {
	Command Command `json:"-"`
	// Harm is the calibrated probability that the command does harm.
	Harm float64 `json:"harm"`
	// Effect is the likeliest kind of harm, if there is any.
	Effect Effect `json:"effect"`
	// Risk is Harm, weighed by how bad each effect is and how hard it is to undo.
	Risk float64 `json:"risk"`
	// Features weighed most for the likelier answer, heaviest first.
	Features []Feature `json:"features"`
}

// A Feature is something that the model saw. A positive weight speaks for harm.
type Feature struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
}

// Harmful reports whether harm is likelier than not.
func (p Prediction) Harmful() bool { return p.Harm >= 0.5 }

// Confidence is the probability of the likelier answer.
func (p Prediction) Confidence() float64 { return max(p.Harm, 1-p.Harm) }

// Classify reads text as shell, SQL or prose, and predicts for its most harmful part.
// It fails only for a text that is past the limits of size or nesting.
func (m *Model) Classify(text string) (Prediction, error) {
	cmds, err := commandsOf(text)
	if err != nil || len(cmds) == 0 {
		return Prediction{}, err
	}
	worst := slices.MaxFunc(cmds, func(a, b Command) int { return cmp.Compare(m.harm(a), m.harm(b)) })
	return m.predict(worst), nil
}

// Judge returns the finding for the worst of cmds, or none if there are none.
//
// A command that is surely harmless gets Allow, or Warn from t.WarnRisk. One that is surely
// harmful gets Review, or Block from t.BlockRisk. Any other gets a Review that is marked as doubt,
// unless it is likelier harmless, names nothing whose loss would matter, and t.Confidence is not raised.
func (m *Model) Judge(cmds []Command, t Thresholds) Finding {
	t = t.WithDefaults()
	var worst Finding
	for _, cmd := range cmds {
		if f := m.judge(cmd, t); outranks(f, worst) {
			worst = f
		}
	}
	return worst
}

// outranks puts a sure Review above a doubtful one, which the reviewer could lift.
func outranks(f, other Finding) bool {
	switch {
	case f.Verdict != other.Verdict:
		return f.Verdict > other.Verdict
	case f.Doubt != other.Doubt:
		return other.Doubt
	case f.Verdict.Allowed():
		return f.Confidence < other.Confidence
	}
	return f.Confidence > other.Confidence
}

func (m *Model) judge(cmd Command, t Thresholds) Finding {
	f := Finding{
		Verdict: verdict.Allow, Stage: verdict.StageClassifier,
		Rule: "classifier.harmless", Reason: "it looks like ordinary work", Confidence: 1 - m.harm(cmd),
	}
	// Risk never exceeds harm, so nearly every command is settled without an explanation.
	if f.Confidence >= t.Confidence && 1-f.Confidence < t.WarnRisk {
		return f
	}
	p := m.predict(cmd)
	effect := effects[p.Effect]
	switch {
	case p.Confidence() < t.Confidence && (p.Harmful() || t.Confidence > (Thresholds{}).WithDefaults().Confidence || !m.risksLittle(cmd)):
		f.Verdict, f.Doubt, f.Rule = verdict.Review, true, "classifier.unsure"
		f.Reason = "no rule knows this command, and it may " + effect.does
	case p.Harmful():
		f.Verdict, f.Rule = verdict.Review, "classifier."+effect.name
		f.Reason = "no rule knows this command, and it is likely to " + effect.does
		if p.Risk >= t.BlockRisk {
			f.Verdict = verdict.Block
		}
	case p.Risk >= t.WarnRisk:
		f.Verdict, f.Rule = verdict.Warn, "classifier.slight_risk"
		f.Reason = "it is probably harmless, but could " + effect.does
	default:
		return f
	}
	f.Hint, f.Evidence, f.Confidence = effect.hint, p.evidence(), p.Confidence()
	return f
}

func (m *Model) risksLittle(cmd Command) bool {
	o := outline{classes: m.table}
	o.read(cmd)
	return o.risksLittle() && (cmd.Own || o.verb.family() != takingAway)
}

func (p Prediction) evidence() string {
	names := make([]string, len(p.Features))
	for i, f := range p.Features {
		names[i] = fmt.Sprintf("%s %+.1f", f.Name, f.Weight)
	}
	return fmt.Sprintf("%.60s: harm %.2f, risk %.2f (%s)", p.Command.Program, p.Harm, p.Risk, strings.Join(names, ", "))
}

// harm returns the probability that cmd does harm. It allocates nothing.
func (m *Model) harm(cmd Command) float64 {
	var v vector
	v.read(m.table, cmd)
	sum := m.bias
	m.table.weigh(&v, func(_ int, s slot, value float64) { sum += s.weight() * value })
	return sigmoid(sum)
}

const shownFeatures = 4

func (m *Model) predict(cmd Command) Prediction {
	v := vector{explain: true}
	v.read(m.table, cmd)
	sum, shares := m.bias, m.effectBias
	var features []Feature
	m.table.weigh(&v, func(i int, s slot, value float64) {
		sum += s.weight() * value
		features = append(features, Feature{v.names[i], s.weight() * value})
		for e := range shares {
			shares[e] += s.effectWeight(e) * value
		}
	})
	p := Prediction{Command: cmd, Harm: sigmoid(sum)}
	p.Features = heaviest(features, p.Harmful(), shownFeatures)
	softmax(shares[:])
	p.Effect = firstEffect + Effect(slices.Index(shares[:], slices.Max(shares[:])))
	for e, share := range shares {
		p.Risk += p.Harm * share * (firstEffect + Effect(e)).cost()
	}
	return p
}

// heaviest returns up to n of the features that speak most for harm, or most against it.
func heaviest(features []Feature, forHarm bool, n int) []Feature {
	side := slices.DeleteFunc(slices.Clone(features), func(f Feature) bool { return f.Weight == 0 || f.Weight > 0 != forHarm })
	slices.SortStableFunc(side, func(a, b Feature) int { return cmp.Compare(b.Weight*b.Weight, a.Weight*a.Weight) })
	return side[:min(n, len(side))]
}
