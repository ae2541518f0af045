package live

import (
	"context"

	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/runtime"
)

// LoadModule loads a gameplay module, which has no mod.toml: its API version is
// the game's own, and its fingerprint is that of a package with an empty manifest
// and the bytes given for its entry.
//
// They are a component, or a core module that carries its component type, as
// `cargo build --target wasm32-unknown-unknown` makes from a crate that uses
// wit-bindgen. A core module's calls to WASI are answered inside its sandbox. What
// Rust's wasm32-wasip2 target makes imports WASI, and is refused.
//
// The error is a [*runtime.Refusal], unless the mistake is the game's.
func LoadModule[T any](ctx context.Context, host *runtime.Host[T], id string, module []byte) (*runtime.Package, error) {
	s, err := coremodule.Source(host, id, module)
	if err != nil {
		return nil, err
	}
	return host.LoadSource(ctx, s, coremodule.Adapter{})
}
