// Package table reads CSV as people really save it: with commas, semicolons,
// tabs or bars, a byte-order mark, any line ends, title rows above the header,
// empty rows, stray spaces and column names in any letter case.
package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// MaxRowBytes is the size of the longest row. It stops an unclosed quote from
// pulling a whole file into memory.
const MaxRowBytes = 4 << 20

// ErrWidth marks a row with more or fewer cells than the header. Read returns
// the cells with it, and reading may go on.
var ErrWidth = errors.New("wrong number of cells")

// A Reader returns the rows below a table's header.
type Reader struct {
	source       *lineSource
	csv          *csv.Reader
	header       []string
	titles       int
	decimalComma bool
}

// NewReader finds the separator and the header. The names, if any, are columns
// that the caller expects: the first row holding one of them is the header.
func NewReader(r io.Reader, names ...string) (*Reader, error) {
	source := &lineSource{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	buffered := bufio.NewReaderSize(source, previewBytes)
	preview, err := buffered.Peek(previewBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	found, err := findLayout(preview, names)
	if err != nil {
		return nil, err
	}
	t := &Reader{source: source, csv: newCSV(buffered, found.separator), decimalComma: found.decimalComma()}
	t.csv.ReuseRecord = true
	cells, err := t.skipTitles(found.header, len(trimEnd(found.rows[found.header], 0)))
	if err != nil {
		return nil, err
	}
	t.header = slices.Clone(trimEnd(cells, 0))
	t.csv.LazyQuotes = found.bareQuotes
	return t, nil
}

// Header returns the column names as the file spells them.
func (t *Reader) Header() []string { return t.header }

// Titles returns the number of rows above the header, which Read passes over.
func (t *Reader) Titles() int { return t.titles }

// Separator returns the character between cells.
func (t *Reader) Separator() rune { return t.csv.Comma }

// Column returns the position of the named column, ignoring case, spaces and underscores.
func (t *Reader) Column(name string) (int, error) {
	i := t.Match([]string{name})[0]
	switch {
	case i < 0:
		return 0, fmt.Errorf("no column %q: the header has %.40q", name, t.header[:min(len(t.header), 30)])
	case indexOf(t.header[i+1:], t.header[i]) >= 0:
		return 0, fmt.Errorf("two columns are named %q", name)
	}
	return i, nil
}

// Read returns the next row that is not empty, with its cells trimmed, or
// io.EOF. The next call overwrites the slice.
func (t *Reader) Read() ([]string, error) {
	cells, err := t.next()
	if err == nil {
		err = t.checkQuotes(cells, len(t.header), t.csv.LazyQuotes)
	}
	if err != nil {
		return nil, err
	}
	if cells = trimEnd(cells, len(t.header)); len(cells) != len(t.header) {
		return cells, fmt.Errorf("line %d: %w: %d, where the header has %d", t.Line(), ErrWidth, len(cells), len(t.header))
	}
	return cells, nil
}

// Line returns the line of the file on which the last row began.
func (t *Reader) Line() int {
	line, _ := t.csv.FieldPos(0)
	return line
}

// Key returns the form in which names and category values are compared.
func Key(text string) string {
	return strings.ToLower(strings.TrimSpace(norm.NFKC.String(text)))
}

// looseKey is Key without the marks that join the words of a name.
func looseKey(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n_-.", r) {
			return -1
		}
		return r
	}, Key(name))
}

// SameName reports whether two spellings, such as "Embark Town" and embark_town, name one column.
func SameName(a, b string) bool { return looseKey(a) == looseKey(b) }

// Match returns the position in the header of each name, or -1. A name as it is spelt comes
// before one that differs in spaces or underscores, and no column is given twice.
func (t *Reader) Match(names []string) []int {
	positions, taken := slices.Repeat([]int{-1}, len(names)), make([]bool, len(t.header))
	for _, key := range [...]func(string) string{Key, looseKey} {
		free := map[string]int{}
		for i, name := range slices.Backward(t.header) {
			if !taken[i] {
				free[key(name)] = i
			}
		}
		for n, name := range names {
			if i, ok := free[key(name)]; ok && positions[n] < 0 && !taken[i] {
				positions[n], taken[i] = i, true
			}
		}
	}
	return positions
}

func (t *Reader) next() ([]string, error) {
	for {
		t.source.sinceRow = 0
		cells, err := t.csv.Read()
		if err != nil {
			return nil, err
		}
		if tidy(cells) {
			return cells, t.checkEncoding(cells)
		}
	}
}

// tidy trims the cells and reports whether the row holds data, which an empty
// row and a Markdown code fence do not.
func tidy(cells []string) bool {
	filled := false
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		filled = filled || cells[i] != ""
	}
	return filled && (len(cells) > 1 || !strings.HasPrefix(cells[0], "```"))
}

// trimEnd drops empty cells from the end of a row, down to the given width.
func trimEnd(cells []string, width int) []string {
	for len(cells) > width && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func indexOf(cells []string, name string) int {
	key := Key(name)
	return slices.IndexFunc(cells, func(cell string) bool { return Key(cell) == key })
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma = separator
	c.FieldsPerRecord = -1
	c.LazyQuotes = true
	c.TrimLeadingSpace = separator != '\t' // or empty cells between tabs would vanish
	return c
}
