package component

// A scope is a component, a component type or an instance type that is being read.
type scope struct {
	kind   scopeKind
	closed bool
	spaces [numSorts][]def

	imports, exports externs
	measure          measure // of both
	given            []*resource

	// visible says which of imports and exports may mention a type.
	visible map[*typ]direction
	// importable are types known to mention none of the scope's own resources.
	importable map[*typ]bool

	// body is what instantiating a component does. It stays empty in a type.
	body body
}

type scopeKind uint8

const (
	componentScope scopeKind = iota
	componentTypeScope
	instanceTypeScope
)

// A def is an entry of an index space.
type def struct {
	entity
	// slot is the step of the component's body that gives its value. Types have none.
	slot slot
}

// externs are the imports or the exports of something.
type externs struct {
	entities table[entity]
	names    uniqueNames
}

func (d *decoder) addExtern(to *externs, dir direction, n externName, e entity) {
	if to.names == nil {
		to.names = uniqueNames{}
	}
	d.spend(costEntry)
	d.claim(to.names, dir.String(), n.key, n.text)
	e.offset = int32(d.offset)
	to.entities.add(d.budget, n.text, e)
}

func (d *decoder) scope() *scope { return d.scopes[len(d.scopes)-1] }

func (d *decoder) open(kind scopeKind) *scope {
	d.limit(len(d.scopes)+1, MaxNesting, "levels of nested components and types")
	d.spend(8 * costObject)
	s := &scope{kind: kind, visible: map[*typ]direction{}, importable: map[*typ]bool{}}
	d.scopes = append(d.scopes, s)
	return s
}

// close ends the innermost scope, and returns its type.
func (d *decoder) close() *typ {
	s := d.scope()
	t := &typ{class: classComponent, measure: s.measure, signature: &signature{
		imports: s.imports.entities,
		exports: s.exports.entities,
		given:   s.given,
		made:    d.madeResources(s),
	}}
	if s.kind == instanceTypeScope {
		t.class = classInstance
	}
	d.scopes = d.scopes[:len(d.scopes)-1]
	// Resources keep their scope alive, but need only this much of it.
	*s = scope{closed: true, body: s.body}
	return t
}

// define appends to an index space of the innermost scope.
func (d *decoder) define(e entity, at slot) {
	d.spend(costEntry)
	s := d.scope()
	s.spaces[e.sort] = append(s.spaces[e.sort], def{entity{sort: e.sort, typ: e.typ}, at})
}

// emit adds a step to the innermost scope, if that is a component.
func (d *decoder) emit(st step) slot {
	s := d.scope()
	if s.kind != componentScope {
		return noSlot
	}
	d.spend(costEntry)
	s.body.steps = append(s.body.steps, located{st, d.offset})
	return slot(len(s.body.steps) - 1)
}

func (d *decoder) lookUp(s *scope, of sort, index uint32) def {
	d.checkIndex(of, index, len(s.spaces[of]))
	return s.spaces[of][index]
}

func (d *decoder) checkIndex(of sort, index uint32, n int) {
	if uint64(index) >= uint64(n) {
		d.fail(ruleIndex, "%s index %d is out of bounds: there are %d", of, index, n)
	}
}

// readIndex reads an index into a space of the innermost scope.
func (d *decoder) readIndex(of sort) def { return d.lookUp(d.scope(), of, d.u32()) }

// typeAt returns the type at an index, which must be of the given class.
func (d *decoder) typeAt(of sort, index uint32, want class) *typ {
	t := d.lookUp(d.scope(), of, index).typ
	if t.class != want {
		d.fail(ruleSort, "%s index %d is %s, not %s", of, index, t.class, want)
	}
	return t
}

// outer returns the scope that is count scopes out from the innermost.
func (d *decoder) outer(count uint32) *scope {
	if uint64(count) >= uint64(len(d.scopes)) {
		d.fail(ruleIndex, "an outer alias reaches past the outermost component")
	}
	return d.scopes[len(d.scopes)-1-int(count)]
}
