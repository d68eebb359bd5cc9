// Package secrets finds credentials in text, masks them, and stops them from leaving for a
// place where they don't belong. It runs on every call and result, so it uses no regexp.
package secrets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/text"
)

// Masked stands in for a credential.
const Masked = "[masked]"

// Mask replaces each credential in text. Text without one is returned as it is.
func Mask(text string) string { return replace(text, find(text)) }

func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			out.WriteString(text[done:s.start])
			out.WriteString(Masked)
		}
		done = max(done, s.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// Mask replaces the credentials in s: those that [Mask] finds, and those that h holds, also encoded.
func (h *Held) Mask(s string) string {
	spans := find(s)
	for _, seen := range h.sightings(s) {
		spans = append(spans, span{start: seen.start, end: seen.end})
	}
	if len(h.records) > 0 {
		for d := range text.Decodings(s, minHeld) {
			spans = h.appendEncoded(spans, s, d)
		}
	}
	return replace(s, spans)
}

// appendEncoded appends the parts of s that hold a credential when they are read as d.
func (h *Held) appendEncoded(spans []span, s string, d text.Decoding) []span {
	seen := slices.DeleteFunc(h.sightings(string(d.Bytes)), func(s sighting) bool { return s.record.Length < minHeld })
	if len(seen) == 0 {
		return spans
	}
	if !strings.Contains(s[d.Start:d.End], "%") {
		return append(spans, span{start: d.Start, end: d.End})
	}
	offsets := escapedOffsets(s)
	for _, one := range seen {
		spans = append(spans, span{start: offsets[one.start], end: offsets[one.end]})
	}
	return spans
}

// escapedOffsets gives, for each byte of s with its URL escapes undone and for the end, where it stands in s.
func escapedOffsets(s string) []int {
	offsets := make([]int, 0, len(s)+1)
	for i := 0; i < len(s); i++ {
		offsets = append(offsets, i)
		if s[i] == '%' && (digit | hexLetter).has(at(s, i+1)) && (digit | hexLetter).has(at(s, i+2)) {
			i += 2
		}
	}
	return append(offsets, len(s))
}
