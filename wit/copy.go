package wit

import (
	"cmp"
	"slices"
)

// A copier gives a world its own copies of what belongs to a world that it includes.
type copier struct {
	*resolver
	at      Pos
	to      *World
	renames map[string]string
	types   map[*Type]*Type // the named ones copied so far
}

func (c *copier) item(original *WorldItem) *WorldItem {
	c.spend(1, c.at)
	item := *original
	item.Name = cmp.Or(c.renames[item.Name], item.Name)
	switch {
	case item.Type != nil:
		item.Type = c.copyType(item.Type)
		item.Type.Name, item.Type.World = item.Name, c.to
	case item.Func != nil:
		if item.Func = c.copyFunc(item.Func); item.Func.Kind == Freestanding {
			item.Func.Name = item.Name
		}
		item.Name = item.Func.ComponentName()
	case item.Interface.Name == "":
		item.Interface = c.copyInterface(item.Interface)
	}
	return &item
}

func (c *copier) copyInterface(original *Interface) *Interface {
	iface := &Interface{Decl: original.Decl, Package: c.to.Package, Uses: original.Uses}
	for _, t := range original.Types {
		t = c.copyType(t)
		t.Interface = iface
		iface.Types = append(iface.Types, t)
	}
	for _, f := range original.Funcs {
		iface.Funcs = append(iface.Funcs, c.copyFunc(f))
	}
	return iface
}

func (c *copier) copyFunc(original *Func) *Func {
	c.spend(1+len(original.Params), c.at)
	f := *original
	f.Params = slices.Clone(f.Params)
	for i := range f.Params {
		f.Params[i].Type = c.mention(f.Params[i].Type)
	}
	f.Result = c.mention(f.Result)
	if f.Resource = c.mention(f.Resource); f.Resource != nil {
		f.Resource.Funcs = append(f.Resource.Funcs, &f)
	}
	return &f
}

func (c *copier) copyType(original *Type) *Type {
	c.spend(1+len(original.Fields), c.at)
	t := *original
	t.Fields, t.Funcs = slices.Clone(t.Fields), nil
	t.replaceParts(func(part *Type, _ *Field) *Type { return c.mention(part) })
	if t.Name != "" {
		c.types[original] = &t
	}
	return t.finish()
}

// mention returns what a copy mentions in place of t.
func (c *copier) mention(t *Type) *Type {
	if t != nil && t.Name == "" {
		return c.copyType(t)
	}
	return cmp.Or(c.types[t], t)
}
