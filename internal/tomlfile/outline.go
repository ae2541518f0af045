package tomlfile

import (
	"bytes"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"
)

// An outline says where in a file the key of a value is written, and those within it.
type outline struct {
	written []unstable.Range
	keys    map[string]*outline // of a table
	items   []*outline          // of an array
}

// outlineOf takes TOML that is well-formed.
func outlineOf(text []byte) *outline {
	var p unstable.Parser
	p.Reset(text)
	root := &outline{}
	for table := root; p.NextExpression(); {
		switch e := p.Expression(); e.Kind {
		case unstable.Table:
			table = root.follow(e.Key())
		case unstable.ArrayTable:
			array := root.follow(e.Key())
			table = &outline{written: []unstable.Range{array.written[len(array.written)-1]}}
			array.items = append(array.items, table)
		case unstable.KeyValue:
			table.follow(e.Key()).add(e.Value())
		}
	}
	return root
}

// follow returns the outline at a dotted key, and notes where each part of that is written.
func (o *outline) follow(parts unstable.Iterator) *outline {
	for parts.Next() {
		if len(o.items) > 0 { // a header goes on from the latest table of an array
			o = o.items[len(o.items)-1]
		}
		key := string(parts.Node().Data)
		if o.keys == nil {
			o.keys = map[string]*outline{}
		}
		if o.keys[key] == nil {
			o.keys[key] = &outline{}
		}
		o = o.keys[key]
		o.written = append(o.written, parts.Node().Raw)
	}
	return o
}

func (o *outline) add(value *unstable.Node) {
	for children := value.Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			o.follow(child.Key()).add(child.Value())
		} else {
			item := &outline{}
			o.items = append(o.items, item)
			item.add(child)
		}
	}
}

// Line returns the line of the last key in path that the file has. An index into an
// array is a key in decimal, from 0.
func (d *Document) Line(path ...string) int {
	o, line := outlineOf(d.text), 1
	for _, key := range path {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(o.items) {
			o = o.items[i]
		} else if o = o.keys[key]; o == nil {
			break
		}
		if len(o.written) > 0 {
			line = d.lineOf(o)
		}
	}
	return line
}

func (d *Document) lineOf(o *outline) int {
	return 1 + bytes.Count(d.text[:o.written[0].Offset], []byte("\n"))
}
