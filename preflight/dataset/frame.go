package dataset

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A role says how a column is compared.
type role string

const (
	number      role = "number"
	category    role = "category"
	classLabel  role = "label"
	notCompared role = "not compared"
)

// A column holds numbers, or positions in Levels. NaN is a missing value.
type column struct {
	Name   string   `json:"name"`
	Role   role     `json:"role"`
	Unit   string   `json:"unit,omitempty"` // of numbers, such as $ or kg
	Levels []string `json:"levels,omitempty"`
	Values floats   `json:"values,omitempty"` // nil if not compared, or absent from the file
}

func (c *column) isFeature() bool { return c.Role == number || c.Role == category }

// show spells a value for a message.
func (c *column) show(x float32) string {
	if c.Role == number {
		return strconv.FormatFloat(float64(x), 'g', -1, 32)
	}
	return fmt.Sprintf("%.40q", c.Levels[int(x)])
}

// present returns the values that are not missing.
func (c *column) present() []float32 { return slices.DeleteFunc(slices.Clone(c.Values), missing) }

func (c *column) describe() Column {
	d := Column{Name: c.Name, Type: string(c.Role)}
	sum, n := 0.0, 0
	for _, x := range c.Values {
		if !missing(x) {
			sum += float64(x)
			n++
		}
	}
	d.Missing = share(len(c.Values)-n, len(c.Values))
	if c.Role == number && n > 0 {
		d.Mean = sum / float64(n)
	}
	return d
}

func none() float32 { return float32(math.NaN()) }

func missing(x float32) bool { return x != x }

// A frame is a file in memory. That of a checked file has the baseline's
// columns in the baseline's order, and its levels extend the baseline's.
type frame struct {
	columns  []*column
	lines    []int32 // by row
	checksum [sha256.Size]byte
}

func (f *frame) rows() int { return len(f.lines) }

func (f *frame) label() *column {
	for _, c := range f.columns {
		if c.Role == classLabel {
			return c
		}
	}
	return nil
}

// complete reports whether every column that is compared has values.
func (f *frame) complete() bool {
	return !slices.ContainsFunc(f.columns, func(c *column) bool { return c.Role != notCompared && c.Values == nil })
}

// sample returns at most n rows. The file's checksum chooses them, so a check
// repeats, but nobody can place rows where it won't look.
func (f *frame) sample(n int) *frame {
	if f.rows() <= n {
		return f
	}
	random := rand.New(rand.NewChaCha8(f.checksum))
	rows := make([]int, 0, n)
	for i := range f.rows() {
		if random.IntN(f.rows()-i) < n-len(rows) {
			rows = append(rows, i)
		}
	}
	s := &frame{lines: pick(f.lines, rows), checksum: f.checksum}
	for _, c := range f.columns {
		s.columns = append(s.columns, &column{c.Name, c.Role, c.Unit, c.Levels, pick(c.Values, rows)})
	}
	return s
}

// linesWhere returns the lines of the rows that match.
func (f *frame) linesWhere(match func(row int) bool) []int {
	var lines []int
	for row, line := range f.lines {
		if match(row) {
			lines = append(lines, int(line))
		}
	}
	return lines
}

func pick[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
