package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// The layout is decided from the start of the file.
const (
	previewBytes = 256 << 10
	previewRows  = 100
	maxTitleRows = 20
)

// A layout is one way to read the start of a file.
type layout struct {
	separator  rune
	rows       [][]string
	ends       []int64 // of the rows, in the file
	header     int     // position in rows
	named      bool    // the header holds a name that the caller expects
	fitting    int     // rows as wide as the header
	bareQuotes bool    // cells such as 5" disk, with a quote that nothing escapes
}

func findLayout(preview []byte, names []string) (layout, error) {
	var best layout
	for _, separator := range ",;\t|" {
		l := readLayout(preview, separator, names)
		if best.rows == nil || l.named && !best.named || l.named == best.named && l.fitting > best.fitting {
			best = l
		}
	}
	if best.rows == nil {
		return best, errors.New("the file is empty")
	}
	for _, name := range best.rows[best.header] {
		if strings.ContainsRune(name, 0) {
			return best, errors.New("the file is not CSV text: save it as CSV in UTF-8")
		}
	}
	best.bareQuotes = hasBareQuotes(preview[best.ends[best.header]:], best.separator)
	return best, nil
}

func readLayout(preview []byte, separator rune, names []string) layout {
	l := layout{separator: separator}
	for c := newCSV(bytes.NewReader(preview), separator); len(l.rows) < previewRows; {
		cells, err := c.Read()
		if err != nil {
			break
		}
		if tidy(cells) {
			l.rows, l.ends = append(l.rows, cells), append(l.ends, c.InputOffset())
		}
	}
	if l.rows == nil {
		return l
	}
	top := l.rows[:min(len(l.rows), maxTitleRows+1)]
	expected := make(map[string]bool, len(names))
	for _, name := range names {
		expected[looseKey(name)] = looseKey(name) != ""
	}
	l.header = slices.IndexFunc(top, func(cells []string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return expected[looseKey(cell)] })
	})
	if l.named = l.header >= 0; !l.named {
		l.header = firstFullRow(top, usualWidth(l.rows))
	}
	for _, cells := range l.rows[l.header:] {
		if len(cells) > 1 && len(cells) == len(l.rows[l.header]) {
			l.fitting++
		}
	}
	return l
}

// firstFullRow passes over titles, export details and group names, which fill
// few cells. One name may be empty, as that of a data frame's index is.
func firstFullRow(rows [][]string, width int) int {
	return max(0, slices.IndexFunc(rows, func(cells []string) bool {
		cells = trimEnd(cells, 1)
		return len(cells) >= width && !slices.Contains(cells[1:], "")
	}))
}

// usualWidth returns the width that at least half of the rows reach.
func usualWidth(rows [][]string) int {
	widths := make([]int, len(rows))
	for i, cells := range rows {
		widths[i] = len(trimEnd(cells, 0))
	}
	slices.Sort(widths)
	return widths[len(widths)/2]
}

// hasBareQuotes reports whether the file's writer leaves quotes unescaped.
// Other files are read strictly, so that an unclosed quote is an error and
// does not swallow the rows after it.
func hasBareQuotes(preview []byte, separator rune) bool {
	if bytes.IndexByte(preview, '"') < 0 {
		return false
	}
	c := newCSV(bytes.NewReader(preview), separator)
	c.LazyQuotes = false
	for {
		if _, err := c.Read(); err != nil {
			return errors.Is(err, csv.ErrBareQuote)
		}
	}
}

// decimalComma reports whether more cells are numbers with a decimal comma
// than with a decimal point.
func (l layout) decimalComma() bool {
	votes := 0
	for _, cells := range l.rows[l.header+1:] {
		for _, cell := range cells {
			if _, _, ok := parseQuantity(cell, ',', '.'); ok {
				votes++
			}
			if _, _, ok := parseQuantity(cell, '.', ','); ok {
				votes--
			}
		}
	}
	return votes > 0
}
