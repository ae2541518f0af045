package gen

import (
	"cmp"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// A plan is a world as Go will have it: its packages, types and functions, with
// all their public names.
type plan struct {
	world   *wit.World
	lowered *wit.Lowered
	home    *wit.Package // whose interfaces lie directly beneath the world's package
	guest   bool

	packages []*goPackage // the world's first
	parts    [2][]*part   // by side, in the order of the schema
	units    []*unit      // of a mod's exports, the world's first
	abi      string       // the import path of the support package
	aliases  namer

	// The names of a game's NewHost, and of the constraint on its state.
	newHost, constraint string
	// A mod's handlers, and the name of the interface that lists them.
	handlers     *handler.Set
	handlersName string

	named  map[sidedType]*typ
	shapes map[string]int // the identity of each anonymous type
	nextID int
}

// A goPackage is the Go package for the world or for one interface.
type goPackage struct {
	dir, path, name string
	alias           string // what the other packages call it
	external        bool   // it is part of pfx, and is not generated
	parts           [2]*part
	types           []*typ
	unit            *unit // the exports of a mod that it defines
}

// A part is an interface, or the world's own types and functions, on one side.
type part struct {
	pkg    *goPackage
	side   wit.Side
	item   *wit.WorldItem // nil for the world's own
	schema *schema.Interface

	types     []*wit.Type
	resources []*typ
	funcs     []*function

	// The world's methods for an exported interface. An imported one has an accessor
	// only if it shares a method's name with another.
	accessor, has string
}

// A function is an import or an export.
type function struct {
	*wit.Func
	part     *part
	schema   *schema.Func
	params   []*typ
	result   *typ
	resource *typ
	export   int // its number

	member string // its name in Host or Exports
	direct string // its name as a method of its resource, or as a mod's plain function
	has    string // the method that says whether a mod has it
	emit   string // the function that raises it, if it is an event
	// The forms of member and emit that take a slice, if it can have them.
	memberEach, emitEach string
	newTable             string // the function that makes its table, if it is a @table

	handler *handler.Handler // in a mod's bindings, if it is one
	method  string           // its name in Handlers
}

func newPlan(world *wit.World, home *wit.Package, target Target, guest bool) (*plan, error) {
	handlers := &handler.Set{}
	if guest {
		var err error
		if handlers, err = handler.Of(world); err != nil {
			return nil, err
		}
		world = handlers.World
	}
	lowered, err := world.Lower()
	if err != nil {
		return nil, err
	}
	p := &plan{
		world: world, lowered: lowered, home: home, guest: guest, handlers: handlers, abi: abiPath,
		aliases: namer{}, named: map[sidedType]*typ{}, shapes: map[string]int{},
	}
	if guest {
		p.abi = target.ImportPath + "/" + supportFolder
	}
	p.gather()
	p.place(target)
	for _, pkg := range p.packages {
		p.name(pkg, strings.Fields(target.declared))
	}
	if guest {
		p.planUnits()
	} else {
		p.claimImportAccessors()
	}
	return p, nil
}

func (p *plan) root() *goPackage { return p.packages[0] }

// gather makes the packages, their parts and all that is in them.
func (p *plan) gather() {
	p.packages = []*goPackage{{}}
	imported := map[*wit.Interface]*goPackage{}
	for _, side := range []wit.Side{wit.Import, wit.Export} {
		var types []*wit.Type
		var funcs []*wit.Func
		for _, item := range p.world.Items(side) {
			switch iface := item.Interface; {
			case item.Type != nil:
				types = append(types, item.Type)
			case item.Func != nil:
				funcs = append(funcs, item.Func)
			default:
				pkg := imported[iface]
				if pkg == nil || pkg.external {
					pkg = &goPackage{external: side == wit.Import && !p.guest && iface.Package.Builtin() && iface.Package != p.home}
					p.packages, imported[iface] = append(p.packages, pkg), pkg
				}
				p.addPart(&part{pkg: pkg, side: side, item: item, schema: p.lowered.Interface(iface, side), types: iface.Types}, iface.Funcs)
			}
		}
		if own := p.lowered.Interface(nil, side); own != nil {
			p.addPart(&part{pkg: p.root(), side: side, schema: own, types: types}, funcs)
		}
	}
	export := 0
	for _, pt := range p.parts[wit.Export] {
		for _, f := range pt.funcs {
			f.export = export
			export++
		}
	}
}

func (p *plan) addPart(pt *part, funcs []*wit.Func) {
	pt.pkg.parts[pt.side] = pt
	p.parts[pt.side] = append(p.parts[pt.side], pt)
	for _, t := range pt.types {
		p.define(t, pt)
	}
	for _, source := range funcs {
		f := &function{
			Func: source, part: pt, schema: p.lowered.Func(source, pt.side),
			result: p.typeOf(source.Result, pt.side), resource: p.typeOf(source.Resource, pt.side),
		}
		for _, param := range source.Params {
			f.params = append(f.params, p.typeOf(param.Type, pt.side))
		}
		if pt.side == wit.Export {
			f.handler = p.handlers.For(source)
		}
		pt.funcs = append(pt.funcs, f)
		if f.Kind == wit.Method {
			f.resource.methods = append(f.resource.methods, f)
		}
	}
}

// first returns the package's imported part if it has one, and else its exported one.
func (pkg *goPackage) first() *part { return cmp.Or(pkg.parts[wit.Import], pkg.parts[wit.Export]) }

// label returns the interface's name without its package's.
func (pt *part) label() string { return cmp.Or(pt.item.Interface.Name, pt.item.Name) }

// callable reports whether the part has more than value types.
func (pt *part) callable() bool { return pt != nil && len(pt.funcs)+len(pt.resources) > 0 }

var majorVersion = regexp.MustCompile(`^v[0-9]+$`)

// place gives each package its folder and its name.
func (p *plan) place(target Target) {
	root := p.root()
	root.path, root.name = target.ImportPath, cmp.Or(target.Name, packageName(path.Base(target.ImportPath)))
	if target.Name == "" && (!token.IsIdentifier(root.name) || majorVersion.MatchString(root.name)) {
		root.name = packageName(p.world.Name)
	}
	root.alias = p.alias(root.name)

	var folders scope
	if p.guest {
		folders.reserved = []string{supportFolder}
	}
	oldest := p.oldestVersions()
	for _, pkg := range p.packages[1:] {
		pt := pkg.first()
		want := path.Join(p.parentFolder(pt, oldest), folderName(pt.label()))
		if pkg.external {
			pkg.path = path.Join(modsPath, folderName(pt.label()))
		} else {
			folders.claim(&pkg.dir, want, "", pt.item.Name)
		}
	}
	folders.settle()
	for _, pkg := range p.packages[1:] {
		pkg.path = cmp.Or(pkg.path, path.Join(root.path, pkg.dir))
		pkg.name = packageName(pkg.first().label())
		pkg.alias = p.alias(pkg.name)
	}
}

func (p *plan) alias(name string) string {
	if neededAnywhere(name) {
		name += "pkg"
	}
	return p.aliases.unique(name)
}

// oldestVersions returns the oldest version that the world uses of each other
// WIT package. That one's folder does not name its version, so neither moving to
// a later one nor adding one beside it changes an import path.
func (p *plan) oldestVersions() map[string]string {
	oldest := map[string]string{}
	for _, pkg := range p.packages[1:] {
		of := pkg.first().item.Interface.Package
		if v, ok := oldest[of.Unversioned()]; of != p.home && (!ok || compareVersions(of.Version, v) < 0) {
			oldest[of.Unversioned()] = of.Version
		}
	}
	return oldest
}

func (p *plan) parentFolder(pt *part, oldest map[string]string) string {
	of := pt.item.Interface.Package
	switch {
	case pt.item.Interface.Name == "":
		return pt.side.String() + "s"
	case of == p.home:
		return ""
	}
	folder := path.Join(folderName(of.Namespace), folderName(of.Name))
	if of.Version != oldest[of.Unversioned()] {
		folder += "/v" + strings.ReplaceAll(strings.ToLower(of.Version), "+", "_")
	}
	return folder
}

// modMembers are the fields and methods of a generated Mod that come from
// package runtime, or that are kept for it.
var modMembers = strings.Fields(`Game Mod Assets Call Charge Close DroppedLines Enter Err Fingerprint FuelLeft FuelUsed Has
	ID Invoke InvokeEach Leave Log Manifest MemoryBytes Package Peer Probe Reload Restart Restore Running Save SetHook SetTable
	Snapshot Stop Stopped String Swap TakeLog Tick`)

// reservedNames returns the names that a package may declare for itself.
func (p *plan) reservedNames(pkg *goPackage) []string {
	switch {
	case p.guest:
		return []string{"Host", "Fake", "Exports", "Export"}
	case pkg == p.root():
		return []string{"Host", "AddToLinker", "Interface", "T", "API", "Mod", "Start", "StartAll"}
	}
	return []string{"Host", "AddToLinker", "Interface", "T", "ExportedInterface", "Exports", "ExportsOf"}
}

// name settles every public name in a package. declared are those that the user's
// files have in the world's.
func (p *plan) name(pkg *goPackage, declared []string) {
	top := &scope{reserved: p.reservedNames(pkg)}
	switch {
	case pkg != p.root():
	case p.guest:
		top.foreign = declared
		top.claim(&p.handlersName, "Handlers", "").late = true
	default:
		top.foreign = declared
		top.claim(&p.newHost, "NewHost", "").late = true
		top.claim(&p.constraint, "Imports", "").late = true
	}
	for _, t := range pkg.types {
		t.claimNames(top)
	}
	for side, pt := range pkg.parts {
		members := &scope{reserved: vetMethods}
		if pt != nil {
			p.claimFuncs(pt, top, members)
		}
		if pkg == p.root() && wit.Side(side) == wit.Export {
			p.claimAccessors(members)
			p.claimHandlers(members)
		}
		members.settle()
	}
	top.settle()
}

func (p *plan) claimFuncs(pt *part, top, members *scope) {
	methods := map[*typ]*scope{}
	for _, r := range pt.resources {
		methods[r] = &scope{reserved: append([]string{"Drop"}, vetMethods...)}
		if pt.side == wit.Import {
			members.claim(&r.drop, "Drop"+exported(r.decl.Name), r.decl.Gate.Since, r.decl.Name, "drop")
		}
	}
	for _, f := range pt.funcs {
		want, from := f.wantedName()
		since := f.Gate.Since
		if f.resource != nil && compareVersions(f.Resource.Gate.Since, since) > 0 {
			since = f.Resource.Gate.Since
		}
		switch {
		case pt.side == wit.Export && !p.guest:
			members.claim(&f.member, "Call"+want, since, from...)
			members.claim(&f.has, "Has"+want, since, from...)
			emit := "Emit" + exported(strings.TrimPrefix(strings.ToLower(f.Name), "on-"))
			if isEvent(f.schema.Meta) {
				top.claim(&f.emit, emit, since, from...).late = true
			}
			if f.batches() {
				members.claim(&f.memberEach, "Call"+want+"Each", since, from...).late = true
			}
			if f.batches() && isEvent(f.schema.Meta) {
				top.claim(&f.emitEach, emit+"Each", since, append(from, "each")...).late = true
			}
		case f.handler != nil:
			f.member = want // which no interface has
		default:
			members.claim(&f.member, want, since, from...)
			p.avoidLookalike(members, f, want, f.params)
			if !p.guest && annotation.RouteOf(f.schema) == annotation.Table {
				top.claim(&f.newTable, "New"+want+"Table", since, from...).late = true
			}
		}
		switch {
		case f.Kind == wit.Method:
			methods[f.resource].claim(&f.direct, exported(f.Name), since, f.Name)
			p.avoidLookalike(methods[f.resource], f, exported(f.Name), f.params[1:])
		case p.guest && pt.side == wit.Import:
			top.claim(&f.direct, want, since, from...)
		}
	}
	for _, s := range methods {
		s.settle()
	}
}

// avoidLookalike keeps a mod's method, which takes no context, from passing for
// that of io.Seeker or error. go vet would hold it, and its neighbours, to their rules.
func (p *plan) avoidLookalike(s *scope, f *function, name string, params []*typ) {
	seeks := name == "Seek" && len(params) > 0 && params[0].real().kind == wit.S64
	fails := name == "Error" && len(params) == 0 && f.result != nil && f.result.real().kind == wit.String
	if p.guest && (seeks || fails) {
		s.reserved = append(slices.Clip(s.reserved), name)
	}
}

func (f *function) wantedName() (name string, from []string) {
	switch f.Kind {
	case wit.Freestanding:
		return exported(f.Name), []string{f.Name}
	case wit.Constructor:
		return "New" + exported(f.Resource.Name), []string{f.Resource.Name, ""}
	}
	return exported(f.Resource.Name) + exported(f.Name), []string{f.Resource.Name, f.Name}
}

// claimAccessors names the world's methods that lead to its exported interfaces.
func (p *plan) claimAccessors(members *scope) {
	if !p.guest {
		members.reserved = slices.Concat(members.reserved, modMembers)
	}
	for _, pt := range p.parts[wit.Export] {
		// In a mod, an interface of events has no accessor, and leaves its name to one of them.
		if pt.item == nil || p.guest && !pt.hasMembers() {
			continue
		}
		want, from := p.wantedAccessor(pt)
		members.claim(&pt.accessor, want, pt.schema.Since, from...)
		members.claim(&pt.has, "Has"+want, pt.schema.Since, from...)
	}
}

func (p *plan) wantedAccessor(pt *part) (name string, from []string) {
	name, of := exported(pt.label()), pt.item.Interface.Package
	if of != p.home && pt.item.Interface.Name != "" {
		name = exported(of.Namespace) + exported(of.Name) + name
	}
	if strings.Count(pt.pkg.dir, "/") == 3 { // not the oldest version
		name += "V" + notInPackageName.ReplaceAllString(strings.ToLower(of.Version), "_")
	}
	return name, []string{of.Unversioned(), pt.label(), pt.pkg.dir}
}

func isEvent(m schema.Meta) bool {
	_, ok := m.Annotation("event")
	return ok
}

// optional reports whether any mod may leave something out, whatever version of
// the API it was made for.
func optional(m schema.Meta) bool {
	_, ok := m.Annotation("optional")
	return ok
}

// mayBeAbsent reports whether there can be a mod that leaves something out.
func mayBeAbsent(m schema.Meta) bool { return m.Since != "" || optional(m) || isEvent(m) }
