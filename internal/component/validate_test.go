package component

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", name+".wasm"))
	if err != nil {
		tb.Fatal(err)
	}
	return b
}

// sections returns the contents of a component's sections of one kind.
func sections(component []byte, id byte) (found [][]byte) {
	for r := wasm.NewReader(component[len(wasm.ComponentHeader):]); r.Len() > 0; {
		if kind, contents := r.Byte(), r.Bytes(); kind == id {
			found = append(found, contents)
		}
	}
	return found
}

// A testCase is a component that states, in custom sections, its name and a
// part of the error that it must get.
type testCase struct {
	name, err string
	binary    []byte
}

var ruleFixtures = []string{"rules/definitions", "rules/features", "rules/names", "rules/subtyping", "rules/visibility"}

// cases returns the components nested in a fixture.
func cases(tb testing.TB, name string) (all []testCase) {
	tb.Helper()
	for _, b := range sections(fixture(tb, name), sectionComponent) {
		custom := map[string]string{}
		for _, contents := range sections(b, sectionCustom) {
			r := wasm.NewReader(contents)
			name := r.Name()
			custom[name] = string(r.Take(r.Len()))
		}
		all = append(all, testCase{custom["case"], custom["error"], b})
	}
	if len(all) == 0 {
		tb.Fatalf("%s has no cases", name)
	}
	return all
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case err == nil && want == "":
	case err == nil || want == "" || !strings.Contains(err.Error(), want):
		t.Errorf("got error %v, want %q", err, want)
	case !is[*wasm.Error](err):
		t.Errorf("%v has no offset", err)
	case is[*wasm.FeatureError](err) != strings.HasPrefix(want, "feature"):
		t.Errorf("%v is of the wrong kind", err)
	}
}

func TestValidate(t *testing.T) {
	for _, file := range ruleFixtures {
		for _, c := range cases(t, file) {
			t.Run(file+"/"+c.name, func(t *testing.T) { checkError(t, Validate(c.binary), c.err) })
		}
	}
}

func TestImportsOfCode(t *testing.T) {
	for _, c := range cases(t, "imports-code") {
		t.Run(c.name, func(t *testing.T) {
			checkError(t, Validate(c.binary), "")
			_, err := Decode(c.binary)
			checkError(t, err, c.err)
		})
	}
}

func TestMalformed(t *testing.T) {
	const header = wasm.ComponentHeader
	for _, c := range []struct{ name, binary, err string }{
		{"empty", "", "unexpected end (at byte 0)"},
		{"text", "(component)", "not a WebAssembly component (at byte 0)"},
		{"core module", wasm.ModuleHeader, "this is a core module, not a component (at byte 0)"},
		{"later version", "\x00asm\x0e\x00\x01\x00", "unknown version"},
		{"unknown section", header + "\x0d\x00", "0x0d is not a valid section id (at byte 8)"},
		{"bytes left over", header + "\x07\x02\x00\x00", "left over (at byte 11)"},
		{"second type", header + "\x07\x04\x02\x73\x70\x01", "out of bounds: there are 1 (at byte 12)"},
		{"unknown primitive", header + "\x07\x03\x01\x70\x72", "a primitive or an index"},
		{"in a core module", header + "\x01\x0a" + wasm.ModuleHeader + "\x01\x05", "(at byte 20)"},
		{"import of a core module", header + "\x03\x03\x01\x50\x00\x0a\x07\x01\x00\x01m\x00\x11\x00", "(at byte 16)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := Decode([]byte(c.binary)); err == nil || !strings.Contains(err.Error(), c.err) {
				t.Errorf("got error %v, want %q", err, c.err)
			}
		})
	}
}

func TestCutOff(t *testing.T) {
	whole := fixture(t, "nested")
	ends := map[int]bool{}
	for r := wasm.NewReader(whole[len(wasm.ComponentHeader):]); r.Len() > 0; r.Bytes() {
		ends[len(wasm.ComponentHeader)+r.Offset()] = true
		r.Byte()
	}
	for n := range whole {
		if err := Validate(whole[:n]); ends[n] != (err == nil) || err != nil && !errors.Is(err, wasm.ErrTruncated) {
			t.Errorf("the first %d bytes: %v", n, err)
		}
	}
}
