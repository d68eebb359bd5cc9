package value

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// A node is one JSON value among the arguments. The nodes of a list or an object follow it.
type node struct {
	key   string
	kind  nodeKind
	field int32 // of a scalar
	size  int32 // how many nodes it spans, itself included
}

type nodeKind uint8

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	objectNode
	embeddedNode // a struct whose members count as those of the object around it
	cycleNode    // a value inside itself
)

var loneString = []node{{kind: scalarNode, size: 1}}

// open starts a node, and returns what close takes.
func (w *walker) open(at Field, kind nodeKind) int {
	if !w.arguments {
		return -1
	}
	w.nodes = append(w.nodes, node{key: at.Name, kind: kind, field: int32(len(w.Fields))})
	return len(w.nodes) - 1
}

func (w *walker) close(opened int) {
	if opened >= 0 {
		w.nodes[opened].size = int32(len(w.nodes) - opened)
	}
}

// children yields the nodes directly inside a list or an object.
func (f Flat) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := parent + 1; at < parent+int(f.nodes[parent].size); {
			if f.nodes[at].kind == embeddedNode {
				at++
			} else if yield(at) {
				at += int(f.nodes[at].size)
			} else {
				return
			}
		}
	}
}

// Hash identifies a tool and its exact arguments. Only the order of an object's keys does not count.
func (f Flat) Hash(tool string) string {
	b := appendText(make([]byte, 0, 512), tool)
	if len(f.nodes) > 0 {
		b = f.appendNode(b, 0)
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

func (f Flat) appendNode(b []byte, at int) []byte {
	n := f.nodes[at]
	b = append(b, byte(n.kind))
	if n.kind == scalarNode {
		field, quoting := f.Fields[n.field], byte('"')
		if field.Literal {
			quoting = 0
		}
		return appendText(append(b, quoting), field.Text)
	}
	children := slices.AppendSeq(make([]int, 0, 8), f.children(at))
	if n.kind == objectNode {
		// Keys that a decoder may take for the same keep their order, since the last one wins.
		slices.SortStableFunc(children, func(i, j int) int { return strings.Compare(folded(f.nodes[i].key), folded(f.nodes[j].key)) })
	}
	b = binary.AppendUvarint(b, uint64(len(children)))
	for _, child := range children {
		if n.kind == objectNode {
			b = appendText(b, f.nodes[child].key)
		}
		b = f.appendNode(b, child)
	}
	return b
}

func folded(key string) string { return strings.ToLower(strings.ReplaceAll(key, "ſ", "s")) }

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func isNumber(text string) bool {
	return text != "" && strings.Trim(text, "+-.0123456789eE") == "" && json.Valid([]byte(text))
}
