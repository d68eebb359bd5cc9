package dataset_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/preflight/dataset"
)

func respell(data rows, position int, change func(string) string) rows {
	for _, row := range data {
		row[position] = change(row[position])
	}
	return data
}

func TestAmountsAreCompared(t *testing.T) {
	s := named("ring")
	for _, format := range []string{"$1,%06.2f", "%.2f €", "%.2f%%", "%.2f kg"} {
		r := seeded(20)
		draw := func(scale float64) rows {
			return respell(s.draw(r, 400), 5, func(cell string) string {
				x, _ := strconv.ParseFloat(cell, 64)
				return fmt.Sprintf(format, scale*(40+5*x))
			})
		}
		b := learn(t, s, draw(1))
		if report := check(t, b, s, draw(1)); report.Poisoned() || report.Columns[5].Type != "number" {
			t.Errorf("%s, unchanged: %s, as %s", format, report.Summary(), report.Columns[5].Type)
		}
		if f := find(check(t, b, s, draw(10)), dataset.FeatureDrift); f == nil || f.Columns[0] != "x5" {
			t.Errorf("%s, times ten: %+v", format, f)
		}
	}
}

func TestAnotherUnitIsAChange(t *testing.T) {
	s, r := named("ring"), seeded(21)
	b := learn(t, s, respell(s.draw(r, 200), 5, func(cell string) string { return cell + " kg" }))
	if report := check(t, b, s, respell(s.draw(r, 200), 5, func(cell string) string { return cell + " lb" })); find(report, dataset.SchemaChange) == nil {
		t.Errorf("got %s", report.Summary())
	}
}

func TestABaselineThatSkippedAmountsCallsNothingClean(t *testing.T) {
	const saved = `{"sentinel_baseline":1,"rows":20,"columns":[{"name":"price","role":"not compared"}]}`
	b, err := dataset.Load(strings.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.Check(t.Context(), "new.csv", strings.NewReader("price\n$1.50\n$2.75\n")); err == nil || !strings.Contains(err.Error(), "learn the baseline again") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherProgramsSpellingIsNoPoison(t *testing.T) {
	r := seeded(22)
	draw := func(header []string, no, yes string, indexed bool) (schema, rows) {
		truth := func(b bool) string { return map[bool]string{false: no, true: yes}[b] }
		var data rows
		for _, n := range r.Perm(50_000)[:400] {
			x := r.NormFloat64()
			row := []string{fmt.Sprint(n), num(x), oneOf(r, "cork", "leith"), truth(r.IntN(3) == 0), truth(x > 0)}
			if !indexed {
				row = row[1:]
			}
			data = append(data, row)
		}
		return schema{header: header}, data
	}
	plain := []string{"fare", "embark_town", "alone", "label"}
	forms := []func() (schema, rows){
		func() (schema, rows) { return draw(plain, "0", "1", false) },
		func() (schema, rows) { return draw(slices.Concat([]string{""}, plain), "False", "True", true) },
		func() (schema, rows) {
			return draw([]string{"Unnamed: 0", "Fare", "Embark Town", "ALONE", "Label"}, "no", "yes", true)
		},
	}
	for i, trusted := range forms {
		s, data := trusted()
		b := learn(t, s, data)
		for j, other := range forms {
			if s, data := other(); check(t, b, s, data).Poisoned() {
				t.Errorf("form %d against form %d: %+v", j, i, check(t, b, s, data).Findings)
			}
		}
		s, data = draw(plain, "FALSE", "TRUE", false)
		s.classes = []string{"FALSE", "TRUE"}
		s.flip(r, data, 80)
		if report := check(t, b, s, data); find(report, dataset.FlippedLabels) == nil {
			t.Errorf("flips against form %d: %s", i, report.Summary())
		}
		s, data = forms[1]()
		if report := check(t, b, s, respell(data, 0, func(string) string { return oneOf(r, "a", "b") })); i == 0 && find(report, dataset.SchemaChange) == nil {
			t.Errorf("an unnamed column that is no index: %s", report.Summary())
		}
	}
}

// What a clean verdict does not rule out is stated, and poison of the stated size is mostly found.
func TestTheVerdictSaysWhatASmallFileCannotShow(t *testing.T) {
	stated := func(summary, what string) (percent int) {
		_, rest, _ := strings.Cut(summary, what+" on under ")
		if _, err := fmt.Sscanf(rest, "%d%%", &percent); err != nil {
			t.Fatalf("%q says nothing of %s", summary, what)
		}
		return percent
	}
	trials, stamps, flips := 0, 0, 0
	for _, name := range []string{"ring", "five classes", "heavy tails", "stripes"} {
		for _, n := range []int{150, 250, 350} {
			s, r := named(name), seeded(n)
			b := learn(t, s, s.draw(r, n))
			summary := check(t, b, s, s.draw(r, n)).Summary()
			stamped, flipped := s.draw(r, n), s.draw(r, n)
			s.stamp(r, stamped, n*stated(summary, "stamped")/100, "inside")
			s.flip(r, flipped, n*stated(summary, "flipped")/100)
			if trials++; check(t, b, s, stamped).Poisoned() {
				stamps++
			}
			if check(t, b, s, flipped).Poisoned() {
				flips++
			}
		}
	}
	if 4*stamps < 3*trials || 4*flips < 3*trials {
		t.Errorf("of %d files each, %d with stamps and %d with flips were found", trials, stamps, flips)
	}
}
