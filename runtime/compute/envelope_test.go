package compute_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	ct "github.com/pfx-mod/pfx/internal/testing/computemod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func TestBadOutput(t *testing.T) {
	with := func(list, items string) string { return strings.Replace(ct.Empty, list+`":[`, list+`":[`+items, 1) }
	for saying, output := range map[string]string{
		"it is empty":                     "",
		"not JSON: invalid character":     "hello",
		"invalid UTF-8":                   ct.Reporting("{\"a\":\"\xff\"}"),
		"surrogate":                       ct.Reporting(`{"a":"\ud800 and on"}`),
		"more after the end":              ct.Empty + "{}",
		"ends too soon":                   ct.Empty[:20],
		"`a` appears twice":               ct.Reporting(`{"a":1,"\u0061":2}`),
		"nests more than 64":              strings.Repeat("[", 60_000),
		"exponent":                        ct.Reporting(`{"a":1e999999999999999999999}`),
		"longer than 400":                 ct.Reporting(`{"a":` + strings.Repeat("9", 401) + `}`),
		"must be an object":               "[]",
		"must have all of":                `{"state_delta":[],"timeline_events":[],"new_key_blocks":[]}`,
		"did you mean `state_delta`":      strings.Replace(ct.Empty, "state_delta", "State_Delta", 1),
		"`battle_report` must be":         ct.Reporting("7"),
		"`op` is `mul`":                   with("state_delta", `{"op":"mul"}`),
		"needs a `value`":                 with("state_delta", `{"op":"set","key_block_id":"a","path":"b"}`),
		"`path` is `a..b`":                with("state_delta", `{"op":"set","key_block_id":"a","path":"a..b","value":1}`),
		"must be a number":                with("state_delta", `{"op":"add","key_block_id":"a","path":"b","value":"1"}`),
		"`timeline_events/0/status` must": with("timeline_events", `{"status":1}`),
		"more than 10000 items":           with("timeline_events", strings.Repeat("{},", 10_000)+"{}"),
		"`new_key_blocks/0/body` must":    with("new_key_blocks", `{"body":1}`),
	} {
		_, err := try(t, ct.Saying(output).Pair(), compute.Input{})
		wantError(t, err, compute.InvalidOutput, saying)
	}

	most := with("timeline_events", strings.Repeat(`{"event_type":"e","status":"s","created_at":0},`, 9_999)+`{}`)
	events := must.Get(try(t, ct.Saying(most).Pair(), compute.Input{})).Output.TimelineEvents
	wantEqual(t, "the last event", events[9_999], compute.Event{EventType: "state_update", Status: "canon", CreatedAt: noon})

	p := ct.Saying(ct.Reporting(`{"kind":"trade"}`)).Pair()
	p.Manifest.BattleReportKind = "combat"
	_, err := try(t, p, compute.Input{})
	wantError(t, err, compute.InvalidOutput, "`kind` of `battle_report` must be `combat`")
}

func TestOtherMembersAreKept(t *testing.T) {
	const hero = `{"id":"sword","block_type":"character","body":{"state":{"hp":1},"computable":{"turn":2},"tags":["x"]},"revision":9007199254740993}`
	in := must.Get(compute.ParseInput([]byte(`{"key_blocks":[` + hero + `]}`)))
	wantEqual(t, "times that the module saw the block", strings.Count(string(must.Get(try(t, plain(), in)).Output.BattleReport), hero), 2)
	var again compute.KeyBlock
	must.Do(json.Unmarshal([]byte(hero), &again))
	wantEqual(t, "the block, through encoding/json", asJSON(again), hero)

	after := must.Get(load(t, plain()).Apply(compute.World{KeyBlocks: in.KeyBlocks}, compute.Output{StateDelta: []compute.Delta{{Op: compute.Add, Path: "hp", Value: raw("1")}}}))
	wantEqual(t, "the block after a delta", asJSON(after.KeyBlocks[0]), strings.Replace(hero, `"hp":1`, `"hp":2`, 1))
}

