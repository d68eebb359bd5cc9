package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// The limits of one value.
const (
	MaxBytes  = 32 << 20
	MaxDepth  = 256
	MaxFields = 1 << 20

	// Numbers can't carry an order, so a result keeps only enough of them to trace ids.
	maxResultLiterals = 1 << 16
	// maxParts bounds the work on values that leave no field, such as empty lists and those numbers.
	maxParts = 2 * MaxFields
)

// The errors of a value that is past a limit.
var (
	ErrTooLarge = errors.New("over the limit of 32 MiB")
	ErrTooDeep  = fmt.Errorf("nested past the limit of %d levels", MaxDepth)
	ErrTooMany  = fmt.Errorf("over the limit of %d values", MaxFields)

	errTooManyParts = fmt.Errorf("over the limit of %d numbers, lists and objects", maxParts)
)

// A Flat is the content of a value.
type Flat struct {
	Fields []Field
	// Stream is set where the value holds a reader, a channel or an iterator.
	// Those are left unread, since reading would use them up.
	Stream bool

	nodes []node // only of arguments
}

// Arguments flattens a tool's arguments. Bare text that is a JSON object or list is read as one, which is
// how several frameworks pass arguments.
func Arguments(v any) (Flat, error) {
	switch raw := v.(type) {
	case json.RawMessage:
		var text string // OpenAI's tool calls hold their arguments as a string of JSON
		if len(raw) <= MaxBytes && bytes.HasPrefix(bytes.TrimSpace(raw), []byte(`"`)) && json.Unmarshal(raw, &text) == nil {
			v = jsonOrText(text)
		}
	case string:
		v = jsonOrText(raw)
	case *string:
		if raw != nil {
			v = jsonOrText(*raw)
		}
	case []byte:
		if len(raw) <= MaxBytes {
			v = jsonOrText(string(raw))
		}
	}
	return flatten(v, true)
}

// Text returns a text as a value, whatever it holds.
func Text(text string) Flat { return Flat{Fields: []Field{{Text: text}}, nodes: loneString} }

// Result flattens what a tool returned.
func Result(v any) (Flat, error) { return flatten(v, false) }

func flatten(v any, arguments bool) (flat Flat, err error) {
	if text, ok := v.(string); ok && len(text) <= MaxBytes {
		return Text(text), nil
	}
	defer func() {
		// A value's own MarshalJSON or Error method may panic. What it says may hold a secret.
		if r := recover(); r != nil {
			flat, err = Flat{}, fmt.Errorf("unreadable: a method of %T panicked", v)
		}
	}()
	w := walker{arguments: arguments}
	if arguments {
		w.nodes = make([]node, 0, 6)
	}
	w.any(v, Field{}, 0)
	if w.err != nil {
		return Flat{}, w.err
	}
	return w.Flat, nil
}

// A walker gathers fields until it is done or meets its first error.
type walker struct {
	Flat
	arguments bool

	err                   error
	size, parts, literals int
	objects               int32
	seen                  map[visit]struct{}
}

// part counts one value of any kind against the limits, and reports whether to go on.
func (w *walker) part(depth int) bool {
	if w.parts++; w.parts > maxParts && w.err == nil {
		w.err = errTooManyParts
	}
	return w.charge(0, depth)
}

// charge counts n bytes at some depth against the limits, and reports whether to go on.
func (w *walker) charge(n, depth int) bool {
	switch w.size += n; {
	case w.err != nil:
	case w.size > MaxBytes:
		w.err = ErrTooLarge
	case depth > MaxDepth:
		w.err = ErrTooDeep
	case len(w.Fields) > MaxFields:
		w.err = ErrTooMany
	}
	return w.err == nil
}

func (w *walker) text(at Field, text string) {
	w.close(w.open(at, scalarNode))
	w.field(at, text)
}

func (w *walker) null(at Field) { w.close(w.open(at, nullNode)) }

func (w *walker) field(at Field, text string) {
	if w.charge(max(len(text), 1), 0) {
		at.Text = text
		w.Fields = append(w.Fields, at)
	}
}

func (w *walker) literal(at Field, text string) {
	if w.literals++; w.literals > maxResultLiterals && !w.arguments {
		w.charge(len(text), 0)
		return
	}
	at.Literal = true
	w.text(at, text)
}

// object returns the place that the members of an object at a place share.
func (w *walker) object(at Field) Field {
	w.objects++
	return Field{Object: w.objects, In: at.holder()}
}

// member returns the place of a map's entry. A key that could hold a sentence, an
// address or a credential is also a field itself.
func (w *walker) member(key string, object Field) Field {
	if len(key) > 32 || strings.ContainsFunc(key, outsideName) {
		w.field(object, key)
	} else {
		w.charge(len(key), 0)
	}
	object.Name = key
	return object
}

func outsideName(r rune) bool {
	return r <= ' ' || r > '~' || r == '@' || r == '/' || r == '%' || r == '\\' || r == '&'
}

// any takes the types that decoded JSON is made of without reflection.
func (w *walker) any(v any, at Field, depth int) {
	switch v := v.(type) {
	case nil:
		w.part(depth)
		w.null(at)
	case string:
		w.text(at, v)
	case float64:
		w.literal(at, strconv.FormatFloat(v, 'f', -1, 64))
	case maybeJSON:
		w.maybeJSON(string(v))
	case map[string]any:
		if !w.part(depth) || !w.enter(reflect.ValueOf(v), at, depth) {
			return
		}
		defer w.leave(reflect.ValueOf(v), at, depth)
		defer w.close(w.open(at, objectNode))
		object := w.object(at)
		keys := slices.AppendSeq(make([]string, 0, len(v)), maps.Keys(v))
		slices.Sort(keys)
		w.Fields = slices.Grow(w.Fields, min(len(keys), 16))
		for _, key := range keys {
			w.any(v[key], w.member(key, object), depth+1)
		}
	default:
		w.reflected(v, at, depth)
	}
}
