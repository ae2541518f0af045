package wit

import (
	"errors"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An annotationChecker holds a lowered world's doc comments to the rules of package
// annotation. One that guards an import must never be dropped in silence, so it
// is a mistake wherever it would have no effect.
type annotationChecker struct {
	*Lowered
	phases []string // that the world declares
	// capabilities has each as it was first written.
	capabilities map[string]annotation.Capability
	start        *Func // the export that is marked @start
}

func (l *Lowered) checkAnnotations() {
	c := &annotationChecker{Lowered: l, capabilities: map[string]annotation.Capability{}}
	c.world(l.source, map[*World]bool{})
	for _, side := range []Side{Import, Export} {
		for _, item := range l.source.Items(side) {
			c.item(item, side)
		}
	}
}

// world checks w and those that it includes, and gathers their phases.
func (c *annotationChecker) world(w *World, seen map[*World]bool) {
	seen[w] = true
	c.place(&w.Decl, "a world; put it on an import or an export", []string{"phases"})
	for _, line := range w.includeLines {
		c.place(line, "an `include`; put it on an import or an export", nil)
	}
	for _, a := range w.Annotations() {
		if a.Name == "phases" {
			names, err := annotation.ParsePhases(a)
			failAt(err, &w.Decl)
			c.phases = append(c.phases, names...)
		}
	}
	for _, included := range w.Includes {
		if !seen[included] {
			c.world(included, seen)
		}
	}
}

var (
	// builtinNames may stand on the import of one of pfx's own interfaces.
	builtinNames = slices.Concat(annotation.GateNames, []string{"local"})
	// groupNames may stand on any other imported interface, or on a resource.
	groupNames = slices.Concat(builtinNames, annotation.StageNames)
	// callNames are all that may stand on one side or the other.
	callNames = slices.Concat(annotation.ImportNames, annotation.ExportNames)
)

func (c *annotationChecker) item(item *WorldItem, side Side) {
	const export = "an export, since only a mod's calls to the game are checked"
	in := item.Interface
	switch {
	case item.Type != nil:
		c.typeDef(item.Type)
	case in == nil && side == Export:
		c.place(&item.Func.Decl, export, annotation.ExportNames)
		c.export(item.Func)
		c.handler(item.Func)
	case in == nil:
		c.notExported(&item.Func.Decl)
		c.function(item.Func, schema.Meta{})
	case side == Export:
		c.place(&item.Decl, export, annotation.ExportNames)
		if c.Interface(in, Import) == nil {
			c.exportedOnly(in)
		}
		c.exportedInterface(item)
	default:
		if c.notExported(&item.Decl); !c.exported[in] {
			c.importedOnly(in)
		}
		if in.Package.Builtin() {
			c.place(&item.Decl, "one of pfx's own interfaces, whose bindings are not generated with the game's", builtinNames)
		}
		for _, d := range []*Decl{&item.Decl, &in.Decl} {
			c.group(d, "an interface; put it on a function", "event")
		}
		for _, t := range in.Types {
			c.typeDef(t)
		}
		for _, f := range in.Funcs {
			c.function(f, c.Interface(in, Import).Meta, &item.Decl, &in.Decl)
		}
	}
}

// exportedOnly only warns, since another world may import the interface.
func (c *annotationChecker) exportedOnly(in *Interface) {
	for _, d := range in.callDecls() {
		c.place(d, "", callNames)
		for _, a := range d.Annotations() {
			if slices.Contains(annotation.ImportNames, a.Name) {
				c.Warnings = append(c.Warnings, errorf(d.find(a),
					"`@%s` does nothing in world `%s`, which only exports this interface", a.Name, c.source.Name))
			}
		}
	}
}

// callDecls returns the declarations of the interface and of its functions.
func (i *Interface) callDecls() []*Decl {
	decls := []*Decl{&i.Decl}
	for _, f := range i.Funcs {
		decls = append(decls, &f.Decl)
	}
	return decls
}

// group checks an interface or a resource, which speaks for all its functions.
func (c *annotationChecker) group(d *Decl, what string, alsoAllowed ...string) {
	c.place(d, what, slices.Concat(groupNames, alsoAllowed))
	meta := schema.Meta{Annotations: d.Annotations()}
	_, err := annotation.ParseGate(meta)
	failAt(err, d)
}

func (c *annotationChecker) typeDef(t *Type) {
	if t.Kind == Resource {
		c.group(&t.Decl, "a resource; put it on a function")
	} else {
		c.place(&t.Decl, "a type; put it on each function that takes one", nil)
	}
	c.fields(t.Fields, "a field; put it on the function, as in `@range target.x 0..100`")
}

func (c *annotationChecker) fields(fields []Field, what string) {
	for _, f := range fields {
		if strings.Contains(f.Docs, "@") {
			c.place(f.decl(), what, annotation.GrowthNames)
		}
	}
}

// function checks an import. outer are the declarations that iface came from.
func (c *annotationChecker) function(f *Func, iface schema.Meta, outer ...*Decl) {
	c.place(&f.Decl, "a function", callNames)
	c.fields(f.Params, "a parameter; put it on the function, as in `@range speed 0..100`")
	decls := append([]*Decl{&f.Decl}, outer...)
	if f.Resource != nil {
		decls = append(decls, &f.Resource.Decl)
	}

	lowered := c.Func(f, Import)
	gate, err := annotation.ParseGate(iface, lowered.Meta)
	failAt(err, decls...)
	failAt(c.checkCapabilities(gate, schema.Meta{Annotations: slices.Concat(lowered.Annotations, iface.Annotations)}), decls...)
	_, err = annotation.ParseRoute(lowered)
	failAt(err, decls...)
	checks, err := annotation.ParseChecks(iface, lowered)
	failAt(err, decls...)
	for _, check := range checks {
		failAt(c.checkPhases(check), decls...)
		failAt(checkDefaults(check, lowered), decls...)
	}
}

func (c *annotationChecker) checkCapabilities(gate annotation.Gate, from schema.Meta) error {
	if text, _ := from.Annotation("risky"); gate.Risky && len(gate.Capabilities) == 0 {
		return &annotation.Error{Annotation: schema.Annotation{Name: "risky", Text: text}, Problem: "there is no `@capability` to mark as risky"}
	}
	for _, this := range gate.Capabilities {
		switch first, seen := c.capabilities[this.Name]; {
		case !seen:
			c.capabilities[this.Name] = this
		case (first.Param == "") != (this.Param == ""):
			return &annotation.Error{
				Annotation: schema.Annotation{Name: "capability", Text: this.String()},
				Problem:    "it must take a parameter everywhere or nowhere, and elsewhere it is `" + first.String() + "`",
			}
		}
	}
	return nil
}

func (c *annotationChecker) checkPhases(check annotation.Check) error {
	for _, name := range check.Allowed {
		if check.Name != "phase" || slices.Contains(c.phases, name) {
			continue
		}
		hint := spell.Hint(name, c.phases)
		if len(c.phases) == 0 {
			hint = "; list them in its doc comment, as in `@phases setup, play`"
		}
		return &annotation.Error{Annotation: check.Annotation, Problem: "world `" + c.source.Name + "` has no phase `" + name + "`" + hint}
	}
	return nil
}

// place refuses an annotation of d that is misspelt, or is about calls and not
// among allowed. what says what d is.
func (c *annotationChecker) place(d *Decl, what string, allowed []string) {
	for _, a := range d.Annotations() {
		switch meant := annotation.Meant(a); {
		case meant != "":
			misspelt(d, a, meant)
		case a.Name == "phases" && !slices.Contains(allowed, a.Name):
			fail(d.find(a), "`@phases` belongs on a world; did you mean `@phase`?")
		case slices.Contains(allowed, a.Name):
		case slices.Contains(annotation.ImportNames, a.Name):
			fail(d.find(a), "`@%s` does not belong on %s", a.Name, what)
		case a.Name == "default": // which other tools have too
			c.Warnings = append(c.Warnings, errorf(d.find(a), "`@default` does nothing here; it belongs on %s", homes[a.Name]))
		case homes[a.Name] != "":
			misplaced(d, a)
		}
	}
}

func misspelt(d *Decl, a schema.Annotation, meant string) {
	fail(d.find(a), "unknown annotation `@%s`; did you mean `@%s`? If it is only prose, put it in backquotes", a.Name, meant)
}

// failAt reports err, if there is one, in whichever declaration has its annotation.
func failAt(err error, decls ...*Decl) {
	if e, ok := errors.AsType[*annotation.Error](err); ok {
		i := slices.IndexFunc(decls, func(d *Decl) bool { return slices.Contains(d.Annotations(), e.Annotation) })
		fail(decls[max(i, 0)].find(e.Annotation), "%v", e)
	}
}

// find returns where one of d's annotations is written: the last such line before
// its name.
func (d *Decl) find(a schema.Annotation) Pos {
	if d.Pos.src == nil {
		return d.Pos
	}
	for before := d.Pos.src.text[:d.Pos.offset]; ; {
		at := strings.LastIndex(before, "@"+a.Name)
		if at < 0 {
			return d.Pos
		}
		// An annotation starts its line, where a mention in prose does not.
		lead := strings.TrimRight(before[:at], " \t")
		starts := strings.TrimRight(lead, "\n/*") != lead
		if starts && strings.HasPrefix(strings.TrimSpace(before[at+1+len(a.Name):]), a.Text) {
			return Pos{d.Pos.src, at}
		}
		before = before[:at]
	}
}

// keepAnnotations adds what another mention of the same interface says about calls to it.
func (d *Decl) keepAnnotations(other *Decl) {
	for _, a := range other.Annotations() {
		if (slices.Contains(callNames, a.Name) || annotation.Meant(a) != "") && !slices.Contains(d.Annotations(), a) {
			d.notes = append(slices.Clip(d.notes), annotation.Spell(a))
		}
	}
}

// inherited returns those of a resource's annotations that hold for its functions.
func inherited(resource *Type) []schema.Annotation {
	return slices.DeleteFunc(resource.Annotations(), func(a schema.Annotation) bool { return !slices.Contains(groupNames, a.Name) })
}
