// Package value reads a tool's arguments and results, of any Go type, as a flat list of texts.
package value

import "strconv"

// A Field is one string, number or boolean inside a value.
type Field struct {
	// Name is the nearest map key or struct field, under its JSON name. It is empty for a bare value.
	Name string
	Text string
	// Tag is the struct field's `sentinel` tag, which overrides the role of an argument.
	Tag string
	// In is the place of the struct or map that holds the field, and nil at the top.
	In *Field
	// Object numbers the struct or map that holds the field, so that siblings can be read together.
	Object int32
	// Index is an item's position in its list.
	Index int32
	// Item is set on the elements of a list, which follow each other under one name.
	Item bool
	// Literal is set where Text spells a number or a boolean.
	Literal bool
}

// Path leads from the top of the value to the field, as in "mails[2].sender".
func (f Field) Path() string {
	path := f.Name
	if f.In != nil {
		path = f.In.Path() + "." + path
	}
	if f.Item {
		path += "[" + strconv.Itoa(int(f.Index)) + "]"
	}
	return path
}

// holder returns the In of the members of an object that stands at f.
func (f Field) holder() *Field {
	if f.Name == "" && f.In == nil && !f.Item {
		return nil
	}
	return new(f)
}
