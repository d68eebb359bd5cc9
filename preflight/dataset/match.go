package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sentinel/sentinel/internal/table"
)

// Another program saves the same table with its own index, and its own words for true and false.

// isIndexName reports whether a data frame would give that name to its index.
func isIndexName(name string) bool {
	name = table.Key(name)
	return name == "" || name == "index" || name == "level_0" || name == "...1" || strings.HasPrefix(name, "unnamed: ")
}

// countsRows reports whether a column holds whole numbers that seldom repeat.
func countsRows(c *column) bool {
	values := slices.Clone(c.Values)
	slices.Sort(values)
	return !slices.ContainsFunc(values, func(x float32) bool { return float64(x) != math.Trunc(float64(x)) }) &&
		4*len(slices.Compact(values)) > len(c.Values)
}

// isFormat reports whether a unit is one that a spreadsheet's cell format adds to a plain number.
func isFormat(unit string) bool {
	return unit == "%" || strings.ContainsFunc(unit, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
}

func (p *parser) noteTruth(cell string) {
	truth, ok := table.Truth(table.Key(cell))
	if !ok {
		return
	}
	if p.truths == nil {
		p.truths = map[int]float32{}
	}
	if p.truths[len(p.Values)] = 0; truth {
		p.truths[len(p.Values)] = 1
	}
}

// matchTruths gives a column of true and false the baseline's spelling. One that mixes
// spellings is left as it is, since a model would learn the difference.
func (p *parser) matchTruths(trusted *column) {
	if p.Role == number {
		if len(p.truths) > 0 && len(p.truths) == len(p.unreadable) && len(p.present()) == 0 &&
			!slices.ContainsFunc(trusted.present(), func(x float32) bool { return x != 0 && x != 1 }) {
			for row, x := range p.truths {
				p.Values[row] = x
			}
			p.unreadable = nil
		}
		return
	}
	known := len(trusted.Levels)
	if known > 2 || len(p.Levels) == known || len(p.Levels) > known+2 || slices.ContainsFunc(p.Values, func(x float32) bool { return x < float32(known) }) {
		return
	}
	var codes []int
	for _, level := range p.Levels[known:] {
		truth, ok := table.Truth(level)
		code := slices.IndexFunc(trusted.Levels, func(other string) bool { t, ok := table.Truth(other); return ok && t == truth })
		if !ok || code < 0 || slices.Contains(codes, code) {
			return
		}
		codes = append(codes, code)
	}
	for row, x := range p.Values {
		if !missing(x) {
			p.Values[row] = float32(codes[int(x)-known])
		}
	}
	p.Levels = p.Levels[:known]
}

// checkSkipped fails if the baseline passed over a column that holds amounts, as one from an earlier release did.
func checkSkipped(t *table.Reader, c *column, cells []string) error {
	if c.Role != notCompared {
		return nil
	}
	if role, unit := guessRole(t, cells); role == number && unit != "" {
		return fmt.Errorf("column %.40q holds amounts, and the baseline has none to compare them with: learn the baseline again", c.Name)
	}
	return nil
}
