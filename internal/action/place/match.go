package place

import (
	"slices"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/pack"
)

// An anchor is where a pattern starts.
type anchor uint8

const (
	anywhere anchor = iota
	atRoot
	atHome
)

// A pattern gives the paths that it covers an area or a kind.
type pattern struct {
	first, rest string // its names, split after the first
	anchor      anchor
	exact       bool // it does not cover what is below it
	isArea      bool
	area        Area
	kind        Kind
	order       int
	needs       characters // those that a name must have to match first
}

// A table holds the patterns, sorted into buckets by one character of their first name, so that
// a name is compared with only a few of them.
type table struct {
	all []pattern
	// byInitial is keyed by the first character after any dot, and byFinal, for patterns that
	// start with a star, by the last character.
	byInitial, byFinal [32][]candidate
}

// A candidate repeats what its pattern needs, so that most are ruled out without a look at them.
type candidate struct {
	needs characters
	*pattern
}

// characters has a bit for each ASCII character, whatever its case. Some share one.
type characters uint64

const wildcards characters = 1<<('*'&31) | 1<<('?'&31) | 1<<('$'&31) | 1<<('['&31|32)

func charactersOf(name string) (set characters) {
	for _, c := range []byte(name) {
		set |= 1 << (c&31 | c&64>>1)
	}
	return set
}

func initial(name string) byte {
	if len(name) > 1 && name[0] == '.' {
		return name[1] & 31
	}
	return name[0] & 31
}

var patterns = sync.OnceValue(func() *table {
	t := &table{all: make([]pattern, 0, 768)}
	for name, text := range pack.Places() {
		p := pattern{order: len(t.all)}
		if i := slices.Index(areaNames[:], name); i >= 0 {
			p.isArea, p.area = true, Area(i)
		} else if i = slices.Index(kindNames[:], name); i >= 0 {
			p.kind = Kind(i)
		} else {
			panic("the packs name an unknown place: " + name)
		}
		text, p.exact = strings.CutSuffix(text, "$")
		if rest, ok := strings.CutPrefix(text, "~/"); ok {
			text, p.anchor = rest, atHome
		} else if rest, ok = strings.CutPrefix(text, "/"); ok {
			text, p.anchor = rest, atRoot
		}
		p.first, p.rest, _ = strings.Cut(text, "/")
		p.needs = charactersOf(p.first) &^ wildcards
		t.all = append(t.all, p)
	}
	for i := range t.all {
		p := &t.all[i]
		bucket := &t.byInitial[initial(p.first)]
		if p.first[0] == '*' {
			bucket = &t.byFinal[p.first[len(p.first)-1]&31]
		}
		*bucket = append(*bucket, candidate{p.needs, p})
	}
	return t
})

// A search finds the patterns that reach deepest into one path.
type search struct {
	name string
	// root and home are the offsets at which the names below those folders start, or -1.
	root, home int
	// workspace is the length of the workspace's path, if the path lies in it.
	workspace int

	area, kind       *pattern
	areaEnd, kindEnd int
	// buildEnd is where the first name ends that marks build output anywhere.
	buildEnd int
}

func (m *Map) match(name string) (Area, Kind) {
	s := search{name: name, root: rootOffset(name)}
	s.home = m.homeOffset(name, s.root)
	if s.root >= len(name) || s.home >= len(name) {
		return Outside, Root
	}
	start := max(s.root, 0)
	if within(name, m.Workspace) {
		s.workspace = len(m.Workspace)
	}
	t := patterns()
	for start < len(name) {
		part, _, _ := strings.Cut(name[start:], "/")
		switch has := charactersOf(part); {
		case part == "":
		case has&wildcards != 0 && hasWildcard(part):
			anyStart := hasWildcard(part[:1]) && !startsUnknown(part)
			for i := range t.all {
				if p := &t.all[i]; p.needs&^has == 0 || anyStart || p.first[0]|0x20 == part[0]|0x20 {
					s.try(p, start, part)
				}
			}
		default:
			for _, p := range t.byInitial[initial(part)] {
				if p.needs&^has == 0 && (p.anchor == anywhere && start+len(part) >= s.workspace || start == s.root || start == s.home) {
					s.try(p.pattern, start, part)
				}
			}
			for _, p := range t.byFinal[part[len(part)-1]&31] {
				if p.needs&^has == 0 {
					s.try(p.pattern, start, part)
				}
			}
		}
		start += len(part) + 1
	}
	return s.result()
}

// try matches a pattern against the path from the name part, which is at the offset start.
func (s *search) try(p *pattern, start int, part string) {
	if p.anchor == atRoot && start != s.root || p.anchor == atHome && start != s.home {
		return
	}
	end := start + len(part)
	if !p.matches(p.first, part, end == len(s.name)) {
		return
	}
	for rest := p.rest; rest != ""; {
		if end == len(s.name) {
			return
		}
		var want string
		want, rest, _ = strings.Cut(rest, "/")
		part, _, _ = strings.Cut(s.name[end+1:], "/")
		if end += 1 + len(part); !p.matches(want, part, end == len(s.name)) {
			return
		}
	}
	switch {
	case p.exact && end < len(s.name), end <= s.workspace:
		// Wherever the workspace itself lies, what is in it is its own.
	case p.isArea && p.anchor == anywhere:
		if s.buildEnd == 0 {
			s.buildEnd = end
		}
	case p.isArea:
		if end > s.areaEnd || end == s.areaEnd && p.order < s.area.order {
			s.area, s.areaEnd = p, end
		}
	case (p.kind == Source || p.kind == Code) && s.kind != nil:
		// An everyday name says less than the folder that it is in.
	case end > s.kindEnd || end == s.kindEnd && p.order < s.kind.order:
		s.kind, s.kindEnd = p, end
	}
}

