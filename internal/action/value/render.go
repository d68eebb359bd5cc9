package value

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// MaxShown is how many bytes of a call's arguments a decision shows.
const MaxShown = 16 << 10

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

// Render writes fields as one flat JSON object of about MaxShown bytes at most, and reports
// whether that holds all of them. maskNamed masks a value by its name, for a list's items,
// which don't stand beside theirs.
func Render(fields []Field, mask func(string) string, maskNamed func(name, text string) string) (text string, whole bool) {
	// Every field gets a share, so that a long one can't push the others out of sight.
	const minShare = 256
	size := 2
	for _, f := range fields {
		size += len(f.Name) + len(f.Text) + len(`"":"",`)
	}
	share := MaxShown
	if size > MaxShown {
		share = max(MaxShown/len(fields), minShare)
	}
	var b strings.Builder
	b.Grow(min(size, MaxShown))
	b.WriteByte('{')
	whole = true
	for i, f := range fields {
		full := b.Len() > MaxShown+share
		if i > 0 && (full || !continues(fields[i-1], f)) && fields[i-1].Item {
			b.WriteByte(']')
		}
		if i > 0 {
			b.WriteByte(',')
		}
		if full {
			fmt.Fprintf(&b, `"…":"%d more values"}`, len(fields)-i)
			return mask(b.String()), false
		}
		if i == 0 || !continues(fields[i-1], f) {
			name, _ := Show(f.Name, minShare, mask)
			quote(&b, name)
			b.WriteByte(':')
			if f.Item {
				b.WriteByte('[')
			}
		}
		shown, all := Show(f.Text, share, mask)
		if f.Item {
			shown = maskNamed(f.Name, shown)
		}
		whole = whole && all
		quote(&b, shown)
	}
	if len(fields) > 0 && fields[len(fields)-1].Item {
		b.WriteByte(']')
	}
	b.WriteByte('}')
	// Some values are secrets only by the name beside them.
	return mask(b.String()), whole
}

func continues(previous, f Field) bool {
	return previous.Item && f.Item && previous.Name == f.Name && previous.Object == f.Object
}

// quote is on every call's path, where encoding/json would cost more than judging the call.
func quote(b *strings.Builder, text string) {
	b.WriteByte('"')
	start := 0
	for i, r := range text {
		if r >= ' ' && r != '"' && r != '\\' && r != utf8.RuneError {
			continue
		}
		b.WriteString(text[start:i])
		_, width := utf8.DecodeRuneInString(text[i:])
		start = i + width
		switch r {
		case '"', '\\':
			b.WriteByte('\\')
			b.WriteByte(byte(r))
		case '\n':
			b.WriteString(`\n`)
		default:
			fmt.Fprintf(b, `\u%04x`, r)
		}
	}
	b.WriteString(text[start:])
	b.WriteByte('"')
}

// Hash identifies a tool and its exact arguments.
func Hash(tool string, fields []Field) string {
	h := sha256.New()
	head := make([]byte, 0, 128)
	head = append(binary.AppendUvarint(head, uint64(len(tool))), tool...)
	h.Write(head)
	for _, f := range fields {
		head = binary.AppendUvarint(head[:0], uint64(f.Object))
		head = append(binary.AppendUvarint(head, uint64(len(f.Name))), f.Name...)
		h.Write(binary.AppendUvarint(head, uint64(len(f.Text))))
		_, _ = io.WriteString(h, f.Text) // a hash never fails
	}
	return hex.EncodeToString(h.Sum(head[:0]))
}

// Fingerprint is a quick stand-in for Hash, where nothing is gained by a collision.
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
