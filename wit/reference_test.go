package wit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/wit"
)

// This file compares a model with the JSON that wasm-tools prints for the same
// text. Both become an outline, in which a named type is its owner and its name
// and an anonymous one is spelt out, because the JSON's numbering is its own affair.

func compareWithReference(t *testing.T, model *wit.Model, data []byte) {
	t.Helper()
	var ref refModel
	if err := strictUnmarshal(data, &ref); err != nil {
		t.Fatalf("reading the reference model: %v", err)
	}
	if diff := cmp.Diff(ref.outline(), outlineOf(model)); diff != "" {
		t.Errorf("the models differ (-reference +pfx):\n%s", diff)
	}
}

type outline struct{ lines []string }

func (o *outline) add(d wit.Decl, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if d.Gate != (wit.Gate{}) {
		line += fmt.Sprintf(" %+v", d.Gate)
	}
	if d.ExternalID != "" {
		line += fmt.Sprintf(" external-id %q", d.ExternalID)
	}
	if d.Docs != "" {
		line += fmt.Sprintf(" docs %q", d.Docs)
	}
	o.lines = append(o.lines, line)
}

func shape(kind string, parts ...string) string {
	if len(parts) == 0 {
		return kind
	}
	return kind + "<" + strings.Join(parts, ", ") + ">"
}

func member(name, typ, docs string) string { return fmt.Sprintf("%s: %s %q", name, typ, docs) }

type ourOutline struct {
	outline
	inline map[*wit.Interface]string
}

func outlineOf(model *wit.Model) []string {
	o := &ourOutline{inline: map[*wit.Interface]string{}}
	for _, pkg := range model.Packages {
		o.add(wit.Decl{Docs: pkg.Docs}, "package %s", pkg.PackageName)
		for _, iface := range pkg.Interfaces {
			o.iface(iface, iface.ID())
		}
		for _, w := range pkg.Worlds {
			o.add(w.Decl, "world %s", w.ID())
			for _, side := range []wit.Side{wit.Import, wit.Export} {
				for _, item := range w.Items(side) {
					o.item(item, fmt.Sprint(w.ID(), " ", side, " ", item.Name))
				}
			}
		}
	}
	return o.lines
}

func (o *ourOutline) item(item *wit.WorldItem, label string) {
	switch {
	case item.Type != nil:
		o.typeDef(item.Type, label)
	case item.Func != nil:
		o.function(item.Func, label)
	case item.Interface.Name == "":
		o.add(wit.Decl{Gate: item.Gate, ExternalID: item.ExternalID}, "%s", label)
		o.inline[item.Interface] = label
		o.iface(item.Interface, label)
	default:
		o.add(item.Decl, "%s = %s", label, item.Interface.ID())
	}
}

func (o *ourOutline) iface(iface *wit.Interface, label string) {
	o.add(iface.Decl, "interface %s in %s", label, iface.Package.PackageName)
	for _, t := range iface.Types {
		o.typeDef(t, t.Name)
	}
	for _, f := range iface.Funcs {
		o.function(f, f.ComponentName())
	}
}

func (o *ourOutline) typeDef(t *wit.Type, key string) {
	o.add(t.Decl, "%s: %s = %s", key, o.mention(t), o.structure(t))
}

func (o *ourOutline) function(f *wit.Func, key string) {
	kind := [...]string{"freestanding", "constructor", "method", "static"}[f.Kind]
	if f.Async {
		kind = "async-" + kind
	}
	var params []string
	for _, p := range f.Params {
		params = append(params, member(p.Name, o.mention(p.Type), ""))
	}
	o.add(f.Decl, "%s: %s %s of %s %v -> %s", key, f.ComponentName(), kind, o.mention(f.Resource), params, o.mention(f.Result))
}

func (o *ourOutline) mention(t *wit.Type) string {
	switch {
	case t == nil:
		return "_"
	case t.World != nil:
		return t.World.ID() + "." + t.Name
	case t.Interface != nil:
		return t.Interface.ID() + o.inline[t.Interface] + "." + t.Name
	}
	return o.structure(t)
}

