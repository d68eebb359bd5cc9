package secrets

import (
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/secrets/label"
)

// A commandLine is the arguments of one command as they are written. The masker needs their
// positions, and meets commands in prose and errors too, where the reader's parser would give up.
type commandLine struct {
	words []string
	ends  []int
	args  pack.Args
}

var commandLines = sync.Pool{New: func() any { return new(commandLine) }}

// command reads the secrets among the arguments that follow a program's name.
func (f *finder) command(options *pack.SecretOptions, start int) {
	if options == f.lastProgram && start < f.commandEnd || f.commandBytes > 8*len(f.text) {
		return // keeps the time linear
	}
	line := commandLines.Get().(*commandLine)
	defer commandLines.Put(line)
	f.lastProgram, f.commandEnd = options, line.read(f.text, start)
	f.commandBytes += f.commandEnd - start
	line.args.Split(&options.Syntax, line.words)
	// The words between the program and a secret have yet to be searched for names.
	defer func(valueEnd int) { f.valueEnd = valueEnd }(f.valueEnd)
	options.Find(&line.args, func(v pack.Value, form pack.SecretForm) {
		end := line.ends[v.Index]
		f.option(span{start: max(end-len(v.Text), start), end: end}, form)
	})
}

// option records the secret in an option's value.
func (f *finder) option(s span, form pack.SecretForm) {
	s.place = named
	switch form {
	case pack.CookieSecret:
		f.cookies(s.start)
		return
	case pack.LoginSecret:
		s.start, s.place = after(f.text, s, ':'), signIn
	case pack.SettingSecret:
		s.start = after(f.text, s, '=')
	}
	s.start += len(openingQuote(f.text[s.start:s.end]))
	s.end = s.start + len(strings.TrimRight(f.text[s.start:s.end], `\"'`))
	f.accept(label.Password, s)
}

// after returns the position that follows the first sep in s, or its end.
func after(text string, s span, sep byte) int {
	if i := strings.IndexByte(text[s.start:s.end], sep); i >= 0 {
		return s.start + i + 1
	}
	return s.end
}

// read splits the command at text[i:] into words, and returns its end. A word loses only the quotes around all of it.
func (l *commandLine) read(text string, i int) int {
	l.words, l.ends = l.words[:0], l.ends[:0]
	for {
		for isBlank(at(text, i)) || at(text, i) == '\\' && at(text, i+1) == '\n' || at(text, i) == '\n' && at(text, i-1) == '\\' {
			i++
		}
		start, end := i, wordEnd(text, i)
		if end == start {
			return i
		}
		i = end
		if quote := text[start]; end-start > 1 && (quote == '"' || quote == '\'') && text[end-1] == quote {
			start, end = start+1, end-1
		}
		l.words, l.ends = append(l.words, text[start:end]), append(l.ends, end)
	}
}

func wordEnd(text string, i int) int {
	for ; i < len(text); i++ {
		switch c := text[i]; c {
		case ' ', '\t', '\r', '\n', ';', '&', '|', '<', '>', '(', ')', '`':
			return i
		case '\\':
			if at(text, i+1) == '\n' {
				return i
			}
			i++
		case '"', '\'':
			end := i + 1
			for ; end < len(text) && text[end] != c; end++ {
				if c == '"' && text[end] == '\\' {
					end++
				}
			}
			// A quote that ends a word may close one that opened before the command.
			if end >= len(text) || alnum.has(at(text, i-1)) && !alnum.has(at(text, i+1)) && at(text, i-2) != '-' {
				return i
			}
			i = end
		}
	}
	return len(text)
}
