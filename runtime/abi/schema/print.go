package schema

import "strings"

// maxPrinted bounds a printed type, which may be far larger than its encoding.
const maxPrinted = 2000

// String returns the type as WIT, with a named type as its name.
func (t *Type) String() string {
	var p printer
	p.typ(t)
	return p.text()
}

// String returns the function as WIT, such as "bump: func(by: u32) -> u32".
func (f *Func) String() string { return f.print(printer{}) }

// Expanded is like String, but spells out every named type, so that it shows
// where two functions differ.
func (f *Func) Expanded() string { return f.print(printer{expand: true}) }

func (f *Func) print(p printer) string {
	p.put(f.Name, ": func(")
	p.list(f.Params, ": ", "")
	p.put(")")
	if f.Result != nil {
		p.put(" -> ")
		p.typ(f.Result)
	}
	return p.text()
}

type printer struct {
	out    []byte
	expand bool
}

func (p *printer) full() bool { return len(p.out) > maxPrinted }

func (p *printer) put(parts ...string) {
	for _, s := range parts {
		if !p.full() {
			p.out = append(p.out, s...)
		}
	}
}

func (p *printer) text() string {
	if p.full() {
		return strings.ToValidUTF8(string(p.out[:maxPrinted]), "") + "…"
	}
	return string(p.out)
}

func (p *printer) typ(t *Type) {
	if t.name != "" && !p.expand {
		p.put(t.name)
		return
	}
	switch t.kind {
	case KindOwn:
		p.put(t.resource.Name)
	case KindBorrow:
		p.put("borrow<", t.resource.Name, ">")
	case KindList, KindOption:
		p.generic(t, Field{Type: t.elem})
	case KindTuple:
		p.generic(t, t.fields...)
	case KindResult:
		p.result(t)
	case KindRecord:
		p.braced(t, ": ", "")
	case KindVariant, KindEnum, KindFlags:
		p.braced(t, "(", ")")
	default:
		p.put(t.kind.String())
	}
}

func (p *printer) result(t *Type) {
	ok, err := Field{Type: t.fields[0].Type}, Field{Type: t.fields[1].Type}
	switch {
	case ok.Type == nil && err.Type == nil:
		p.put("result")
	case err.Type == nil:
		p.generic(t, ok)
	case ok.Type == nil:
		p.generic(t, Field{Name: "_"}, err)
	default:
		p.generic(t, ok, err)
	}
}

func (p *printer) generic(t *Type, args ...Field) {
	p.put(t.kind.String(), "<")
	p.list(args, "", "")
	p.put(">")
}

func (p *printer) braced(t *Type, before, after string) {
	p.put(t.kind.String(), " ")
	if t.name != "" {
		p.put(t.name, " ")
	}
	p.put("{ ")
	p.list(t.fields, before, after)
	p.put(" }")
}

// list prints fields, each as its name and then its type between before and after.
func (p *printer) list(fields []Field, before, after string) {
	for i, f := range fields {
		if p.full() {
			return
		}
		if i > 0 {
			p.put(", ")
		}
		p.put(f.Name)
		if f.Type != nil {
			p.put(before)
			p.typ(f.Type)
			p.put(after)
		}
	}
}
