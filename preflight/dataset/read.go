package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/table"
)

const (
	guessRows = 1_000   // rows from which the columns' roles are guessed
	maxLevels = 1 << 16 // values of a category; later ones count as missing
)

// readNew reads a file about which nothing is known.
func readNew(ctx context.Context, r io.Reader, label string) (*frame, *Report, error) {
	in, err := newInput(r, label)
	if err != nil {
		return nil, nil, err
	}
	labelAt := -1
	if label != "" {
		if labelAt, err = in.table.Column(label); err != nil {
			return nil, nil, err
		}
	}
	for i, name := range in.table.Header() {
		c := &column{Name: name, Role: classLabel}
		if i != labelAt {
			c.Role, c.Unit = guessRole(in.table, in.headCells(i))
		}
		in.bind(c, i)
	}
	if err := in.readRest(ctx); err != nil {
		return nil, nil, err
	}
	for _, c := range in.frame.columns {
		if c.isFeature() && isIdentifier(c) {
			*c = column{Name: c.Name, Role: notCompared}
		}
		if c.Role == classLabel && len(c.Levels) > maxClasses {
			return nil, nil, fmt.Errorf("column %q has over %d values, so it is no class label: give no label to compare the columns only", c.Name, maxClasses)
		}
	}
	return in.frame, in.report(), nil
}

// readLike reads a file into the baseline's columns, and reports how its schema differs.
func readLike(ctx context.Context, r io.Reader, baseline *frame) (*frame, *Report, error) {
	var names []string
	for _, c := range baseline.columns {
		names = append(names, c.Name)
	}
	in, err := newInput(r, names...)
	if err != nil {
		return nil, nil, err
	}
	var absent, added []string
	positions := in.table.Match(names)
	for i, c := range baseline.columns {
		if at := positions[i]; at >= 0 {
			err = cmp.Or(err, checkSkipped(in.table, c, in.headCells(at)))
		} else if c.Role != notCompared || !isIndexName(c.Name) {
			absent = append(absent, c.Name)
		}
		in.bind(&column{Name: c.Name, Role: c.Role, Unit: c.Unit, Levels: slices.Clip(c.Levels)}, positions[i])
	}
	if err != nil {
		return nil, nil, err
	}
	compared := len(in.parsers)
	for at, name := range in.table.Header() {
		switch {
		case slices.Contains(positions, at):
		case isIndexName(name):
			in.parsers = append(in.parsers, &parser{column: &column{Name: name, Role: number}, position: at})
		default:
			added = append(added, name)
		}
	}
	if err := in.readRest(ctx); err != nil {
		return nil, nil, err
	}
	indexes := in.parsers[compared:]
	in.parsers = in.parsers[:compared]
	for _, p := range in.parsers {
		p.matchTruths(baseline.columns[p.index])
	}
	report := in.report()
	for _, p := range indexes {
		if countsRows(p.column) {
			report.note("column %d only numbers the rows, and is left out", p.position+1)
		} else {
			added = append(added, p.Name)
		}
	}
	report.add(schemaFindings(absent, "missing column %.40q")...)
	report.add(schemaFindings(added, "new column %.40q")...)
	for _, p := range in.parsers {
		// A stray cell is noted. Text is a change of type when it takes the place of numbers.
		unreadable := tally{len(p.unreadable), in.frame.rows(), countMissing(baseline.columns[p.index].Values), baseline.rows()}
		if unreadable.gap() >= 0.01 && (unreadable.gap() > 0.5 || unreadable.evidence() > significant(len(in.parsers))) {
			report.add(Finding{SchemaChange, []string{p.Name}, p.describeUnreadable(), p.unreadable})
		}
	}
	return in.frame, report, nil
}

func schemaFindings(names []string, format string) []Finding {
	findings := make([]Finding, len(names))
	for i, name := range names {
		findings[i] = Finding{Kind: SchemaChange, Columns: []string{name}, Message: fmt.Sprintf(format, name)}
	}
	return findings
}

func countMissing(values []float32) (n int) {
	for _, x := range values {
		if missing(x) {
			n++
		}
	}
	return n
}

// An input is a file on its way into a frame.
type input struct {
	table     *table.Reader
	digest    *digest
	head      [][]string // the first rows
	headLines []int
	parsers   []*parser
	frame     *frame
}

// A digest takes the checksum of the very bytes that are checked.
type digest struct {
	hash.Hash
	size int64
}

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.Hash.Write(p)
}

func newInput(r io.Reader, names ...string) (*input, error) {
	in := &input{digest: &digest{Hash: sha256.New()}, frame: &frame{}}
	var err error
	if in.table, err = table.NewReader(io.TeeReader(r, in.digest), names...); err != nil {
		return nil, err
	}
	if len(in.table.Header()) > maxColumns {
		return nil, fmt.Errorf("the file has more than the limit of %d columns", maxColumns)
	}
	positions := map[string]int{}
	for i, name := range in.table.Header() {
		if first, twice := positions[table.Key(name)]; twice {
			return nil, fmt.Errorf("columns %d and %d have the same name", first+1, i+1)
		}
		positions[table.Key(name)] = i
	}
	return in, in.readHead()
}

