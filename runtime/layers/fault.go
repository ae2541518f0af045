package layers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
)

// decode fills what v points to, and refuses a key that a struct lacks.
func decode(data []byte, v any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(v)
}

// explain rewords an error from decoding the data at base as a t. Package json gives no path for an
// unknown key, leaves the keys of maps out of the rest, and speaks of Go's types.
func (v *View) explain(err error, base Path, t reflect.Type) error {
	tree, _ := strictjson.Tree(v.root.at(base).appendJSON(nil)) // a view's JSON is sound
	within := culprit(tree, func(part any) bool {
		data, _ := json.Marshal(part) // it came from JSON
		again := decode(data, reflect.New(t).Interface())
		return again != nil && again.Error() == err.Error()
	})
	path := slices.Concat(base, within)
	name, problem := text.Quote(path.String()), strings.TrimPrefix(err.Error(), "json: ")
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return v.faultAt(path, "%s cannot be the %s that it is given: the game reads it as %s", name, text.Cut(wrong.Value, 60), wrong.Type.Kind())
	}
	if last := len(within) - 1; last >= 0 && problem == fmt.Sprintf("unknown field %q", within[last]) {
		return v.faultAt(path, "%s is an unknown field%s", name, spell.Hint(within[last], keysOf(typeAt(t, within[:last]), v.root.at(path[:len(path)-1]))))
	}
	return v.faultAt(path, "at %s, %s", name, text.Cut(problem, 300))
}

// culprit returns the path to the smallest part of tree that still fails when all else is cut away.
func culprit(tree any, fails func(tree any) bool) Path {
	switch tree := tree.(type) {
	case map[string]any:
		if fails(map[string]any{}) {
			return nil
		}
		for _, key := range sortedKeys(tree) {
			if alone := func(part any) bool { return fails(map[string]any{key: part}) }; alone(tree[key]) {
				return append(Path{key}, culprit(tree[key], alone)...)
			}
		}
	case []any:
		alone := func(part any) bool { return fails([]any{part}) }
		if i := slices.IndexFunc(tree, alone); i >= 0 && !fails([]any{}) {
			return append(Path{strconv.Itoa(i)}, culprit(tree[i], alone)...)
		}
	}
	return nil
}

// faultAt returns an error that begins with the file and the line that supplied path.
func (v *View) faultAt(path Path, format string, args ...any) error {
	problem, n := text.Safe(fmt.Sprintf(format, args...)), v.root
	for i := 0; i < len(path) && n.table[path[i]] != nil; i++ {
		n = n.table[path[i]]
	}
	if n.file == nil {
		return errors.New(problem)
	}
	return fmt.Errorf("in %s of %s, line %d: %s", text.Quote(n.file.name), text.Quote(n.from.id), n.file.line(path), problem)
}