func (o *ourOutline) structure(t *wit.Type) string {
	var parts []string
	switch t.Kind {
	case wit.Result:
		parts = []string{o.mention(t.Ok), o.mention(t.Err)}
	case wit.Map:
		parts = []string{o.mention(t.Key), o.mention(t.Elem)}
	case wit.FixedList:
		return shape("fixed-length-list", o.mention(t.Elem), fmt.Sprint(t.Len))
	case wit.Alias, wit.List, wit.Option, wit.Own, wit.Borrow, wit.Future, wit.Stream:
		parts = []string{o.mention(t.Elem)}
	}
	for _, f := range t.Fields {
		parts = append(parts, member(f.Name, o.mention(f.Type), f.Docs))
	}
	return shape(t.Kind.String(), parts...)
}

type refModel struct {
	Worlds []struct {
		refDecl
		Imports, Exports ordered[refItem]
		Package          int
	}
	Interfaces []struct {
		refDecl
		Types     ordered[int]
		Functions ordered[refFunc]
		Package   int
		CloneOf   int `json:"clone_of"`
	}
	Types []struct {
		refDecl
		Kind  tagged
		Owner struct{ Interface, World *int }
	}
	Packages []struct {
		refDecl
		Interfaces, Worlds ordered[int]
	}

	out    outline
	inline map[int]string
}

type refDecl struct {
	Name       string
	Docs       struct{ Contents string }
	ExternalID string `json:"external_id"`
	Stability  struct {
		Stable   struct{ Since, Deprecated string }
		Unstable struct{ Feature, Deprecated string }
	}
}

func (d refDecl) decl() wit.Decl {
	stable, unstable := d.Stability.Stable, d.Stability.Unstable
	gate := wit.Gate{Since: stable.Since, Feature: unstable.Feature, Deprecated: stable.Deprecated + unstable.Deprecated}
	return wit.Decl{Docs: d.Docs.Contents, ExternalID: d.ExternalID, Gate: gate}
}

type refItem struct {
	Interface *struct {
		refDecl
		ID int
	}
	Function *refFunc
	Type     int
}

type refFunc struct {
	refDecl
	Kind   tagged
	Params []refField
	Result json.RawMessage
}

type refField struct {
	refDecl
	Type json.RawMessage
}

// tagged is "name" or {"name": value}.
type tagged struct {
	name  string
	value json.RawMessage
}

func (t *tagged) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.name)
	}
	var object map[string]json.RawMessage
	err := json.Unmarshal(data, &object)
	for name, value := range object {
		t.name, t.value = name, value
	}
	return err
}

// ordered is an object whose keys keep their order.
type ordered[T any] []entry[T]

type entry[T any] struct {
	key   string
	value T
}

func (o *ordered[T]) UnmarshalJSON(data []byte) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	_, err := d.Token()
	for err == nil && d.More() {
		var key json.Token
		var value T
		if key, err = d.Token(); err == nil {
			err = d.Decode(&value)
		}
		*o = append(*o, entry[T]{fmt.Sprint(key), value})
	}
	return err
}

// strictUnmarshal refuses a field that the comparison would otherwise overlook.
func strictUnmarshal(data []byte, v any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(v)
}

func decode[T any](data json.RawMessage) (v T) {
	if err := strictUnmarshal(data, &v); err != nil {
		panic(err)
	}
	return v
}

func (m *refModel) outline() []string {
	m.inline = map[int]string{}
	for _, pkg := range m.Packages {
		m.out.add(pkg.decl(), "package %s", pkg.Name)
		for _, e := range pkg.Interfaces {
			m.iface(e.value, m.interfaceID(e.value))
		}
		for _, e := range pkg.Worlds {
			w := m.Worlds[e.value]
			id := m.qualify(w.Package, w.Name)
			m.out.add(w.decl(), "world %s", id)
			for _, item := range w.Imports {
				m.item(item, id+" import ")
			}
			for _, item := range w.Exports {
				m.item(item, id+" export ")
			}
		}
	}
	return m.out.lines
}

