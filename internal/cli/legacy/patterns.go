package legacy

import (
	"bytes"
	"errors"
	"fmt"

	"gopkg.in/yaml.v3"

	"github.com/sentinel/sentinel/rules"
)

// A PatternEdit is the body of sentinel-mcp's POST /rules. What it leaves out stays as it is.
type PatternEdit struct {
	Block      []rules.Pattern `json:"block_patterns"`
	Allow      []rules.Pattern `json:"allow_patterns"`
	Confidence *float64        `json:"classifier_confidence_threshold"`
}

// Apply returns a policy's text with the edit made. Its other keys and its comments stay.
func (e PatternEdit) Apply(text []byte) ([]byte, error) {
	var doc yaml.Node
	err := yaml.Unmarshal(text, &doc)
	if err == nil && (doc.IsZero() || doc.Content[0].Tag == "!!null") {
		err = yaml.Unmarshal(append(text, "\nversion: 1\n"...), &doc) // so that comments have a key to stay with
	}
	if err != nil || doc.IsZero() || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the policy's file is not valid; mend it first")
	}
	root := doc.Content[0]
	err = errors.Join(setPatterns(root, "block_patterns", e.Block), setPatterns(root, "allow_patterns", e.Allow))
	if e.Confidence != nil {
		threshold := lookup(lookup(root, "classifier"), "confidence") // where both are set, this one counts
		if threshold == nil {
			threshold = entry(root, "classifier_confidence_threshold")
		}
		comment := threshold.LineComment
		err = errors.Join(err, threshold.Encode(*e.Confidence))
		threshold.LineComment = comment
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(err, encoder.Encode(&doc), encoder.Close())
	return out.Bytes(), err
}

// setPatterns replaces a list, unless patterns is nil. A pattern that stays keeps its node, and so its comments.
func setPatterns(root *yaml.Node, key string, patterns []rules.Pattern) error {
	if patterns == nil {
		return nil
	}
	node := entry(root, key)
	if node.Anchor != "" {
		return fmt.Errorf("%s has a YAML anchor, so changing it would change another key too; edit the file", key)
	}
	kept := map[rules.Pattern]*yaml.Node{}
	for _, item := range node.Content {
		var old rules.Pattern
		if item.Decode(&old) == nil {
			kept[old] = item
		}
	}
	items := make([]*yaml.Node, len(patterns))
	for i, pattern := range patterns {
		if items[i] = kept[pattern]; items[i] != nil {
			continue
		}
		items[i] = new(yaml.Node)
		if err := items[i].Encode(pattern); err != nil {
			return err
		}
	}
	node.Kind, node.Tag, node.Value, node.Style, node.Content = yaml.SequenceNode, "!!seq", "", 0, items
	return nil
}

// lookup returns the value of a key, or nil. mapping may be nil.
func lookup(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// entry is lookup that adds a key which is missing.
func entry(mapping *yaml.Node, key string) *yaml.Node {
	if lookup(mapping, key) == nil {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, new(yaml.Node))
	}
	return lookup(mapping, key)
}
