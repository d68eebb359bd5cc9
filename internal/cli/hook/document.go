package hook

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A document is a settings file that can be edited without touching the rest of its text.
type document struct {
	value           hujson.Value
	root            *hujson.Object
	bom             []byte
	newline, indent string
}

func parseDocument(data []byte) (*document, error) {
	const maxContainers = 20_000 // the parser recurses
	text := bytes.TrimPrefix(data, []byte("\uFEFF"))
	doc := &document{bom: data[:len(data)-len(text)], newline: "\n", indent: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		doc.newline = "\r\n"
	}
	if blank(text) {
		text = []byte("{}" + doc.newline)
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxContainers {
		return nil, fmt.Errorf("it is over the limit of %d lists and objects", maxContainers)
	}
	var err error
	if doc.value, err = hujson.Parse(text); err != nil {
		return nil, fmt.Errorf("it is not valid JSON in UTF-8: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var ok bool
	if doc.root, ok = doc.value.Value.(*hujson.Object); !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(doc.root.Members) > 0 {
		before := doc.root.Members[0].Name.BeforeExtra
		if at := bytes.LastIndexByte(before, '\n'); at >= 0 && at+1 < len(before) && blank(before[at:]) {
			doc.indent = string(before[at+1:])
		}
	}
	return doc, nil
}

func (d *document) bytes() []byte { return slices.Concat(d.bom, d.value.Pack()) }

func blank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// member returns nil unless v is an object with that member. Of two with one name, hosts read the last.
func member(v hujson.ValueTrimmed, name string) hujson.ValueTrimmed {
	if o, ok := v.(*hujson.Object); ok {
		for _, m := range slices.Backward(o.Members) {
			if m.Name.Value.(hujson.Literal).String() == name {
				return m.Value.Value
			}
		}
	}
	return nil
}

// literal returns the empty string's literal where v has no such member.
func literal(v hujson.ValueTrimmed, name string) hujson.Literal {
	if l, ok := member(v, name).(hujson.Literal); ok {
		return l
	}
	return hujson.String("")
}

// ensure returns an object's member, which it adds with the value empty if need be. depth counts the containers around o.
func (d *document) ensure(o *hujson.Object, depth int, name string, empty any) hujson.ValueTrimmed {
	if member(o, name) == nil {
		d.addMember(o, depth, name, empty)
	}
	return member(o, name)
}

func (d *document) addMember(o *hujson.Object, depth int, name string, v any) {
	m := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: d.render(v, depth+1)}
	m.Name.BeforeExtra, m.Value.BeforeExtra = d.makeRoom(&o.AfterExtra, depth), hujson.Extra(" ")
	o.Members = append(o.Members, m)
}

func (d *document) addElement(a *hujson.Array, depth int, v any) {
	element := d.render(v, depth+1)
	element.BeforeExtra = d.makeRoom(&a.AfterExtra, depth)
	a.Elements = append(a.Elements, element)
}

// makeRoom returns what goes before a container's new last item: the comments that ended the container, and a new line.
func (d *document) makeRoom(end *hujson.Extra, depth int) hujson.Extra {
	comments := bytes.TrimRight(*end, " \t\r\n")
	line := d.newline + strings.Repeat(d.indent, depth)
	if *end = (*end)[len(comments):]; !bytes.Contains(*end, []byte("\n")) {
		*end = hujson.Extra(line)
	}
	return slices.Concat(comments, []byte(line+d.indent))
}

func (d *document) render(v any, depth int) hujson.Value {
	text := encodeIndented(v, strings.Repeat(d.indent, depth), d.indent)
	rendered, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(d.newline))) // it was just encoded
	return rendered
}

func removeMembers(o *hujson.Object, unwanted func(hujson.ObjectMember) bool) {
	o.Members = remove(o.Members, &o.AfterExtra, unwanted, func(m *hujson.ObjectMember) *hujson.Extra { return &m.Name.BeforeExtra })
}

func removeElements(a *hujson.Array, unwanted func(hujson.Value) bool) {
	a.Elements = remove(a.Elements, &a.AfterExtra, unwanted, func(v *hujson.Value) *hujson.Extra { return &v.BeforeExtra })
}

// remove deletes a container's unwanted items, and hands the comments before each to what follows it.
func remove[T any](items []T, end *hujson.Extra, unwanted func(T) bool, before func(*T) *hujson.Extra) []T {
	for i := len(items) - 1; i >= 0; i-- {
		if !unwanted(items[i]) {
			continue
		}
		next := end
		if i+1 < len(items) {
			next = before(&items[i+1])
		}
		if comments := *before(&items[i]); !blank(comments) {
			if bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
				comments = bytes.TrimRight(comments, " \t\r\n")
			}
			*next = slices.Concat(comments, *next)
		}
		items = slices.Delete(items, i, i+1)
	}
	return items
}
