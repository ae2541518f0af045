package plan

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A mod pays for a call and for each byte of its lists, but copying takes a step
// for each part of a value. Between mods they pick the types, so these keep the
// steps in proportion to the fuel.
const (
	maxParts        = 256 // of the arguments or the result, outside lists
	maxPartsPerByte = 4   // of a list's element
)

var scaleRule = fmt.Sprintf("the limits are %d parts outside lists, and %d for each byte of a list", maxParts, maxPartsPerByte)

// A scale counts the parts of types, and of each only once.
type scale struct {
	parts map[*schema.Type]int64
	dense bool // whether it has seen a list with too many
}

func (s *scale) allows(f *schema.Func) bool {
	return s.count(f.ParamsType()) <= maxParts && s.count(f.Result) <= maxParts && !s.dense
}

// count returns the most parts that a value of type t has, with a list as one.
func (s *scale) count(t *schema.Type) int64 {
	if n, ok := s.parts[t]; ok || t == nil {
		return n
	}
	var inner int64
	if t.Kind() == schema.KindList {
		s.dense = s.count(t.Elem()) > maxPartsPerByte*int64(layout.Of(t.Elem()).Size()) || s.dense
	} else {
		for _, f := range t.Fields() {
			if t.HasCases() {
				inner = max(inner, s.count(f.Type))
			} else {
				inner += s.count(f.Type)
			}
		}
	}
	if s.parts == nil {
		s.parts = map[*schema.Type]int64{}
	}
	s.parts[t] = 1 + inner
	return 1 + inner
}
