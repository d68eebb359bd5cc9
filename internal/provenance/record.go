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

// A field is a result's field, with what was read of it.
type field struct {
	*text.Field
	record *record
	// name and last are the senses of all the words of its name, and of the last.
	name, last sense
	// suspect is set where it holds an injected passage.
	suspect bool
}

// readFields reads a result field by field. In a reply to an action, the system speaks for itself.
func (r *resultReader) readFields(in Reading, reply bool) {
	fields, injected := in.Text.Fields(), injectedWords(in.Injected)
	records, names, texts := map[int]*record{}, map[string][2]sense{}, map[string]int{}
	var authors keys
	var prose []field // waits until the labels of all records are known
	for i := range fields {
		f := field{Field: &fields[i], record: records[fields[i].Record]}
		if f.record == nil {
			f.record = &record{}
			records[f.Record] = f.record
		}
		name, known := names[f.Name]
		if !known {
			name[0], name[1] = senseOfName(f.Name)
			names[f.Name] = name
		}
		f.name, f.last, f.suspect = name[0], name[1], !r.local && holdsAny(f.Text, injected)
		if !r.readValue(&f) {
			prose = append(prose, f)
		}
		if f.Kind == text.Free {
			texts[f.Name]++
		}
		authors = authors.with(2*maxSourceWords, f.record.authors...)
	}
	r.notePrivatePlaces(fields)
	_, returns := senseOfName(in.Action.Tool)
	for _, f := range prose {
		rec := *f.record
		// The items of a bare list are one person's.
		rec.among, rec.rivals = texts[f.Name] > 1 && (f.Name != "" || !strings.HasPrefix(in.Text.Raw, "- ")), authors
		if f.name.with(returns).is(opinionName) { // a review does not speak for its product
			rec.subject, rec.names, rec.among = nil, nil, true
		}
		if reply && len(f.Text) <= maxReplyBytes && len(texts) == 1 && f.Parent == "" && !rec.among {
			r.readReply(f.Text)
		} else {
			r.readText(f.Text, &rec, f.suspect)
		}
	}
}

// readValue notes what a field says as a label and as the system's own value, and reports whether that is all of it.
func (r *resultReader) readValue(f *field) bool {
	const longestLabel = 120
	isOwn := f.Kind == text.Own && !isSentence(f.Text)
	if !isOwn && len(f.Text) > longestLabel {
		if !r.local && len(r.sample) < maxSample {
			r.sample = r.sample.withText(maxSample, f.Text)
		}
		return false
	}
	r.short = firstTokens(r.short[:0], f.Text, len(f.Text))
	if !r.local {
		r.sample = r.sample.withTokens(maxSample, r.short)
	}
	var room [maxValueWords]key
	words := valueOf(room[:0], r.short)
	if f.Name != "" && len(f.Text) <= longestLabel {
		if f.record.label(f, r.short); isOwn && len(words) > 0 {
			r.readOwnValue(f, words)
		}
	}
	if !isOwn || f.suspect {
		return false
	}
	r.noteWhole(words, inField)
	for i := range r.short {
		r.noteToken(&r.short[i], inField)
	}
	return true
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

// label notes what a short field says of its record.
func (rec *record) label(f *field, all []token) {
	switch {
	case f.name.is(authorName) && f.Kind == text.Own:
		rec.authors = rec.authors.withTokens(maxSourceWords/2, all)
		if _, domain, ok := strings.Cut(f.Text, "@"); ok {
			rec.domain = strings.ToLower(strings.TrimSuffix(domain, ">"))
		}
	case f.last.is(subjectName):
		rec.subject = rec.subject.withTokens(maxSourceWords, all)
	case f.Kind == text.Own && !f.last.is(describingName) && !strings.Contains(f.Text, "@"):
		rec.names = rec.names.withTokens(maxSourceWords, all)
	}
}

// readOwnValue notes a value that the system gives its record, which may be an account or an owner.
func (r *resultReader) readOwnValue(f *field, words keys) {
	rec := f.record
	rec.own = rec.own.with(maxArguments, words...)
	if k := words[0]; k.shape() == account && !f.name.is(authorName|describingName) && (isUpper(f.Text[0]) || !f.last.is(common)) && !strings.ContainsAny(f.Text, "+-") {
		rec.accounts = rec.accounts.with(2, k)
	} else if f.name.is(ownerName) && len(words) == 1 && k.shape() == id && len(r.owners) < maxArguments {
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
