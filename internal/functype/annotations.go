package functype

import (
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// HasDefault reports whether a field or parameter has a value for when a mod gives none.
func HasDefault(f schema.Field) bool {
	return f.Default != "" || f.Type.Kind() == schema.KindOption || f.Type.Kind() == schema.KindList
}

// Fallbacks returns, for each case of a variant or an enum, the number of the earlier
// case that its @fallback names, or -1.
func Fallbacks(t *schema.Type) []int {
	numbers, fallbacks := map[string]int{}, make([]int, len(t.Fields()))
	for i, c := range t.Fields() {
		name, _ := SplitFallback(c)
		if n, ok := numbers[name]; ok {
			fallbacks[i] = n
		} else {
			fallbacks[i] = -1
		}
		if !has(numbers, c.Name) {
			numbers[c.Name] = i
		}
	}
	return fallbacks
}

// Unknown starts the name of a case that has a @fallback, in the type of a script which does not
// know that case but must keep its place for those after it. No name in WIT starts so.
const Unknown = "?"

// SplitFallback returns the name in a case's @fallback, and whether a payload follows
// it. If none does, and the older case has one, it is the newer case's own.
func SplitFallback(c schema.Field) (name string, hasPayload bool) {
	name, _, hasPayload = strings.Cut(c.Fallback, "(")
	return strings.TrimPrefix(strings.TrimSpace(name), "%"), hasPayload
}
