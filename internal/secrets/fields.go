package secrets

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/secrets/label"
)

// Arguments holds what the place of each value among a call's arguments shows to be secret: its own key,
// a key above, a sibling that describes it, or the words before it in a command's list of arguments.
type Arguments struct {
	masked map[int]string // by field
	// secrets holds those that are masked wherever else the call, or a finding about it, repeats them.
	secrets []string
}

const maxRepeated = 64

// ReadArguments finds the secrets in a call's fields that [Mask] can't tell from their text alone.
func ReadArguments(fields []value.Field) (a Arguments) {
	found := func(i int, spans []span) {
		if len(spans) == 0 {
			return
		}
		if a.masked == nil {
			a.masked = map[int]string{}
		}
		for _, s := range spans {
			if secret := fields[i].Text[s.start:s.end]; len(a.secrets) < maxRepeated && len(secret) >= 6 && !isPlainWord(secret) {
				a.secrets = append(a.secrets, secret)
			}
		}
		a.masked[i] = replace(fields[i].Text, spans)
	}
	for i, f := range fields {
		if f.Item && (i == 0 || !sameList(fields[i-1], f)) {
			findInList(fields, i, found)
		}
		if name := announcerOf(fields, i); labelOf(name) != label.None || len(f.Text) < minToken && digit.has(at(f.Text, 0)) {
			found(i, findInField(name, f.Text))
		}
	}
	return a
}

// ReadCommands adds the secrets that the user's own packs point to.
func (a *Arguments) ReadCommands(call *action.Action) {
	for _, c := range call.Commands {
		options := call.Packs.OwnSecretOptions(c.Program)
		if options == nil {
			continue
		}
		var args pack.Args
		args.Split(&options.Syntax, c.Args)
		options.Find(&args, func(v pack.Value, form pack.SecretForm) {
			f := finder{text: v.Text}
			f.option(span{end: len(v.Text)}, form)
			for _, s := range f.spans[:min(len(f.spans), max(0, maxRepeated-len(a.secrets)))] {
				a.secrets = append(a.secrets, v.Text[s.start:s.end])
			}
		})
	}
}

// Field returns text, which is a field's or the start of it, with the secrets masked that its place shows.
func (a *Arguments) Field(i int, text string) string {
	if masked, ok := a.masked[i]; ok {
		return masked[:min(len(masked), max(len(text), value.MaxShown))]
	}
	return text
}

// Mask masks the arguments' secrets where text repeats them.
func (a *Arguments) Mask(text string) string {
	for _, secret := range a.secrets {
		text = strings.ReplaceAll(text, secret, Masked)
	}
	return text
}

func sameList(a, b value.Field) bool {
	return a.Item && b.Item && a.Name == b.Name && a.Object == b.Object && a.Index < b.Index
}

// announcerOf returns the name that says what a field holds. Most often that is its own.
func announcerOf(fields []value.Field, i int) string {
	const maxSiblings = 8
	f := &fields[i]
	if !holdsValue(f.Name) {
		// Below "api_keys", each member is a key under the name of its service.
		if f.In != nil && strings.HasSuffix(f.In.Name, "s") && labelOf(f.Name) == label.None && !f.In.Item &&
			labelOf(f.In.Name) != label.None && isHardToGuess(f.Text) && !namesRecord(f.Name) && !endsWithAny(f.Name, "name", "user") {
			return f.In.Name
		}
		return f.Name
	}
	for _, sibling := range fields[max(0, i-maxSiblings):min(len(fields), i+maxSiblings)] {
		if sibling.Object == f.Object {
			if name := describedAs(sibling.Name, sibling.Text); name != "" {
				return name
			}
		}
	}
	if f.In != nil && labelOf(f.In.Name) != label.None {
		return f.In.Name
	}
	return f.Name
}

// holdsValue reports whether a field's name says nothing of what it holds.
func holdsValue(name string) bool {
	if hasSuffixFold(name, "value") {
		return labelOf(name) == label.None
	}
	return slices.Contains([]string{"text", "val", "values", "data", "input", "input_text", "keys", "plaintext", "new", "old", "current", "default"}, name)
}

// describedAs returns the credential's name in a field that says what its sibling is, or "".
// A variable has such a name, and a part of a page has one among the words that describe it.
func describedAs(name, text string) string {
	const maxDescription = 128
	switch {
	case len(text) > maxDescription:
	case endsWithAny(name, "name", "key", "variable", "header", "setting", "parameter") && labelOf(text) != label.None:
		return text
	case endsWithAny(name, "element", "selector", "locator", "label", "field", "placeholder", "target", "type", "xpath", "id", "name"):
		for end := range len(text) + 1 {
			if !alnum.has(at(text, end)) && alnum.has(at(text, end-1)) && labelOf(text[:end]) >= label.Token {
				return text[:end]
			}
		}
	}
	return ""
}

// findInList reads the list that starts at fields[first] as a command line, and gives each item's spans to found.
func findInList(fields []value.Field, first int, found func(i int, spans []span)) {
	const maxLine = 64 << 10
	end, size, hasOption := first, 0, false
	for ; end < len(fields) && (end == first || sameList(fields[end-1], fields[end])) && size < maxLine; end++ {
		size += len(fields[end].Text) + 3
		hasOption = hasOption || strings.HasPrefix(fields[end].Text, "-")
	}
	if !hasOption && end-first != 2 && !mentions(fields[first].Name, "arg", "command", "cmd") {
		return
	}
	var line strings.Builder
	for _, f := range fields[max(0, first-4):min(len(fields), end+4)] {
		if f.Object == fields[first].Object && !f.Item && len(f.Text) < 256 && endsWithAny(f.Name, "command", "cmd", "program", "executable") {
			line.WriteString(f.Text + " ")
		}
	}
	starts := make([]int, 0, end-first)
	for _, f := range fields[first:end] {
		quote := ""
		if strings.ContainsAny(f.Text, " \t\n;&|<>()`") {
			quote = "'"
		}
		starts = append(starts, line.Len()+len(quote))
		line.WriteString(quote + f.Text + quote + " ")
	}
	spans := find(line.String())
	for n, start := range starts {
		var own []span
		for limit := start + len(fields[first+n].Text); len(spans) > 0 && spans[0].start < limit; spans = spans[1:] {
			if s := spans[0]; s.start >= start {
				own = append(own, span{start: s.start - start, end: min(s.end, limit) - start})
			}
		}
		found(first+n, own)
	}
}
