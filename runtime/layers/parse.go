package layers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
)

// maxDepth is how deeply a layer's tables and arrays may nest.
const maxDepth = 32

// maxTablePath is the most bytes in the keys that lead to a table. Each field in the
// table repeats them, so without it the paths of a small file could fill gigabytes.
const maxTablePath = 1024

var errTooDeep = fmt.Errorf("tables and arrays may nest only %d deep", maxDepth)

func parseTOML(data []byte) (*node, error) {
	if len(data) > maxTOMLBytes {
		return nil, fmt.Errorf("there are more than the %d bytes that a TOML file may hold; split it, or use JSON", maxTOMLBytes)
	}
	doc, err := tomlfile.Parse(data)
	if err != nil {
		return nil, err
	}
	return newNode(doc.Tree(), nil)
}

func parseJSON(data []byte) (*node, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := strictjson.Check(data, checkJSONLimits); err != nil {
		return nil, err
	}
	tree, err := strictjson.Tree(data)
	if err != nil {
		return nil, err
	}
	if _, ok := tree.(map[string]any); !ok {
		return nil, errors.New("the data must be an object, in braces")
	}
	return newNode(withNumbers(tree), nil)
}

// line returns the line on which the file gives path.
func (f *file) line(path Path) int {
	if doc, err := tomlfile.Parse(f.text); err == nil { // no JSON object is TOML too
		return doc.Line(path...)
	}
	data, _ := text.Decode(f.text) // it has been parsed
	return strictjson.Line(data, path...)
}

func checkJSONLimits(depth int, number []byte) (err error) {
	if depth > 1+maxDepth { // the outer braces do not count
		return errTooDeep
	}
	if number != nil {
		_, err = parseNumber(json.Number(number))
	}
	return err
}

// withNumbers parses the numbers of checked JSON, in place.
func withNumbers(v any) any {
	switch v := v.(type) {
	case json.Number:
		number, _ := parseNumber(v) // checkJSONLimits has tried it
		return number
	case []any:
		for i, item := range v {
			v[i] = withNumbers(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = withNumbers(item)
		}
	}
	return v
}

// parseNumber gives a number the one spelling that it would have from TOML.
func parseNumber(n json.Number) (any, error) {
	if i, err := n.Int64(); err == nil {
		return i, nil
	}
	if u, err := strconv.ParseUint(n.String(), 10, 64); err == nil {
		return u, nil
	}
	f, err := n.Float64()
	if err != nil {
		return nil, fmt.Errorf("the number %s is too large", text.Quote(n.String()))
	}
	return f, nil
}

// newNode converts the decoded value at path.
func newNode(v any, path Path) (*node, error) {
	table, ok := v.(map[string]any)
	if !ok {
		if err := checkValue(v, len(path)); err != nil {
			return nil, fmt.Errorf("at %s, %w", text.Quote(path.String()), err)
		}
		var value bytes.Buffer
		e := json.NewEncoder(&value)
		e.SetEscapeHTML(false)
		err := e.Encode(v)
		return &node{value: bytes.TrimSpace(value.Bytes())}, err
	}
	if len(path) > maxDepth {
		return nil, errTooDeep
	}
	if name := strings.Join(path, "."); len(name) > maxTablePath {
		return nil, fmt.Errorf("the table %s has a path of more than %d bytes", text.Quote(name), maxTablePath)
	}
	n := &node{table: make(map[string]*node, len(table))}
	for _, key := range sortedKeys(table) {
		child, err := newNode(table[key], append(path, key))
		if err != nil {
			return nil, err
		}
		n.table[key] = child
	}
	return n, nil
}

func checkValue(v any, depth int) (err error) {
	var items []any
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return errors.New("a number must be finite")
		}
	case []any:
		items = v
	case map[string]any:
		for _, key := range sortedKeys(v) {
			items = append(items, v[key])
		}
	}
	if len(items) > 0 && depth > maxDepth {
		return errTooDeep
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = checkValue(items[i], depth+1)
	}
	return err
}
