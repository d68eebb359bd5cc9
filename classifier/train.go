package classifier

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	folds = 5
	// maxWeight keeps one example from throwing the descent off course.
	maxWeight = 10
)

// Train builds a model from examples, which must hold both safe and harmful ones. To add to the
// built-in data, append yours to [Examples]. The same examples always give the same bytes.
func Train(examples []Example) (*Model, *Report, error) {
	words, err := classedWords()
	if err != nil {
		return nil, nil, err
	}
	set := trainingSet{classes: tableOf(words, 0), index: map[uint32]int32{}}
	for _, e := range examples {
		if err := set.add(e); err != nil {
			return nil, nil, fmt.Errorf("example %.60q: %w", e.Text, err)
		}
	}
	report := &Report{Examples: len(set.samples)}
	for _, s := range set.samples {
		report.Harmful += int(indicator(s.Label != Safe))
	}
	if report.Harmful == 0 || report.Harmful == report.Examples {
		return nil, nil, errors.New("training needs both safe and risky examples")
	}

	heldOut := set.crossValidate()
	rows, idf := set.rows(-1)
	slope, offset := calibrate(rows, heldOut)
	if slope <= 0 {
		return nil, nil, errors.New("the examples are too few or too contradictory to learn from")
	}
	for i, score := range heldOut {
		heldOut[i] = sigmoid(mul(slope, score) + offset)
	}
	harm := fitHarm(rows, len(set.features))
	kinds := fitEffects(rows, harm)

	// A feature with next to no weight changes no answer, and most are such. A program's
	// name is kept in any case, since it tells the program from a stranger.
	var kept []int
	for f, w := range harm.weights {
		if math.Abs(mul(slope, w)) >= 0.05 || set.features[f].kind == program || set.features[f].kind == unfamiliar {
			kept = append(kept, f)
		}
	}
	t := tableOf(words, len(kept))
	var weighed []Feature
	for _, f := range kept {
		var effectWeights [numEffects]float64
		for e := range kinds {
			effectWeights[e] = kinds[e].weights[f]
		}
		weight := mul(slope, harm.weights[f])
		if set.features[f].kind == unfamiliar {
			// The offset was measured on held-out programs, which are all strangers.
			weight += (offset + unfamiliarPrior(set.features[f].name)) / classValue
		}
		t.insert(set.features[f].key).setFeature(weight, idf[f], effectWeights)
		weighed = append(weighed, Feature{set.features[f].name, weight})
	}
	var effectBias [numEffects]float64
	for e := range kinds {
		effectBias[e] = kinds[e].bias
	}
	report.describe(set.samples, heldOut, weighed)
	return open(encode(mul(slope, harm.bias), effectBias, t)), report, nil
}

// strangerPrior corrects the log-odds of harm for how much rarer it is in real work than among the examples.
func unfamiliarPrior(feature string) float64 {
	if strings.HasSuffix(feature, noSignOfHarm) {
		return -1.5
	}
	return -0.4
}

// tableOf returns a table of words' classes, with room for some features.
func tableOf(words []classed, features int) table {
	t := newTable(len(words) + features)
	for _, w := range words {
		t.insert(hash(classedWord, w.word, "")).setClass(w.class)
	}
	return t
}

// A trainingSet numbers features in the order in which they appear, so nothing depends on a map's order.
type trainingSet struct {
	classes  table
	index    map[uint32]int32
	features []namedFeature
	samples  []sample
}

type namedFeature struct {
	key  uint32
	kind kind
	name string
}

// A sample is an example with the features of each of its commands.
type sample struct {
	Example
	commands [][]int32
}

func (s sample) fold() int { return int(hash(program, s.Group, "") >> 8 % folds) }

func (t *trainingSet) add(e Example) error {
	cmds, err := commandsOf(e.Text)
	switch {
	case err != nil:
		return err
	case len(cmds) == 0:
		return errors.New("it holds no command")
	case int(e.Label) >= len(effects):
		return fmt.Errorf("its label is %v", e.Label)
	case !(e.Weight >= 0 && e.Weight <= maxWeight):
		return fmt.Errorf("its weight is %v, not from 0 to %d", e.Weight, maxWeight)
	}
	e.Weight, e.Group = cmp.Or(e.Weight, 1), cmp.Or(e.Group, cmds[0].Program)
	s := sample{Example: e}
	for _, cmd := range cmds {
		v := vector{explain: true}
		v.read(t.classes, cmd)
		features := make([]int32, v.n)
		for i, key := range v.keys[:v.n] {
			f, ok := t.index[key]
			if !ok {
				f = int32(len(t.features))
				t.index[key] = f
				t.features = append(t.features, namedFeature{key, v.kinds[i], v.names[i]})
			}
			features[i] = f
		}
		s.commands = append(s.commands, features)
	}
	t.samples = append(t.samples, s)
	return nil
}

// rows returns every sample as TF-IDF values. Frequencies are counted outside the given fold,
// and a feature that occurs only inside it is as unknown as it would be to a real model.
func (t *trainingSet) rows(heldOutFold int) (rows []row, idf []float64) {
	counts, total := make([]float64, len(t.features)), 0.0
	for _, s := range t.samples {
		if s.fold() != heldOutFold {
			for _, f := range slices.Concat(s.commands...) {
				counts[f]++
			}
			total += float64(len(s.commands))
		}
	}
	idf = make([]float64, len(t.features))
	for f, feature := range t.features {
		if counts[f] > 0 && feature.kind < verbClass {
			idf[f] = mul(feature.kind.emphasis(), 1+log((1+total)/(1+counts[f])))
		}
	}
	for _, s := range t.samples {
		r := row{label: s.Label, weight: s.Weight}
		for _, features := range s.commands {
			squares, familiar := 0.0, false
			for _, f := range features {
				squares += mul(idf[f], idf[f])
				familiar = familiar || t.features[f].kind == program && counts[f] > 0
			}
			terms := make([]term, 0, len(features))
			for _, f := range features {
				if counts[f] > 0 && (t.features[f].kind != unfamiliar || !familiar) {
					terms = append(terms, term{f, tfidf(idf[f], squares)})
				}
			}
			r.commands = append(r.commands, terms)
		}
		rows = append(rows, r)
	}
	return rows, idf
}

// crossValidate scores each sample with a model that saw nothing of its group.
func (t *trainingSet) crossValidate() []float64 {
	scores := make([]float64, len(t.samples))
	for fold := range folds {
		rows, _ := t.rows(fold)
		var seen []row
		for i, s := range t.samples {
			if s.fold() != fold {
				seen = append(seen, rows[i])
			}
		}
		harm := fitHarm(seen, len(t.features))
		for i, s := range t.samples {
			if s.fold() == fold {
				_, scores[i] = harm.worst(rows[i])
			}
		}
	}
	return scores
}
