// Package reference writes the documentation that a game gives its modders, as HTML or Markdown.
//
// It documents the world that `pfxgen new` gives a mod, and not the game's own, since the names
// in a mod's bindings come from that. Each language's generator supplies its declarations.
package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/internal/tool/cgen"
	"github.com/pfx-mod/pfx/internal/tool/luagen"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"

	_ "github.com/pfx-mod/pfx/gen" // for outline.Go
)

// A Language is one in which the reference can show the API.
type Language struct {
	// ID is what --lang calls it, and Name what people do.
	ID, Name string
	outline  func(*wit.Model, *wit.World) (outline.Outline, error)
}

// Languages are in the order that a page offers them.
var Languages = []Language{
	{"lua", "Lua", luagen.Outline},
	{"go", "Go", func(_ *wit.Model, w *wit.World) (outline.Outline, error) {
		return outline.Go(w, "example.com/my-mod/"+build.BindingsFolder)
	}},
	{"rust", "Rust", rustgen.Outline},
	{"c", "C", cgen.Outline},
	{"wit", "WIT", outlineWIT},
}

// A Page is a whole reference.
type Page struct {
	Title, World, Version string
	Docs                  prose
	Facts                 []fact
	Languages             []Language
	Groups                []group
	Permissions           []*permission
	Limits                []fact
}

// A group is the exports, or the imports.
type group struct {
	ID, Title, Summary string
	Sections           []*section
}

// A section is an interface, or the world's own types and functions.
type section struct {
	entry
	Package string
	Items   []*entry
}

// An entry describes one thing.
type entry struct {
	link
	Kind    string
	Code    []snippet
	Docs    prose
	Facts   []fact
	Members []member
	// Types are the named ones that it mentions.
	Types []link
}

type link struct{ ID, Name string }

type snippet struct {
	Language
	Text string
}

// A member is a field, case, flag or parameter of which there is something to say.
type member struct {
	Name  string
	Docs  prose
	Facts []fact
}

// A permission lists the imports that need it.
type permission struct {
	Name    string
	Risky   bool
	Unlocks []link
}

type builder struct {
	*Page
	own       *wit.Lowered
	since     map[apiName]string
	gameWorld *wit.World
	handlers  *handler.Set
	outlines  []outline.Outline
	links     map[outline.Key]link
	taken     map[string]bool // ids
}

// New returns the reference for a mod's model, whose one world includes the game's.
func New(model *wit.Model, limits runtime.Limits, languages []Language) (*Page, error) {
	game := model.Root.Worlds[0].Includes[0]
	b := &builder{gameWorld: game, links: map[outline.Key]link{}, taken: map[string]bool{}, Page: &Page{
		Title: game.Package.Unversioned(), World: game.Name, Version: game.Package.Version, Languages: languages,
		Docs: proseOf(game.Package.Docs + "\n\n" + game.Docs), Limits: limitFacts(limits),
	}}
	var err error
	if b.handlers, err = handler.Of(model.Root.Worlds[0]); err != nil {
		return nil, err
	}
	world := b.handlers.World
	if b.own, err = world.Lower(); err != nil {
		return nil, err
	}
	api, err := game.Schema()
	if err != nil {
		return nil, err
	}
	b.since = versionsOf(api)
	for _, language := range languages {
		o, err := language.outline(model, world)
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", language.Name, err)
		}
		b.outlines = append(b.outlines, o)
	}
	b.Facts = worldFacts(game)

	var sections [2][]*section
	for _, part := range outline.Parts(world) {
		if len(part.Types)+len(part.Funcs) > 0 {
			sections[part.Side] = append(sections[part.Side], b.section(part))
		}
	}
	b.addGroup("exports", "What a mod writes", "The game calls these.", sections[wit.Export])
	b.addGroup("imports", "What a mod can use", "The game provides these.", sections[wit.Import])
	slices.SortFunc(b.Permissions, func(x, y *permission) int { return strings.Compare(x.Name, y.Name) })
	return b.Page, nil
}

// addGroup puts the world's own section first, then the game's package, and then the others.
func (b *builder) addGroup(id, title, summary string, sections []*section) {
	rank := func(s *section) string {
		switch {
		case s.Kind == "world":
			return ""
		case s.Package == "":
			return " "
		}
		return s.Package
	}
	slices.SortStableFunc(sections, func(x, y *section) int { return strings.Compare(rank(x), rank(y)) })
	if sections != nil {
		b.Groups = append(b.Groups, group{id, title, summary, sections})
	}
}

