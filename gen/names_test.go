package gen

import (
	"go/token"
	"reflect"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/runtime"
)

func TestExported(t *testing.T) {
	for name, want := range map[string]string{
		"vec2": "Vec2", "seed": "Seed", "top-speed": "TopSpeed", "id": "ID", "user-id": "UserID", "ids": "Ids",
		"XML-doc": "XMLDoc", "FOO": "Foo", "a-b-c": "ABC", "x-pos": "XPos", "http-server": "HTTPServer", "to-utf8": "ToUTF8",
		"vec-2": "Vec_2", "i-d": "I_D", "http-s": "HTTP_S", "point-2d": "Point_2d",
	} {
		if got := exported(name); got != want {
			t.Errorf("exported(%q) = %q, want %q", name, got, want)
		}
	}
}

// TestExportedIsInjective tries every name of up to five words, from words that
// can spell each other.
func TestExportedIsInjective(t *testing.T) {
	words := []string{"i", "d", "id", "u", "ui", "uuid", "2", "i2", "2d"}
	seen := map[string]string{}
	var try func(name string, more int)
	try = func(name string, more int) {
		got := exported(name)
		if other, ok := seen[got]; ok || !token.IsExported(got) || !token.IsIdentifier(got) {
			t.Fatalf("%q gives %q, as %q does", name, got, other)
		}
		if seen[got] = name; more > 0 {
			for _, word := range words {
				try(name+"-"+word, more-1)
			}
		}
	}
	for _, word := range words {
		if word[0] != '2' {
			try(word, 4)
		}
	}
}

func TestModMembersCoverTheRuntime(t *testing.T) {
	for method := range reflect.TypeFor[*runtime.Mod]().Methods() {
		if !slices.Contains(modMembers, method.Name) {
			t.Errorf("an exported interface could hide runtime.Mod.%s: add it to modMembers", method.Name)
		}
	}
}
