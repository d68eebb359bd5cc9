package sqlread

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A truth is what a condition can come to for every row at once. With neither bit, it depends on the row.
type truth uint8

const (
	dependsOnRow truth = 0
	always       truth = 1
	never        truth = 2
	// allOrNone is a condition that names no column, and is too involved to work out.
	allOrNone = always | never
)

func truthOf(b bool) truth {
	if b {
		return always
	}
	return never
}

func (t truth) not() truth { return t>>1 | t&always<<1 }

// matchesAll reports whether a WHERE condition may be there only for show.
func matchesAll(condition tokens, table string) bool {
	return len(condition) == 0 || evaluate(condition, table)&always != 0
}

func evaluate(ts tokens, table string) truth {
	result := never
	nullTests := map[string]bool{}
	for _, alternative := range ts.split("OR") {
		both := always
		for _, part := range alternative.split("AND") {
			t := evaluateTerm(part, table)
			both = both&t&always | (both|t)&never
		}
		result = (result|both)&always | result&both&never
		// "a IS NULL OR a IS NOT NULL"
		if n := len(alternative); (n == 3 || n == 4) && alternative[1].is("IS") && alternative[n-1].is("NULL") {
			if negated, ok := nullTests[alternative[0].text]; ok && negated != (n == 4) {
				return always
			}
			nullTests[alternative[0].text] = n == 4
		}
	}
	return result
}

// split cuts ts at each AND or OR that joins conditions.
func (ts tokens) split(operator string) []tokens {
	var parts []tokens
	start, cases, between := 0, 0, false
	for i := 0; i < len(ts); i += 1 + int(ts[i].span) {
		// MySQL reads || as OR. Before a number it is unlikely to be anyone's concatenation.
		pipes := operator == "OR" && ts[i].is("||") && (ts.at(i+1).kind == number || ts.at(i+1).is("TRUE"))
		switch t := ts[i]; {
		case t.is("CASE"):
			cases++
		case t.is("END") && cases > 0:
			cases--
		case t.is("BETWEEN"):
			between = true
		case t.is("AND") && between:
			between = false
		case cases == 0 && (t.is(operator) || pipes):
			parts, start = append(parts, ts[start:i]), i+1
		}
	}
	return append(parts, ts[start:])
}

func evaluateTerm(ts tokens, table string) truth {
	plain := ts.skip("NOT")
	t := evaluatePlain(plain, table)
	if (len(ts)-len(plain))%2 == 1 {
		return t.not()
	}
	return t
}

func evaluatePlain(ts tokens, table string) truth {
	if ts.at(0).is("(") && len(ts) > 1 && int(ts[0].span) == len(ts)-1 {
		return evaluate(ts[1:len(ts)-1], table)
	}
	if value, ok := ts.constant(); ok {
		return truthOf(value != 0)
	}
	if i := ts.index("=", "==", "<>", "!=", "<", "<=", ">", ">=", "IS", "LIKE", "ILIKE", "GLOB", "IN"); i < len(ts) {
		if t := compare(ts[:i], ts[i].text, ts[i+1:], table); t != dependsOnRow {
			return t
		}
	}
	for i, t := range ts {
		if t.kind == parameter || t.is("%", "{") && ts.at(i+1).isName() || t.isName() && !ts.at(i+1).is("(") && !isOperatorWord(t) {
			return dependsOnRow
		}
	}
	return allOrNone
}

func isOperatorWord(t token) bool {
	return t.is("TRUE", "FALSE", "NULL", "NOT", "AND", "OR", "IS", "IN", "LIKE", "BETWEEN", "SELECT", "CASE", "WHEN", "THEN", "ELSE", "END")
}

func compare(left tokens, operator string, right tokens, table string) truth {
	a, leftKnown := left.constant()
	b, rightKnown := right.constant()
	// Keys are positive and never null.
	isKey := len(left) == 1 && left[0].is("ID", "ROWID", "OID")
	switch {
	case leftKnown && rightKnown:
		return order(operator, cmp.Compare(a, b))
	case len(left) == 1 && len(right) == 1 && left[0].kind == literal && right[0].kind == literal && !strings.ContainsAny(right[0].text, "%*"):
		return order(operator, strings.Compare(left[0].text, right[0].text))
	case len(left) > 0 && slices.EqualFunc(left, right, func(x, y token) bool { return x.text == y.text && x.kind == y.kind && x.kind != parameter }):
		return order(operator, 0)
	case len(right) == 1 && right[0].kind == literal && !left.at(len(left)-1).is("NOT") && isWildcard(operator, right[0].text),
		isKey && rightKnown && (b <= 0 && order(operator, 1) == always || b == 1 && operator == ">="),
		isKey && operator == "IS" && len(right) == 2 && right[0].is("NOT") && right[1].is("NULL"),
		// "id IN (SELECT id FROM the same table)"
		operator == "IN" && len(left) == 1 && len(right) == 6 && right[1].is("SELECT") && right[2].text == left[0].text && strings.EqualFold(right[4].text, table):
		return always
	}
	return dependsOnRow
}

func isWildcard(operator, pattern string) bool {
	return pattern != "" && (strings.HasSuffix(operator, "LIKE") && strings.Trim(pattern, "%") == "" ||
		operator == "GLOB" && strings.Trim(pattern, "*") == "")
}

// order returns the truth of a comparison whose sides compare as sign says.
func order(operator string, sign int) truth {
	switch operator {
	case "<>", "!=":
		return truthOf(sign != 0)
	case "<":
		return truthOf(sign < 0)
	case "<=":
		return truthOf(sign <= 0)
	case ">":
		return truthOf(sign > 0)
	case ">=":
		return truthOf(sign >= 0)
	}
	return truthOf(sign == 0)
}

// constant returns the value of a lone number or boolean.
func (ts tokens) constant() (float64, bool) {
	sign := 1.0
	if ts.at(0).is("-") {
		sign, ts = -1, ts[1:]
	}
	switch {
	case len(ts) != 1:
		return 0, false
	case ts[0].is("TRUE"):
		return sign, true
	case ts[0].is("FALSE"):
		return 0, true
	}
	value, err := strconv.ParseFloat(ts[0].text, 64)
	return sign * value, err == nil && ts[0].kind == number
}
