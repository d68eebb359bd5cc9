// Package pack holds what Sentinel knows of programs and paths, as text files that are embedded
// in the binary. docs/packs.md describes their format.
//
// A hook starts a process for every command, so nothing is parsed ahead of need: the first
// lookup only finds where each entry starts, and an entry is parsed when it is first used.
package pack

import (
	"embed"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

//go:embed data/*.pack
var files embed.FS

// An entry is an unindented heading, such as "program git", and the indented lines below it.
type entry struct {
	file    string
	line    int
	heading string // without its keyword
	body    string
	// One of these holds the entry once it is parsed.
	program atomic.Pointer[Program]
	rule    atomic.Pointer[Rule]
}

// lines yields the line number and text of each line of the body that is not blank or a comment.
func (e *entry) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n := e.line
		for line := range strings.Lines(e.body) {
			n++
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(n, line) {
				return
			}
		}
	}
}

func (e *entry) errorAt(line int, err error) error { return fmt.Errorf("%s:%d: %w", e.file, line, err) }

// must is for errors in the embedded packs, which the tests rule out by calling Check.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A family is a program name that ends in a star, such as "mkfs.*".
type family struct {
	prefix string
	entry  *entry
}

type index struct {
	programs, rules, places, hosts, strays []*entry
	secretOptions                          []*entry
	byName                                 map[string]*entry
	families                               []family
}

var builtIn = sync.OnceValue(loadIndex)

func loadIndex() *index { return newIndex(must(fs.Sub(files, "data"))) }

func newIndex(dir fs.FS) *index {
	x := &index{byName: make(map[string]*entry, 2048)}
	for _, file := range must(fs.ReadDir(dir, ".")) {
		text := must(fs.ReadFile(dir, file.Name()))
		x.addFile(file.Name(), unsafe.String(unsafe.SliceData(text), len(text))) // every hook would pay for a second copy
	}
	return x
}

func (x *index) addFile(name, text string) {
	var (
		last          *entry
		n, start, end int
	)
	for line := range strings.Lines(text) {
		n++
		end += len(line)
		if c := line[0]; c <= ' ' || c == '#' {
			if last != nil {
				last.body = text[start:end]
			}
			continue
		}
		keyword, heading, _ := strings.Cut(strings.TrimSpace(line), " ")
		last, start = &entry{file: name, line: n, heading: heading}, end
		switch keyword {
		case "program":
			x.addProgram(last)
		case "rule":
			x.rules = append(x.rules, last)
		case "place":
			x.places = append(x.places, last)
		case "secret-options":
			x.secretOptions = append(x.secretOptions, last)
		case "hosts", "words":
			x.hosts = append(x.hosts, last)
		default:
			x.strays = append(x.strays, last)
		}
	}
}

func (x *index) addProgram(e *entry) {
	x.programs = append(x.programs, e)
	for name := range strings.SplitSeq(e.heading, " ") {
		if prefix, ok := strings.CutSuffix(name, "*"); ok {
			x.families = append(x.families, family{prefix, e})
		} else {
			x.byName[name] = e
		}
	}
}

// Lookup returns what the packs know of a program, or nil. The name is a base name in lower case.
func Lookup(name string) *Program { return builtIn().lookup(name) }

func (x *index) lookup(name string) *Program {
	e := x.byName[name]
	if e == nil {
		longest := 0
		for _, f := range x.families {
			if len(f.prefix) > longest && strings.HasPrefix(name, f.prefix) {
				e, longest = f.entry, len(f.prefix)
			}
		}
		if e == nil {
			return nil
		}
	}
	p := e.program.Load()
	if p == nil {
		p = must(parseProgram(e))
		e.program.Store(p)
	}
	return p
}

// Programs returns every program's entry, in the order of the files.
func Programs() []*Program {
	var all []*Program
	for _, e := range builtIn().programs {
		all = append(all, must(parseProgram(e)))
	}
	return all
}

// Places yields the kind and text of each path pattern, in the order of the files.
func Places() iter.Seq2[string, string] { return listed(builtIn().places) }

var lists = sync.OnceValue(func() map[string][]string {
	byName := map[string][]string{}
	for name, glob := range listed(builtIn().hosts) {
		byName[name] = append(byName[name], glob)
	}
	return byName
})

// Globs returns the patterns of a "hosts" or "words" entry. The caller must not change them.
func Globs(list string) []string { return lists()[list] }

// Listed reports whether text matches a pattern of a "words" entry.
func Listed(list, text string) bool { return anyGlob(Globs(list), text) }

func listed(entries []*entry) iter.Seq2[string, string] {
	return func(yield func(kind, pattern string) bool) {
		for _, e := range entries {
			for _, line := range e.lines() {
				for pattern := range strings.FieldsSeq(line) {
					if !yield(e.heading, pattern) {
						return
					}
				}
			}
		}
	}
}
