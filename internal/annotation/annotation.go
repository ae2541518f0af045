// Package annotation reads what a doc comment in WIT says about an import: who
// may call it, which is its [Gate], with what, which are its [Check]s, and by
// which [Route]. It also names the others, on exports, fields and cases. The WIT resolver, the
// generator and the runtime all read them here.
package annotation

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// The annotations, by what they are about.
var (
	GateNames     = []string{"capability", "tier", "risky", "nondeterministic"}
	StageNames    = []string{"side", "phase"}
	ArgumentNames = []string{"range", "length", "own-id"}
	RouteNames    = []string{"queued", "table"}
	// ImportNames holds those four, and the mark of an import that a local mod may call.
	ImportNames = slices.Concat(GateNames, StageNames, ArgumentNames, RouteNames, []string{"local"})
	// ExportNames say when the game calls an export.
	ExportNames = []string{"start", "event"}
	// GrowthNames say what stands in for a field or a case in a mod that is older than it.
	GrowthNames = []string{"default", "fallback"}

	allNames = slices.Concat(ImportNames, ExportNames, GrowthNames, []string{"phases", "optional"})
)

// Gated reports whether an annotation calls for package runtime/sandbox.
func Gated(m schema.Meta) bool { return Has(m, "capability", "tier", "nondeterministic") }

// Checked reports whether an annotation calls for package runtime/checks.
func Checked(m schema.Meta) bool { return Has(m, StageNames...) || Has(m, ArgumentNames...) }

// Has reports whether m has any of the named annotations.
func Has(m schema.Meta, names ...string) bool {
	return slices.ContainsFunc(m.Annotations, func(a schema.Annotation) bool { return slices.Contains(names, a.Name) })
}

// An Error is an annotation that is malformed or does not fit.
type Error struct {
	schema.Annotation
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("in `%s`, %s", Spell(e.Annotation), e.Problem) }

func errorf(a schema.Annotation, format string, args ...any) error {
	return &Error{a, fmt.Sprintf(format, args...)}
}

// Spell returns an annotation as it is written.
func Spell(a schema.Annotation) string { return strings.TrimSpace("@" + a.Name + " " + a.Text) }

var (
	// foreign are other documentation tools' tags, and plain words, that lie close to one of ours.
	foreign = strings.Fields(`hide size site option options phrase timer
		locale focal loyal vocal smart star stare stark stars stat stuart tart even evens vent callback rollback
		able cable fable stable tablet`)
	// plurals are slips where they stand alone, and prose where they head a list.
	plurals = []string{"defaults", "events", "fallbacks", "locals", "starts", "tables"}
	// guesses are what people write for one of ours before they have looked it up.
	guesses = map[string]string{
		"cap": "capability", "capabilities": "capability", "permission": "capability", "permissions": "capability", "len": "length",
	}
)

// Known reports whether name is that of one of pfx's annotations.
func Known(name string) bool { return slices.Contains(allNames, name) }

// Meant returns the annotation that a is a slip for, or "" if it is right or
// is somebody else's, such as "param".
func Meant(a schema.Annotation) string {
	if Known(a.Name) {
		return ""
	}
	word := strings.ToLower(a.Name)
	if end := strings.IndexAny(word, "(:=[{"); end >= 0 {
		word = word[:end]
	}
	if slices.Contains(foreign, word) || slices.Contains(plurals, word) && a.Text != "" {
		return ""
	}
	if meant, ok := guesses[word]; ok {
		return meant
	}
	return spell.Slip(word, allNames)
}

// Words splits a list that is separated by spaces or commas.
func Words(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
