package runtime

import (
	"cmp"
	"fmt"

	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/text"
)

// ModuleSource returns a Source for code that has no mod.toml, and so is made for
// the game's own API. shipped is its file, which the fingerprint covers. adapt
// makes a component of that, which the Source keeps, or returns a [*Refusal].
//
// Most games want LoadModule, in package live.
func (h *Host[T]) ModuleSource(id string, shipped []byte, adapt func(shipped []byte) ([]byte, error)) (*Source, error) {
	if !modid.Valid(id) {
		return nil, refusef(RefusedLayout, "is named %s, but an id must be %s", text.Quote(id), modid.Rule)
	}
	m, r := parseManifest(fmt.Appendf(nil, "id = %q\nversion = \"0.0.0\"\napi = %q\nentry = \"%[1]s.wasm\"\n", id, cmp.Or(h.api.Version, "0.0.0")))
	switch {
	case r != nil:
		return nil, r
	case int64(len(shipped)) > h.limits.ComponentBytes:
		return nil, tooLarge(m.Entry, h.limits.ComponentBytes).of(m)
	}
	component, err := adapt(shipped)
	if err != nil {
		return nil, err
	}
	// The manifest was not shipped, so it counts as empty.
	s, r := newSource(Manifest{}, shipped, nil)
	if r != nil {
		return nil, r
	}
	s.manifest, s.component = m, component
	return s, nil
}
