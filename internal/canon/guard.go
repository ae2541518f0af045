package canon

import (
	"context"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Guards decide, at each call, whether an import may run. An error stops the mod
// before its arguments are lifted. A nil guard costs nothing.
type Guards map[*schema.Func]func() error

// Over returns imports with the guards before them.
func (g Guards) Over(imports Imports) Imports {
	if len(g) == 0 {
		return imports
	}
	return guarded{imports, g}
}

type guarded struct {
	Imports
	guards Guards
}

func (g guarded) call(f *schema.Func) func(*Call) error {
	serve, guard := g.Imports.call(f), g.guards[f]
	if guard == nil {
		return serve
	}
	return func(c *Call) error {
		if err := guard(); err != nil {
			return err
		}
		return serve(c)
	}
}

// Context returns the context that [Call.Begin] will. Checks come before Begin,
// so that a resource in a call that fails one is dropped and not lost.
func (c *Call) Context() context.Context {
	if c.in == nil {
		c = c.real
	}
	if ctx := c.in.ImportCache.Context; ctx != nil {
		return ctx
	}
	return c.in.Monitor.Context()
}

// NewContext reports whether [Call.Context] may have changed since this import last
// asked, so that checks which look at nothing else need not run at every call.
func (c *Call) NewContext() bool {
	if c.seen != nil && c.seen == c.in.ImportCache.Context {
		return false
	}
	if c.in != nil {
		c.seen = c.Context()
	}
	return true
}