func TestAnOutputForAnotherHostRunsButIsNotApplied(t *testing.T) {
	one, two := []compute.KeyBlock{block("a", "{}")}, []compute.KeyBlock{block("a", "{}"), block("b", "{}")}
	for _, c := range []struct {
		list, item string
		blocks     []compute.KeyBlock
		saying     string
	}{
		{"state_delta", `{"op":"set","path":"n","value":1,"target":"b"}`, one, "needs a `key_block_id`; `target` means nothing"},
		{"state_delta", `{"op":"set","path":"n","value":1}`, two, "unless exactly one key block"},
		{"new_key_blocks", `{"body":{},"created_at":"2030-01-02T12:00:00Z","entry":"b"}`, one, "new_key_blocks: key block 1 of 1 needs an `id`"},
	} {
		m := load(t, ct.Saying(strings.Replace(ct.Empty, c.list+`":[`, c.list+`":[`+c.item, 1)).Pair())
		out := must.Get(m.Run(t.Context(), compute.Input{})).Output
		if !strings.Contains(asJSON(out), c.item) {
			t.Errorf("%s became %s", c.item, asJSON(out))
		}
		_, err := m.Apply(compute.World{KeyBlocks: c.blocks}, out)
		wantError(t, err, compute.InvalidDelta, c.saying)
	}
}

func TestBadInput(t *testing.T) {
	limits := compute.DefaultLimits()
	limits.InputBytes = 500
	m := must.Get(newHost(t, compute.Config{Limits: limits}).Load(t.Context(), ct.Saying(ct.Empty).Pair()))
	for saying, in := range map[string]compute.Input{
		"`schema_version` is 2":  {SchemaVersion: 2},
		"must be objects":        {Invocation: raw("3")},
		"duplicate":              {Invocation: raw(`{"a":1,"a":2}`)},
		"exponent":               {NarrativeState: raw(`{"a":1e9999}`)},
		"needs an `id`":          {KeyBlocks: []compute.KeyBlock{{}}},
		"have the id `a`":        {KeyBlocks: []compute.KeyBlock{block("a", "{}"), block("a", "{}")}},
		"but the limit is 500":   {WorldRef: compute.WorldRef{WorldID: strings.Repeat("w", 500)}},
		"of key block `a` must ": {KeyBlocks: []compute.KeyBlock{block("a", "[]")}},
	} {
		_, err := m.Run(t.Context(), in)
		wantError(t, err, compute.InvalidInput, saying)
	}
	_, err := compute.ParseInput([]byte("{\n  \"invokation\": {}\n}"))
	wantError(t, err, compute.InvalidInput, "line 2, column 3: unknown field `invokation`; did you mean `invocation`?")
}

func TestManifest(t *testing.T) {
	file := string(must.Get(os.ReadFile("testdata/plain.json")))
	want := plain().Manifest
	for name, saved := range map[string]string{
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		"UTF-16":         must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)),
		"hyphens":        hyphenated(file),
	} {
		wantEqual(t, name, must.Get(compute.ParseManifest([]byte(saved))), want)
	}
	must.Get(compute.ParseManifest([]byte(strings.Replace(file, `"plain"`, `"org.example.Plain_2"`, 1))))
	for _, c := range []struct{ old, new, saying string }{
		{`_version": 1`, `_version": 2, "novelty": 1`, "`nexus_abi_version` is 2"},
		{`_version": 1`, `_version": "1"`, "line 7, column 24: `nexus_abi_version` must be a whole number"},
		{`"init_export": "setup",`, ``, "it needs `init_export`"},
		{`max_fuel`, `max_feul`, "did you mean `max_fuel`?"},
		{`5000000`, `-1`, "`max_fuel` must be a whole number"},
		{`5000000`, `0`, "`max_fuel` must be at least 1"},
		{`20000`, `20000,`, "line 15"},
		{`"plain"`, `"../plain"`, "`module_id` is `../plain`"},
		{`"plain"`, `"plain."`, "`module_id` is `plain.`"},
		{`"author": "pfx"`, `"wasm_sha256": ""`, "64 hexadecimal digits"},
		{`"0.1.0"`, `"1"`, "semantic version"},
		{`kb_read`, `kb_raed`, "did you mean `kb_read`?"},
		{`"author"`, `"wasm_sha256"`, "64 hexadecimal digits"},
		{`"author"`, `"module-id"`, "`module_id` appears twice"},
		{`"author"`, `"name"`, "`name` appears twice"},
		{`"pfx"`, `"` + strings.Repeat("x", 64<<10) + `"`, "larger than 65536 bytes"},
	} {
		_, err := compute.ParseManifest([]byte(strings.Replace(file, c.old, c.new, 1)))
		wantError(t, err, compute.InvalidManifest, c.saying)
	}
}

// hyphenated spells every name in JSON with hyphens.
func hyphenated(file string) string {
	return regexp.MustCompile(`"\w+":`).ReplaceAllStringFunc(file, func(name string) string { return strings.ReplaceAll(name, "_", "-") })
}

