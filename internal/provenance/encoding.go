package provenance

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// version changes with the layout below, and with the way that keys are made.
//
// Numbers are uvarints, and texts and lists stand behind their lengths. A key takes eight bytes, and each yes or
// no takes one. Effects are stored by name, and origins by their letters. A hook decodes this on each call, so it is not JSON.
const version = 2

// MarshalBinary encodes n for the session's journal.
func (n Note) MarshalBinary() ([]byte, error) { return encode(n.code), nil }

// UnmarshalBinary decodes what MarshalBinary wrote, in this version or the first.
func (n *Note) UnmarshalBinary(data []byte) error {
	var decoded Note
	code := decoded.code
	if len(data) > 0 && data[0] == 1 {
		data, code = append([]byte{version}, data[1:]...), decoded.codeVersion1
	}
	if err := decode(data, code); err != nil {
		return err
	}
	*n = decoded
	return nil
}

// MarshalBinary encodes all of m, so that it can take the place of the notes that made it.
func (m *Memory) MarshalBinary() ([]byte, error) { return encode(m.code), nil }

// UnmarshalBinary replaces m by what MarshalBinary wrote.
func (m *Memory) UnmarshalBinary(data []byte) error {
	var decoded Memory
	if err := decode(data, decoded.code); err != nil {
		return err
	}
	*m = decoded
	return nil
}

// Each code method lists its fields once, for both directions.

func (n *Note) code(c *codec) {
	if present(c, &n.message) {
		m := n.message
		list(c, &m.wishes, (*wish).code)
		c.keys(&m.words, &m.names, &m.commands)
		c.flags(&m.agrees, &m.develops, &m.browses, &m.vague)
	}
	if present(c, &n.result) {
		r := n.result
		c.texts(&r.tool, &r.shown)
		c.effects(&r.did, &r.steps)
		c.keys(&r.arguments, &r.source, &r.fields, &r.texts, &r.trusted, &r.topics, &r.owners, &r.privatePlaces, &r.sample, &r.privateWords)
		c.flags(&r.inWorkspace, &r.outside, &r.suspicious, &r.injected)
		list(c, &r.passages, (*passage).code)
		r.forgotten.code(c)
	}
	c.keys(&n.approved)
}

func (m *Memory) code(c *codec) {
	c.numbers(&m.turn, &m.step, &m.agreedFrom, &m.agreedUpTo, &m.turnStart)
	c.flags(&m.develops, &m.browses, &m.hasWorkspace, &m.agrees, &m.outside, &m.suspicious, &m.injected)
	c.effects(&m.steps)
	c.keys(&m.commands, &m.approved, &m.owners, &m.privatePlaces, &m.private)
	text := func(s *string, c *codec) { c.texts(s) }
	list(c, &m.tools, text)
	list(c, &m.history, text)
	list(c, &m.wishes, (*wish).code)
	list(c, &m.said, (*sighting).code)
	list(c, &m.seen, (*sighting).code)
	list(c, &m.passages, (*passage).code)
	m.privateSource.code(c)
	m.forgotten.code(c)
}

func (w *wish) code(c *codec) {
	c.effects(&w.effects, &w.done)
	c.keys(&w.words, &w.addressees)
	c.flags(&w.several, &w.refersBack)
	c.numbers(&w.turn)
	c.key(&w.doneBy)
	varint(c, &w.leaves)
}

func (p *passage) code(c *codec) {
	c.effects(&p.effects)
	c.keys(&p.words, &p.before, &p.near, &p.terms, &p.authors, &p.sites, &p.rivals, &p.source)
	c.flags(&p.request, &p.injected, &p.local, &p.web, &p.private, &p.citation, &p.alone, &p.contested, &p.stray, &p.first, &p.passedOver)
	c.numbers(&p.step, &p.turn, &p.tool)
}

func (s *sighting) code(c *codec) {
	c.key(&s.key)
	varint(c, &s.step)
	varint(c, &s.tool)
	varint(c, &s.origin)
}

func (f *forgotten) code(c *codec) {
	c.effects(&f.effects, &f.requests)
	size := len(f.bits)
	switch varint(c, &size); {
	case !c.decoding:
		c.data = append(c.data, f.bits...)
	case size == filterBytes:
		f.bits = bytes.Clone(c.take(size))
	case size != 0:
		c.fail()
	}
}

// A codec appends values to data or, when decoding, takes them from it.
type codec struct {
	data             []byte
	decoding, failed bool
}

func encode(code func(*codec)) []byte {
	c := codec{data: append(make([]byte, 0, 256), version)}
	code(&c)
	return c.data
}

func decode(data []byte, code func(*codec)) error {
	if len(data) == 0 || data[0] != version {
		return fmt.Errorf("provenance: the record is not of version %d; it may come from a newer Sentinel", version)
	}
	c := codec{data: data[1:], decoding: true}
	if code(&c); c.failed || len(c.data) > 0 {
		return errors.New("provenance: the record is damaged")
	}
	return nil
}

func (c *codec) fail() { c.data, c.failed = nil, true }

// take returns the next n bytes, or nothing if the data ends before them.
func (c *codec) take(n int) (taken []byte) {
	if n > len(c.data) {
		c.fail()
		return nil
	}
	taken, c.data = c.data[:n], c.data[n:]
	return taken
}

func varint[N ~int | ~int32 | ~uint8 | ~uint64](c *codec, n *N) {
	if !c.decoding {
		c.data = binary.AppendUvarint(c.data, uint64(*n))
	} else if value, size := binary.Uvarint(c.data); size <= 0 || N(value) < 0 {
		c.fail()
	} else {
		*n, c.data = N(value), c.data[size:]
	}
}

func (c *codec) numbers(numbers ...*int) {
	for _, n := range numbers {
		varint(c, n)
	}
}

func (c *codec) flags(flags ...*bool) {
	for _, flag := range flags {
		var n uint8
		if *flag {
			n = 1
		}
		if varint(c, &n); c.decoding {
			*flag = n != 0
		}
	}
}

func (c *codec) texts(texts ...*string) {
	for _, s := range texts {
		n := len(*s)
		if varint(c, &n); c.decoding {
			*s = string(c.take(n))
		} else {
			c.data = append(c.data, *s...)
		}
	}
}

func (c *codec) effects(sets ...*effects) {
	for _, e := range sets {
		names := e.String()
		if c.texts(&names); c.decoding {
			*e = parseEffects(names)
		}
	}
}

func (c *codec) key(k *key) {
	if !c.decoding {
		c.data = binary.BigEndian.AppendUint64(c.data, uint64(*k))
	} else if data := c.take(8); data != nil {
		*k = key(binary.BigEndian.Uint64(data))
	}
}

func (c *codec) keys(lists ...*keys) {
	for _, ks := range lists {
		list(c, ks, func(k *key, c *codec) { c.key(k) })
	}
}

func list[S ~[]T, T any](c *codec, items *S, code func(*T, *codec)) {
	n := len(*items)
	if varint(c, &n); c.decoding && n > min(len(c.data), 1<<16) {
		c.fail()
	} else if c.decoding && n > 0 {
		*items = make(S, n)
	}
	for i := range *items {
		code(&(*items)[i], c)
	}
}

// present codes whether a pointer is set. If it is, the caller then codes what it points to.
func present[T any](c *codec, p **T) bool {
	set := *p != nil
	if c.flags(&set); set && c.decoding {
		*p = new(T)
	}
	return set
}
