package compute

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

const (
	manifestName     = "manifest.json"
	maxManifestBytes = 64 << 10
)

// A Manifest is a module's manifest.json.
type Manifest struct {
	ModuleID        string `json:"module_id"`
	Name            string `json:"name"`
	Version         string `json:"version"`
	Description     string `json:"description,omitzero"`
	Author          string `json:"author,omitzero"`
	NexusABIVersion int    `json:"nexus_abi_version"`

	RequiredKeyBlockTypes []string `json:"required_key_block_types"`
	ComputeExport         string   `json:"compute_export"`
	// InitExport is empty if there is none.
	InitExport       string   `json:"init_export"`
	HostFunctions    []string `json:"host_functions,omitzero"`
	BattleReportKind string   `json:"battle_report_kind,omitzero"`

	// These override the host's defaults, up to its ceilings. Zero means no override.
	MaxFuel       uint64 `json:"max_fuel,omitzero"`
	MaxMemoryMiB  uint64 `json:"max_memory_mib,omitzero"`
	MaxWallTimeMS uint64 `json:"max_wall_time_ms,omitzero"`

	WasmSHA256 string  `json:"wasm_sha256,omitzero"`
	Schemas    Schemas `json:"schemas,omitzero"`
}

// Schemas are JSON Schemas for the free-form parts of the envelopes. The two for key
// blocks are each one schema for all of the required types, or an object that has a
// schema for each of some of them.
//
// Invocation is checked before a call, and BattleReport after. Blocks of the required types are
// checked before it, new ones after it, and changed ones in [Module.Apply]. A part that is absent
// is checked as {}.
//
// The default draft is 2020-12, and patterns have Go's syntax. A schema may refer only to itself
// and to the drafts, so nothing is fetched. $dynamicRef and $recursiveRef are refused, as are more
// than 1,000 subschemas and a pattern of more than 256 bytes. A check may take 200,000 steps, and 2
// for each byte checked, up to 2,000,000. A step is about one subschema on one value. In a browser,
// a pattern may also have only 2,000 branches once its repeats are written out.
type Schemas struct {
	KeyBlockAttributes json.RawMessage `json:"key_block_attributes,omitzero"`
	KeyBlockState      json.RawMessage `json:"key_block_state,omitzero"`
	Invocation         json.RawMessage `json:"invocation,omitzero"`
	BattleReport       json.RawMessage `json:"battle_report,omitzero"`
}

var (
	idPattern   = regexp.MustCompile(`^[[:alnum:]]([\w.-]{0,62}[\w-])?$`)
	hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

	errBadHash = errors.New("`wasm_sha256` must be 64 hexadecimal digits, or left out")
)

// validID reports whether id is safe as a folder's name. Windows reserves some, such as
// "nul", and drops a dot at the end.
func validID(id string) bool { return idPattern.MatchString(id) && filepath.IsLocal(id) }

// ParseManifest reads the contents of a manifest.json.
func ParseManifest(file []byte) (Manifest, error) {
	m, err := parseManifest(file)
	if err != nil {
		return Manifest{}, InvalidManifest.errorf("%s: %w", manifestName, err)
	}
	return m, nil
}

func parseManifest(file []byte) (m Manifest, err error) {
	if len(file) > maxManifestBytes {
		return m, fmt.Errorf("it is larger than %d bytes", maxManifestBytes)
	}
	data, err := readTyped[Manifest](file)
	if err != nil {
		return m, err
	}
	var members map[string]json.RawMessage
	if err := decode(data, &members); err != nil {
		return m, err
	}
	// Another version may have other fields, and then those are not the fault.
	var version int
	if raw := members["nexus_abi_version"]; !isAbsent(raw) && jsonv2.Unmarshal(raw, &version) == nil && version != ABIVersion {
		return m, fmt.Errorf("`nexus_abi_version` is %d, but this host knows only version %d", version, ABIVersion)
	}
	if err := decode(data, &m); err != nil {
		return m, err
	}
	missing := []string{"module_id", "name", "version", "nexus_abi_version", "required_key_block_types", "compute_export", "init_export"}
	if missing = slices.DeleteFunc(missing, func(name string) bool { return !isAbsent(members[name]) }); len(missing) > 0 {
		return m, fmt.Errorf("it needs %s", text.List(missing))
	}
	for _, name := range []string{"max_fuel", "max_memory_mib", "max_wall_time_ms"} {
		if string(members[name]) == "0" {
			return m, fmt.Errorf("`%s` must be at least 1; leave it out for the host's default", name)
		}
	}
	if string(members["wasm_sha256"]) == `""` { // as a script writes when its hashing fails
		return m, errBadHash
	}
	m.WasmSHA256 = strings.ToLower(m.WasmSHA256) // PowerShell prints capitals
	return m, m.check()
}

func (m *Manifest) check() error {
	switch {
	case !validID(m.ModuleID):
		return fmt.Errorf("`module_id` is %s, but must be 1 to 64 of A-Z, a-z, 0-9, `-`, `_` and inner dots, starting with a letter or a digit", text.Quote(m.ModuleID))
	case !schema.ValidVersion(m.Version):
		return fmt.Errorf("`version` is %s, but must be a semantic version such as 1.0.0", text.Quote(m.Version))
	case m.NexusABIVersion != ABIVersion:
		return fmt.Errorf("`nexus_abi_version` must be %d", ABIVersion)
	case m.Name == "" || m.ComputeExport == "":
		return errors.New("`name` and `compute_export` must not be empty")
	case m.WasmSHA256 != "" && !hashPattern.MatchString(m.WasmSHA256):
		return errBadHash
	}
	for _, name := range m.HostFunctions {
		if !slices.Contains(hostFunctions, name) {
			return fmt.Errorf("unknown host function %s%s", text.Quote(name), spell.Hint(name, hostFunctions))
		}
	}
	return nil
}

func (m *Manifest) reads(b *KeyBlock) bool {
	return slices.Contains(m.RequiredKeyBlockTypes, b.BlockType)
}
