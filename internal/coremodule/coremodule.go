// Package coremodule loads code straight from a compiler, with no mod.toml: a
// component, or a core module that carries its component type.
package coremodule

import (
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// Source returns the source of a mod that is only those bytes, which it copies. Load
// it with an [Adapter]. The error is a [*runtime.Refusal].
func Source[T any](host *runtime.Host[T], id string, module []byte) (*runtime.Source, error) {
	return inner.Of(host).BareSource(id, slices.Clone(module))
}

// An Adapter is the [runtime.Adapter] that makes a component of a core module, and
// answers its calls to WASI inside the sandbox.
type Adapter struct{}

// Tables implements [runtime.Extension].
func (Adapter) Tables() []string { return nil }

// Admit implements [runtime.Extension].
func (Adapter) Admit(*runtime.Candidate) error { return nil }

// Adapt implements [runtime.Adapter].
func (Adapter) Adapt(s *runtime.Source, _ runtime.API, limits runtime.Limits) ([]byte, error) {
	if !wasm.IsModule(s.Entry()) {
		return nil, nil
	}
	return Component(s.Entry(), limits)
}

// Component returns the component for a core module. The error is a [*runtime.Refusal].
func Component(module []byte, limits runtime.Limits) ([]byte, error) {
	stubs := wasi.Stubs{MemoryBytes: uint64(limits.MemoryBytes), Log: limits.Log != runtime.LogLimits{}}
	component, err := wrap.Component(module, nil, wrap.Options{Adapter: stubs})
	if err != nil {
		return nil, unwrappable(err)
	}
	return component, nil
}

// unwrappable says why a core module could not be made a component.
func unwrappable(err error) *runtime.Refusal {
	if feature, ok := errors.AsType[*wasm.FeatureError](err); ok {
		return runtime.RefusedFeature.Because("%v", feature)
	}
	if limit, ok := errors.AsType[*wasm.LimitError](err); ok {
		return runtime.RefusedTooLarge.Because("has %v", limit)
	}
	switch {
	case errors.Is(err, wrap.ErrNoWorld):
		return runtime.RefusedCoreModule.Because("is a core module that does not carry its component type; build it with wit-bindgen's bindings, or with `pfxgen build`")
	case errors.Is(err, wasm.ErrTruncated):
		return runtime.RefusedInvalid.Because("is damaged or cut off (truncated): %v", err)
	}
	return runtime.RefusedInvalid.Because("is a core module that cannot be made a component: %v", err)
}
