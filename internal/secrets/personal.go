package secrets

import (
	"strings"

	"github.com/sentinel/sentinel/internal/secrets/label"
)

// number reads a card or social security number at start.
func (f *finder) number(start int) {
	text := f.text
	end := max(cardEnd(text, start), socialSecurityEnd(text, start))
	if end == 0 || word.has(at(text, end)) || at(text, end) == '.' && digit.has(at(text, end+1)) {
		return
	}
	if at(text, start-1) == ' ' && digit.has(at(text, start-2)) && at(text, start+4) == ' ' || at(text, end) == ' ' && digit.skip(text, end+1) == end+5 && at(text, start+4) == ' ' {
		return // a row of numbers
	}
	// One number in ten passes a card's check by chance, and whoever approves a call must see which order it is about.
	name := wordBefore(text, start)
	if start == 0 && end == len(text) {
		if !f.inField {
			return // only its field's name can say what it is
		}
		name = f.name
	}
	if before := at(text, start-1); before != '/' && before != '#' && !namesRecord(name) {
		f.add(span{start: start, end: end, maskOnly: true})
	}
}

func namesRecord(name string) bool {
	return label.Of(name) != label.Personal && (strings.EqualFold(name, "id") || endsWithAny(name, "_id", "_ids", "-id") ||
		strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID") || mentions(name, "order", "tracking", "invoice", "ticket", "time"))
}

// socialSecurityEnd returns the end of a number in the form 123-45-6789 that could have been issued, or 0.
func socialSecurityEnd(text string, i int) int {
	if at(text, i+3) != '-' || digit.skip(text, i) != i+3 || digit.skip(text, i+4) != i+6 || at(text, i+6) != '-' || digit.skip(text, i+7) != i+11 ||
		text[i:i+3] == "000" || text[i:i+3] == "666" || text[i+4:i+6] == "00" || text[i+7:i+11] == "0000" {
		return 0
	}
	return i + 11
}

// cardEnd returns the end of a card's number, in one piece or in the groups that cards show, or 0.
func cardEnd(text string, i int) int {
	length := 16
	switch prefix := text[i:min(len(text), i+2)]; {
	case prefix == "34", prefix == "37":
		length = 15
	case prefix == "36", prefix == "30", prefix == "38":
		length = 14
	case text[i] == '4', prefix >= "51" && prefix <= "55", prefix >= "22" && prefix <= "27", prefix == "35", prefix >= "60" && prefix <= "65":
	default:
		return 0
	}
	sum := 0
	for n := range length {
		if c := at(text, i); (c == ' ' || c == '-') && (n == 4 || length == 16 && n%4 == 0 || length < 16 && n == 10) {
			i++
		}
		if !digit.has(at(text, i)) {
			return 0
		}
		d := int(text[i] - '0')
		if (length-n)%2 == 0 { // Luhn's check doubles every second digit from the end
			d = d*2%10 + d/5
		}
		sum, i = sum+d, i+1
	}
	if sum%10 != 0 {
		return 0
	}
	return i
}
