package layers

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Path is the keys that lead to a field.
type Path []string

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// String returns the keys joined by dots, each quoted if it has to be. It is
// safe to print.
func (p Path) String() string {
	keys := slices.Clone(p)
	for i, key := range keys {
		if !bareKey.MatchString(key) {
			keys[i] = strconv.Quote(key)
		}
	}
	return strings.Join(keys, ".")
}

// A node is a table, or else a value. A layer's nodes never change, and a view
// has its own.
type node struct {
	table map[string]*node
	value json.RawMessage

	origin // in a view
}

// An origin is the last file to touch a node, and its place in the order.
type origin struct {
	from *Layer
	file *file
	rank int
}

// removes reports whether a layer's node takes a field away.
func (n *node) removes() bool { return string(n.value) == "null" }

// merge applies a layer's table to a view's.
func (n *node) merge(patch *node, by origin) {
	n.origin = by
	for key, p := range patch.table {
		switch {
		case p.removes():
			delete(n.table, key)
		case p.table == nil:
			n.table[key] = &node{value: p.value, origin: by}
		default:
			if n.table[key] == nil || n.table[key].table == nil {
				n.table[key] = &node{table: map[string]*node{}}
			}
			n.table[key].merge(p, by)
		}
	}
}

// at returns the node at path, or nil.
func (n *node) at(path Path) *node {
	for _, key := range path {
		if n = n.table[key]; n == nil {
			return nil
		}
	}
	return n
}

// isField reports whether n is a value, or a table with nothing in it.
func (n *node) isField() bool { return len(n.table) == 0 }

// walk yields each field beneath n, in the order of their paths.
func (n *node) walk(path Path, yield func(Path, *node) bool) bool {
	for _, key := range sortedKeys(n.table) {
		child, path := n.table[key], append(path, key)
		if child.isField() && !yield(slices.Clone(path), child) || !child.walk(path, yield) {
			return false
		}
	}
	return true
}

// appendJSON writes later layers' keys last. Package json matches a struct's
// fields in any letter case and keeps the last, so otherwise a low band could
// override a high one by spelling a key differently.
func (n *node) appendJSON(b []byte) []byte {
	if n.table == nil {
		return append(b, n.value...)
	}
	keys := sortedKeys(n.table)
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(n.table[a].rank, n.table[b].rank) })
	b = append(b, '{')
	for i, key := range keys {
		if i > 0 {
			b = append(b, ',')
		}
		quoted, _ := json.Marshal(key) // a string always encodes
		b = n.table[key].appendJSON(append(append(b, quoted...), ':'))
	}
	return append(b, '}')
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
