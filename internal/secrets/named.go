package secrets

import (
	"strings"

	"github.com/sentinel/sentinel/internal/secrets/label"
)

// assignment reads NAME=VALUE, NAME: VALUE and their quoted forms, given the separator's position.
func (f *finder) assignment(sep int) {
	text := f.text
	end := sep
	for end > 0 && (isBlank(text[end-1]) || text[end-1] == '"' || text[end-1] == '\'' || text[end-1] == '\\' || text[end-1] == ']') {
		end--
	}
	name := word.suffix(text[:end])
	before := at(text, end-len(name)-1)
	inLink := text[sep] == '=' && (before == '?' || before == '&')
	name = f.announcer(name, end-len(name))
	l := labelOf(name)
	if inLink && l == label.None && (name == "key" || name == "code") {
		l = label.Signature
	}
	if l == label.None || l == label.Signature && !inLink || name == "PASS" && text[sep] == ':' { // a test's outcome
		return
	}
	start := sep + 1
	if next := at(text, start); next == '>' || next == '=' && text[sep] == ':' {
		start++
	} else if next == '=' || next == ':' {
		return
	}
	s := span{place: placeOf(name), issuer: issuerOf(name)}
	if inLink {
		s.place = inQuery
	}
	if text[sep] == '=' && end == sep && start == sep+1 {
		// In a shell, what follows "NAME= " is a command.
		f.value(start, l, s, !inLink && classesIn(name)&lower == 0)
		return
	}
	start = skipBlanks(text, start)
	// In prose and code an unquoted word is seldom the credential, unless the line ends with it.
	if from, to := f.extent(start, l, false); from == start && s.place != signIn && l < label.Code && !isHardToGuess(text[from:to]) &&
		(l != label.Password || to < len(text) && text[to] != '\n' && text[to] != '\r' || strings.Contains(text[from:to], ".")) {
		f.valueEnd = to
		return
	}
	f.value(start, l, s, false)
}

// announcer returns the name that says what a value is. That is its own, unless that is only "value":
// then it is the word before, as in {"password": {"value": X}} and "name: DB_PASSWORD, value: X".
func (f *finder) announcer(name string, start int) string {
	if !hasSuffixFold(name, "value") || labelOf(name) != label.None {
		return name
	}
	if before := wordBefore(f.text, start); labelOf(before) != label.None {
		return before
	}
	return recordName(f.text, start)
}

// recordName returns the credential's name that the object or list item around text[i] has, or "".
// Its fields may come in any order, as in {"value": X, "type": "plain", "key": "DB_PASSWORD"}.
func recordName(text string, i int) string {
	const maxReach = 128
	from := max(0, i-maxReach)
	open := max(strings.LastIndexAny(text[from:i], "{}"), strings.LastIndex(text[from:i], "- "))
	if open < 0 || text[from+open] == '}' {
		return ""
	}
	open += from
	rest, _, _ := strings.Cut(upTo(text[i:min(len(text), i+maxReach)], "{}"), "- ")
	previous := ""
	for w := range strings.FieldsFuncSeq(text[open:i+len(rest)], func(r rune) bool { return r > 0x7f || !word.has(byte(r)) }) {
		if (strings.EqualFold(previous, "name") || strings.EqualFold(previous, "key")) && labelOf(w) != label.None {
			return w
		}
		previous = w
	}
	if parent := wordBefore(text, open); text[open] == '{' && labelOf(parent) == label.Password {
		return parent
	}
	return ""
}

// placeOf tells the name of an authentication header from other names of credentials.
func placeOf(name string) place {
	if hasPrefixFold(name, "x-") || endsWithAny(name, "authorization", "cookie", "private-token") || strings.EqualFold(name, "api-key") {
		return signIn
	}
	return named
}

// issuerOf knows the one common credential that has a fixed name and no shape.
func issuerOf(name string) *issuer {
	if endsWithAny(name, "aws_secret_access_key", "SecretAccessKey") {
		return shapes().issuers[aws]
	}
	return nil
}

// flag reads the value of a command-line flag that is named for it, where no = joins them.
func (f *finder) flag(start int) {
	text := f.text
	end := word.skip(text, start)
	name := text[start:end]
	if at(text, end) == ' ' && at(text, end+1) != '-' &&
		!strings.HasPrefix(name, "--no-") && !strings.HasPrefix(name, "--ask-") && !strings.HasPrefix(name, "--with-") {
		if l := labelOf(f.announcer(strings.TrimLeft(name, "-"), start)); l != label.Signature {
			f.value(end+1, l, span{place: named}, false)
		}
	}
}

