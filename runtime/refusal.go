package runtime

import (
	"fmt"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/text"
)

// A RefusalKind is the sort of reason that a mod was not loaded. It is an error
// too, so that errors.Is(err, runtime.RefusedAPIVersion) works.
type RefusalKind string

// The kinds of refusal.
const (
	RefusedUnreadable RefusalKind = "unreadable"  // the system could not read a file
	RefusedLayout     RefusalKind = "layout"      // a file or folder is missing, misnamed or not a plain file
	RefusedTooLarge   RefusalKind = "too-large"   // a file, or something in the component, is past a limit
	RefusedManifest   RefusalKind = "manifest"    // mod.toml is wrong
	RefusedAPIVersion RefusalKind = "api-version" // it was made for another version of the API
	RefusedInvalid    RefusalKind = "invalid"     // its entry is not a valid component
	RefusedCoreModule RefusalKind = "core-module" // its entry is a core module
	RefusedFeature    RefusalKind = "feature"     // it uses a part of WebAssembly that is off
	RefusedImport     RefusalKind = "import"      // it imports what the game does not offer
	RefusedExport     RefusalKind = "export"      // it lacks an export that the game needs
	RefusedType       RefusalKind = "type"        // an import or export has the wrong type
	RefusedPolicy     RefusalKind = "policy"      // an [Extension], or [WithCacheOnly], turned it away
)

func (k RefusalKind) Error() string { return string(k) }

// A Refusal says why a mod was not loaded, in words for a player or its author.
type Refusal struct {
	Kind RefusalKind
	// Folder is where the mod lies, if it was loaded from a path.
	Folder string
	// ID is the mod's id, if loading got that far.
	ID string
	// Reason completes the sentence "The mod …". It is safe to print.
	Reason string
	// Err is the system's error for [RefusedUnreadable], or the extension's for [RefusedPolicy].
	Err error
	// At is the file and line of a syntax error in a script, or nil.
	At *Frame
}

// Because returns a refusal of that kind, for an [Extension] to give. The reason
// completes the sentence "The mod …", and is made safe to print.
func (k RefusalKind) Because(format string, args ...any) *Refusal {
	return &Refusal{Kind: k, Reason: text.Safe(fmt.Sprintf(format, args...))}
}

// wrapping sets the refusal's Err, and returns it.
func (r *Refusal) wrapping(err error) *Refusal {
	r.Err = err
	return r
}

func (r *Refusal) Error() string {
	switch folder := text.Safe(filepath.ToSlash(r.Folder)); {
	case r.ID != "" && folder != "":
		return fmt.Sprintf("mod `%s` (%s) %s", r.ID, folder, r.Reason)
	case r.ID != "":
		return fmt.Sprintf("mod `%s` %s", r.ID, r.Reason)
	case folder != "":
		return fmt.Sprintf("the mod in %s %s", folder, r.Reason)
	}
	return "the mod " + r.Reason
}

// Is reports whether target is the refusal's [RefusalKind].
func (r *Refusal) Is(target error) bool { return target == r.Kind }

// Unwrap returns Err.
func (r *Refusal) Unwrap() error { return r.Err }

// of names the mod in a refusal.
func (r *Refusal) of(m Manifest) *Refusal {
	r.ID = m.ID
	return r
}
