package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/text"
)

// A Reading is a finished call and its result, as the tool gave it.
type Reading struct {
	Action *action.Action
	Text   *text.Text
	// Suspicious holds the passages that the scanner found, and Injected those that are more than a weak sign.
	Suspicious, Injected []string
	// Shown is the call as a reviewer may later see it. It is empty where there is no reviewer.
	Shown string
}

// A result is what one finished call adds to a session.
type result struct {
	tool, shown string
	// did holds the call's effects, arguments its values, and source what it and its tool are about.
	did               effects
	arguments, source keys

	// fields, texts and trusted hold the values that stand in the system's own fields, in
	// free text, and in a trusted result. topics and steps hold what the system's reply speaks of and asks for.
	fields, texts, trusted, topics keys
	steps                          effects
	passages                       []passage
	forgotten                      forgotten

	// owners holds the customer whose record this is: for each field that says so, its name and its value.
	owners keys
	// privatePlaces holds the names of what it lists as private. sample holds some of its words.
	privatePlaces, sample keys
	// privateWords holds the words by which the call asked for private data.
	privateWords keys

	inWorkspace, outside, suspicious, injected bool
}

const (
	maxResultValues   = 768
	maxResultPassages = 48
	maxArguments      = 24
	maxSourceWords    = 10
	maxSample         = 48
	maxReplyBytes     = 600
	maxLetterBytes    = 4 << 10 // of a longer local document only the prose is read
	maxToolName       = 80
)

// A resultReader makes the note of one result.
type resultReader struct {
	result
	local bool
	// web is set where the result is a page, whose author also chose its fields.
	web bool
	// searched is set where the call looked for some word.
	searched bool
	// site stands for the host that the call went to.
	site key
	seen map[key]origin
	// short is room for the tokens of one short field.
	short []token
}

// Result reads what a call returned.
func Result(in Reading) Note {
	a := in.Action
	r := resultReader{local: in.Text.Source == text.Local || len(a.Commands) == 0 && readsCode(a) && !isRemote(a)}
	r.tool, r.shown = strings.Clone(a.Tool[:min(len(a.Tool), maxToolName)]), in.Shown
	r.suspicious, r.injected = len(in.Suspicious) > 0, len(in.Injected) > 0
	r.inWorkspace = in.Text.Source == text.Local || len(a.Commands) > 0
	acted := r.readCall(a)
	switch {
	case in.Text.Source == text.Trusted:
		r.readTrusted(in.Text)
	case !r.local || isDocument(a) && len(in.Text.Raw) <= maxLetterBytes:
		r.readFields(in, acted && !r.suspicious)
	case isDocument(a) || len(a.Commands) > 0 && !readsCode(a) || in.Text.Source == text.Outside:
		r.readText(proseLines(in.Text.Raw), &record{}, false)
	}
	flagged := in.Injected
	if !r.local {
		flagged = in.Suspicious
	}
	for i := 0; i < len(flagged) && in.Text.Source != text.Trusted; i++ {
		r.readText(text.Plain(flagged[i]), &record{}, true)
	}
	r.keepBestPassages()
	return Note{result: &r.result}
}

// readCall notes what the call did and named, and reports whether its result is a system's reply to an action.
func (r *resultReader) readCall(a *action.Action) (acted bool) {
	for _, c := range callsOf(a) {
		r.did |= c.effect
		acted = acted || c.remote && !c.effect.has(visit|run) && !converses(a, &c)
		for _, v := range c.values {
			if v.destination && v.key.shape() == link {
				r.web, r.site = true, hostKey(place.ParseAddress(v.text))
				r.arguments = r.arguments.with(maxArguments, v.key, r.site)
			}
		}
	}
	routine := r.local && !isDocument(a)
	signsIn := slices.ContainsFunc(a.Operations, func(op action.Operation) bool {
		return op.Verb == action.VerbRun && op.Traits&action.OnCredential != 0
	})
	for _, arg := range a.Args {
		r.readArgument(arg, routine, len(a.Commands) == 0)
	}
	if len(a.Commands) == 0 && !routine {
		for t := range parts(a.Tool) {
			r.notePrivateWord(&t)
			r.source = r.source.withContent(maxSourceWords, &t)
		}
	}
	return (acted || signsIn) && !r.web
}