// url reads the password in a URL, or a webhook's path, given the position after "://".
func (f *finder) url(start int) {
	text := f.text
	if end, by := matchShape(shapes().webhooks, text, start); by != nil {
		f.valueEnd = end
		f.add(span{start: start + strings.IndexByte(text[start:], '/') + 1, end: end, issuer: by})
		return
	}
	const maxUserPart = 2 << 10
	address := text[start:min(len(text), start+maxUserPart)]
	authority := upTo(address, "/ \t\r\n\"'<>\\")
	user := authority[:max(0, strings.LastIndexByte(authority, '@'))]
	// What follows a colon is a port, or the start of a password with a slash in it.
	if _, port, ok := strings.Cut(authority, ":"); ok && user == "" && authority[0] != '[' &&
		(!endsWithAny(text[:start], "http://", "https://") || letter.has(at(port, 0))) {
		address = upTo(address[len(authority):], ": \t\r\n\"'<>\\?")
		if i := strings.LastIndexByte(address, '@'); i >= 0 {
			user = text[start : start+len(authority)+i]
		}
	}
	l := label.Maybe
	colon := strings.IndexByte(user, ':')
	if colon >= 0 {
		l = label.Password
		// A token may stand as the user, before a password that means nothing.
		if isRandom(user[:colon]) && !isRandom(user[colon:]) {
			colon = -1
		}
	}
	f.accept(l, span{start: start + colon + 1, end: start + len(user), place: signIn})
}

func upTo(text, stops string) string {
	if end := strings.IndexAny(text, stops); end >= 0 {
		return text[:end]
	}
	return text
}

// dataSource reads the password in USER:PASSWORD@tcp(HOST), given the position of the @.
func (f *finder) dataSource(sep int) {
	const maxUserPart = 256
	text := f.text
	if rest := text[sep+1:]; !strings.HasPrefix(rest, "tcp(") && !strings.HasPrefix(rest, "unix(") && !strings.HasPrefix(rest, "cloudsql(") {
		return
	}
	start := max(0, sep-maxUserPart)
	start += strings.LastIndexAny(text[start:sep], " \t\r\n\"'`") + 1
	if colon := strings.IndexByte(text[start:sep], ':'); colon >= 0 {
		f.accept(label.Password, span{start: start + colon + 1, end: sep, place: signIn})
	}
}

// cookies reads a list of NAME=VALUE from start on, and reports whether there is one.
func (f *finder) cookies(start int) (found bool) {
	text := f.text
	for {
		sep := dotted.skip(text, start)
		if sep == start || at(text, sep) != '=' || at(text, sep+1) == '=' {
			return found
		}
		from, to := f.bounds(sep + 1)
		if !endsWithAny(text[start:sep], "path", "domain", "expires", "max-age", "samesite", "priority") {
			f.accept(label.Token, span{start: from, end: to, place: signIn})
		}
		if to += from - sep - 1; at(text, to) != ';' { // past a closing quote
			return true
		}
		start, found = skipBlanks(text, to+1), true
	}
}

// value records the value at start, if it fits its label. A variable's value may hold any punctuation.
func (f *finder) value(start int, l label.Label, s span, variable bool) {
	if l == label.None {
		return
	}
	if l == label.Cookie && f.cookies(start+len(openingQuote(f.text[start:]))) {
		return
	}
	s.start, s.end = f.extent(start, l, variable)
	if after := skipScheme(f.text, s.start); after > s.start {
		s.start, s.end = f.bounds(after)
	}
	if next := at(f.text, s.end); (next == '(' || next == '[') && (!variable || !isHardToGuess(f.text[s.start:s.end])) { // code
		f.valueEnd = s.end
		return
	}
	f.accept(l, s)
}

// openingQuote returns the opening quote of text, which may be escaped.
func openingQuote(text string) string {
	text = text[:min(2, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, `\"'`))]
}

// extent is bounds for a value that may go on past punctuation.
func (f *finder) extent(start int, l label.Label, variable bool) (from, to int) {
	from, to = f.bounds(start)
	if from == start && start >= f.punctuationEnd && l < label.Code && (variable || l == label.Password) {
		end := f.pastPunctuation(to)
		if variable || isHardToGuess(f.text[to:end]) {
			return from, end
		}
		f.punctuationEnd = end
	}
	return from, to
}

func (f *finder) accept(l label.Label, s span) {
	value := f.text[s.start:s.end]
	if fits(l, value) {
		s.maskOnly = l >= label.Code
		f.add(s)
	} else if strings.Contains(value, " ") || strings.Contains(value, "://") {
		return // may hold names of its own
	}
	f.valueEnd = max(f.valueEnd, s.end)
}