func (m *refModel) qualify(pkg int, name string) string {
	if before, version, ok := strings.Cut(m.Packages[pkg].Name, "@"); ok {
		return before + "/" + name + "@" + version
	}
	return m.Packages[pkg].Name + "/" + name
}

func (m *refModel) interfaceID(id int) string {
	if iface := m.Interfaces[id]; iface.Name != "" {
		return m.qualify(iface.Package, iface.Name)
	}
	return m.inline[id]
}

func (m *refModel) item(e entry[refItem], prefix string) {
	label := prefix + e.key
	switch iface := e.value.Interface; {
	case e.value.Function != nil:
		m.function(*e.value.Function, label)
	case iface == nil:
		m.typeDef(e.value.Type, label)
	case m.Interfaces[iface.ID].Name == "":
		m.out.add(iface.decl(), "%s", label)
		m.inline[iface.ID] = label
		m.iface(iface.ID, label)
	default:
		if e.key == fmt.Sprint("interface-", iface.ID) {
			label = prefix + m.interfaceID(iface.ID)
		}
		m.out.add(iface.decl(), "%s = %s", label, m.interfaceID(iface.ID))
	}
}

func (m *refModel) iface(id int, label string) {
	iface := m.Interfaces[id]
	m.out.add(iface.decl(), "interface %s in %s", label, m.Packages[iface.Package].Name)
	for _, e := range iface.Types {
		m.typeDef(e.value, e.key)
	}
	for _, e := range iface.Functions {
		m.function(e.value, e.key)
	}
}

func (m *refModel) typeDef(id int, key string) {
	m.out.add(m.Types[id].decl(), "%s: %s = %s", key, m.mention(fmt.Append(nil, id)), m.structure(m.Types[id].Kind))
}

func (m *refModel) function(f refFunc, key string) {
	m.out.add(f.decl(), "%s: %s %s of %s %v -> %s", key, f.Name, f.Kind.name, m.mention(f.Kind.value), m.members(f.Params), m.mention(f.Result))
}

func (m *refModel) members(fields []refField) (parts []string) {
	for _, f := range fields {
		parts = append(parts, member(f.Name, m.mention(f.Type), f.Docs.Contents))
	}
	return parts
}

func (m *refModel) mention(data json.RawMessage) string {
	switch {
	case data == nil || string(data) == "null":
		return "_"
	case data[0] == '"':
		return decode[string](data)
	}
	switch t := m.Types[decode[int](data)]; {
	case t.Owner.World != nil:
		w := m.Worlds[*t.Owner.World]
		return m.qualify(w.Package, w.Name) + "." + t.Name
	case t.Owner.Interface != nil:
		return m.interfaceID(*t.Owner.Interface) + "." + t.Name
	default:
		return m.structure(t.Kind)
	}
}

func (m *refModel) structure(kind tagged) string {
	var parts []string
	switch kind.name {
	case "resource":
	case "handle":
		return m.structure(decode[tagged](kind.value))
	case "record", "variant", "enum", "flags":
		v := decode[struct{ Fields, Cases, Flags []refField }](kind.value)
		parts = m.members(slices.Concat(v.Fields, v.Cases, v.Flags))
	case "tuple":
		for _, t := range decode[struct{ Types []json.RawMessage }](kind.value).Types {
			parts = append(parts, member("", m.mention(t), ""))
		}
	case "result":
		v := decode[struct{ Ok, Err json.RawMessage }](kind.value)
		parts = []string{m.mention(v.Ok), m.mention(v.Err)}
	case "map":
		pair := decode[[2]json.RawMessage](kind.value)
		parts = []string{m.mention(pair[0]), m.mention(pair[1])}
	case "fixed-length-list":
		pair := decode[[2]json.RawMessage](kind.value)
		parts = []string{m.mention(pair[0]), string(pair[1])}
	default:
		parts = []string{m.mention(kind.value)}
	}
	return shape(kind.name, parts...)
}
