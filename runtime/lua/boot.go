package lua

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/luaname"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// bootData is the structures of glue/boot.h, as they would be at address 0. Boot is first.
type bootData struct {
	bytes    []byte
	pointers []uint32 // where bytes has an address
}

// copyTo puts the data at an address in memory.
func (d *bootData) copyTo(memory *engine.Memory, address uint32) {
	memory.Write(uint64(address), d.bytes)
	var pointer [4]byte
	for _, at := range d.pointers {
		le.PutUint32(pointer[:], le.Uint32(d.bytes[at:])+address)
		memory.Write(uint64(address)+uint64(at), pointer[:])
	}
}

var le = binary.LittleEndian

// A word is one member of a structure. The zero word is both 0 and NULL.
type word struct {
	value   uint32
	pointer bool
}

func number[N int | uint32 | role | schema.Kind](n N) word { return word{value: uint32(n)} }

func truth(b bool) word {
	if b {
		return number(1)
	}
	return word{}
}

type encoder struct {
	bootData
	*binding
	texts      map[string]word
	types      map[placement]word
	all        []word // the types
	listed     map[word]bool
	structures map[string]word
	resources  map[*schema.Resource]word
	libraries  map[*library]word
	flags      []*schema.Type
}

// A placement is a type in memory, or as core values.
type placement struct {
	*schema.Type
	flat bool
}

func encodeBoot(b *binding, s *sources) bootData {
	const bootWords = 12
	e := &encoder{
		binding: b, flags: flagTypes(slices.Concat(b.imports, b.exports)), listed: map[word]bool{}, structures: map[string]word{},
		texts: map[string]word{}, types: map[placement]word{}, resources: map[*schema.Resource]word{}, libraries: map[*library]word{},
	}
	e.words(make([]word, bootWords)...)
	imports, exports := array(e, b.imports, e.function), array(e, b.exports, e.function)
	e.put(0,
		e.words(e.script(s.main)...), e.library(s.own),
		number(len(e.all)), e.words(e.all...),
		number(len(b.imports)), imports, number(len(b.exports)), exports,
		number(b.importNumber("log", "line")), number(b.importNumber("permissions", "granted")),
		number(crc32.ChecksumIEEE([]byte(b.manifest.ID))), truth(b.vocabulary != nil),
	)
	return e.bootData
}

func (e *encoder) put(at uint32, members ...word) {
	for _, w := range members {
		if le.PutUint32(e.bytes[at:], w.value); w.pointer {
			e.pointers = append(e.pointers, at)
		}
		at += 4
	}
}

// words adds a structure or an array, and returns its address.
func (e *encoder) words(members ...word) word {
	at := (len(e.bytes) + 3) &^ 3
	e.bytes = append(e.bytes, make([]byte, at-len(e.bytes)+4*len(members))...)
	e.put(uint32(at), members...)
	return word{uint32(at), true}
}

func array[T any](e *encoder, items []T, members func(T) []word) word {
	var all []word
	for _, item := range items {
		all = append(all, members(item)...)
	}
	return e.words(all...)
}

func (e *encoder) blob(b []byte) word {
	at := len(e.bytes)
	e.bytes = append(append(e.bytes, b...), 0)
	return word{uint32(at), true}
}

// text adds a C string, which is NULL if it is empty.
func (e *encoder) text(s string) word {
	if _, ok := e.texts[s]; !ok && s != "" {
		e.texts[s] = e.blob([]byte(s))
	}
	return e.texts[s]
}

func (e *encoder) script(s *source) []word {
	return []word{e.text(s.module), e.text("@" + s.chunk), e.blob(s.text), number(len(s.text))}
}

func (e *encoder) library(l *library) word {
	if _, ok := e.libraries[l]; !ok {
		e.libraries[l] = e.words(
			e.text(l.id), number(len(l.scripts)), array(e, l.scripts, e.script),
			number(len(l.dependencies)), array(e, l.dependencies, func(d *library) []word { return []word{e.library(d)} }),
		)
	}
	return e.libraries[l]
}

