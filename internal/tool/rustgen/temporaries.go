package rustgen

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/wit"
)

// temporaries checks that no parameter of an import is hidden by one of the macro's local
// variables before it has been read. Where their types fit, that even compiles.
func (c *clashFinder) temporaries(f *wit.Func) {
	l := locals{names: map[string]bool{"ret_area": functype.ResultInMemory(c.lowered.Func(f, wit.Import))}}
	for _, p := range f.Params {
		if name := rustName(p.Name); l.names[name] || importedFunc.MatchString(name) {
			c.warn(p.Pos, fmt.Sprintf("no Rust mod can be built, or it will pass the wrong value, since a variable of wit-bindgen's hides `%s`; rename it", p.Name))
		}
		l.lower(p.Type, false)
	}
}

var importedFunc = regexp.MustCompile(`^wit_import\d+$`)

// locals are the variables that the macro declares as it takes arguments apart. Each step
// has the next number, which ends their names.
type locals struct {
	names map[string]bool
	steps int
}

// maxSteps bounds the walk, since a type that is short to write may be vast.
const maxSteps = 1000

// lower takes the steps for a value. Those for a part of a list or a variant are in a block.
func (l *locals) lower(t *wit.Type, inBlock bool) {
	step := func(prefixes ...string) {
		for _, prefix := range prefixes {
			if !inBlock {
				l.names[prefix+strconv.Itoa(l.steps)] = true
			}
		}
		l.steps++
	}
	if l.steps > maxSteps {
		return
	}
	switch t.Kind {
	case wit.Alias:
		l.lower(t.Elem, inBlock)
	case wit.Flags:
		step("flags")
	case wit.Record, wit.Tuple:
		var fields []string
		for _, f := range t.Fields {
			fields = append(fields, rustName(f.Name))
		}
		step(fields...)
		for _, part := range t.Parts() {
			l.lower(part, inBlock)
		}
	case wit.String:
		step("vec", "ptr", "len")
	case wit.List:
		if isPlain(t.Elem) {
			step("vec", "ptr", "len")
			return
		}
		l.lower(t.Elem, true)
		l.names["cleanup_list"] = l.names["cleanup_list"] || inBlock
		step("vec", "len", "layout", "result")
	case wit.Option, wit.Result, wit.Variant:
		for _, part := range t.Parts() {
			l.lower(part, true)
		}
		step()
	}
}

// isPlain reports whether a list of t is passed as it lies in memory.
func isPlain(t *wit.Type) bool {
	switch t.Kind {
	case wit.Alias:
		return isPlain(t.Elem)
	case wit.Record:
		return !slices.ContainsFunc(t.Parts(), func(part *wit.Type) bool { return !isPlain(part) })
	}
	return t.Kind > wit.Bool && t.Kind < wit.Char
}
