package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wast"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// TestCorpusComponents runs each script as a game would: every component is
// loaded as a mod, against the imports that the scripts expect of their host.
func TestCorpusComponents(t *testing.T) {
	counts := map[string]int{}
	wast.Each(t, testenv.Corpus(t, "component"), func(t *testing.T, commands []wast.Command) {
		s := &script{t: t, definitions: map[string][]byte{}, instances: map[string]*instance{}}
		for _, c := range commands {
			if slices.Contains(superseded[path.Base(t.Name())], c.Line) {
				if err := s.runAllowed(c); err != nil {
					t.Errorf("line %d, which the standard allows: %v", c.Line, err)
				}
				counts["superseded"]++
				continue
			}
			switch err := s.run(c); {
			case errors.Is(err, runtime.RefusedFeature):
				r, _ := errors.AsType[*runtime.Refusal](err)
				counts["refused for "+strings.Split(r.Reason, "`")[1]]++
			case errors.Is(err, errOnlyText):
				counts["only text"]++
			case err != nil:
				t.Errorf("line %d, %s: %v", c.Line, c.Kind, err)
				counts["failed"]++
			default:
				counts["held"]++
			}
		}
	})
	t.Log(counts)
}

// superseded has the lines that expect a trap when a component calls its child, its
// parent or itself. CanonicalABI.md allows those calls, and so does wasmtime 49.
var superseded = map[string][]int{"trap-on-reenter.wast": {86, 110}, "adapter.wast": {98}}

// runAllowed runs a command that expects a trap, and wants none.
func (s *script) runAllowed(c wast.Command) error {
	if c.Binary != nil {
		return s.start(c.Binary).err
	}
	return s.call(c)
}

var errOnlyText = errors.New("the command tests the text format, which pfx does not read")

type script struct {
	t           *testing.T
	definitions map[string][]byte
	instances   map[string]*instance // the latest is also under ""
	drops       []uint64
}

type instance struct {
	mod *runtime.Mod
	api runtime.API
	err error // why there is no mod
}

func (s *script) run(c wast.Command) error {
	switch c.Kind {
	case wast.Module:
		return s.name(c.Name, s.start(c.Binary))
	case wast.ModuleDefinition:
		s.definitions[c.Name], s.definitions[""] = c.Binary, c.Binary
		// Nothing is linked yet, so only what the component is by itself counts.
		if err := s.load(c.Binary).err; !errors.Is(err, runtime.RefusedImport) && !errors.Is(err, runtime.RefusedType) {
			return err
		}
		return nil
	case wast.ModuleInstance:
		return s.name(c.Instance, s.start(s.definitions[c.Definition]))
	case wast.AssertInvalid, wast.AssertMalformed:
		if c.Binary == nil {
			return errOnlyText
		}
		return failsAs(s.load(c.Binary).err, runtime.RefusedInvalid, runtime.RefusedTooLarge, runtime.RefusedCoreModule)
	case wast.AssertUnlinkable:
		return failsAs(s.start(c.Binary).err, runtime.RefusedImport, runtime.RefusedType)
	case wast.AssertUninstantiable:
		return trapsAs(s.start(c.Binary).err, c.Text)
	case wast.Do, wast.AssertReturn:
		return s.call(c)
	case wast.AssertTrap:
		if c.Binary != nil {
			return trapsAs(s.start(c.Binary).err, c.Text)
		}
		return trapsAs(s.call(c), c.Text)
	case wast.AssertExhaustion:
		return failsAs(s.call(c), runtime.CauseDepth, runtime.CauseStack)
	}
	if err := s.instances[""].err; err != nil {
		return err
	}
	return errors.New("the runner does not know this command")
}

func (s *script) name(name string, in *instance) error {
	s.instances[name], s.instances[""] = in, in
	return in.err
}

type loadedComponent struct {
	instance
	host *runtime.Host[*script]
	pkg  *runtime.Package
}

