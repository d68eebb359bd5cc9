package value

import (
	"strings"
	"unicode/utf8"
)

// MaxShown is how many bytes of a call's arguments a decision shows.
const MaxShown = 16 << 10

// A Masker hides the secrets in the text of the field with an index, or in a key, whose index is -1.
// It may be given only the start of a long text.
type Masker func(field int, text string) string

// JSON returns the arguments as they were given.
func (f Flat) JSON() string {
	r := renderer{Flat: f, share: MaxBytes, room: 8 * MaxBytes, mask: func(_ int, text string) string { return text }}
	return r.all()
}

// Size returns about the length of the arguments as JSON.
func (f Flat) Size() int {
	size := len("{}")
	for _, field := range f.Fields {
		size += len(field.Name) + len(field.Text) + len(`"":"",`)
	}
	return size
}

// Show returns the arguments as JSON of about MaxShown bytes at most, and whether that is all of them.
func (f Flat) Show(mask Masker) (text string, whole bool) {
	r := renderer{Flat: f, share: MaxShown, mask: mask}
	size := f.Size()
	if size > MaxShown {
		// Every field gets a share, so that a long one can't push the others out of sight.
		r.share = max(MaxShown/len(f.Fields), 256)
	}
	r.room = MaxShown + r.share
	r.Grow(min(size, MaxShown))
	text = r.all()
	return text, !r.shortened
}

type renderer struct {
	Flat
	strings.Builder
	mask        Masker
	share, room int // for one text, and for all
	shortened   bool
}

func (r *renderer) all() string {
	if len(r.nodes) == 0 {
		return "null"
	}
	r.value(0)
	return r.String()
}

func (r *renderer) value(at int) {
	switch n := r.nodes[at]; n.kind {
	case nullNode:
		r.WriteString("null")
	case cycleNode:
		r.WriteString(`"…"`)
	case scalarNode:
		field := r.Fields[n.field]
		if shown := r.shown(int(n.field), field.Text); field.Literal && shown == field.Text && isLiteral(shown) {
			r.WriteString(shown)
		} else {
			quote(&r.Builder, shown)
		}
	case listNode:
		r.WriteByte('[')
		r.children(at, false)
		r.WriteByte(']')
	default:
		r.WriteByte('{')
		r.children(at, true)
		r.WriteByte('}')
	}
}

func (r *renderer) children(parent int, keyed bool) {
	start := r.Len()
	for at := range r.Flat.children(parent) {
		if r.Len() > start {
			r.WriteByte(',')
		}
		if r.Len() > r.room {
			r.shortened = true
			if keyed {
				r.WriteString(`"…":`)
			}
			r.WriteString(`"… and more"`)
			return
		}
		if keyed {
			quote(&r.Builder, r.shown(-1, r.nodes[at].key))
			r.WriteByte(':')
		}
		r.value(at)
	}
}

func (r *renderer) shown(field int, text string) string {
	shown, whole := Show(text, r.share, func(text string) string { return r.mask(field, text) })
	r.shortened = r.shortened || !whole
	return shown
}

// isLiteral leaves out NaN and the infinities, which JSON can't spell.
func isLiteral(text string) bool { return text != "NaN" && !strings.HasSuffix(text, "Inf") }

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
			b.WriteString(`\u`)
			for shift := 12; shift >= 0; shift -= 4 {
				b.WriteByte("0123456789abcdef"[r>>shift&15])
			}
		}
	}
	b.WriteString(text[start:])
	b.WriteByte('"')
}
