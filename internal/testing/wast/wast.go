// Package wast gives tests the commands of .wast scripts, for core modules and
// components alike. It leaves the text format to wasm-tools.
package wast

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

// A Kind is a kind of command.
type Kind string

// The kinds of commands.
const (
	Module               Kind = "module"            // define and instantiate Binary
	ModuleDefinition     Kind = "module_definition" // only define it
	ModuleInstance       Kind = "module_instance"   // instantiate Definition as Instance
	Register             Kind = "register"          // let others import Name as As
	Do                   Kind = "action"            // perform Action
	AssertReturn         Kind = "assert_return"
	AssertTrap           Kind = "assert_trap"
	AssertExhaustion     Kind = "assert_exhaustion"
	AssertException      Kind = "assert_exception"
	AssertMalformed      Kind = "assert_malformed"
	AssertInvalid        Kind = "assert_invalid"
	AssertUnlinkable     Kind = "assert_unlinkable"
	AssertUninstantiable Kind = "assert_uninstantiable"
)

// A Command is one step of a script.
type Command struct {
	Kind Kind `json:"type"`
	Line int  `json:"line"`
	// Name is the script's name for a module, if it has one.
	Name       string `json:"name"`
	As         string `json:"as"`
	Instance   string `json:"instance"`
	Definition string `json:"module"`
	// Binary is the module or component. It is nil if the command has none, or
	// has only text that does not assemble.
	Binary   []byte  `json:"-"`
	Action   Action  `json:"action"`
	Expected []Value `json:"expected"`
	// Text is the failure that an assertion expects, in the script's words.
	Text string `json:"text"`
}

// An Action calls a function or reads a global.
type Action struct {
	// Type is "invoke" or "get".
	Type string `json:"type"`
	// Module names an instance. It is empty for the latest.
	Module string  `json:"module"`
	Field  string  `json:"field"`
	Args   []Value `json:"args"`
}

// A Value is an argument, or a pattern for a result, as wasm-tools writes it.
type Value struct {
	// Type is a core type such as "i32", or a component's, such as "record".
	Type string `json:"type"`
	// LaneType is the type of the lanes of a v128: "i8" to "f64".
	LaneType string `json:"lane_type"`
	// Raw depends on Type:
	//
	//	integers          a string of a decimal number, which may be negative
	//	floats            a string of the bits in decimal, "nan:canonical" or "nan:arithmetic"
	//	v128              an array of such strings
	//	references        "null" or a string of a number; absent for any but null
	//	bool              a boolean
	//	char, string      a string
	//	enum, flags       a name, an array of names
	//	list, tuple       an array of Values
	//	record            an array of [name, Value]
	//	variant           {"case": name, "payload": Value}, perhaps with no payload
	//	option            a Value or null
	//	result            {"Ok": Value or null} or {"Err": Value or null}
	Raw json.RawMessage `json:"value"`
	// Either holds the alternatives if Type is "either".
	Either []Value `json:"values"`
}

// Read returns the commands of the script at path.
func Read(tb testing.TB, path string) []Command {
	tb.Helper()
	dir := tb.TempDir()
	cmd := exec.CommandContext(tb.Context(), testenv.Tool(tb, "wasm-tools"), "json-from-wast", path, "--wasm-dir", dir)
	cmd.Stderr = tb.Output()
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%v: %v", cmd, err)
	}
	var script struct {
		Commands []struct {
			Command
			Format     string `json:"module_type"`
			File       string `json:"filename"`
			BinaryFile string `json:"binary_filename"`
		} `json:"commands"`
	}
	if err := json.Unmarshal(out, &script); err != nil {
		tb.Fatalf("%v: %v", cmd, err)
	}
	commands := make([]Command, len(script.Commands))
	for i, c := range script.Commands {
		if c.Format == "binary" {
			c.BinaryFile = c.File
		}
		if c.BinaryFile != "" {
			if c.Binary, err = os.ReadFile(filepath.Join(dir, c.BinaryFile)); err != nil {
				tb.Fatal(err)
			}
		}
		commands[i] = c.Command
	}
	return commands
}

// Each calls test for every script beneath dir, in a subtest named for its path.
func Each(t *testing.T, dir string, test func(t *testing.T, script []Command)) {
	t.Helper()
	scripts := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".wast" {
			scripts++
			t.Run(name, func(t *testing.T) { test(t, Read(t, filepath.Join(dir, name))) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if scripts == 0 {
		t.Fatalf("there are no scripts in %s", dir)
	}
}