// load offers the component the scripts' host, and asks for all that it exports.
func (s *script) load(binary []byte) (l loadedComponent) {
	l.api.Name = "script"
	imports := scriptHost()
	l.api.Imports = imports.interfaces
	if plan, err := component.Decode(binary); err == nil {
		l.api.Imports = append(l.api.Imports, imports.needNothing(plan.World.Imports)...)
		l.api.Exports = plan.World.Exports
		for _, i := range l.api.Exports {
			// A handle here might name the component's idea of one of the host's
			// resources, which is not the API's. No script calls such a function.
			i.Funcs = slices.DeleteFunc(i.Funcs, func(f *schema.Func) bool {
				return len(plan.World.Imports) > 0 && functype.Mentions(f, layout.Handles)
			})
		}
	}
	limits := runtime.DefaultLimits()
	limits.Fuel, limits.MemoryBytes = runtime.PerCall(1<<34), 8<<30
	limits.Instances, limits.Tables, limits.Memories = 10_000, 10_000, 10_000
	l.host = newHost[*script](s.t, l.api, limits)
	imports.register(l.host.Linker())
	l.pkg, l.err = l.host.Load(manifest("script"), binary)
	return l
}

func (s *script) start(binary []byte) *instance {
	l := s.load(binary)
	if l.err == nil {
		var m *runtime.Hosted[*script]
		if m, l.err = l.host.Start(s.t.Context(), l.pkg, func(*runtime.Mod) *script { return s }); m != nil {
			l.mod = m.Mod
		}
	}
	return &l.instance
}

func (s *script) call(c wast.Command) error {
	in := s.instances[c.Action.Module]
	if in.err != nil {
		return in.err
	}
	var f *schema.Func
	if own := schema.FindInterface(in.api.Exports, ""); own != nil {
		f = own.Func(c.Action.Field)
	}
	if f == nil || len(f.Params) != len(c.Action.Args) {
		return fmt.Errorf("the component has no export %q that takes %d arguments", c.Action.Field, len(c.Action.Args))
	}
	var args []abi.Value
	for i, arg := range c.Action.Args {
		args = append(args, scriptValue(s.t, f.Params[i].Type, arg))
	}
	got, err := in.mod.Call(s.t.Context(), f.Name, args...)
	if err != nil || c.Kind != wast.AssertReturn {
		return err
	}
	var want abi.Value
	if len(c.Expected) > 0 {
		want = scriptValue(s.t, f.Result, c.Expected[0])
	}
	if !got.Equal(want) {
		return fmt.Errorf("the result is not %s", c.Expected)
	}
	return nil
}

// failsAs returns nil if err is one of the kinds, and a feature's refusal as it is.
func failsAs(err error, kinds ...error) error {
	switch {
	case errors.Is(err, runtime.RefusedFeature):
		return err
	case slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }):
		return nil
	}
	return fmt.Errorf("got %v, want one of %v", err, kinds) //nolint:errorlint // it must not match what err does
}

// trapWords pairs what scripts say of a trap with what pfx says. The first that
// matches holds.
var trapWords = [][2]string{
	{`unreachable`, `unreachable`},
	{`unknown handle index`, `unknown handle index`},
	{`wrong type`, `wrong type`},
	{`while borrowed`, `while it is borrowed`},
	{`align`, `unaligned`},
	{`bounds|beyond end`, `out of bounds|too long`},
	{`char`, `invalid char`},
	{`discriminant`, `invalid discriminant`},
	{`utf-?8`, `invalid UTF-8`},
	{`cannot enter`, `cannot enter|is disabled`},
	{`cannot leave`, `cannot leave`},
}

func trapsAs(err error, want string) error {
	if err := failsAs(err, runtime.CauseTrap, runtime.CauseDisabled); err != nil {
		return err
	}
	for _, words := range trapWords {
		if regexp.MustCompile(words[0]).MatchString(want) {
			if !regexp.MustCompile(words[1]).MatchString(err.Error()) {
				return fmt.Errorf("got %q, want %q", err.Error(), want)
			}
			return nil
		}
	}
	return failsAs(err, runtime.CauseTrap)
}

