package gen

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// A describer writes Go that rebuilds a world's schema, sharing the pointers
// that the original shares. Each named type is a variable, so the text grows no
// faster than the WIT.
type describer struct {
	*emitter
	vars map[sidedType]string
}

func schemaName(name string) *jen.Statement { return jen.Qual(schemaPath, name) }

func key(name string, value jen.Code) jen.Code { return jen.Id(name).Op(":").Add(value) }

// interfaceVar refers to the variable that describes a part.
func (e *emitter) interfaceVar(pt *part) *jen.Statement {
	switch {
	case pt.side == wit.Import:
		return e.qual(pt.pkg, "Interface")
	case pt.item == nil:
		return jen.Id("exports")
	}
	return e.qual(pt.pkg, "ExportedInterface")
}

// resourceVar refers to the variable that holds the schema of a resource.
func (e *emitter) resourceVar(r *typ) *jen.Statement {
	return e.helper("resource", r, func(name string) jen.Code {
		if r.part.pkg == e.pkg {
			return jen.Var().Id(name).Op("=").Op("&").Add(schemaName("Resource")).Values(key("Name", jen.Lit(r.decl.Name)))
		}
		return jen.Var().Id(name).Op("=").Add(e.interfaceVar(r.part)).Dot("Resource").Call(jen.Lit(r.decl.Name))
	})
}

// describePackage declares the schema of the package's parts.
func (e *emitter) describePackage() {
	d := describer{e, map[sidedType]string{}}
	for _, pt := range e.pkg.parts {
		if pt != nil {
			d.part(pt)
		}
	}
}

func (d describer) part(pt *part) {
	var vars, defs, funcs []jen.Code
	for _, t := range pt.types {
		def := d.typeOf(t, pt.side)
		if r := def.real(); r.kind == wit.Resource {
			defs = append(defs, jen.Values(key("Name", jen.Lit(t.Name)), key("Resource", d.resourceVar(r))))
			continue
		}
		name := d.private.unique("type" + def.name)
		vars = append(vars, jen.Id(name).Op("=").Add(d.structure(t, pt.side)))
		d.vars[sidedType{t, pt.side}] = name
		defs = append(defs, jen.Values(key("Name", jen.Lit(t.Name)), key("Type", jen.Id(name))))
	}
	for _, f := range pt.funcs {
		funcs = append(funcs, d.function(f))
	}

	var fields []jen.Code
	if pt.item != nil {
		fields = append(fields, key("Name", jen.Lit(pt.schema.Name)))
	}
	if defs != nil {
		fields = append(fields, key("Types", jen.Index().Add(schemaName("TypeDef"), lines("{", "}", defs...))))
	}
	if funcs != nil {
		fields = append(fields, key("Funcs", jen.Index().Op("*").Add(schemaName("Func"), lines("{", "}", funcs...))))
	}
	start := jen.Null()
	switch {
	case pt.item != nil:
		start = doc("%#v describes the interface as mods %s it.", d.interfaceVar(pt), pt.side)
	case pt.side == wit.Import:
		start = doc("Interface describes the world's own types and imported functions.")
	}
	d.declare(abiFile, start.Var().Add(d.interfaceVar(pt)).Op("=").Op("&").Add(
		schemaName("Interface"), lines("{", "}", append(fields, metaField(pt.schema.Meta)...)...)))
	if vars != nil {
		d.declare(abiFile, jen.Var().Defs(vars...))
	}
}

func (d describer) function(f *function) jen.Code {
	fields := []jen.Code{key("Name", jen.Lit(f.schema.Name))}
	if len(f.Params) > 0 {
		params := make([]jen.Code, len(f.Params))
		for i, param := range f.Params {
			params[i] = d.field(param, f.schema.Params[i], f.part.side)
		}
		list := jen.Values(params...)
		if len(params) > 2 {
			list = lines("{", "}", params...)
		}
		fields = append(fields, key("Params", jen.Index().Add(schemaName("Field"), list)))
	}
	if f.Result != nil {
		fields = append(fields, key("Result", d.mention(f.Result, f.part.side)))
	}
	return lines("{", "}", append(fields, metaField(f.schema.Meta)...)...)
}

func (d describer) field(f wit.Field, lowered schema.Field, side wit.Side) jen.Code {
	if f.Type == nil {
		return jen.Values(key("Name", jen.Lit(f.Name)))
	}
	fields := []jen.Code{key("Name", jen.Lit(f.Name)), key("Type", d.mention(f.Type, side))}
	if lowered.Default != "" {
		fields = append(fields, key("Default", jen.Lit(lowered.Default)))
	}
	return jen.Values(fields...)
}

