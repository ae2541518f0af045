package component

import (
	"bytes"
	"runtime"
	"testing"
	"weak"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestInterner(t *testing.T) {
	var in Interner
	empty := []byte(wasm.ComponentHeader)
	first := must.Get(in.Decode(empty))
	if must.Get(in.Decode(bytes.Clone(empty))) != first {
		t.Error("equal bytes were decoded twice")
	}
	if other := must.Get(in.Decode(wasm.AppendCustom(bytes.Clone(empty), wasm.Custom{}))); other.Digest == first.Digest {
		t.Error("different bytes have one digest")
	}
	for range 2 {
		if _, err := in.Decode(empty[:5]); err == nil {
			t.Error("a component that is cut off was accepted")
		}
	}
	gone := weak.Make(first)
	if runtime.GC(); gone.Value() != nil {
		t.Error("the interner keeps what nothing else holds")
	}
	runtime.KeepAlive(&in)
}
