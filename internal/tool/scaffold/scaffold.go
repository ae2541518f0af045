// Package scaffold writes new games and new mods, ready to build.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/templates"
)

// A tree is files to write, by slash-separated path.
type tree map[string][]byte

// render adds the files of one of the templates' folders.
func (t tree) render(folder string, data any) error {
	return fs.WalkDir(templates.FS, folder, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		parsed, err := template.ParseFS(templates.FS, path)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		err = parsed.Execute(&text, data)
		// A checkout on Windows may have changed the templates' line endings.
		t[strings.TrimSuffix(path[len(folder)+1:], ".tmpl")] = bytes.ReplaceAll(text.Bytes(), []byte("\r\n"), []byte("\n"))
		return err
	})
}

// add puts the files of another tree beneath a folder.
func (t tree) add(folder string, files map[string][]byte) {
	for name, data := range files {
		t[folder+"/"+name] = data
	}
}

// write puts the tree in dir, where it overwrites nothing. After an error it takes away
// what it wrote, so that the command can be tried again.
func (t tree) write(dir string) (err error) {
	names := slices.Sorted(maps.Keys(t))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already exists; move it, or choose another folder", filepath.Join(dir, name))
		}
	}
	var made []string // files and folders, each after its parent
	defer func() {
		if err != nil {
			for _, path := range slices.Backward(made) {
				_ = os.Remove(path) // the first error is the one to tell
			}
		}
	}()
	for _, name := range names {
		path := filepath.Join(dir, name)
		made = append(made, missingFolders(filepath.Dir(path))...)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		made = append(made, path)
		_, err = file.Write(t[name])
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// missingFolders returns those that [os.MkdirAll] would make for dir, from the top down.
func missingFolders(dir string) []string {
	if !disk.Missing(dir) || filepath.Dir(dir) == dir {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

// newFolder checks that dir is fit for a new project, and returns its name. It
// may hold hidden files, as a fresh repository does.
func newFolder(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			return "", fmt.Errorf("%s is not empty; choose a new folder", dir)
		}
	}
	absolute, err := filepath.Abs(dir)
	return filepath.Base(absolute), err
}