// withFallbacks adds the annotations of t's cases, if they have any, to the code that makes it.
func withFallbacks(code *jen.Statement, t *schema.Type) jen.Code {
	fallbacks := jen.Dict{}
	for _, c := range t.Fields() {
		if c.Fallback != "" {
			fallbacks[jen.Lit(c.Name)] = jen.Lit(c.Fallback)
		}
	}
	if len(fallbacks) == 0 {
		return code
	}
	return code.Dot("WithFallbacks").Call(jen.Map(jen.String()).String().Values(fallbacks))
}

// metaField returns the field Meta of a literal, or nothing if m is empty.
func metaField(m schema.Meta) []jen.Code {
	var fields, annotations []jen.Code
	if m.Since != "" {
		fields = append(fields, key("Since", jen.Lit(m.Since)))
	}
	for _, a := range m.Annotations {
		annotations = append(annotations, jen.Values(key("Name", jen.Lit(a.Name)), key("Text", jen.Lit(a.Text))))
	}
	if annotations != nil {
		fields = append(fields, key("Annotations", jen.Index().Add(schemaName("Annotation")).Values(annotations...)))
	}
	if fields == nil {
		return nil
	}
	return []jen.Code{key("Meta", schemaName("Meta").Values(fields...))}
}

func (d describer) mention(t *wit.Type, side wit.Side) jen.Code {
	switch {
	case t == nil:
		return jen.Nil()
	case t.Name == "":
		return d.structure(t, side)
	}
	side = d.lowered.Side(t, side)
	if name, ok := d.vars[sidedType{t, side}]; ok {
		return jen.Id(name)
	}
	owner := d.typeOf(t, side).part.pkg.parts[side]
	return d.interfaceVar(owner).Dot("Type").Call(jen.Lit(t.Name))
}

func (d describer) structure(t *wit.Type, side wit.Side) jen.Code {
	if t.Kind == wit.Alias {
		return d.mention(t.Elem, side)
	}
	kind, lowered := t.Kind.String(), d.lowered.Type(t, side)
	constructor := schemaName(strings.ToUpper(kind[:1]) + kind[1:])
	var args []jen.Code
	switch t.Kind {
	case wit.Own, wit.Borrow:
		return constructor.Call(d.resourceVar(d.typeOf(t.Elem, side).real()))
	case wit.Result:
		return constructor.Call(d.mention(t.Ok, side), d.mention(t.Err, side))
	case wit.List, wit.Option, wit.Tuple:
		for _, part := range t.Parts() {
			args = append(args, d.mention(part, side))
		}
		return constructor.Call(args...)
	case wit.Enum, wit.Flags:
		names := jen.Id(d.helperNames[helperKey{"names", d.typeOf(t, side).id}])
		return withFallbacks(constructor.Call(jen.Lit(t.Name), names.Op("...")), lowered)
	case wit.Record, wit.Variant:
		for i, f := range t.Fields {
			args = append(args, schemaName("Field").Add(d.field(f, lowered.Fields()[i], side)))
		}
		return withFallbacks(constructor.Add(lines("("+jen.Lit(t.Name).GoString()+",", ")", args...)), lowered)
	}
	return constructor
}

// describeWorld declares API.
func (e *emitter) describeWorld() {
	world := e.lowered.World
	fields := []jen.Code{key("Name", jen.Lit(world.Name)), key("Package", jen.Lit(world.Package))}
	if world.Version != "" {
		fields = append(fields, key("Version", jen.Lit(world.Version)))
	}
	for side, name := range []string{wit.Import: "Imports", wit.Export: "Exports"} {
		var list []jen.Code
		for _, pt := range e.parts[side] {
			list = append(list, e.apiEntry(pt))
		}
		if list != nil {
			fields = append(fields, key(name, jen.Index().Op("*").Add(schemaName("Interface"), lines("{", "}", list...))))
		}
	}
	e.declare(apiFile, doc("API describes the world, as [%s] gives it to [runtime.NewHost].", e.newHost).
		Var().Id("API").Op("=").Qual(runtimePath, "API").Add(lines("{", "}", fields...)))
}

func (e *emitter) apiEntry(pt *part) jen.Code {
	if meta := pt.schema.Meta; !pt.pkg.external || meta.Since == "" && slices.Equal(meta.Annotations, pt.item.Interface.Annotations()) {
		return e.interfaceVar(pt)
	}
	// The world has something of its own to say about one of pfx's interfaces.
	var fields []jen.Code
	for _, name := range []string{"Name", "Types", "Funcs"} {
		fields = append(fields, key(name, e.interfaceVar(pt).Dot(name)))
	}
	return lines("{", "}", append(fields, metaField(pt.schema.Meta)...)...)
}
