// Package safejson writes JSON that a terminal shows as it is. The standard encoder leaves raw the
// characters that start an escape sequence, reverse the text or hide it, such as U+009B and U+202E.
package safejson

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Encode writes v as one line.
func Encode(w io.Writer, v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		_, err = w.Write(append(Escape(data), '\n'))
	}
	return err
}

// Escape returns JSON with the same meaning, in which all that is not printable is spelled out.
func Escape(data []byte) []byte {
	var out []byte
	copied := 0
	for i := 0; i < len(data); {
		if data[i] < unicode.MaxASCII {
			i++
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		if isInvalid := r == utf8.RuneError && size == 1; isInvalid || !unicode.IsGraphic(r) {
			out = append(out, data[copied:i]...)
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
			copied = i + size
		}
		i += size
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}
