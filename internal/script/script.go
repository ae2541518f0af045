// Package script is the seam between the runtime and an interpreter, such as Lua's, that runs
// a mod's source inside the sandbox. The interpreter is the mod's code, and the scripts are its
// data, so that mods share machine code however their scripts differ.
package script

import (
	"crypto/sha256"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Folder holds the scripts of a mod, beside its entry.
const Folder = "scripts"

// IsEntry reports whether a manifest's entry is a script, and so may have others in [Folder].
func IsEntry(entry string) bool { return entry != "" && !strings.HasSuffix(entry, ".wasm") }

// RecordedStart is what a replay renames the annotation @start to, since it makes that call itself.
const RecordedStart = "recorded-start"

// Files are those in a mod's [Folder], sorted, and named from there.
type Files []txtar.File

// A Dependency is another mod, as far as a script can reach it.
type Dependency struct {
	ID           string
	Files        Files
	Dependencies []*Dependency
	// Offers are the interfaces that it exports, and that the script may call.
	Offers []*schema.Interface
}

// A Resolver is an extension that knows the dependencies of the mod that it is loading.
type Resolver interface{ Dependencies() []*Dependency }

// A Pin is an extension that has a mod run on an earlier [Program.Interpreter], if that is not nil.
type Pin interface{ Interpreter() []byte }

// A Request asks an interpreter for a mod's [Program].
type Request struct {
	API          schema.World
	Dependencies []*Dependency
	// Interpreter, if it is not nil, is an earlier [Program.Interpreter] to use.
	Interpreter []byte
	// Fuel is a full budget, and Limits are the game's.
	Fuel   int64
	Limits engine.Limits
	// Try returns a sandbox of the program, to be closed, whose imports all fail.
	Try func(*Program) (*engine.Sandbox, error)
}

// A Program is an interpreter that has been given a mod's scripts.
type Program struct {
	// Plan is as for a component. Its World has only what this mod may import and does
	// export, and a Lower with no Func stands for each other import.
	Plan *component.Plan
	// Digest identifies the plan's graph, and Entries are all that Go calls in it.
	Digest  [sha256.Size]byte
	Entries []wasm.Extern
	// Interpreter is the module that runs the scripts. A snapshot fits no other build of it.
	Interpreter []byte
	// World identifies the functions that it is bound to, which a snapshot must share too.
	World        [sha256.Size]byte
	Dependencies []*Dependency
	// Sync identifies the interpreter and all that it is given.
	Sync []byte
	// Passive is set for a mod that only holds scripts for others.
	Passive bool
	// Warnings are for its author. Each is safe to print, and completes the sentence "The mod …".
	Warnings []string
	// Exports are those of the API that it was asked for, whether or not the mod has them.
	Exports []*schema.Interface
	Driver
}

// A Driver starts an interpreter, and reads its memory. It trusts nothing that it finds there.
type Driver interface {
	// Boot runs the mod's entry, in a sandbox whose units have all started.
	Boot(box *engine.Sandbox, limits engine.Limits) error
	// Raised returns the script's own error, if that is what ended the last call with the
	// trap. The interpreter is then fit for more calls.
	Raised(box *engine.Sandbox, trap *engine.Trap) *Error
	// Stack appends at most that many of the script's calls that are under way, innermost first.
	Stack(frames []Frame, box *engine.Sandbox, most int) []Frame
}

// An Error is one that a script did not catch. None of its text is safe to print.
type Error struct {
	Text, Traceback string
	Frames          []Frame
}

// A Frame is a call to one of a script's functions.
type Frame struct {
	Function
	Line int
}

// A Function is one of a script's. It begins at the line First, which is 0 for a whole file.
type Function struct {
	Name, File string
	First      int
}
