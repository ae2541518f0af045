package apifile

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A component's types have no annotations. So a mod whose interface for other mods has a
// @default or a @fallback carries that interface in a custom section, as an [API].
const (
	section    = "pfx:shared-api/1"
	maxSection = 4 << 20
)

// Embed returns a component with the section for the given exports, if they need one.
func Embed(component []byte, exports []*schema.Interface) ([]byte, error) {
	stored := Store(schema.World{Exports: exports})
	if !stored.annotated() {
		return component, nil
	}
	data, err := json.Marshal(stored)
	return wasm.AppendCustom(slices.Clip(component), wasm.Custom{Name: section, Data: data}), err
}

func (s API) annotated() bool {
	noted := func(f storedField) bool { return f.Default != "" || f.Fallback != "" }
	for _, i := range s.Exports {
		if slices.ContainsFunc(i.Funcs, func(f storedFunc) bool { return slices.ContainsFunc(f.Params, noted) }) {
			return true
		}
	}
	return slices.ContainsFunc(s.Types, func(t storedType) bool { return slices.ContainsFunc(t.Fields, noted) })
}

// Embedded returns the exports that were given to [Embed], or nil. The entry may be of any
// kind, but if it is a component, it must be a valid one.
func Embedded(entry []byte) ([]*schema.Interface, error) {
	if !wasm.IsComponent(entry) {
		return nil, nil
	}
	for r := wasm.NewReader(entry[len(wasm.ComponentHeader):]); r.Len() > 0 && r.Err() == nil; {
		id, contents := r.Byte(), wasm.NewReader(r.Take(int(r.U32())))
		if id == 0 && contents.Name() == section {
			exports, err := decode(contents.Take(contents.Len()))
			if err != nil {
				return nil, fmt.Errorf("its section `%s` is damaged: %w", section, err)
			}
			return exports, nil
		}
	}
	return nil, nil
}

func decode(data []byte) ([]*schema.Interface, error) {
	if len(data) > maxSection {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSection>>20)
	}
	var stored API
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	world, err := stored.Load()
	return world.Exports, err
}