// matches reports whether one name of a path fits one name of a pattern. Where the path's name
// is itself a glob, it fits if it could expand to something worth protecting.
func (p *pattern) matches(want, part string, last bool) bool {
	if pack.Glob(want, part) {
		return true
	}
	if p.isArea && p.area != System || !p.isArea && p.kind <= Null || p.kind == Source || p.kind == Instructions || !hasWildcard(part) {
		return false
	}
	switch {
	case p.anchor == anywhere && p.rest == "":
		return couldBe(part, want, 3)
	case p.anchor == anywhere || last:
		return couldBe(part, want, 1)
	}
	return couldBe(part, want, 0)
}

// Wildcards counts the parts of a path that stand for other text.
func Wildcards(name string) (n int) {
	for i := range len(name) {
		if c := name[i]; c == '*' || c == '?' || c == '[' || c == '$' {
			n++
		}
	}
	return n
}

func hasWildcard(name string) bool { return Wildcards(name) > 0 }

// startsUnknown reports whether a glob starts with a ${NAME}.
func startsUnknown(glob string) bool {
	return glob[0] == '$' && strings.Contains(glob[:min(64, len(glob))], "}")
}

// couldBe reports whether a glob could expand to name. It must spell out some characters before
// its first star, since a glob such as *.json is no sign of any one file. An unknown part, spelt
// ${NAME}, counts as a star.
func couldBe(glob, name string, spelt int) bool {
	if glob == "" || name == "" || glob[0] == '*' && spelt > 0 || glob[0]|0x20 != name[0]|0x20 && !hasWildcard(glob[:1]) {
		return false
	}
	var plain strings.Builder
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '[' && strings.Contains(glob[i:min(i+32, len(glob))], "]"):
			i += strings.IndexByte(glob[i:], ']')
			plain.WriteByte('?')
		case startsUnknown(glob[i:]):
			if plain.Len() == 0 {
				return false
			}
			i += strings.IndexByte(glob[i:], '}')
			plain.WriteByte('*')
		case c == '*' && plain.Len() < spelt:
			return false
		default:
			plain.WriteByte(c)
		}
	}
	return pack.Glob(plain.String(), strings.TrimSuffix(name, "*"))
}

func (s *search) result() (Area, Kind) {
	area, kind := Outside, Plain
	if s.kind != nil {
		kind = s.kind.kind
	}
	switch {
	case s.workspace > 0:
		area = Workspace
	case s.area != nil:
		area = s.area.area
	}
	if area == Temporary && s.home >= 0 && (kind == Profile || kind == Startup || kind == Credential) {
		return Outside, kind // a home in a temporary folder, as containers have, is still in use
	}
	// A folder called "build" or "tmp" is not disposable inside a system or protected folder.
	inPlain := kind == Plain || kind == Source || kind == Code || kind == Instructions || s.kindEnd > s.buildEnd
	if s.buildEnd > 0 && inPlain && (area == Workspace || area == Outside) {
		area = Build
	}
	return area, kind
}

// rootOffset returns where the first name below the root starts, or -1 if the path starts with
// something unknown. It looks through the other ways to spell the root.
func rootOffset(name string) int {
	switch {
	case HasDrive(name):
		return 3
	case name == "" || name[0] != '/':
		return -1
	}
	for _, alias := range [...]string{"/private", "/proc/*/root", "/mnt/?", "/cygdrive/?", "/c", "/System/Volumes/Data"} {
		if len(name) > 1 && name[1]|0x20 == alias[1]|0x20 {
			if end := prefixEnd(name, 0, alias); end > 0 {
				return end + 1
			}
		}
	}
	return 1
}

// homeOffset returns where the first name below a home folder starts, or -1.
func (m *Map) homeOffset(name string, root int) int {
	if m.Home != "/" && within(name, m.Home) {
		return len(m.Home) + 1
	}
	if root < 0 || root >= len(name) {
		return -1
	}
	for _, home := range [...]string{"/home/*", "/users/*", "/root", "/var/root"} {
		if name[root]|0x20 == home[1] {
			if end := prefixEnd(name, root-1, home); end > 0 {
				return end + 1
			}
		}
	}
	return -1
}

// prefixEnd matches the names of an absolute glob against those that follow the slash at an
// offset. It returns where they end, or 0.
func prefixEnd(name string, at int, glob string) int {
	for want := range strings.SplitSeq(glob[1:], "/") {
		if at == len(name) {
			return 0
		}
		part, _, _ := strings.Cut(name[at+1:], "/")
		if !pack.Glob(want, part) {
			return 0
		}
		at += 1 + len(part)
	}
	return at
}
