// Package value reads a tool's arguments and results, of any Go type, as a flat list of texts.
package value

// A Field is one string, number or boolean inside a value.
type Field struct {
	// Name is the nearest map key or struct field, under its JSON name. It is empty for a bare value.
	Name string
	Text string
	// Tag is the struct field's `sentinel` tag, which overrides the role of an argument.
	Tag string
	// Object numbers the struct or map that holds the field, so that siblings can be read together.
	Object int32
	// Item is set on the elements of a list, which follow each other under one name.
	Item bool
	// Literal is set where Text spells a number or a boolean.
	Literal bool
}
