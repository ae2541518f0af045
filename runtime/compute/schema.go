package compute

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
)

// A schemaSet checks values against a manifest's schemas. It is nil if there are none.
type schemaSet struct {
	manifest *Manifest
	// A compiled schema counts its steps in one place, so each goroutine needs its own.
	validators sync.Pool
}

// A validator is a manifest's schemas, compiled. Any of them may be nil.
type validator struct {
	meter
	invocation, report *jsonschema.Schema
	attributes, state  map[string]*jsonschema.Schema // by type of block
}

func newSchemaSet(m *Manifest) (*schemaSet, error) {
	if s := m.Schemas; s.Invocation == nil && s.BattleReport == nil && s.KeyBlockAttributes == nil && s.KeyBlockState == nil {
		return nil, nil
	}
	s := &schemaSet{manifest: m}
	return s, s.check(func(*validator) error { return nil })
}

// check runs f, which has one allowance of steps for all that it validates.
func (s *schemaSet) check(f func(*validator) error) error {
	if s == nil {
		return nil
	}
	v, ok := s.validators.Get().(*validator)
	if !ok {
		v = new(validator)
		if err := v.metered(baseSteps, func() error { return v.compileAll(s.manifest) }); err != nil {
			return err
		}
	}
	defer s.validators.Put(v)
	return v.metered(baseSteps, func() error { return f(v) })
}

func (v *validator) compileAll(m *Manifest) (err error) {
	if v.invocation, err = v.compile("invocation", m.Schemas.Invocation); err != nil {
		return err
	}
	if v.report, err = v.compile("battle_report", m.Schemas.BattleReport); err != nil {
		return err
	}
	if v.attributes, err = v.compileByType("key_block_attributes", m.Schemas.KeyBlockAttributes, m.RequiredKeyBlockTypes); err != nil {
		return err
	}
	v.state, err = v.compileByType("key_block_state", m.Schemas.KeyBlockState, m.RequiredKeyBlockTypes)
	return err
}

// compileByType compiles one schema for all the types, or else one for each that source names.
func (v *validator) compileByType(name string, source json.RawMessage, types []string) (map[string]*jsonschema.Schema, error) {
	schemas := map[string]*jsonschema.Schema{}
	var members map[string]json.RawMessage
	if json.Unmarshal(source, &members) != nil || !slices.ContainsFunc(types, func(t string) bool { return members[t] != nil }) {
		schema, err := v.compile(name, source)
		for _, t := range types {
			schemas[t] = schema
		}
		return schemas, err
	}
	for _, t := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(types, t) {
			return nil, fmt.Errorf("the schema `%s` is given by type of block, but %s is not in `required_key_block_types`", name, text.Quote(t))
		}
		var err error
		if schemas[t], err = v.compile(name+"."+t, members[t]); err != nil {
			return nil, err
		}
	}
	return schemas, nil
}

// noLoader stands in for the library's loader, which reads files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself")
}

func (v *validator) compile(name string, source json.RawMessage) (schema *jsonschema.Schema, err error) {
	if isAbsent(source) {
		return nil, nil
	}
	const url = "manifest:///schema"
	c := jsonschema.NewCompiler()
	c.UseLoader(noLoader{})
	c.UseRegexpEngine(v.compilePattern)
	c.DefaultDraft(jsonschema.Draft2020)
	doc, err := strictjson.Tree(source)
	if err == nil {
		err = c.AddResource(url, doc)
	}
	if err == nil {
		schema, err = c.Compile(url)
	}
	if err == nil {
		err = v.attach(schema, map[*jsonschema.Schema]bool{})
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = firstFault(invalid.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema %s cannot be used: %w", text.Quote(name), err)
	}
	return schema, nil
}

// validate checks an optional object, which if absent counts as empty. The error
// completes a sentence that names it.
func (v *validator) validate(schema *jsonschema.Schema, data json.RawMessage) error {
	if schema == nil {
		return nil
	}
	if isAbsent(data) {
		data = json.RawMessage("{}")
	}
	value, err := strictjson.Tree(data)
	if err != nil {
		return err
	}
	v.allow(len(data))
	// Beneath a `not`, the library gives a verdict without describing every fault.
	if inverse := (jsonschema.Schema{DraftVersion: schema.DraftVersion, Not: schema}); inverse.Validate(value) != nil {
		return nil
	}
	fault := v.metered(explainSteps, func() error { return firstFault(schema.Validate(value)) })
	if errors.Is(fault, errSchemaSteps) {
		return errors.New("does not match its schema")
	}
	return fmt.Errorf("does not match its schema: %w", fault)
}

func (v *validator) validateBlocks(blocks []KeyBlock) error {
	for _, b := range blocks {
		if err := v.validate(v.attributes[b.BlockType], b.Body.Attributes); err != nil {
			return fmt.Errorf("`attributes` of key block %s %w", text.Quote(b.ID), err)
		}
		if err := v.validate(v.state[b.BlockType], b.Body.State); err != nil {
			return fmt.Errorf("`state` of key block %s %w", text.Quote(b.ID), err)
		}
	}
	return nil
}

var english = message.NewPrinter(language.English)

// firstFault picks one fault from the library's tree of them, whose order is a map's.
func firstFault(err error) error {
	e, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	for len(e.Causes) > 0 {
		e = firstCause(e.Causes)
	}
	if len(e.InstanceLocation) == 0 {
		return errors.New(describeFault(e))
	}
	return fmt.Errorf("at %s, %s", text.Quote(strings.Join(e.InstanceLocation, ".")), describeFault(e))
}

// firstCause goes by place in the value, then by place in the schema, and last by words.
func firstCause(causes []*jsonschema.ValidationError) *jsonschema.ValidationError {
	for _, e := range causes {
		if _, ok := e.ErrorKind.(*kind.PropertyNames); ok {
			e.InstanceLocation = nil // the library goes on to overwrite it with its siblings'
		}
	}
	byPlace := func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(slices.Compare(a.InstanceLocation, b.InstanceLocation), strings.Compare(a.SchemaURL, b.SchemaURL))
	}
	first := slices.MinFunc(causes, byPlace)
	least := describeFault(first)
	for _, e := range causes {
		if byPlace(e, first) == 0 {
			if words := describeFault(e); words < least {
				first, least = e, words
			}
		}
	}
	return first
}

func describeFault(e *jsonschema.ValidationError) string {
	if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	return e.ErrorKind.LocalizedString(english)
}
