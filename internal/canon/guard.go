package canon

import (
	"context"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Guards decide, at each call, whether an import may run. An error stops the mod
// before its arguments are lifted, unless a [Hook] has to see them. A nil guard costs nothing.
type Guards map[*schema.Func]func() error

// before returns serve with the guard for f, if there is one, before it.
func (g Guards) before(f *schema.Func, serve func(*Call) error) func(*Call) error {
	guard := g[f]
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
