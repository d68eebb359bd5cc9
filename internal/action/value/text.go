package value

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Show returns text with its secrets masked, cut to about limit bytes, and whether that is all of it.
// The result shares no memory with a text that was cut.
func Show(text string, limit int, mask func(string) string) (shown string, whole bool) {
	if len(text) <= limit {
		return mask(text), true
	}
	// Mask well past the cut, so that a secret which straddles it is still seen whole.
	const margin = 8 << 10
	head := mask(text[:min(len(text), limit+margin)])
	head = strings.ToValidUTF8(head[:min(len(head), limit)], "")
	return fmt.Sprintf("%s… [%d bytes in all]", head, len(text)), false
}

// Fingerprint is a quick hash of the texts alone, for where nothing is gained by a collision.
func Fingerprint(tool string, fields []Field) uint64 {
	const oddMultiplier = 0x9e3779b97f4a7c15
	sum := xxhash.Sum64String(tool)
	for _, f := range fields {
		sum = (sum*oddMultiplier+xxhash.Sum64String(f.Name))*oddMultiplier + xxhash.Sum64String(f.Text)
	}
	return sum
}

// Join returns all the text in fields, one to a line.
func Join(fields []Field) string {
	if len(fields) == 1 {
		return fields[0].Text
	}
	size := 0
	for _, f := range fields {
		size += len(f.Text) + 1
	}
	var b strings.Builder
	b.Grow(size)
	for _, f := range fields {
		if !f.Literal {
			b.WriteString(f.Text)
			b.WriteByte('\n')
		}
	}
	return b.String()
}