// bind adds a column to the frame, to be filled from a position in each row, or from none.
func (in *input) bind(c *column, position int) {
	if position >= 0 && c.Role != notCompared {
		p := &parser{column: c, index: len(in.frame.columns), position: position, codes: map[string]float32{}}
		for code, level := range c.Levels {
			p.codes[level] = float32(code)
		}
		in.parsers = append(in.parsers, p)
	}
	in.frame.columns = append(in.frame.columns, c)
}

func (in *input) readHead() error {
	for len(in.head) < guessRows {
		cells, err := in.table.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		in.head, in.headLines = append(in.head, slices.Clone(cells)), append(in.headLines, in.table.Line())
	}
	return nil
}

func (in *input) headCells(position int) []string {
	cells := make([]string, len(in.head))
	for row := range cells {
		cells[row] = in.head[row][position]
	}
	return cells
}

func (in *input) readRest(ctx context.Context) error {
	for row, cells := range in.head {
		in.append(cells, in.headLines[row])
	}
	for ctx.Err() == nil {
		cells, err := in.table.Read()
		switch {
		case errors.Is(err, io.EOF) && in.frame.rows() == 0:
			return errors.New("the file has a header but no rows")
		case errors.Is(err, io.EOF):
			in.digest.Sum(in.frame.checksum[:0])
			return nil
		case err != nil:
			return err
		case in.frame.rows()*(len(in.parsers)+1) > maxCells:
			return fmt.Errorf("the file has more than the limit of %d million cells", maxCells/1_000_000)
		}
		in.append(cells, in.table.Line())
	}
	return ctx.Err()
}

func (in *input) append(cells []string, line int) {
	in.frame.lines = append(in.frame.lines, int32(line))
	for _, p := range in.parsers {
		if p.Role == number {
			p.Values = append(p.Values, p.number(in.table, cells[p.position], line))
		} else {
			p.Values = append(p.Values, p.code(in.table, cells[p.position]))
		}
	}
}

func (in *input) report() *Report {
	r := &Report{Checksum: hex.EncodeToString(in.frame.checksum[:]), Size: in.digest.size, Rows: in.frame.rows(), Findings: []Finding{}}
	var skipped []string
	for _, c := range in.frame.columns {
		r.Columns = append(r.Columns, c.describe())
		if c.Role == notCompared {
			skipped = append(skipped, fmt.Sprintf("%.40q", c.Name))
		}
	}
	if skipped != nil {
		r.note("not compared, as identifiers, dates or free text: %s", list(skipped))
		r.limit("%d of %d columns were not compared", len(skipped), len(in.frame.columns))
	}
	if n := in.table.Titles(); n > 0 {
		r.note("rows above the header, taken for titles: %d", n)
	}
	for _, p := range in.parsers {
		if p.unreadable != nil {
			r.note("%s; such cells count as missing", p.describeUnreadable())
		}
	}
	if label := in.frame.label(); label != nil {
		noteOddLabels(r, label, in.frame.lines)
	}
	return r
}

// noteOddLabels points at what is often a typo, or a row of totals or units.
func noteOddLabels(r *Report, label *column, lines []int32) {
	if row := slices.IndexFunc(label.Values, missing); row >= 0 {
		r.note("rows with no label: %d, the first on line %d; remove any row of totals or units", countMissing(label.Values), lines[row])
	}
	counts := make([]int, len(label.Levels))
	for _, code := range label.present() {
		counts[int(code)]++
	}
	if code := slices.Index(counts, 1); code >= 0 {
		r.note("only line %d has the label %s", lines[slices.Index(label.Values, float32(code))], label.show(float32(code)))
	}
}

// A parser fills one column.
type parser struct {
	*column
	index, position int // in the frame, and in the file's rows
	codes           map[string]float32
	unreadable      []int // lines with text in place of a number
	example         string
	truths          map[int]float32 // by row, where that text is true or false
}

func (p *parser) number(t *table.Reader, cell string, line int) float32 {
	if cell == "" {
		return none()
	}
	// A spreadsheet may drop a unit or add one. Only another unit makes another number.
	if x, unit, ok := t.Quantity(cell); ok && (unit == p.Unit || unit == "" || p.Unit == "" && isFormat(unit)) {
		return float32(max(-math.MaxFloat32, min(x, math.MaxFloat32)))
	}
	if !table.Missing(cell) {
		if p.unreadable == nil {
			p.example = cell
		}
		p.unreadable = append(p.unreadable, line)
		p.noteTruth(cell)
	}
	return none()
}

func (p *parser) describeUnreadable() string {
	return fmt.Sprintf("column %.40q holds text in place of a number in %d of its cells, such as %.40q on line %d",
		p.Name, len(p.unreadable), p.example, p.unreadable[0])
}

// code returns a category's position among the levels. "Red" is "red", and "1.0" is "1".
func (p *parser) code(t *table.Reader, cell string) float32 {
	if code, ok := p.codes[cell]; ok {
		return code
	}
	level := table.Key(cell)
	if x, ok := t.Number(cell); ok {
		level = strconv.FormatFloat(x, 'g', -1, 64)
	}
	code, known := p.codes[level]
	switch {
	case known:
	case len(p.Levels) == maxLevels, level == "", p.Role == category && table.Missing(level):
		code = none() // "none" may well be a class, so only an empty label is missing
	default:
		code, level = float32(len(p.Levels)), strings.Clone(level)
		p.Levels, p.codes[level] = append(p.Levels, level), code
	}
	if len(p.codes) < 2*maxLevels {
		p.codes[strings.Clone(cell)] = code
	}
	return code
}
