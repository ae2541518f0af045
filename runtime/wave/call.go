package wave

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// ErrResource is wrapped by the error for a call that takes or returns a handle.
var ErrResource = literal.ErrResource

// A Call is a function and the arguments for it.
type Call struct {
	// Name is the function's full name, as Mod.Call takes it.
	Name string
	Args []abi.Value
}

// ParseCall reads a call, such as `bump(1)`, to one of the functions in
// interfaces, which are usually an API's Exports. The function is named as
// [Find] describes. Options and parameters with defaults may be left out at the end.
func ParseCall(interfaces []*schema.Interface, src string) (Call, error) {
	var call Call
	var refused error
	args, err := literal.ParseCall(src, func(name string) (*schema.Func, error) {
		i, f, err := Find(interfaces, name)
		if err != nil {
			return nil, err
		}
		if call.Name = i.Qualify(f.Name); functype.Mentions(f, layout.Handles) {
			refused = fmt.Errorf("`%s` passes a resource, and %w", f, ErrResource)
		}
		return f, nil
	})
	switch {
	case refused != nil: // whatever is wrong with the arguments, mending them would not help
		return Call{}, refused
	case err != nil:
		return Call{}, public(err)
	}
	call.Args = make([]abi.Value, len(args))
	for i, arg := range args {
		call.Args[i] = abi.Value(canon.ValueOf(arg))
	}
	return call, nil
}

// Find returns the function in interfaces that name stands for. The function hit
// of my-game:play/events@0.1.0 answers to each of these, if no other does:
//
//	hit
//	events.hit
//	my-game:play/events.hit
//	my-game:play/events.hit@0.1.0
//	my-game:play/events@0.1.0#hit
//
// A function of the world itself has only its bare name, and first claim on it.
func Find(interfaces []*schema.Interface, name string) (*schema.Interface, *schema.Func, error) {
	name = strings.ReplaceAll(name, "%", "") // WIT's escape is no part of a name
	var all, found []member
	for _, i := range interfaces {
		for _, f := range i.Funcs {
			m := member{i, f}
			if i.Qualify(f.Name) == name {
				return i, f, nil
			}
			if all = append(all, m); slices.Contains(m.names(), name) {
				found = append(found, m)
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0].iface, found[0].fn, nil
	case len(found) > 1:
		return nil, nil, fmt.Errorf("%s is ambiguous; write one of %s", text.Quote(name), listMembers(found, all))
	case len(all) == 0:
		return nil, nil, fmt.Errorf("there is no function %s, nor any other", text.Quote(name))
	}
	return nil, nil, fmt.Errorf("there is no function %s, only %s", text.Quote(name), listMembers(all, all))
}

// A member is a function together with its interface.
type member struct {
	iface *schema.Interface
	fn    *schema.Func
}

// names returns what m answers to, from the shortest.
func (m member) names() []string {
	if m.iface.Name == "" {
		return []string{m.fn.Name}
	}
	path, version, versioned := strings.Cut(m.iface.Name, "@")
	long := path + "." + m.fn.Name
	names := []string{m.fn.Name, long[strings.LastIndexByte(path, '/')+1:], long}
	if versioned {
		names = append(names, long+"@"+version)
	}
	return names
}

// listMembers gives each of some by its shortest name that no other of all has.
func listMembers(some, all []member) string {
	uses := map[string]int{}
	for _, m := range all {
		for _, name := range slices.Compact(m.names()) {
			uses[name]++
		}
	}
	return literal.Choices(len(some), func(n int) string {
		for _, name := range some[n].names() {
			if uses[name] == 1 {
				return name
			}
		}
		return some[n].iface.Qualify(some[n].fn.Name)
	})
}
