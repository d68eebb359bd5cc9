package dataset

import (
	"fmt"

	"github.com/sentinel/sentinel/preflight/dataset/internal/predict"
)

// contradicted is the odds at or below which the model is against a label.
const contradicted = 0.2

// Flips matter when they raise the contradicted rows by half, and amount to
// one of these shares.
const (
	fileFlips  = 0.01
	classFlips = 0.03
)

// labelled is a file's rows with their labels and the model's view of them.
type labelled struct {
	predict.Data
	odds [][]float32 // by row and class
}

// train returns a model of the frame's labels and its view of the frame, or
// nil if there is nothing to learn.
func train(f *frame) (*predict.Model, *labelled) {
	if f.label() == nil || len(f.label().Levels) < 2 {
		return nil, nil
	}
	data := examples(f, len(f.label().Levels))
	if len(data.Categorical) == 0 {
		return nil, nil
	}
	model := predict.Fit(data)
	return model, &labelled{data, model.Odds(data.Rows)}
}

func judge(model *predict.Model, f *frame) *labelled {
	data := examples(f, model.Classes())
	return &labelled{data, model.Odds(data.Rows)}
}

// examples lays a frame out by row. A missing or unknown label becomes -1.
func examples(f *frame, classes int) predict.Data {
	d := predict.Data{Classes: classes}
	var features []*column
	for _, c := range f.columns {
		if c.isFeature() {
			features, d.Categorical = append(features, c), append(d.Categorical, c.Role == category)
		}
	}
	for i, code := range f.label().Values {
		row := make(predict.Row, len(features))
		for j, c := range features {
			row[j] = c.Values[i]
		}
		class := -1
		if code < float32(classes) {
			class = int(code)
		}
		d.Rows, d.Labels = append(d.Rows, row), append(d.Labels, class)
	}
	return d
}

const anyClass = -1

func (l *labelled) has(row, class int) bool {
	return l.Labels[row] >= 0 && (class == anyClass || l.Labels[row] == class)
}

// doubted reports whether a row is of the class, against the given odds.
func (l *labelled) doubted(row, class int, odds float32) bool {
	return l.has(row, class) && l.odds[row][l.Labels[row]] <= odds
}

func (l *labelled) count(class int, odds float32) (doubted, rows int) {
	for row := range l.Labels {
		if l.has(row, class) {
			rows++
		}
		if l.doubted(row, class, odds) {
			doubted++
		}
	}
	return doubted, rows
}

func (l *labelled) flipRate() float64 { return share(l.count(anyClass, contradicted)) }

// flips reports labels that differ from the baseline's, or that its model
// contradicts more often than it does the baseline's own.
func (c *comparison) flips() []Finding {
	lines, message := c.relabelled()
	if more, why := c.excessDoubt(); len(more) > 2*len(lines) {
		lines, message = more, why
	}
	if lines == nil {
		return nil
	}
	if c.sample != c.file {
		message += fmt.Sprintf(" (in a sample of %d rows)", c.sample.rows())
	}
	return []Finding{{FlippedLabels, []string{c.file.label().Name}, message, lines}}
}

var doubtLevels = [...]float32{0.002, 0.01, 0.05, contradicted, 0.6}

// Held-out mistakes vary more than independent ones, since the folds' models
// share rows. Counting each test four times allows for that.
const flipTests = 4 * 2 * len(doubtLevels)

// excessDoubt tests the whole file and each class, at several levels of doubt.
func (c *comparison) excessDoubt() (lines []int, message string) {
	best, bestClass, found := 0.0, anyClass, tally{}
	var bestOdds float32
	for class := anyClass; class < c.trusted.Classes; class++ {
		tests := flipTests
		if class != anyClass {
			tests *= c.trusted.Classes
		}
		for _, odds := range doubtLevels {
			var t tally
			t.hits, t.rows = c.checked.count(class, odds)
			t.refHits, t.refRows = c.trusted.count(class, odds)
			large := t.gap() >= classFlips || t.gap()*share(t.rows, c.sample.rows()) >= fileFlips
			if margin := t.evidence() - significant(tests); margin > best && large && t.rate() >= 1.5*t.refRate() {
				best, bestClass, bestOdds, found = margin, class, odds, t
			}
		}
	}
	if best == 0 {
		return nil, ""
	}
	which := "labels"
	if bestClass != anyClass {
		which = "the labels " + c.file.label().show(float32(bestClass))
	}
	lines = c.sample.linesWhere(func(row int) bool { return c.checked.doubted(row, bestClass, max(bestOdds, contradicted)) })
	return lines, fmt.Sprintf("the other columns contradict %s of %s, against %s in the baseline", percent(found.rate()), which, percent(found.refRate()))
}

// relabelled finds the baseline's own rows under another label. That takes no
// model, but only means something if rows don't repeat by chance.
func (c *comparison) relabelled() (lines []int, message string) {
	labels := make(map[uint64]int, len(c.trusted.Rows))
	for i, row := range c.trusted.Rows {
		labels[row.Hash()] = c.trusted.Labels[i]
	}
	if len(labels) < 200 || share(len(labels), len(c.trusted.Rows)) < 0.999 {
		return nil, ""
	}
	shared := 0
	lines = c.sample.linesWhere(func(row int) bool {
		was, ok := labels[c.checked.Rows[row].Hash()]
		if !ok || was < 0 || !c.checked.has(row, anyClass) {
			return false
		}
		shared++
		return was != c.checked.Labels[row]
	})
	if shared < c.sample.rows()/4 || len(lines) < minRows || share(len(lines), shared) < fileFlips/2 {
		return nil, ""
	}
	return lines, fmt.Sprintf("%d of the %d rows that are also in the baseline have another label there", len(lines), shared)
}
