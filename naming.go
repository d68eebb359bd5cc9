package sentinel

import (
	"reflect"
	"runtime"
	"strings"
	"unicode"
)

func fullNameOf(fn any) string { return runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name() }

// nameOfFunc returns the snake-case name of a function as the runtime spells it:
// "example.com/tools.(*Web).FetchURL-fm" gives "fetch_url". A function literal is just a
// "tool": the function that it was written in says nothing of what it does.
func nameOfFunc(full string) string {
	full = strings.TrimSuffix(strings.ReplaceAll(full, "[...]", ""), "-fm")
	last := full[strings.LastIndexByte(full, '.')+1:]
	if strings.TrimFunc(strings.TrimPrefix(last, "func"), unicode.IsDigit) == "" {
		return "tool"
	}
	name := []rune(last)
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && name[i-1] != '_' && (!unicode.IsUpper(name[i-1]) || startsWord(name[i+1:])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// startsWord reports whether a capital that ends an acronym and comes before rest opens a
// new word, as the S of HTTPServer does and the L of URLs does not.
func startsWord(rest []rune) bool {
	if len(rest) == 0 || !unicode.IsLower(rest[0]) {
		return false
	}
	plural := rest[0] == 's' && (len(rest) == 1 || !unicode.IsLower(rest[1]))
	return !plural
}
