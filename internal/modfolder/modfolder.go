// Package modfolder says what in a mods folder might be a mod.
package modfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsClutter reports whether name is something that a system or a tool leaves in
// folders. Such a file is no part of a mod.
func IsClutter(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "Icon\r" ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

// Tables are those of a mod.toml that pfx's extensions claim.
var Tables = []string{"dependencies", "events", "features", "layer", "provides", "sandbox", "settings"}

// systemFolders are found at the top of a drive, or all over a network one.
var systemFolders = []string{"$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"}

// IsArchive reports whether a file's name ends in .pfxmod or .zip, in any letter case.
func IsArchive(name string) bool {
	ext := filepath.Ext(name)
	return strings.EqualFold(ext, ".pfxmod") || strings.EqualFold(ext, ".zip")
}

// OnDisk returns the path of the folder that fsys reads, or "" if it reads none.
func OnDisk(fsys fs.FS) string {
	top, err := fsys.Open(".")
	if err != nil {
		return ""
	}
	defer top.Close()
	if file, ok := top.(*os.File); ok {
		return filepath.Clean(file.Name())
	}
	return ""
}

// List returns the paths of the folders and the loose files in dir, in order. It
// takes a missing dir for an empty one, and passes over clutter and folders
// that hold only data, which is all that a zipped or a removed mod has there.
func List(dir string) (folders, files []string, err error) {
	entries, err := os.ReadDir(dir)
	if info, statErr := os.Stat(dir); errors.Is(statErr, fs.ErrNotExist) {
		return nil, nil, nil
	} else if statErr == nil && !info.IsDir() {
		return nil, nil, fmt.Errorf("the mods folder %s is a file", dir)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot list the mods folder: %w", err)
	}
	for _, entry := range withoutClutter(entries) {
		path := filepath.Join(dir, entry.Name())
		// Stat follows a link. One that leads nowhere stays, to be refused.
		switch info, err := os.Stat(path); {
		case slices.Contains(systemFolders, entry.Name()):
		case err == nil && (!info.IsDir() || unfinished.MatchString(path)): // Safari's download is a folder
			files = append(files, path)
		case !OnlyData(path):
			folders = append(folders, path)
		}
	}
	return folders, files, nil
}

// What a game keeps beside a mod's data folder: the mark that says whose it is, and
// the data of other mods that have had the id.
const (
	Mark     = ".owner"
	SetAside = ".set-aside"
)

// Packaged yields the path of each thing in dir that holds mods in some other form
// than a folder, and what it is. files are those that [List] returned.
func Packaged(dir string, files []string) iter.Seq2[string, string] {
	return func(yield func(path, what string) bool) {
		store := filepath.Join(dir, ".store")
		if info, err := os.Stat(filepath.Join(store, "generations")); dir != "" && err == nil && info.IsDir() && !yield(store, "installed by `pfxgen install`") {
			return
		}
		for _, path := range files {
			if IsArchive(path) && !yield(path, "a package, which works once it is unzipped into a folder") {
				return
			}
		}
	}
}

// OnlyData reports whether folder holds a mod's data folder and nothing else, or did
// until the player deleted that.
func OnlyData(folder string) bool {
	entries, _ := os.ReadDir(folder) // loading says why it cannot be read
	had := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == Mark || e.Name() == SetAside })
	entries = withoutClutter(entries)
	return len(entries) == 1 && entries[0].Name() == "data" || len(entries) == 0 && had
}

func withoutClutter(entries []fs.DirEntry) []fs.DirEntry {
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return IsClutter(e.Name()) })
}
