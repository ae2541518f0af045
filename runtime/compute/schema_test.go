package compute_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	ct "github.com/pfx-mod/pfx/internal/testing/computemod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func withSchemas(output string, s compute.Schemas) compute.Pair {
	p := ct.Saying(output).Pair()
	p.Manifest.Schemas = s
	return p
}

func TestSchemas(t *testing.T) {
	const alive = `{"required":["hp"],"properties":{"hp":{"minimum":0,"maximum":9007199254740992}}}`
	blocks := func(state string) []compute.KeyBlock {
		return []compute.KeyBlock{block("a", state), {ID: "b", BlockType: "item"}}
	}
	for _, schema := range []string{alive, `{"character":` + alive + `}`} {
		m := load(t, withSchemas(ct.Empty, compute.Schemas{KeyBlockState: raw(schema)}))
		must.Get(m.Run(t.Context(), compute.Input{KeyBlocks: blocks(`{"hp":9007199254740992}`)}))
		_, err := m.Run(t.Context(), compute.Input{KeyBlocks: blocks(`{"hp":9007199254740993}`)})
		wantError(t, err, compute.InvalidInput, "`state` of key block `a` does not match its schema: at `hp`, maximum")
		_, err = m.Apply(compute.World{KeyBlocks: blocks(`{"hp":1}`)}, compute.Output{StateDelta: deltas("sub hp 2")})
		wantError(t, err, compute.InvalidDelta, "at `hp`, minimum")
	}

	makes := strings.Replace(ct.Empty, `blocks":[`, `blocks":[{"id":"n","block_type":"character"}`, 1)
	for _, c := range []struct {
		schemas compute.Schemas
		code    compute.Code
		saying  string
	}{
		{compute.Schemas{Invocation: raw(alive)}, compute.InvalidInput, "`invocation` does not match its schema: missing property 'hp'"},
		{compute.Schemas{BattleReport: raw(`{"enum":[1]}`)}, compute.InvalidOutput, "`battle_report` does not match its schema: value must be 1"},
		{compute.Schemas{BattleReport: raw(`false`)}, compute.InvalidOutput, "`battle_report` does not match"},
		{compute.Schemas{KeyBlockAttributes: raw(alive)}, compute.InvalidOutput, "`attributes` of key block `n`"},
		{compute.Schemas{KeyBlockState: raw(`{"character":{},"item":{}}`)}, compute.InvalidManifest, "`item` is not in"},
		{compute.Schemas{Invocation: raw(`{"required":3}`)}, compute.InvalidManifest, "`invocation` cannot be used: at `required`"},
		{compute.Schemas{Invocation: raw(`{"$dynamicRef":"#"}`)}, compute.InvalidManifest, "`$dynamicRef`"},
	} {
		_, err := try(t, withSchemas(makes, c.schemas), compute.Input{})
		wantError(t, err, c.code, c.saying)
	}
}

func TestSchemasAlwaysNameTheSameFault(t *testing.T) {
	const invocation = `{"c":{"x":0},"b":{"y":0},"a":0,"d":[]}`
	for schema, saying := range map[string]string{
		`{"additionalProperties":false}`:                                          "additional properties 'a', 'b', 'c', 'd' not allowed",
		`{"propertyNames":{"pattern":"z"}}`:                                       "'a' does not match pattern",
		`{"dependentRequired":{"c":["z"],"b":["z"],"a":["z"]}}`:                   "if 'a' exists",
		`{"dependentSchemas":{"b":{"required":["y"]},"a":{"required":["z"]}}}`:    "missing property 'z'",
		`{"patternProperties":{"^a":{"minimum":1},"a$":{"type":"string"}}}`:       "at `a`, minimum",
		`{"properties":{"b":{"propertyNames":{"pattern":"z"}},"c":false,"d":{}}}`: "'y' does not match pattern",
	} {
		m := load(t, withSchemas(ct.Empty, compute.Schemas{Invocation: raw(schema)}))
		for range 20 {
			_, err := m.Run(t.Context(), compute.Input{Invocation: raw(invocation)})
			wantError(t, err, compute.InvalidInput, saying)
		}
	}
}

func TestSchemasFetchNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "valid.json")
	must.Do(os.WriteFile(path, []byte("{}"), 0o600))
	url := "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	for _, schema := range []string{`{"$ref":%q}`, `{"$schema":%q}`, `{"$id":"%s.base","$ref":"valid.json"}`} {
		_, err := try(t, withSchemas(ct.Empty, compute.Schemas{Invocation: fmt.Appendf(nil, schema, url)}), compute.Input{})
		wantError(t, err, compute.InvalidManifest, "may refer only to itself")
	}
}

func TestSchemasAreMetered(t *testing.T) {
	doubling := []byte(`"d0":{}`)
	for i := range 60 {
		doubling = fmt.Appendf(doubling, `,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + item + "]" }
	for name, c := range map[string]struct{ schema, value string }{
		"references": {`{"$ref":"#/$defs/d60"}`, `1`},
		"recursion":  {`{"allOf":[{"items":{"$ref":"#/properties/v"}},{"items":{"$ref":"#/properties/v"}}]}`, strings.Repeat("[", 50) + strings.Repeat("]", 50)},
		"an enum":    {`{"items":{"enum":` + list("2", 5000) + `}}`, list("1", 5000)},
		"a pattern":  {`{"pattern":"` + strings.Repeat("a{999}", 20) + `b"}`, `"` + strings.Repeat("a", 50_000) + `"`},
	} {
		t.Run(name, func(t *testing.T) {
			m := load(t, withSchemas(ct.Empty, compute.Schemas{Invocation: fmt.Appendf(nil, `{"$defs":{%s},"properties":{"v":%s}}`, doubling, c.schema)}))
			_, err := m.Run(t.Context(), compute.Input{Invocation: raw(`{"v":` + c.value + `}`)})
			wantError(t, err, compute.InvalidInput, "too many steps")
			must.Get(m.Run(t.Context(), compute.Input{}))
		})
	}

	// A large value that is plain to check is let through.
	m := load(t, withSchemas(ct.Empty, compute.Schemas{Invocation: raw(`{"additionalProperties":{"items":{"type":"boolean"}}}`)}))
	must.Get(m.Run(t.Context(), compute.Input{Invocation: raw(`{"v":` + list("true", 150_000) + `}`)}))
}

// On js/wasm, this many of Go's frames would overflow the browser's stack.
func TestSchemasRecurseDeeply(t *testing.T) {
	chain := []byte(`"d0":{"pattern":"a","properties":{"a":{"$ref":"#/$defs/d200"}}}`)
	for i := range 200 {
		chain = fmt.Appendf(chain, `,"d%d":{"$ref":"#/$defs/d%d"}`, i+1, i)
	}
	m := load(t, withSchemas(ct.Empty, compute.Schemas{Invocation: fmt.Appendf(nil, `{"$ref":"#/$defs/d0","$defs":{%s}}`, chain)}))
	nested := func(text string) compute.Input {
		return compute.Input{Invocation: raw(strings.Repeat(`{"a":`, 40) + text + strings.Repeat("}", 40))}
	}
	must.Get(m.Run(t.Context(), nested(`"a"`)))
	_, err := m.Run(t.Context(), nested(`"b"`))
	wantError(t, err, compute.InvalidInput, "does not match")
}

func TestSchemasRepeatWidely(t *testing.T) {
	match := func(pattern string, n int) error {
		schemas := compute.Schemas{Invocation: fmt.Appendf(nil, `{"properties":{"a":{"pattern":%q}}}`, pattern)}
		_, err := try(t, withSchemas(ct.Empty, schemas), compute.Input{Invocation: fmt.Appendf(nil, `{"a":%q}`, strings.Repeat("a", n))})
		return err
	}
	for pattern, bounds := range map[string][2]int{`^.{1,1000}$`: {1, 1000}, `^(?P<x>a|\pN){70,121}?$`: {70, 121}, `(?i)^(A{1,99}){2,10}$`: {2, 990}} {
		for _, n := range bounds {
			if err := match(pattern, n); err != nil {
				t.Errorf("%s on %d: %v", pattern, n, err)
			}
		}
		wantError(t, match(pattern, bounds[0]-1), compute.InvalidInput, "does not match pattern '"+pattern[:2])
		wantError(t, match(pattern, bounds[1]+1), compute.InvalidInput, "does not match")
	}
	must.Do(match(`(a??b??){1000}`, 1))
	if err := match("("+strings.Repeat("a??", 40)+"){1000}", 1); runtime.GOOS == "js" {
		wantError(t, err, compute.InvalidManifest, "too many for a browser")
	} else if err != nil {
		t.Error(err)
	}
}