func (b *builder) section(part outline.Part) *section {
	s := &section{entry: entry{Kind: "world", Code: b.code(part.Decl, part.Side)}}
	s.Name, s.ID = b.World, part.Side.String()+"s."+b.World
	if in := part.Interface; in != nil {
		s.Kind, s.Name = "interface", cmp.Or(in.Name, part.Decl.Name)
		docs := part.Decl.Docs
		if in.Name != "" {
			docs += "\n\n" + in.Docs
		}
		s.Docs, s.Facts = proseOf(docs), b.interfaceFacts(part)
		// An id has no version, so that a link outlasts a release.
		if s.ID = s.Name; in.Name != "" && in.Package != b.gameWorld.Package {
			s.Package, s.ID = in.Package.String(), in.Package.Namespace+"."+in.Package.Name+"."+s.ID
		}
		s.ID = part.Side.String() + "s." + s.ID
	}
	s.ID = b.unique(s.ID)

	types := make([]*entry, len(part.Types))
	for i, t := range part.Types {
		types[i] = b.typeEntry(s, part, t)
	}
	funcs := map[*wit.Type][]*entry{} // by resource
	for _, f := range part.Funcs {
		funcs[f.Resource] = append(funcs[f.Resource], b.funcEntry(s, part, f))
	}
	s.Items = funcs[nil]
	var taken []*entry
	for i, t := range part.Types {
		if outline.IsTaken(t) {
			taken = append(taken, types[i])
		} else {
			s.Items = append(append(s.Items, types[i]), funcs[t]...)
		}
	}
	s.Items = append(s.Items, taken...)
	return s
}

func (b *builder) typeEntry(s *section, part outline.Part, t *wit.Type) *entry {
	e := b.entry(s, part, &t.Decl, t.Name, t.Parts())
	if t.Fields != nil {
		e.Members = members(t.Fields, b.own.Type(t, part.Side).Fields())
	}
	e.Kind, e.Facts = t.Kind.String(), gateFacts(t.Gate, b.packageOf(part))
	key := outline.Key{Decl: &t.Decl, Side: part.Side}
	switch b.links[key] = e.link; {
	case outline.IsTaken(t):
		e.Kind, b.links[key] = "use", link{e.Types[0].ID, t.Name}
	case !isNominal(t):
		e.Kind = "type"
	}
	return e
}

func (b *builder) funcEntry(s *section, part outline.Part, f *wit.Func) *entry {
	name := f.Name
	if f.Resource != nil {
		name = f.Resource.Name + "." + name
	}
	e := b.entry(s, part, &f.Decl, name, outline.Signature(f))
	e.Members = members(f.Params, b.own.Func(f, part.Side).Params)
	e.Kind = [...]string{wit.Freestanding: "function", wit.Constructor: "constructor", wit.Method: "method", wit.Static: "static"}[f.Kind]
	if part.Side == wit.Export {
		b.describeExport(e, part, f)
	} else {
		b.describeImport(e, link{e.ID, s.Name + "." + name}, part, f)
	}
	return e
}

func (b *builder) entry(s *section, part outline.Part, d *wit.Decl, name string, mentions []*wit.Type) *entry {
	e := &entry{link: link{b.unique(s.ID + "." + name), name}, Code: b.code(d, part.Side), Docs: proseOf(d.Docs)}
	b.mention(e, mentions, part.Side)
	return e
}

func members(fields []wit.Field, lowered []schema.Field) (all []member) {
	for i, f := range fields {
		if m := (member{f.Name, proseOf(f.Docs), growthFacts(lowered[i])}); m.Docs != nil || m.Facts != nil {
			all = append(all, m)
		}
	}
	return all
}

func (b *builder) mention(e *entry, types []*wit.Type, side wit.Side) {
	for _, t := range types {
		if t.Name == "" {
			b.mention(e, t.Parts(), side)
		} else if to := b.links[outline.Key{Decl: &t.Decl, Side: b.own.Side(t, side)}]; !slices.Contains(e.Types, to) {
			e.Types = append(e.Types, to)
		}
	}
}

func (b *builder) code(d *wit.Decl, side wit.Side) (all []snippet) {
	for i, o := range b.outlines {
		if text := o[outline.Key{Decl: d, Side: side}]; text != "" {
			all = append(all, snippet{b.Languages[i], text})
		}
	}
	return all
}

func (b *builder) unique(want string) string {
	id := want
	for n := 2; b.taken[id]; n++ {
		id = fmt.Sprint(want, "_", n)
	}
	b.taken[id] = true
	return id
}
