package wit

// The syntax tree. Types and functions have no nodes of their own: the parser makes
// the model's, with a reference wherever a type is named, and the resolver
// replaces the references.

// reference is the Kind of a Type that is only a Name still to be looked up.
const reference Kind = 0

type ident struct {
	name string
	pos  Pos
}

func (d *Decl) ident() ident { return ident{d.Name, d.Pos} }

// A block is one file's share of a package: its top level, or a `package … { }`.
type block struct {
	name    PackageName // zero if the file has no header
	pos     Pos
	docs    string
	docsPos Pos
	items   []*item
}

type itemKind uint8

const (
	useItem       itemKind = iota // path and names; at the top level, path and Name
	typeItem                      // typ
	funcItem                      // fn
	interfaceItem                 // body
	worldItem                     // body
	pathItem                      // path, and a Name if it is `import name: path;`
	includeItem                   // path and names
)

// An item is a statement in a package, an interface or a world.
type item struct {
	Decl
	kind  itemKind
	side  Side // in a world
	path  path
	names []rename
	typ   *Type
	fn    *Func
	body  []*item
}

// A path names an interface or a world.
type path struct {
	ident
	pkg   PackageName // zero for a bare name
	start Pos
}

func (p path) foreign() bool { return p.pkg != PackageName{} }

func (p path) String() string {
	if p.foreign() {
		return p.pkg.Qualify(p.name)
	}
	return p.name
}

// A rename is `from as to`. Without `as`, both are the same.
type rename struct{ from, to ident }

// eachPath calls f for every path in the item, in order, with what it must name.
func (it *item) eachPath(f func(p path, want itemKind)) {
	if it.kind == includeItem {
		f(it.path, worldItem)
	} else if it.path.name != "" {
		f(it.path, interfaceItem)
	}
	for _, inner := range it.body {
		inner.eachPath(f)
	}
}
