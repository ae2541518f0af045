package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// LoadModule loads a gameplay module, which has no mod.toml: its API version is
// the game's own, and its fingerprint is over the bytes given.
//
// They are a component, or a core module that carries its component type, as
// `cargo build --target wasm32-unknown-unknown` makes from a crate that uses
// wit-bindgen. A core module's calls to WASI are answered inside its sandbox.
//
// The error is a [*runtime.Refusal], unless the mistake is the game's.
func LoadModule[T any](ctx context.Context, host *runtime.Host[T], id string, module []byte) (*runtime.Package, error) {
	s, err := moduleSource(host, id, module)
	if err != nil {
		return nil, err
	}
	return host.LoadSource(ctx, s)
}

func moduleSource[T any](host *runtime.Host[T], id string, module []byte) (*runtime.Source, error) {
	return host.ModuleSource(id, module, func(module []byte) ([]byte, error) {
		if !wasm.IsModule(module) {
			return slices.Clone(module), nil // the game may reuse its buffer
		}
		limits := host.Limits()
		stubs := wasi.Stubs{MemoryBytes: uint64(limits.MemoryBytes), Log: limits.Log != runtime.LogLimits{}}
		component, err := wrap.Component(module, nil, wrap.Options{Adapter: stubs})
		if err != nil {
			return nil, unwrappable(id, err)
		}
		return component, nil
	})
}

// unwrappable says why a core module could not be made a component.
func unwrappable(id string, err error) *runtime.Refusal {
	refuse := func(kind runtime.RefusalKind, format string, args ...any) *runtime.Refusal {
		return &runtime.Refusal{Kind: kind, ID: id, Reason: text.Safe(fmt.Sprintf(format, args...))}
	}
	if feature, ok := errors.AsType[*wasm.FeatureError](err); ok {
		return refuse(runtime.RefusedFeature, "%v", feature)
	}
	if limit, ok := errors.AsType[*wasm.LimitError](err); ok {
		return refuse(runtime.RefusedTooLarge, "has %v", limit)
	}
	switch {
	case errors.Is(err, wrap.ErrNoWorld):
		return refuse(runtime.RefusedCoreModule, "is a core module that does not carry its component type; build it with wit-bindgen's bindings, or with `pfxgen build`")
	case errors.Is(err, wasm.ErrTruncated):
		return refuse(runtime.RefusedInvalid, "is damaged or cut off (truncated): %v", err)
	}
	return refuse(runtime.RefusedInvalid, "is a core module that cannot be made a component: %v", err)
}
