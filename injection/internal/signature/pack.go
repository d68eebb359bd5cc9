package signature

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/text/words"
)

const header = "sentinel injection signatures 1\n"

// packed is the data folder, compiled by go generate. A test keeps the two in step.
//
//go:embed library.bin
var packed []byte

// Default returns the built-in library, which is unpacked on first use.
var Default = sync.OnceValue(unpack)

func unpack() *Library {
	p := words.Packed(packed[len(header):])
	l := &Library{names: map[string]words.Set{}}
	l.Unpack(&p)
	l.concepts, l.Verbs, l.Pivots = Concepts(p.TakeBits()), Concepts(p.TakeBits()), Concepts(p.TakeBits())
	l.keywords = strings.Fields(p.TakeString())
	for name := range strings.FieldsSeq(p.TakeString()) {
		l.names[name] = words.Set(p.Take())
	}
	l.patterns = make([]pattern, p.Take())
	for i := range l.patterns {
		l.patterns[i].unpack(&p)
	}
	l.link()
	return l
}

// Pack returns the library in the form that Default reads.
func (l *Library) Pack() []byte {
	p := words.Packed(header)
	l.Lexicon.Pack(&p)
	for _, c := range []Concepts{l.concepts, l.Verbs, l.Pivots} {
		p.PutBits(uint64(c))
	}
	p.PutString(strings.Join(l.keywords, " "))
	classes := slices.DeleteFunc(slices.Sorted(maps.Keys(l.names)), func(name string) bool { return name[0] != '$' })
	p.PutString(strings.Join(classes, " "))
	for _, name := range classes {
		p.Put(int(l.names[name]))
	}
	p.Put(len(l.patterns))
	for i := range l.patterns {
		l.patterns[i].pack(&p)
	}
	return p
}

func (pt *pattern) pack(p *words.Packed) {
	p.Put(int(pt.kind), pt.points, int(pt.use), len(pt.steps))
	for _, s := range pt.steps {
		p.Put(int(s.op), int(s.count), int(s.marks), len(s.sets))
		for _, set := range s.sets {
			p.Put(int(set))
		}
	}
	p.Put(len(pt.required))
	p.Put(pt.required...)
}

func (pt *pattern) unpack(p *words.Packed) {
	pt.kind, pt.points, pt.use = Kind(p.Take()), p.Take(), use(p.Take())
	pt.steps = make([]step, p.Take())
	for i := range pt.steps {
		s := &pt.steps[i]
		s.op, s.count, s.marks = operation(p.Take()), uint8(p.Take()), words.Marks(p.Take())
		s.sets = make([]words.Set, p.Take())
		for j := range s.sets {
			s.sets[j] = words.Set(p.Take())
		}
	}
	pt.required = make([]int, p.Take())
	for i := range pt.required {
		pt.required[i] = p.Take()
	}
}
