package component

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The features that are off.
const (
	feature64Bit          = "component model 64-bit"
	featureAsync          = "component model async"
	featureCanonicalNames = "canonical interface names"
	featureErrorContext   = "component model error-context"
	featureExceptions     = "exceptions"
	featureExternalID     = "component model external-id"
	featureFixedLists     = "fixed-length lists"
	featureGC             = "GC"
	featureImplements     = "component model implements"
	featureMap            = "component model map"
	featureNestedNames    = "nested namespaces and packages"
	featureStart          = "component start functions"
	featureThreading      = "component model threading"
	featureValues         = "component values"

	featureModuleImports    = "core module imports"
	featureComponentImports = "component imports"
	featureComponentExports = "component exports"
	featureReexports        = "re-exported imports"
)

// A rule is a family of the standard's rules.
type rule uint8

const (
	ruleEncoding   rule = iota // the binary format
	ruleIndex                  // indices are in bounds
	ruleSort                   // an index or a name is of the kind that its use needs
	ruleName                   // the grammar of names
	ruleUnique                 // names do not repeat
	ruleAnnotation             // constructors, methods and static functions
	ruleMissing                // an alias names an export that is there
	ruleMismatch               // what is supplied has the type that is wanted
	ruleVisibility             // which types and resources may be mentioned where
	ruleOption                 // canonical options
	ruleDefinition             // what else a definition must satisfy by itself
)

// An invalidError reports a component that breaks a rule.
type invalidError struct {
	rule rule
	text string
}

func (e *invalidError) Error() string { return e.text }

// A refusal carries an error from wherever it is found, deep in a recursion
// over types or components, to [catch]. It never leaves the package.
type refusal struct{ err error }

// catch, when deferred, turns a refusal into the result of its function.
func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case refusal:
		*err = p.err
	default:
		panic(p)
	}
}

// stop ends decoding with an error at the current definition.
func (b *budget) stop(err error) { panic(refusal{&wasm.Error{Offset: b.offset, Err: err}}) }

func (b *budget) fail(broken rule, format string, args ...any) {
	b.stop(&invalidError{broken, fmt.Sprintf(format, args...)})
}

func (b *budget) refuse(feature string) { b.stop(&wasm.FeatureError{Feature: feature}) }

// quote makes a name from the input fit to print.
func quote(name string) string {
	const longest = 80
	if utf8.RuneCountInString(name) > longest {
		return fmt.Sprintf("%.*q…", longest, name)
	}
	return strconv.Quote(name)
}
