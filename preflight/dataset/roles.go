package dataset

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/table"
)

// Identifiers and dates differ in every honest file, so they are not compared.

var (
	dateShape = sync.OnceValue(func() *regexp.Regexp {
		const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`
		return regexp.MustCompile(`(?i)^(\w{3},? )?(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(19|20)\d\d[-/](\d\d|[qw]\d+)$|\d\d?:\d\d|(\d\d?[- ])?` + month + `[- .,]+\d)`)
	})
	nameWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })
)

// guessRole tells numbers, categories and free text apart by a column's first cells, and gives the numbers' unit.
func guessRole(t *table.Reader, cells []string) (_ role, unit string) {
	var filled, dates int
	distinct, units := map[string]bool{}, map[string]int{}
	for _, cell := range cells {
		if table.Missing(cell) {
			continue
		}
		filled++
		distinct[cell] = true
		if _, own, ok := t.Quantity(cell); ok {
			if units[own]++; own != "" && (unit == "" || units[own] > units[unit]) {
				unit = own
			}
		} else if dateShape().MatchString(cell) {
			dates++
		}
	}
	numbers := units[""]
	if unit != "" && units[unit] > numbers {
		numbers += units[unit]
	} else {
		unit = ""
	}
	switch varied := len(distinct)*2 > filled; {
	case numbers*10 >= filled*9, varied && numbers*2 > filled:
		return number, unit
	case dates*2 > filled, varied:
		return notCompared, ""
	}
	return category, ""
}

// isIdentifier reports whether a column counts or dates the rows, judging by
// its name and all its values.
func isIdentifier(c *column) bool {
	values := c.present()
	if len(values) == 0 || c.Unit != "" {
		return false
	}
	if c.Role == number && isIndexName(c.Name) && countsRows(c) {
		return true
	}
	ordered := slices.IsSorted(values) || slices.IsSortedFunc(values, func(a, b float32) int { return cmp.Compare(b, a) })
	whole := !slices.ContainsFunc(values, func(x float32) bool { return float64(x) != math.Trunc(float64(x)) })
	values = values[:min(len(values), baselineRows)]
	n := len(values)
	slices.Sort(values)
	values = slices.Compact(values)
	many := len(values) > 20

	words := nameWords().FindAllString(c.Name, -1)
	last := ""
	if len(words) > 0 {
		last = strings.ToLower(words[len(words)-1])
	}
	switch last {
	case "date", "datetime", "timestamp", "ts", "at":
		return c.Role == number
	case "id", "uuid", "guid", "key":
		return whole && (many || ordered)
	case "time", "t", "seconds", "ms":
		if ordered {
			return true
		}
	}
	if c.Role != number || !whole || !many {
		return false
	}
	// Drawn at random, whole numbers this close together would have repeated.
	serial := len(values) == n && float64(values[n-1]-values[0]) < float64(n)*float64(n)/20
	return ordered || serial
}
