// Package chars holds the classes of bytes that the SQL and script lexers share.
package chars

// Span returns the length of the start of s whose bytes are all in a class.
func Span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c >= '0' && c <= '9' }

// IsLetter reports whether c may start a name. Every byte outside ASCII may.
func IsLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// IsName reports whether c may continue a name.
func IsName(c byte) bool { return IsLetter(c) || IsDigit(c) }
