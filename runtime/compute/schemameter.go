package compute

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	goruntime "runtime"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A meter is fuel for schemas. A stranger writes them, a few references can make one take
// exponential time, and the library cannot be interrupted. So every part of a compiled
// schema is given a format that counts steps, and panics when there are none left.
type meter struct {
	spent, allowed int64
	visits         uint
}

const (
	// One check may take baseSteps, and stepsPerByte for each byte that it validates, up
	// to mostSteps. Finding the words for a fault has its own allowance.
	baseSteps    = 200_000
	stepsPerByte = 2
	mostSteps    = 2_000_000
	explainSteps = 50_000
	// bytesPerStep is how much of a string one step may read.
	bytesPerStep = 32

	maxSubschemas = 1000
)

var errSchemaSteps = errors.New("the manifest's schemas take too many steps to check")

type outOfSteps struct{}

func (m *meter) allow(bytes int) { m.allowed = min(m.allowed+stepsPerByte*int64(bytes), mostSteps) }

func (m *meter) spend(steps int64) {
	if m.spent += steps; m.spent > m.allowed {
		panic(outOfSteps{})
	}
}

// unwind keeps the library's recursion from overflowing a browser's stack, which would end the
// game. A switch of goroutines takes Go's frames off that stack.
func (m *meter) unwind() {
	if m.visits++; goruntime.GOOS == "js" && m.visits%32 == 0 {
		goruntime.Gosched()
	}
}

func (m *meter) metered(steps int64, f func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case outOfSteps:
			err = errSchemaSteps
		default:
			err = fmt.Errorf("checking a schema failed: %v", r)
		}
	}()
	*m = meter{allowed: steps}
	return f()
}

// attach meters s and all that it leads to.
func (m *meter) attach(s *jsonschema.Schema, seen map[*jsonschema.Schema]bool) error {
	switch {
	case s == nil || seen[s]:
		return nil
	case s.DynamicRef != nil || s.RecursiveRef != nil: // the library does not show where they may lead
		return errors.New("`$dynamicRef` and `$recursiveRef` are not supported; use `$ref`")
	case len(seen) == maxSubschemas:
		return fmt.Errorf("it has more than %d parts", maxSubschemas)
	}
	seen[s] = true
	for _, sub := range subschemas(s) {
		if err := m.attach(sub, seen); err != nil {
			return err
		}
	}

	// Only `type` and boolean schemas can fail before the format, so their parents pay for them.
	fixed := int64(1 + len(s.AllOf) + len(s.AnyOf) + len(s.OneOf) + len(s.Required) + len(s.Dependencies) + len(s.DependentSchemas))
	for _, names := range s.DependentRequired {
		fixed += int64(1 + len(names))
	}
	for _, dependency := range s.Dependencies {
		names, _ := dependency.([]string)
		fixed += int64(len(names))
	}
	fixed += deferComparisons(s)
	format := s.Format
	if format == nil {
		format = &jsonschema.Format{Validate: func(any) error { return nil }}
	}
	s.Format = &jsonschema.Format{Name: format.Name, Validate: func(v any) error {
		m.unwind()
		if m.spend(fixed + breadth(v)); s.UniqueItems {
			m.spend(4 * weight(v)) // a short list is compared pair by pair
		}
		return format.Validate(v)
	}}
	return nil
}

// deferComparisons moves `enum` and `const` to after the format, and returns what they cost.
func deferComparisons(s *jsonschema.Schema) (steps int64) {
	if s.Enum == nil && s.Const == nil {
		return 0
	}
	if s.Enum != nil {
		steps += weight(s.Enum.Values)
	}
	if s.Const != nil {
		steps += weight(*s.Const)
	}
	s.AllOf = append(s.AllOf, &jsonschema.Schema{DraftVersion: s.DraftVersion, Location: s.Location, Enum: s.Enum, Const: s.Const})
	s.Enum, s.Const = nil, nil
	return steps
}

func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	all := []*jsonschema.Schema{
		s.Ref, s.Not, s.If, s.Then, s.Else, s.PropertyNames, s.UnevaluatedProperties,
		s.Contains, s.Items2020, s.UnevaluatedItems, s.ContentSchema,
	}
	all = slices.Concat(all, s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems)
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	for _, field := range slices.AppendSeq([]any{s.AdditionalProperties, s.Items, s.AdditionalItems}, maps.Values(s.Dependencies)) {
		switch field := field.(type) {
		case *jsonschema.Schema:
			all = append(all, field)
		case []*jsonschema.Schema:
			all = append(all, field...)
		}
	}
	return all
}

// breadth is the steps that it takes to look at v, but not inside its members.
func breadth(v any) int64 {
	switch v := v.(type) {
	case []any:
		return int64(len(v))
	case map[string]any:
		steps := len(v)
		for name := range v {
			steps += len(name) / bytesPerStep
		}
		return int64(steps)
	case string:
		return int64(len(v) / bytesPerStep)
	case json.Number:
		return int64(len(v) / bytesPerStep)
	}
	return 0
}

// weight is the steps that it takes to look at all of v.
func weight(v any) int64 {
	steps := breadth(v)
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			steps += weight(item)
		}
	case map[string]any:
		for _, member := range v {
			steps += weight(member)
		}
	}
	return steps
}
