package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
)

// A plan is what a job will do. Making one changes nothing.
type plan struct {
	write []File
	// removeFirst holds what is in a new file's way, and removeLast what is only stale.
	removeFirst, removeLast []string
	adopted, foreign        []string
	during, after           record
}

// A survey compares a folder with its record and with a job.
type survey struct {
	plan
	job    Job
	fsys   fs.FS
	before record

	wanted map[string]string // the hashes of the job's files
	found  map[string]string // and of those in the folder that were looked at

	// These have names in lower case, since some systems ignore the difference.
	files, folders map[string]bool // that the job needs
	oldFolders     map[string]bool // that the record mentions
}

func (j Job) plan(fsys fs.FS) (*plan, error) {
	before, err := readRecord(fsys)
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", j.Folder, err)
	}
	s := survey{
		plan: plan{during: record{}, after: record{}}, job: j, fsys: fsys, before: before,
		wanted: map[string]string{}, found: map[string]string{},
		files: map[string]bool{}, folders: map[string]bool{}, oldFolders: map[string]bool{},
	}
	for _, f := range j.Files {
		s.wanted[f.Name], s.files[strings.ToLower(f.Name)] = hashOf(f.Data), true
		addFolders(s.folders, f.Name)
	}
	for name := range before {
		addFolders(s.oldFolders, name)
	}
	if err := fs.WalkDir(fsys, ".", s.visit); err != nil {
		return nil, err
	}
	slices.Reverse(s.removeFirst) // a folder goes after what is in it
	for _, f := range j.Files {
		if err := s.addWrite(f); err != nil {
			return nil, err
		}
	}
	return &s.plan, nil
}

func addFolders(folders map[string]bool, name string) {
	for dir := path.Dir(strings.ToLower(name)); dir != path.Dir(dir); dir = path.Dir(dir) {
		folders[dir] = true
	}
}

func (s *survey) visit(name string, e fs.DirEntry, err error) error {
	if err != nil || name == "." {
		return err
	}
	folded := strings.ToLower(name)
	switch {
	case !e.IsDir():
		return s.visitFile(name, e, s.folders[folded] || s.takenByFile(folded))
	case s.takenByFile(folded):
		s.removeFirst = append(s.removeFirst, name)
	case s.folders[folded] || s.oldFolders[folded]:
	default:
		s.addForeign(name)
		return fs.SkipDir
	}
	return nil
}

// takenByFile reports whether the job has a file at a path, or above it.
func (s *survey) takenByFile(folded string) bool {
	return folded != "." && (s.files[folded] || s.takenByFile(path.Dir(folded)))
}

func (s *survey) visitFile(name string, e fs.DirEntry, inTheWay bool) (err error) {
	var hash string
	if (inTheWay || s.before[name] != nil) && filekind.Of(s.fsys, name, e.Type()) == filekind.File {
		if hash, err = hashFile(s.fsys, name); err != nil {
			return fmt.Errorf("in %s: %w", s.job.Folder, err)
		}
		s.found[name] = hash
	}
	ours := hash != "" && slices.Contains(s.before[name], hash)
	switch {
	case hash != "" && hash == s.wanted[name]:
		if s.job.Adopt || s.before[name] != nil { // else it is someone's, and happens to be right
			s.during[name], s.after[name] = []string{hash}, []string{hash}
		}
		return nil
	case ours:
	case !inTheWay:
		s.addForeign(name)
		return nil
	case s.job.Adopt && hash != "":
		s.adopted = append(s.adopted, name)
	default:
		return s.refuse(name)
	}
	s.during[name] = []string{hash}
	switch {
	case s.wanted[name] != "": // the rename replaces it
	case inTheWay:
		s.removeFirst = append(s.removeFirst, name)
	default:
		s.removeLast = append(s.removeLast, name)
	}
	return nil
}

func (s *survey) addForeign(name string) {
	if !modfolder.IsClutter(path.Base(name)) {
		s.foreign = append(s.foreign, name)
	}
}

func (s *survey) addWrite(f File) error {
	hash := s.wanted[f.Name]
	if s.found[f.Name] == hash {
		return nil
	}
	// A system may take two names for one in ways that the walk does not know of.
	if _, err := fs.Lstat(s.fsys, f.Name); s.found[f.Name] == "" && !errors.Is(err, fs.ErrNotExist) && !s.makesWay(f.Name) {
		return s.refuse(f.Name)
	}
	s.write = append(s.write, f)
	s.during[f.Name], s.after[f.Name] = append(s.during[f.Name], hash), []string{hash}
	return nil
}

// makesWay reports whether what is now at a path, or above it, is to be removed first.
func (s *survey) makesWay(name string) bool {
	return name != "." && (slices.ContainsFunc(s.removeFirst, func(old string) bool { return strings.EqualFold(old, name) }) ||
		s.makesWay(path.Dir(name)))
}

func (s *survey) refuse(name string) error {
	why := "pfx did not write it"
	if s.before[name] != nil {
		why = "it has been changed since pfx wrote it"
	}
	return fmt.Errorf("%s is in the way, and %s; move it away, and try again",
		text.Safe(filepath.Join(s.job.Folder, filepath.FromSlash(name))), why)
}
