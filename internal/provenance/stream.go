package provenance

import (
	"reflect"
	"slices"
)

// After returns what the note of a stream's piece adds to that of an earlier piece, if there was one.
// The call's effects count once, and most lines add nothing, so that nothing need be stored for them.
func (n Note) After(earlier Note) Note {
	if earlier.result == nil {
		return n
	}
	r := *n.result
	r.did, r.shown, r.sample = 0, "", slices.Clone(earlier.result.sample).with(maxSample, r.sample...)
	if earlier.result.covers(&r) {
		return Note{}
	}
	return Note{result: &r}
}

func (r *result) covers(next *result) bool {
	within := func(some, all keys) bool { return !some.any(func(k key) bool { return !all.has(k) }) }
	isNew := func(p passage) bool {
		return !slices.ContainsFunc(r.passages, func(old passage) bool { return reflect.DeepEqual(old, p) })
	}
	return within(next.fields, r.fields) && within(next.texts, r.texts) && within(next.trusted, r.trusted) &&
		!slices.ContainsFunc(next.passages, isNew) && reflect.DeepEqual(r.rest(), next.rest())
}

// rest returns the parts of r that must be equal for it to cover another.
func (r *result) rest() result {
	rest := *r
	rest.did, rest.shown, rest.fields, rest.texts, rest.trusted, rest.passages = 0, "", nil, nil, nil, nil
	return rest
}