func TestHyphensInAnInput(t *testing.T) {
	in := must.Get(compute.ParseInput([]byte(hyphenated(`{"schema_version": 1, "invocation": {"block_type": 1},
		"key_blocks": [{"id": "a"}, {"block_type": "b", "body": {"computable": {"module_id": "m"}}}]}`))))
	wantEqual(t, "the fields", in.KeyBlocks[1].BlockType+in.KeyBlocks[1].Body.Computable.ModuleID, "bm")
	wantEqual(t, "the free-form part", string(in.Invocation), `{"block-type": 1}`)
}

// A published is as much of a JSON Schema as says what members there are.
type published struct {
	Ref        string `json:"$ref"`
	Type       any
	Items      *published
	Properties map[string]json.RawMessage
}

func readPublished(name string) []byte {
	return must.Get(fs.ReadFile(compute.JSONSchemas, "schemas/"+name))
}

func TestPublishedSchemasHaveTheGoTypesFields(t *testing.T) {
	var compare func(path string, s published, typ reflect.Type)
	parse := func(data []byte) (s published) {
		if string(data) != "true" {
			must.Do(json.Unmarshal(data, &s))
		}
		return s
	}
	compare = func(path string, s published, typ reflect.Type) {
		switch {
		case s.Ref != "":
			compare(path, parse(readPublished(s.Ref)), typ)
		case typ == reflect.TypeFor[raw]() || typ == reflect.TypeFor[time.Time](): // these are free-form
		case typ.Kind() == reflect.Slice:
			compare(path+"[]", *s.Items, typ.Elem())
		case typ.Kind() == reflect.Struct:
			var names []string
			for f := range typ.Fields() {
				if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
					if names = append(names, name); s.Properties[name] != nil {
						compare(path+"."+name, parse(s.Properties[name]), f.Type)
					}
				}
			}
			wantEqual(t, path, slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(names)))
		case s.Type != nil:
			wantEqual(t, path, s.Type, any(typ.Kind().String()))
		}
	}
	compare("input", published{Ref: "compute-input.schema.json"}, reflect.TypeFor[compute.Input]())
	compare("output", published{Ref: "compute-output.schema.json"}, reflect.TypeFor[compute.Output]())
}

func TestPublishedSchemasAgreeWithTheHost(t *testing.T) {
	c := jsonschema.NewCompiler()
	for _, e := range must.Get(fs.ReadDir(compute.JSONSchemas, "schemas")) {
		must.Do(c.AddResource("test:///"+e.Name(), must.Get(jsonschema.UnmarshalJSON(bytes.NewReader(readPublished(e.Name()))))))
	}
	validate := func(name, data string) error {
		return must.Get(c.Compile("test:///compute-" + name + ".schema.json")).Validate(must.Get(jsonschema.UnmarshalJSON(strings.NewReader(data))))
	}
	var echo struct{ Input raw }
	must.Do(json.Unmarshal(must.Get(try(t, plain(), combatInput())).Output.BattleReport, &echo))
	must.Do(validate("input", string(echo.Input)))

	combat := must.Get(newHost(t, compute.Config{}).ReadFolder(combatFolder))
	good := asJSON(must.Get(try(t, combat, combatInput())).Output)
	var again compute.Output
	must.Do(json.Unmarshal([]byte(good), &again))
	wantEqual(t, "the output, through encoding/json", asJSON(again), good)
	for _, c := range []struct {
		old, new string
		valid    bool
	}{
		{"", "", true},
		{`"summary"`, `"anything"`, true},
		{`"value":"fallen"`, `"value":null`, true},
		{`,"body":{}`, ``, true},
		{`"2030-01-02T12:00:00Z"`, `0`, true},
		{`"sub"`, `"mul"`, false},
		{`"value":8`, `"value":"8"`, false},
		{`,"value":8`, ``, false},
		{`"key_block_id":"troll",`, `"key_block_id":"troll","why":1,`, true},
		{`health.current`, `health.`, false},
		{`"status":"canon",`, ``, true},
		{`"block_type":"item",`, ``, false},
		{`"body":{}`, `"body":{"state":3}`, false},
		{`"body"`, `"bodice"`, true},
	} {
		output := strings.ReplaceAll(good, c.old, c.new)
		m := load(t, ct.Saying(output).Pair())
		r, hostErr := m.Run(t.Context(), compute.Input{})
		if hostErr == nil {
			_, hostErr = m.Apply(compute.World{KeyBlocks: combatInput().KeyBlocks}, r.Output)
		}
		if schemaErr := validate("output", output); (hostErr == nil) != c.valid || (schemaErr == nil) != c.valid {
			t.Errorf("with %s for %s, the host says %v and the schema %v", c.new, c.old, hostErr, schemaErr)
		}
	}
}
