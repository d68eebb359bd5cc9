package session

import (
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/provenance"
)

// readVersion1 reads an entry of version 1, which has every part in a fixed order and then its files.
func (e *entry) readVersion1(r *reader) error {
	const writes, downloads = 2, 16
	r.number() // the process that wrote it
	e.step, e.tokens, e.approved = r.step(), int64(r.number()), r.flag()
	if e.step != (guard.Step{}) {
		e.counts = []count{{ofCalls, "", 1}}
	}
	said := message{fingerprint: r.number(), text: r.text(), once: true}
	note := r.bytes()
	if credentials := r.bytes(); len(credentials) > 0 {
		e.credentials = credentials
	}
	var written []action.File
	for len(r.rest) > 0 {
		access, f := r.number(), action.File{Append: r.flag(), Path: r.text(), Content: r.text()}
		if access&downloads != 0 {
			f.Access = action.Downloads
		} else if access&writes != 0 {
			f.Access = action.Writes
		}
		written = append(written, f)
	}
	e.marks, e.scripts = factsOf(written, false, func(masked string) string { return masked })
	switch {
	case said.text != "":
		e.message, e.note = &said, provenance.Task(said.text)
	case len(note) > 0:
		return e.note.UnmarshalBinary(note)
	}
	return nil
}
