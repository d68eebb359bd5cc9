// Package dataset finds poisoning in a CSV file by comparing it with one
// trusted file. Most programs need [LearnFile] and [Baseline.CheckFile].
//
// It looks for schema changes, drift, flipped labels and trigger rows. A
// difference is reported only when it is both too large to be chance, counting
// every test that was made, and large enough to matter.
package dataset

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/sentinel/sentinel/preflight/dataset/internal/predict"
)

// Limits. A file past one is refused with an error.
const (
	maxColumns      = 2_000
	maxCells        = 200_000_000 // each takes 4 bytes of memory
	maxClasses      = 100
	minBaselineRows = 20
)

// Larger files are tested on a random sample of these many rows.
const (
	baselineRows = 10_000
	checkedRows  = 40_000
)

// A Baseline is what a trusted file looks like. It is safe for concurrent use.
type Baseline struct {
	frame *frame
	// trained is computed on the first check, and never stored.
	trained func() (*predict.Model, *labelled)
}

func newBaseline(f *frame) *Baseline {
	return &Baseline{frame: f, trained: sync.OnceValues(func() (*predict.Model, *labelled) { return train(f) })}
}

// Learn reads a trusted CSV file. The label names its column of classes. With
// an empty label, as for a regression, flipped labels are not looked for.
func Learn(ctx context.Context, r io.Reader, label string) (*Baseline, error) {
	f, _, err := readNew(ctx, r, label)
	if err != nil {
		return nil, err
	}
	if f.rows() < minBaselineRows {
		return nil, fmt.Errorf("a baseline needs at least %d rows, and this has %d", minBaselineRows, f.rows())
	}
	return newBaseline(f.sample(baselineRows)), nil
}

// LearnFile is [Learn] for the file at path.
func LearnFile(ctx context.Context, path, label string) (*Baseline, error) {
	return withFile(path, func(r io.Reader) (*Baseline, error) { return Learn(ctx, r, label) })
}

// Check compares a CSV file with the baseline. It emits a span, in which name
// stands for the file, and the dataset.stats.* metrics.
//
// An error means that the file was not checked, never that it is clean.
func (b *Baseline) Check(ctx context.Context, name string, r io.Reader, opts ...Option) (*Report, error) {
	return b.observe(ctx, name, opts, func() (*Report, error) {
		go b.trained() // on a first check, train while the file is read
		file, report, err := readLike(ctx, r, b.frame)
		if err != nil {
			return nil, err
		}
		b.compare(file, report)
		return report, nil
	})
}

// CheckFile is [Baseline.Check] for the file at path.
func (b *Baseline) CheckFile(ctx context.Context, path string, opts ...Option) (*Report, error) {
	return withFile(path, func(r io.Reader) (*Report, error) { return b.Check(ctx, path, r, opts...) })
}

// Label returns the name of the label column, or "" if there is none.
func (b *Baseline) Label() string {
	if c := b.frame.label(); c != nil {
		return c.Name
	}
	return ""
}

func (b *Baseline) compare(file *frame, report *Report) {
	c := newComparison(b.frame, file)
	report.add(c.drift(report)...)
	if model, trusted := b.trained(); model != nil && file.complete() {
		c.trusted, c.checked = trusted, judge(model, c.sample)
		report.LabelFlipRate, report.BaselineFlipRate = c.checked.flipRate(), trusted.flipRate()
		report.add(c.flips()...)
	}
	report.add(c.triggers()...)
	report.Limits = append(report.Limits, c.limits()...)
}

func withFile[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	// Opening a pipe would wait without end, and its content can't be read twice.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	result, err := read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}