func (e *encoder) function(f *function) []word {
	keys := make([]schema.Field, len(f.place))
	for i, key := range f.place {
		keys[i].Name = key
	}
	params := schema.Record("", f.Params...)
	_, flat := layout.Of(params).Flat()
	var owner word
	if strings.HasPrefix(f.Name, "[method]") {
		owner = e.resource(f.Params[0].Type.Resource())
	}
	return []word{
		e.text(f.place.String()), e.typ(placement{Type: schema.Variant("", keys...)}),
		e.typ(placement{params, flat}), e.typ(placement{f.Result, !functype.ResultInMemory(f.Func)}),
		truth(!flat), truth(functype.ResultInMemory(f.Func)), number(len(f.core.Params)),
		owner, number(f.role), e.text(f.denial), number(len(f.needs)), array(e, f.needs, e.need),
		number(len(f.rules)), array(e, f.rules, e.rule),
	}
}

func (e *encoder) need(n need) []word {
	return []word{e.text(n.capability), number(len(n.permissions)), array(e, n.permissions, func(p string) []word { return []word{e.text(p)} })}
}

func (e *encoder) resource(of *schema.Resource) word {
	if _, ok := e.resources[of]; !ok && of != nil {
		r := e.binding.resource(of)
		e.resources[of] = e.words(e.text(luaname.Case(r.Name)), truth(r.scripted), number(r.drop), number(r.drop+1), number(r.drop+2), word{})
	}
	return e.resources[of]
}

func (e *encoder) typ(t placement) word {
	if t.Type == nil {
		return word{}
	}
	if w, ok := e.types[t]; ok {
		return w
	}
	l := layout.Of(t.Type)
	second := uint32(slotSize)
	switch {
	case t.flat:
	case t.HasCases():
		second = l.Offset(0)
	default:
		second = 4
	}
	members := t.Fields()
	if t.Kind() == schema.KindFlags {
		members = passedFlags(t.Type, e.flags)
	}
	fields := e.fields(t, members)
	elem := e.typ(placement{t.Elem(), t.flat && t.Kind() == schema.KindOption})
	w := e.shared(number(t.Kind()), number(l.Size()), number(l.TagSize()), number(second), number(len(members)), fields, elem, e.resource(t.Resource()), word{})
	if e.types[t] = w; !e.listed[w] {
		e.all, e.listed[w] = append(e.all, w), true
	}
	return w
}

func (e *encoder) fields(t placement, members []schema.Field) word {
	var all []word
	slots := 0
	for i, f := range members {
		f.Name = strings.TrimPrefix(f.Name, functype.Unknown)
		name, alias, offset := luaname.Key(f.Name), "", uint32(slots*slotSize)
		switch {
		case t.HasCases():
			if name = luaname.Case(f.Name); name != f.Name {
				alias = f.Name
			}
		case t.Kind() == schema.KindFlags:
		case t.flat:
			flat, _ := layout.Of(f.Type).Flat()
			slots += len(flat)
		default:
			offset = layout.Of(t.Type).Offset(i)
		}
		var initial word
		if t.Kind() == schema.KindRecord {
			initial = e.text(e.vocabulary.defaultOf(f))
		}
		all = append(all, e.text(name), e.text(alias), e.typ(placement{f.Type, t.flat}), number(offset), initial, truth(e.vocabulary.lacks(f)), word{}, word{})
	}
	return e.shared(all...)
}

// shared is [encoder.words], but adds nothing if it has added the same before. So the data
// depends on the shapes of types, and not on which of them are one Go value.
func (e *encoder) shared(members ...word) word {
	key := make([]byte, 0, 4*len(members))
	for _, w := range members {
		key = le.AppendUint32(key, w.value)
	}
	if _, ok := e.structures[string(key)]; !ok {
		e.structures[string(key)] = e.words(members...)
	}
	return e.structures[string(key)]
}
