package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// skipTitles reads up to the header, which follows so many rows. It fails if those hold data, which would go unread.
func (t *Reader) skipTitles(titles, width int) (header []string, err error) {
	full := 0
	for range titles {
		cells, err := t.next()
		if err == nil {
			err = t.checkQuotes(cells, width, false)
		}
		if err != nil {
			return nil, err
		}
		t.titles++
		filled := slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
		if len(filled) < max(2, width/2+1) {
			continue
		}
		// One such row may name groups of columns, or say when the file was made.
		numbers := len(slices.DeleteFunc(filled, func(cell string) bool { _, _, ok := t.Quantity(cell); return !ok }))
		if full++; full > 2 || 2*numbers >= width {
			return nil, fmt.Errorf("line %d looks like data, but stands above the header: move it below, or remove it", t.Line())
		}
	}
	if header, err = t.next(); err == nil {
		err = t.checkQuotes(header, width, false)
	}
	return header, err
}

// checkQuotes fails if a cell of the last row has swallowed the rows after it, from a stray quote to the next.
// Where quotes are not escaped, nothing tells a cell of several lines from that.
func (t *Reader) checkQuotes(cells []string, width int, unescaped bool) error {
	for _, cell := range cells {
		if !strings.Contains(cell, "\n") {
			continue
		}
		lines, rows := 0, 0
		for line := range strings.Lines(cell) {
			if lines++; strings.Count(line, string(t.csv.Comma)) == width-1 {
				rows++
			}
		}
		// The fewer the columns, the more lines of prose look like rows by chance.
		if unescaped || width > 1 && rows >= max(2, 12/(width-1)) && 2*rows >= lines {
			return fmt.Errorf("line %d: a quote opens a cell that takes in the next %d lines: close it, or write it as \"\"", t.Line(), lines-1)
		}
	}
	return nil
}

func (t *Reader) checkEncoding(cells []string) error {
	if i := slices.IndexFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }); i >= 0 {
		return fmt.Errorf("line %d: %.40q is in another encoding than UTF-8, such as Windows-1252: save the file as UTF-8", t.Line(), cells[i])
	}
	return nil
}
