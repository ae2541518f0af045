package layers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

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
	if len(data) > MaxTOMLBytes {
		return nil, fmt.Errorf("there are more than the %d bytes that a TOML file may hold; split it, or use JSON", MaxTOMLBytes)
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
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	tree, err := readJSON(d, 0)
	if err == nil {
		if _, end := d.Token(); end != io.EOF {
			err = errors.New("there is more after the end of the object")
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file ends too soon")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w (JSON has no comments, and no comma after the last item)", err)
	}
	if err != nil {
		line := 1 + bytes.Count(data[:d.InputOffset()], []byte("\n"))
		return nil, fmt.Errorf("near line %d: %s", line, text.Safe(err.Error()))
	}
	if _, ok := tree.(map[string]any); !ok {
		return nil, errors.New("the data must be an object, in braces")
	}
	return newNode(tree, nil)
}

// readJSON reads one value. Unlike json.Unmarshal it refuses a repeated key, of
// which one would be lost, and keeps large integers exact.
func readJSON(d *json.Decoder, depth int) (any, error) {
	token, err := d.Token()
	if number, ok := token.(json.Number); ok {
		return parseNumber(number)
	}
	if _, nested := token.(json.Delim); err != nil || !nested {
		return token, err
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	table, list := map[string]any{}, []any{}
	for d.More() {
		var key json.Token
		if token == json.Delim('{') {
			if key, err = d.Token(); err != nil {
				return nil, err
			}
		}
		value, err := readJSON(d, depth+1)
		name, named := key.(string)
		switch _, repeated := table[name]; {
		case err != nil:
			return nil, err
		case !named:
			list = append(list, value)
		case repeated:
			return nil, fmt.Errorf("the key %s is there twice", text.Quote(name))
		default:
			table[name] = value
		}
	}
	if _, err = d.Token(); token == json.Delim('[') {
		return list, err
	}
	return table, err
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
