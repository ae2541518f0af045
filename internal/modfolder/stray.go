package modfolder

import (
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Unpack is the remedy for an archive that pfx cannot read and the player's own tools can.
const Unpack = "unpack it into a folder of its own in the mods folder, as 7-Zip can, and then remove it"

var (
	otherArchive = regexp.MustCompile(`(?i)\.(7z|rar|zipx|cab|tar|tgz|tbz2?|txz|gz|bz2|xz|zst|(7z|zip)\.001)$`)
	unfinished   = regexp.MustCompile(`(?i)\.(crdownload|opdownload|download|part|partial|!ut|!qb)$`)
	// wget and some browsers number a second download after its extension.
	renumbered = regexp.MustCompile(`(?i)\.(zip|pfxmod)(\.\d\d?| ?\(\d+\)|\.txt)$`)
	code       = regexp.MustCompile(`(?i)\.(wasm|luac?|lua\.txt)$`)
	shortcut   = regexp.MustCompile(`(?i)\.(lnk|url|webloc)$`)
	program    = regexp.MustCompile(`(?i)\.(exe|msi|dmg|dll|jar)$`)
)

// IsOtherArchive reports whether a file is named as an archive of another kind than zip.
func IsOtherArchive(name string) bool { return otherArchive.MatchString(name) }

// Strays yields those of the files from [List] that a player would take for mods, and that
// no game loads. With each comes the end of the sentence "The mod …", which says what to do.
func Strays(files []string) iter.Seq2[string, string] {
	isManifest := func(path string) bool { return strings.EqualFold(filepath.Base(path), "mod.toml") }
	spilt := slices.ContainsFunc(files, isManifest)
	return func(yield func(path, reason string) bool) {
		for _, path := range files {
			var reason string
			switch name := filepath.Base(path); {
			case isManifest(name):
				reason = "was unpacked straight into the mods folder; move it, and the files that came with it, into a folder named for its id"
			case code.MatchString(name) && !spilt:
				reason = "is only one file of a mod; a mod is a folder or a zip with a mod.toml beside that file, so download the whole of it"
			case IsOtherArchive(name):
				reason = "is an archive of a kind that this game cannot open; " + Unpack
			case unfinished.MatchString(name):
				reason = "is a download that has not finished; wait for it, or remove it and download the mod again"
			case renumbered.MatchString(name):
				reason = "has more in its name after `.zip` or `.pfxmod`; rename it so that it ends there"
			case shortcut.MatchString(name):
				reason = "is only a shortcut; put the mod itself in the mods folder"
			case program.MatchString(name):
				reason = "is a program, and not a mod for this game, whose mods are folders or zips with a mod.toml; remove it"
			}
			if reason != "" && !yield(path, reason) {
				return
			}
		}
	}
}
