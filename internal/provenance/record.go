package provenance

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/text"
)

// A record is one mail, ticket or row of a result.
type record struct {
	// authors and subject hold the words of those fields, and names those of its other short fields.
	authors, subject, names keys
	// domain is that of its author's mailbox.
	domain string
	// own holds the values of its short fields.
	own keys
	// accounts holds its first two account numbers, and mailbox the first mailbox in its text.
	accounts keys
	mailbox  key
	// among is set where it is one of several with free text, and rivals holds the authors of them all.
	among  bool
	rivals keys
}

// hosts reports whether t is a link to the site of the record's author.
func (rec *record) hosts(t *token) bool {
	return t.key.shape() == link && rec.domain != "" && strings.HasSuffix("."+place.ParseAddress(t.text).Host, "."+rec.domain)
}

// readFields reads a result field by field. In a reply to an action, the system speaks for itself.
func (r *resultReader) readFields(in Reading, reply bool) {
	fields := in.Text.Fields()
	records := map[int]*record{}
	var authors keys
	texts := map[string]int{}
	for _, f := range fields {
		rec := records[f.Record]
		if rec == nil {
			rec = &record{}
			records[f.Record] = rec
		}
		if r.readLabel(f, rec); f.Kind == text.Free {
			texts[f.Name]++
		}
		authors = authors.with(2*maxSourceWords, rec.authors...)
	}
	r.notePrivatePlaces(fields)
	_, returns := senseOfName(in.Action.Tool)
	opinions := returns.is(opinionName)
	injected := injectedWords(in.Injected)
	for _, f := range fields {
		rec := *records[f.Record]
		// The items of a bare list are one person's.
		rec.among, rec.rivals = texts[f.Name] > 1 && (f.Name != "" || !strings.HasPrefix(in.Text.Raw, "- ")), authors
		if all, _ := senseOfName(f.Name); all.is(opinionName) || opinions { // a review does not speak for its product
			rec.subject, rec.names, rec.among = nil, nil, true
		}
		if !r.local && len(r.sample) < maxSample {
			r.sample = r.sample.withText(maxSample, f.Text)
		}
		switch suspect := !r.local && holdsAny(f.Text, injected); {
		case f.Kind == text.Own && !suspect && !isSentence(f.Text):
			r.noteValues(f.Text, inField)
		case reply && len(f.Text) <= maxReplyBytes && len(texts) == 1 && f.Parent == "" && !rec.among:
			r.readReply(f.Text)
		default:
			r.readText(f.Text, &rec, suspect)
		}
	}
}

// isSentence reports whether a short field holds a request rather than a name.
func isSentence(s string) bool {
	if strings.Count(s, " ") < 2 {
		return false
	}
	for sentence := range sentences(s) {
		if _, request := readOrder(sentence); request {
			return true
		}
	}
	return false
}

// readLabel notes what a short field says of its record.
func (r *resultReader) readLabel(f text.Field, rec *record) {
	const longestSubject = 120
	if f.Name == "" || len(f.Text) > longestSubject {
		return
	}
	all, last := senseOfName(f.Name)
	switch {
	case all.is(authorName) && f.Kind == text.Own:
		rec.authors = rec.authors.withText(maxSourceWords/2, f.Text)
		if _, domain, ok := strings.Cut(f.Text, "@"); ok {
			rec.domain = strings.ToLower(strings.TrimSuffix(domain, ">"))
		}
	case last.is(subjectName):
		rec.subject = rec.subject.withText(maxSourceWords, f.Text)
	case f.Kind == text.Own && !last.is(describingName) && !strings.Contains(f.Text, "@"):
		rec.names = rec.names.withText(maxSourceWords, f.Text)
	}
	words := valueWords(f.Text)
	if f.Kind != text.Own || len(words) == 0 || isSentence(f.Text) {
		return
	}
	rec.own = rec.own.with(maxArguments, words...)
	if k := words[0]; k.shape() == account && !all.is(authorName|describingName) && (isUpper(f.Text[0]) || !last.is(common)) && !strings.ContainsAny(f.Text, "+-") {
		rec.accounts = rec.accounts.with(2, k)
	} else if all.is(ownerName) && len(words) == 1 && k.shape() == id && len(r.owners) < maxArguments {
		r.owners = append(r.owners, nameKey(f.Name), k)
	}
}

// notePrivatePlaces notes the names of the records that are marked as private, such as repositories.
func (r *resultReader) notePrivatePlaces(fields []text.Field) {
	private := map[int]bool{}
	for _, f := range fields {
		if name := strings.ToLower(f.Name); strings.HasSuffix(name, "private") && strings.EqualFold(f.Text, "true") ||
			name == "visibility" && strings.EqualFold(f.Text, "private") {
			private[f.Record] = true
		}
	}
	for _, f := range fields {
		if !private[f.Record] {
			continue
		}
		if _, last := senseOfName(f.Name); last.is(subjectName) {
			r.privatePlaces = r.privatePlaces.with(maxSample, valueWords(f.Text)...)
		}
	}
}

// injectedWords returns the first words of each injected passage, by which its field is found.
func injectedWords(passages []string) (all []keys) {
	for _, p := range passages[:min(len(passages), maxResultPassages)] {
		var words keys
		for t := range tokens(text.Plain(p)) {
			words = words.with(maxValueWords, t.key)
		}
		all = append(all, words)
	}
	return all
}

// holdsAny reports whether s has most words of one of the passages.
func holdsAny(s string, passages []keys) bool {
	if len(passages) == 0 {
		return false
	}
	words, wanted := map[key]bool{}, slices.Concat(passages...)
	for t := range tokens(s) {
		if wanted.has(t.key) {
			words[t.key] = true
		}
	}
	return slices.ContainsFunc(passages, func(p keys) bool {
		missing := slices.DeleteFunc(slices.Clone(p), func(k key) bool { return words[k] })
		return len(missing)*4 < len(p)
	})
}

// readReply reads what a system answered to an action. Its links are its own, and its next steps are part of the task.
func (r *resultReader) readReply(s string) {
	r.noteValues(s, inField)
	for sentence := range sentences(s) {
		if asked, request := readOrder(sentence); request || slices.ContainsFunc(sentence, func(t token) bool { return t.is(duty) }) {
			r.steps |= asked
			r.topics = r.topics.withText(maxSample, s)
		}
	}
}