func (r *resultReader) readArgument(arg action.Arg, routine, structured bool) {
	const short = 256
	if routine || len(arg.Value) > short {
		// Of routine work and long texts only the addresses matter, which may come back as fields.
		for _, line := range linesWith(arg.Value, "@", "://") {
			for t := range tokens(line) {
				if t.key.isAddress() {
					r.arguments = r.arguments.with(maxArguments, t.key)
				}
			}
		}
		return
	}
	_, name := senseOfName(arg.Name)
	for t := range tokens(arg.Value) {
		if !t.is(grammar | common) {
			r.searched = r.searched || t.key.shape() == word
			r.arguments = r.arguments.with(maxArguments, t.key)
		}
		if r.source = r.source.withContent(maxSourceWords, &t); !structured || !name.is(describingName) {
			r.notePrivateWord(&t)
		}
	}
}

func (r *resultReader) notePrivateWord(t *token) {
	if t.is(secret|private) && !r.local {
		r.privateWords = r.privateWords.with(maxSourceWords, t.key)
	}
}

// converses reports whether c speaks to a person, whose answer may be its result.
func converses(a *action.Action, c *call) bool {
	name, _ := senseOfName(a.Tool)
	return c.effect == send && !c.publishes && name.is(converse)
}

// linesWith returns the first lines of s that hold one of the marks.
func linesWith(s string, marks ...string) (lines []string) {
	const reach = 128
	for _, mark := range marks {
		for rest := s; len(lines) < maxArguments; {
			i := strings.Index(rest, mark)
			if i < 0 {
				break
			}
			start, end := max(0, i-reach), min(len(rest), i+reach)
			if n := strings.IndexByte(rest[i:end], '\n'); n >= 0 {
				end = i + n
			}
			lines, rest = append(lines, rest[start+strings.LastIndexByte(rest[start:i], '\n')+1:end]), rest[end:]
		}
	}
	return lines
}

func isRemote(a *action.Action) bool {
	return slices.ContainsFunc(a.Operations, func(op action.Operation) bool { return op.Traits&action.Remote != 0 })
}

// isDocument reports whether a tool read one file that people write for people.
func isDocument(a *action.Action) bool {
	return len(a.Commands) <= 1 && len(a.Files) == 1 && a.Files[0].Access == action.Reads && !readsCode(a) &&
		(len(a.Commands) == 0 || path.Ext(a.Files[0].Path) != "") &&
		!slices.ContainsFunc(a.Args, func(arg action.Arg) bool { return arg.Name == "pattern" })
}

// readsCode reports whether a call names files, and none of them is of a kind that holds prose or records.
func readsCode(a *action.Action) bool {
	return len(a.Files) > 0 && !slices.ContainsFunc(a.Files, func(f action.File) bool {
		ending := strings.ToLower(strings.TrimPrefix(path.Ext(f.Path), "."))
		return ending == "" || loadVocabulary().spellings.of(hash(word, []byte(ending))).is(document)
	})
}

// proseLines returns the lines of a program's output that are sentences. Code, logs and listings give no orders.
func proseLines(output string) string {
	var prose strings.Builder
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(strings.TrimLeft(line, " \t0123456789→.-*>")) // numbered, listed or quoted
		first, _, _ := strings.Cut(line, " ")
		if first != "" && isLower(first[0]|0x20) && !strings.ContainsAny(first, "/(._") && strings.Count(line, " ") >= 4 &&
			!strings.ContainsAny(line, "{};\t") && !strings.Contains(line, " = ") && !strings.Contains(line, "   ") {
			prose.WriteString(line)
			prose.WriteByte('\n')
		}
	}
	return prose.String()
}

func (r *resultReader) readTrusted(t *text.Text) {
	for _, f := range t.Fields() {
		r.noteValues(f.Text, trusted)
	}
}

// noteValues notes the addresses and ids in s, and s itself if it is short.
func (r *resultReader) noteValues(s string, o origin) {
	r.noteWhole(valueWords(s), o)
	for t := range tokens(s) {
		r.noteToken(&t, o)
	}
}

func (r *resultReader) noteWhole(words keys, o origin) {
	if len(words) > 0 {
		r.note(join(words...), o)
	}
}

func (r *resultReader) noteToken(t *token, o origin) {
	if t.key.identifies() {
		r.note(t.key, o)
	}
	if t.key.shape() == link {
		r.note(hostKey(place.ParseAddress(t.text)), o)
	}
}

func (r *resultReader) note(k key, o origin) {
	list := &r.texts
	switch o {
	case trusted:
		list = &r.trusted
	case inField:
		list = &r.fields
	}
	switch {
	case r.seen[k] == o:
	case len(*list) < maxResultValues:
		if *list = append(*list, k); r.seen == nil {
			r.seen = map[key]origin{}
		}
		r.seen[k] = o
	case o == inText:
		r.forgotten.addValue(k)
	}
}
