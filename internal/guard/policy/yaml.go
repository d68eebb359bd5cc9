package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sentinel/sentinel/internal/verdict"
)

// A list is written as a sequence, or as its one item.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error { return oneOrMany(node, (*[]string)(l)) }

func oneOrMany[T any](node *yaml.Node, items *[]T) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode(items)
	}
	*items = make([]T, 1)
	return node.Decode(&(*items)[0])
}

// A placed is a text with its line.
type placed struct {
	text string
	line int
}

func (p *placed) UnmarshalYAML(node *yaml.Node) error {
	p.line = node.Line
	return node.Decode(&p.text)
}

// decode reads a policy's one document, and gives its tree too, for the lines.
func decode(name string, data []byte, doc *document, tree *yaml.Node) error {
	if err := yaml.Unmarshal(data, tree); err != nil {
		return yamlError(name, err)
	}
	if bytes.IndexByte(data, '!') >= 0 {
		if line := tagIn(tree, strings.Split(string(data), "\n")); line > 0 {
			return fmt.Errorf("%s:%d: YAML drops a leading !: put the value in single quotes", name, line)
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(doc); err != nil && !errors.Is(err, io.EOF) {
		return yamlError(name, err)
	}
	var more yaml.Node
	if err := decoder.Decode(&more); err == nil && more.Content[0].Tag != "!!null" {
		return fmt.Errorf("%s:%d: a second document starts here: a policy is one", name, more.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return yamlError(name, err)
	}
	return nil
}

// tagIn returns the line of the first value that starts with a bare !, or 0. YAML takes that for a
// tag. Of a ! that stands alone it keeps no trace, so a condition is looked up in the text.
func tagIn(node *yaml.Node, lines []string) int {
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		return node.Line
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "when" && child.Line <= len(lines) {
			if line := []rune(lines[child.Line-1]); child.Column <= len(line) && line[child.Column-1] == '!' {
				return child.Line
			}
		}
		if line := tagIn(child, lines); line > 0 {
			return line
		}
	}
	return 0
}

// yamlError rewrites the decoder's messages as "name:line: what".
func yamlError(name string, err error) error {
	messages := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = typeErr.Errors
	}
	var errs []error
	for _, message := range messages {
		message = explain(message)
		rest, ok := strings.CutPrefix(message, "line ")
		if !ok {
			rest = "1: " + message
		}
		errs = append(errs, fmt.Errorf("%s:%s", name, rest))
	}
	return errors.Join(errs...)
}

// explain adds the fix to the decoder's messages for the usual mistakes.
func explain(message string) string {
	if field, owner, ok := strings.Cut(message, " not found in type "); ok {
		keys := map[string][]string{
			"policy.document": keysOf[document](), "policy.ruleSpec": keysOf[ruleSpec](), "policy.match": keysOf[match](), "policy.Pattern": keysOf[Pattern](),
			"policy.examples": keysOf[examples](), "policy.toolSpec": keysOf[toolSpec](), "verdict.Thresholds": keysOf[verdict.Thresholds](),
		}
		return strings.Replace(field, "field", "unknown key", 1) + ": use " + strings.Join(keys[owner], ", ")
	}
	line, _, _ := strings.Cut(message, ":")
	switch {
	case strings.Contains(message, "alphabetic or numeric character"), strings.Contains(message, "unknown anchor"):
		return message + ": put a value that starts with * or & in quotes"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		return message + ": indent with spaces, not tabs, and put a value that starts with @ or % in quotes"
	case strings.Contains(message, "did not find expected"), strings.Contains(message, "mapping values are not allowed"):
		return message + ": check the indentation, and put a condition in single quotes"
	case strings.Contains(message, "!!str") && (strings.HasSuffix(message, "into int") || strings.HasSuffix(message, "into float64")):
		return line + ": a number is expected here, without quotes"
	case strings.HasSuffix(message, "policy.match"):
		return line + `: conditions are expected here, such as {host: wiki.example} or {when: 'args.amount > 500'}`
	case strings.HasSuffix(message, "policy.toolSpec"):
		return line + `: declare each tool as "NAME: {lookup: true}", with keys among ` + strings.Join(keysOf[toolSpec](), ", ")
	}
	return message
}

// keysOf returns the keys of a part of a document.
func keysOf[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}