// A testHost is the imports that scripts may use.
type testHost struct {
	interfaces []*schema.Interface
	resources  []*schema.Resource
	funcs      map[*schema.Func]func(*script, []abi.Value) (abi.Value, error)
}

func scriptHost() testHost {
	one, two := &schema.Resource{Name: "resource1"}, &schema.Resource{Name: "resource2"}
	own, borrow := schema.Own(one), schema.Borrow(one)
	h := testHost{resources: []*schema.Resource{one, two}, funcs: map[*schema.Func]func(*script, []abi.Value) (abi.Value, error){}}
	define := func(name string, result *schema.Type, body func(*script, []abi.Value) (abi.Value, error), params ...*schema.Type) *schema.Func {
		f := &schema.Func{Name: name, Result: result, Params: schema.Tuple(params...).Fields()}
		h.funcs[f] = body
		return f
	}
	number := func(name string, n func(*script) uint64) *schema.Func {
		return define(name, schema.U32, func(s *script, _ []abi.Value) (abi.Value, error) { return abi.UintValue(schema.U32, n(s)), nil })
	}
	nothing := func(*script, []abi.Value) (abi.Value, error) { return abi.Value{}, nil }
	hasID := func(_ *script, args []abi.Value) (_ abi.Value, err error) {
		if got, want := args[0].Handle().ID(), args[1].Uint(); got != want {
			err = fmt.Errorf("the resource is %d, not %d", got, want)
		}
		return abi.Value{}, err
	}
	h.interfaces = []*schema.Interface{
		{Funcs: []*schema.Func{number("host-return-two", func(*script) uint64 { return 2 })}},
		{Name: "host#nested", Funcs: []*schema.Func{number("return-four", func(*script) uint64 { return 4 })}},
		{
			Name:  "host",
			Types: []schema.TypeDef{{Name: "resource1", Resource: one}, {Name: "resource2", Resource: two}, {Name: "resource1-again", Resource: one}},
			Funcs: []*schema.Func{
				number("return-three", func(*script) uint64 { return 3 }),
				number("[static]resource1.drops", func(s *script) uint64 { return uint64(len(s.drops)) }),
				number("[static]resource1.last-drop", func(s *script) uint64 { return append([]uint64{0}, s.drops...)[len(s.drops)] }),
				define("[constructor]resource1", own, func(_ *script, args []abi.Value) (abi.Value, error) {
					return abi.HandleValue(own, abi.HandleOf(args[0].Uint())), nil
				}, schema.U32),
				define("[static]resource1.assert", nil, hasID, own, schema.U32),
				define("[method]resource1.simple", nil, hasID, borrow, schema.U32),
				define("[method]resource1.take-borrow", nil, nothing, borrow, borrow),
				define("[method]resource1.take-own", nil, nothing, borrow, own),
			},
		},
	}
	return h
}

// needNothing returns the imports that only name types. Scripts take it that a
// host need not list those, as a game must.
func (h testHost) needNothing(imports []*schema.Interface) (empty []*schema.Interface) {
	for _, i := range imports {
		taken := schema.FindInterface(h.interfaces, i.Name) != nil || h.interfaces[0].Func(i.Name) != nil
		if !taken && len(i.Funcs) == 0 {
			empty = append(empty, &schema.Interface{Name: i.Name})
		}
	}
	return empty
}

func (h testHost) register(l *abi.Linker[*script]) {
	for f, body := range h.funcs {
		l.Dynamic(f, func(_ context.Context, s *script, args []abi.Value) (abi.Value, error) { return body(s, args) })
	}
	for _, r := range h.resources {
		l.Drop(r, func(ctx context.Context, s *script, id uint64) error {
			if !runtime.Caller(ctx).Stopped() { // scripts count only what a component drops itself
				s.drops = append(s.drops, id)
			}
			return nil
		})
	}
}
