// Package handler lists the exports that a mod has only if its author writes them:
// the game's events, and the functions that pfx itself calls, such as save or an
// optional @start. The generators for each language, and the build, share this one list.
package handler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// A Handler is one such export.
type Handler struct {
	*wit.Func
	// Export is its name in a core module, such as "my-game:play/chat@0.1.0#on-said".
	Export string
	// Method is its name, in WIT's style, where all of a mod's handlers are methods of
	// one type. That is the function's own, unless another has a better right to it.
	Method string
	// Implied is set for one of pfx's own that the world does not declare.
	Implied bool

	in    *wit.WorldItem // its interface, or nil
	since string
	event bool
}

// IsFilter reports whether the handler returns its first parameter, changed or not.
func (h *Handler) IsFilter() bool { return h.event && h.Result != nil }

// A Set is the handlers of a world.
type Set struct {
	// World is that world, with the implied handlers among its exports.
	World *wit.World
	// All is in the order of the world's exports.
	All []*Handler

	byFunc  map[*wit.Func]*Handler
	source  *wit.World
	implied string // as WIT
}

// An own export is one that pfx calls, in any world that imports the interface needs.
type own struct {
	*schema.Func
	needs, docs string
}

var builtins = []own{
	{builtin.Save, "", "Returns the mod's state, for a saved game or a reload."},
	{builtin.Restore, "", "Takes back the state that save returned."},
	{builtin.RestoringFrom, "", "Is called just before restore, with the version of the mod that saved."},
	{builtin.OnTimer, "timers", "Is called when one of the mod's timers is due."},
	{builtin.OnSetting, "settings", "Is called when the player has changed a setting."},
}

// Of returns the handlers of a world, or the error that lowering it gives.
func Of(world *wit.World) (*Set, error) {
	s := &Set{source: world, byFunc: map[*wit.Func]*Handler{}}
	implied, err := s.imply()
	if err != nil {
		return nil, err
	}
	extended := *world
	extended.Exports = slices.Concat(world.Exports, implied)
	lowered, err := extended.Lower()
	if err != nil {
		return nil, err
	}
	s.World = &extended
	for _, item := range extended.Exports {
		in := lowered.Interface(item.Interface, wit.Export)
		if f := item.Func; f != nil {
			fn := lowered.Func(f, wit.Export)
			if event := annotation.Has(fn.Meta, "event"); event || annotation.Has(fn.Meta, "optional") && (isBuiltin(fn) || annotation.Has(fn.Meta, "start")) {
				s.add(&Handler{Func: f, Export: f.Name, Implied: slices.Contains(implied, item), event: event})
			}
			continue
		}
		for _, f := range item.Interface.Funcs {
			if meta := lowered.Func(f, wit.Export).Meta; annotation.Has(meta, "event") {
				s.add(&Handler{Func: f, Export: in.Qualify(f.Name), in: item, since: cmp.Or(meta.Since, in.Since), event: true})
			}
		}
	}
	s.nameMethods()
	return s, nil
}

// For returns the handler that an exported function is, or nil.
func (s *Set) For(f *wit.Func) *Handler { return s.byFunc[f] }

// Text returns a WIT package whose one world is s.World, for other tools to read
// beside the files of the world that it includes, and that new world's full name.
func (s *Set) Text() (text, world string) {
	name := wit.Escape(s.source.Name)
	return fmt.Sprintf("package pfx:build;\nworld %s {\n  include %s;\n%s}\n", name, WorldPath(s.source), s.implied), "pfx:build/" + name
}

// WorldPath returns a world's full name as WIT text writes it.
func WorldPath(w *wit.World) string {
	escaped := wit.PackageName{Namespace: wit.Escape(w.Package.Namespace), Name: wit.Escape(w.Package.Name), Version: w.Package.Version}
	return escaped.Qualify(wit.Escape(w.Name))
}

func (s *Set) add(h *Handler) { s.All, s.byFunc[h.Func] = append(s.All, h), h }

// imply returns the builtins that the world could have and does not declare.
func (s *Set) imply() ([]*wit.WorldItem, error) {
	for _, b := range builtins {
		declares := func(item *wit.WorldItem) bool { return strings.EqualFold(item.Name, b.Name) }
		serves := func(item *wit.WorldItem) bool {
			return item.Interface != nil && item.Interface.Package.Builtin() && item.Interface.Name == b.needs
		}
		if !slices.ContainsFunc(s.source.Exports, declares) && (b.needs == "" || slices.ContainsFunc(s.source.Imports, serves)) {
			s.implied += fmt.Sprintf("  /// %s\n  /// @optional\n  export %s;\n", b.docs, b.Func)
		}
	}
	model, err := wit.Parse("handlers.wit", "package pfx:build;\nworld handlers {\n"+s.implied+"}", wit.Options{})
	if err != nil {
		return nil, err
	}
	return model.Root.Worlds[0].Exports, nil
}

// isBuiltin reports whether a function that the world declares is one that pfx calls.
func isBuiltin(f *schema.Func) bool {
	shaped := f.Result == nil || f.Result.Kind() == schema.KindList
	return shaped && slices.ContainsFunc(builtins, func(b own) bool { return b.Name == f.Name })
}

// nameMethods puts the interface's name before an event's, where the world has a
// function of that name, or another interface has such an event that is no newer.
func (s *Set) nameMethods() {
	taken, namesakes := map[string]bool{}, map[string][]*Handler{}
	for _, b := range builtins {
		taken[b.Name] = true
	}
	for _, item := range s.World.Exports {
		if item.Func != nil {
			taken[strings.ToLower(item.Name)] = true
		}
	}
	for _, h := range s.All {
		h.Method = strings.ToLower(h.Name)
		namesakes[h.Method] = append(namesakes[h.Method], h)
	}
	var displaced []*Handler
	for _, h := range s.All {
		noNewer := func(other *Handler) bool { return other != h && semver.Compare("v"+other.since, "v"+h.since) <= 0 }
		if h.in != nil && (taken[h.Method] || slices.ContainsFunc(namesakes[h.Method], noNewer)) {
			displaced = append(displaced, h)
		}
	}
	for _, h := range displaced {
		want := strings.ToLower(cmp.Or(h.in.Interface.Name, h.in.Name)) + "-" + h.Method
		h.Method = want
		for n := 2; taken[h.Method] || namesakes[h.Method] != nil; n++ {
			h.Method = want + strconv.Itoa(n)
		}
		taken[h.Method] = true
	}
}

// Prose returns a doc comment without its annotations.
func Prose(docs string) string {
	isAnnotation := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "@") }
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(docs, "\n"), isAnnotation), "\n"))
}

// Examples returns the few handlers that a new mod's source shows: an event, if
// there is one, and then pfx's own that most mods want.
func (s *Set) Examples() (shown []*Handler) {
	if i := slices.IndexFunc(s.All, func(h *Handler) bool { return h.event }); i >= 0 {
		shown = append(shown, s.All[i])
	}
	for _, name := range []string{"save", "restore"} {
		if i := slices.IndexFunc(s.All, func(h *Handler) bool { return h.Export == name && !h.event }); i >= 0 {
			shown = append(shown, s.All[i])
		}
	}
	return shown
}

// How a Go mod's bindings tell the build of a handler. Its Export follows each.
const (
	// GoDirective is the comment on its method, in the interface that lists them all.
	GoDirective = "//pfx:handler "
	// GoPrefix starts the name of its core function.
	GoPrefix = "[handler]"
)
