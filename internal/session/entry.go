package session

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/secrets"
)

// A stored entry is its version, and then facts: each a kind and its values. A number is a
// uvarint, a hash is eight bytes, and a text or a list stands behind its length. A hook reads
// the journal on each call, so it is not JSON.
const entryVersion = 2

// The kinds of facts, with their values. Add to the list; never change it.
const (
	factSummary     = iota + 1 // provenance's summary, then each recent step and how long it has recurred
	factStarted                // nanoseconds since 1970
	factAgent                  // name
	factWorkspace              // folder
	factAttribute              // name, value
	factMessage                // fingerprint, once, text
	factProvenance             // a note
	factCredentials            // a digest
	factMarks                  // hashes of paths
	factScript                 // hash of the path, appends, text
	factSet                    // which set, hashes
	factStep                   // call, result, waits
	factCount                  // of what, name, how many
	factTokens                 // how many
	factApproved
	factForgot
	factReset
)

func (e *entry) encode() ([]byte, error) {
	w := append(make(writer, 0, 256), entryVersion)
	if s := e.summary; s != nil {
		data, err := s.provenance.MarshalBinary()
		if err != nil {
			return nil, err
		}
		w.number(factSummary).bytes(data)
		for i, step := range s.loops.Recent {
			w.step(step).number(uint64(s.loops.Echoes[i]))
		}
	}
	if !e.started.IsZero() {
		w.number(factStarted).number(uint64(e.started.UnixNano()))
	}
	if e.settings.Agent != "" {
		w.number(factAgent).text(e.settings.Agent)
	}
	if e.settings.Workspace != "" {
		w.number(factWorkspace).text(e.settings.Workspace)
	}
	for _, name := range sortedKeys(e.settings.Attributes) {
		w.number(factAttribute).text(name).text(e.settings.Attributes[name])
	}
	if m := e.message; m != nil {
		w.number(factMessage).hash(m.fingerprint).flag(m.once).text(m.text)
	}
	if !e.note.Empty() {
		data, err := e.note.MarshalBinary()
		if err != nil {
			return nil, err
		}
		w.number(factProvenance).bytes(data)
	}
	if len(e.credentials) > 0 {
		w.number(factCredentials).bytes(e.credentials)
	}
	if len(e.marks) > 0 {
		writeHashes(w.number(factMarks), e.marks)
	}
	for kind, hashes := range e.sets {
		if len(hashes) > 0 {
			writeHashes(w.number(factSet).number(uint64(kind)), hashes)
		}
	}
	for _, s := range e.scripts {
		w.number(factScript).hash(uint64(s.path)).flag(s.appends).text(s.text)
	}
	if e.step != (guard.Step{}) {
		w.number(factStep).step(e.step)
	}
	for _, c := range e.counts {
		w.number(factCount).number(uint64(c.of)).text(c.name).number(uint64(c.n))
	}
	if e.tokens != 0 {
		w.number(factTokens).number(uint64(e.tokens))
	}
	for i, set := range [...]bool{e.approved, e.forgot, e.reset} {
		if set {
			w.number(factApproved + uint64(i))
		}
	}
	return w, nil
}

// decode reads an entry of any version. The entry may share data.
func decode(data []byte) (e entry, err error) {
	if len(data) == 0 || data[0] == 0 || data[0] > entryVersion {
		return e, errUnknownFormat
	}
	r := reader{rest: data[1:]}
	if data[0] == 1 {
		err = e.readVersion1(&r)
	}
	for len(r.rest) > 0 && err == nil {
		err = e.readFact(&r)
	}
	switch {
	case r.short:
		return entry{}, errors.New("it is cut short")
	case err == nil && len(e.credentials) > 0:
		err = new(secrets.Held).Add(e.credentials)
	}
	return e, err
}

var errUnknownFormat = errors.New("its format is not known; it may come from a newer Sentinel")

func (e *entry) readFact(r *reader) error {
	switch kind := r.number(); kind {
	case factSummary:
		e.summary = new(summary)
		data, loops := r.bytes(), &e.summary.loops
		for i := range loops.Recent {
			loops.Recent[i], loops.Echoes[i] = r.step(), r.count()
		}
		return e.summary.provenance.UnmarshalBinary(data)
	case factStarted:
		e.started = time.Unix(0, int64(r.number()))
	case factAgent:
		e.settings.Agent = r.text()
	case factWorkspace:
		e.settings.Workspace = r.text()
	case factAttribute:
		if e.settings.Attributes == nil {
			e.settings.Attributes = map[string]string{}
		}
		name := r.text()
		e.settings.Attributes[name] = r.text()
	case factMessage:
		e.message = &message{fingerprint: r.hash(), once: r.flag(), text: r.text()}
	case factProvenance:
		return e.note.UnmarshalBinary(r.bytes())
	case factCredentials:
		e.credentials = r.bytes()
	case factMarks:
		e.marks = readHashes[mark](r)
	case factSet:
		which := r.number()
		if which >= uint64(setCount) {
			return errUnknownFormat
		}
		e.sets[which] = readHashes[uint64](r)
	case factScript:
		e.scripts = append(e.scripts, script{path: mark(r.hash()) &^ markBits, appends: r.flag(), text: r.text()})
	case factStep:
		e.step = r.step()
	case factCount:
		e.counts = append(e.counts, count{counted(r.number()), r.text(), r.count()})
	case factTokens:
		e.tokens = int64(r.number())
	case factApproved:
		e.approved = true
	case factForgot:
		e.forgot = true
	case factReset:
		e.reset = true
	default:
		return fmt.Errorf("fact %d: %w", kind, errUnknownFormat)
	}
	return nil
}

type writer []byte

func (w *writer) number(n uint64) *writer   { *w = binary.AppendUvarint(*w, n); return w }
func (w *writer) hash(h uint64) *writer     { *w = binary.LittleEndian.AppendUint64(*w, h); return w }
func (w *writer) bytes(b []byte)            { *w = append(*w.number(uint64(len(b))), b...) }
func (w *writer) text(s string) *writer     { *w = append(*w.number(uint64(len(s))), s...); return w }
func (w *writer) step(s guard.Step) *writer { return w.number(s.Call).number(s.Result).flag(s.Waits) }

func (w *writer) flag(set bool) *writer {
	if set {
		return w.number(1)
	}
	return w.number(0)
}

func writeHashes[H ~uint64](w *writer, hashes []H) {
	w.number(uint64(8 * len(hashes)))
	for _, h := range hashes {
		w.hash(uint64(h))
	}
}

// A reader gives zeros once its data has ended too soon.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) number() uint64 {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.rest, r.short = nil, true
		return 0
	}
	r.rest = r.rest[width:]
	return n
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.rest, r.short = nil, true
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) hash() uint64 {
	if b := r.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (r *reader) count() int    { return int(min(r.number(), math.MaxInt32)) }
func (r *reader) flag() bool    { return r.number() == 1 }
func (r *reader) bytes() []byte { return r.take(r.number()) }
func (r *reader) text() string  { return string(r.bytes()) }
func (r *reader) step() guard.Step {
	return guard.Step{Call: r.number(), Result: r.number(), Waits: r.flag()}
}

func readHashes[H ~uint64](r *reader) []H {
	data := r.bytes()
	hashes := make([]H, len(data)/8)
	for i := range hashes {
		hashes[i] = H(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return hashes
}
