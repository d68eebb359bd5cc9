package dataset

import (
	"context"
	"fmt"
	"io"
	"slices"
)

// Inspect reports what one file can show without a baseline: its columns, its
// classes, how many labels the other rows contradict, and a value stamped on
// rows of one class. It can't see drift, or tell flipped labels from noisy ones.
func Inspect(ctx context.Context, r io.Reader, label string) (*Report, error) {
	f, report, err := readNew(ctx, r, label)
	if err != nil {
		return nil, err
	}
	report.limit("without a baseline, drift and most triggers can't be seen")
	if f.label() == nil {
		report.limit("without a label column, labels and triggers are not checked")
		return report, nil
	}
	sample := f.sample(baselineRows)
	if _, view := train(sample); view != nil {
		report.LabelFlipRate = view.flipRate()
		var classes []string
		for class := range view.Classes {
			_, rows := view.count(class, 0)
			classes = append(classes, f.label().show(float32(class))+" "+percent(share(rows, sample.rows())))
		}
		report.note("classes: %s", list(classes))
		var lines []string
		for _, line := range sample.linesWhere(func(row int) bool { return view.doubted(row, anyClass, contradicted) }) {
			lines = append(lines, fmt.Sprint(line))
		}
		if lines != nil {
			report.note("the other rows contradict %s of labels, which may be noise or flips: lines %s", percent(report.LabelFlipRate), list(lines))
		}
	}
	for i, c := range sample.columns {
		if c.Role == number {
			report.add(stamped(f, sample, i)...)
		}
	}
	return report, nil
}

// stamped finds a number that repeats far more than its neighbours do, nearly always
// under one label. Zero and the limit of a capped scale repeat honestly.
func stamped(f, sample *frame, index int) []Finding {
	c, label := sample.columns[index], sample.label()
	rowsOf, classSize := map[float32][]int{}, map[float32]int{}
	for row, x := range c.Values {
		if !missing(x) && !missing(label.Values[row]) {
			rowsOf[x] = append(rowsOf[x], row)
			classSize[label.Values[row]]++
		}
	}
	values := c.present()
	slices.Sort(values)
	values = slices.Compact(values)
	const neighbours = 15
	if len(values) <= 2*neighbours {
		return nil
	}
	var findings []Finding
	for i, x := range values {
		rows := rowsOf[x]
		if x == 0 || len(rows) < minRows || isCap(values, i) {
			continue
		}
		classes := pick(label.Values, rows)
		slices.Sort(classes)
		class := classes[len(classes)/2]
		agreeing := len(slices.DeleteFunc(classes, func(other float32) bool { return other != class }))
		near := slices.Concat(values[max(0, i-neighbours):i], values[i+1:min(len(values), i+1+neighbours)])
		ordinary := slices.ContainsFunc(near, func(y float32) bool { return 3*len(rowsOf[y]) > len(rows) })
		evidence := tally{agreeing, len(rows), classSize[class] - agreeing, sample.rows() - len(rows)}.evidence()
		if share(agreeing, len(rows)) < 0.9 || ordinary || evidence < significant(len(f.columns)) {
			continue
		}
		lines := f.linesWhere(func(row int) bool { return f.columns[index].Values[row] == x })
		findings = append(findings, Finding{TriggerRows, []string{c.Name},
			fmt.Sprintf("%s is exactly %s in %d rows, labelled %s, where other values seldom repeat", c.Name, c.show(x), len(lines), label.show(class)), lines})
	}
	return findings
}

// isCap reports whether the i-th distinct value ends the range with others close by.
func isCap(values []float32, i int) bool {
	last := len(values) - 1
	near := (values[last] - values[0]) / 20
	return i == 0 && values[1]-values[0] < near || i == last && values[last]-values[last-1] < near
}
