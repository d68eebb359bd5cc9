package table

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Number reads a cell as a number with no unit, with the decimal mark that the file's first
// rows use. It accepts grouped thousands and accountants' negatives.
func (t *Reader) Number(cell string) (float64, bool) {
	x, unit, ok := t.Quantity(cell)
	return x, ok && unit == ""
}

// Quantity is Number for a cell that may have a currency or a unit, as in $1,234.50 or 12 kg.
// A percentage is read as a share, as spreadsheets hold it.
func (t *Reader) Quantity(cell string) (x float64, unit string, ok bool) {
	if t.decimalComma {
		return parseQuantity(cell, ',', '.')
	}
	if x, err := strconv.ParseFloat(cell, 64); err == nil {
		return x, "", true
	}
	return parseQuantity(cell, '.', ',')
}

// Missing reports whether a cell is one of the usual ways to write "no value".
func Missing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "nan", "null", "none", "nil", "?", "-", "<na>", `\n`,
		"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?":
		return true
	}
	return false
}

// Truth reads a cell, in the form that [Key] gives, as true or false.
func Truth(key string) (truth, ok bool) {
	switch key {
	case "1", "true", "t", "yes", "y":
		return true, true
	case "0", "false", "f", "no", "n":
		return false, true
	}
	return false, false
}

func parseQuantity(cell string, point, thousands rune) (x float64, unit string, ok bool) {
	cell = strings.ReplaceAll(norm.NFKC.String(cell), "−", "-")
	first, last := strings.IndexAny(cell, "0123456789"), strings.LastIndexAny(cell, "0123456789")
	if first < 0 {
		return 0, "", false
	}
	if first > 0 && rune(cell[first-1]) == point {
		first--
	}
	if strings.HasPrefix(cell[last+1:], string(point)) {
		last++
	}
	// Signs and brackets stand on either side of a currency.
	const signs = "+-() "
	before, after := strings.Trim(cell[:first], signs), strings.Trim(cell[last+1:], signs)
	switch unit = before + after; {
	case before != "" && (after != "" || !isCurrency(before, cell[first-1] == ' ')), after != "" && !isUnit(after):
		return 0, "", false
	}
	if x, ok = parseDigits(cell[first:last+1], point, thousands); !ok {
		return 0, "", false
	}
	switch strings.ReplaceAll(strings.Replace(cell[:first]+"0"+cell[last+1:], unit, "", 1), " ", "") {
	case "0", "+0":
	case "-0", "0-", "(0)":
		x = -x
	default:
		return 0, "", false
	}
	if unit == "%" {
		x /= 100
	}
	return x, unit, true
}

// isCurrency reports whether what stands before a number is a sign such as $ or R$, or a code such as USD.
// Other letters there make an identifier.
func isCurrency(text string, apart bool) bool {
	sign, _ := utf8.DecodeLastRuneInString(text)
	return unicode.Is(unicode.Sc, sign) && utf8.RuneCountInString(text) <= 3 ||
		apart && len(text) == 3 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func isUnit(text string) bool {
	return utf8.RuneCountInString(text) <= 5 && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Sc) && !strings.ContainsRune("%°/", r)
	})
}

func parseDigits(digits string, point, thousands rune) (float64, bool) {
	whole, fraction, hasPoint := strings.Cut(digits, string(point))
	for _, mark := range [...]string{" ", "'", "’"} {
		whole = strings.ReplaceAll(whole, mark, string(thousands))
	}
	whole, ok := ungroup(whole, string(thousands))
	if hasPoint {
		whole += "." + fraction
	}
	x, err := strconv.ParseFloat(whole, 64)
	return x, ok && err == nil
}

// ungroup removes the marks between thousands, if they stand where such marks do, also in India's 1,23,456.
func ungroup(whole, mark string) (string, bool) {
	first, rest, grouped := strings.Cut(whole, mark)
	if !grouped {
		return whole, true
	}
	if first == "" || len(first) > 3 || first[0] == '0' || len(whole)-strings.LastIndex(whole, mark) != 4 {
		return "", false
	}
	for group := range strings.SplitSeq(rest, mark) {
		if len(group) != 3 && (len(group) != 2 || mark != ",") {
			return "", false
		}
	}
	return strings.ReplaceAll(whole, mark, ""), true
}
