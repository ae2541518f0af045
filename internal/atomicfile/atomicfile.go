// Package atomicfile replaces a file so that a reader, or whoever comes after a
// crash, finds the old contents or the new and never a mixture. It works beneath
// an [os.Root], which the libraries that do this job cannot.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/pfx-mod/pfx/internal/filekind"
)

const prefix = ".pfx-tmp-"

// IsTemporary reports whether a file's own name, with no folder, is of the kind
// that [Create] writes to. A process that is killed may leave one behind.
func IsTemporary(name string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) }

// WriteFile is [Write] for a path that is not beneath a root.
func WriteFile(path string, data []byte) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return Write(root, filepath.Base(path), data)
}

// Write replaces the named file with data, or creates it.
func Write(root *os.Root, name string, data []byte) error {
	f, err := Create(root, name)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// A File is the next contents of a file, which nobody sees until [File.Commit].
type File struct {
	// Patience is about how long Commit waits for an old file that is in use.
	Patience time.Duration

	root            *os.Root
	file            *os.File
	name, temporary string
	flushed         bool
}

// Create begins to replace the named file, whose folder must exist. The new file
// has no permission bit that the old one lacked.
func Create(root *os.Root, name string) (*File, error) {
	return CreateVia(root, name, filepath.Join(filepath.Dir(name), prefix))
}

// CreateVia is [Create] for a caller that clears away its own temporary files, whose
// paths start with stem. The named file's folder need not exist before the commit.
func CreateVia(root *os.Root, name, stem string) (*File, error) {
	mode := os.FileMode(0o666)
	if old, err := root.Lstat(name); err == nil && filekind.Of(root.FS(), name, old.Mode()) == filekind.File {
		mode &= old.Mode()
	}
	temporary := stem + rand.Text()
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &File{Patience: time.Second / 2, root: root, file: file, name: name, temporary: temporary}, nil
}

func (f *File) Write(data []byte) (int, error) { return f.file.Write(data) }

// Flush ends the writing, and waits until the disk has it all. Without that, a
// power cut could leave the new name on an empty file. Commit does it if need be.
func (f *File) Flush() error {
	if f.flushed {
		return nil
	}
	err := errors.Join(f.file.Sync(), f.file.Close())
	f.flushed = err == nil
	return err
}

// Commit puts what was written in the file's place. A link there is replaced,
// not followed.
func (f *File) Commit() error {
	defer f.Discard()
	if err := f.Flush(); err != nil {
		return err
	}
	return Rename(f.root, f.temporary, f.name, f.Patience)
}

// Rename is [os.Root.Rename], but waits about as long as patience for a file
// that is in use.
func Rename(root *os.Root, from, to string, patience time.Duration) error {
	return retry(patience, func() error { return root.Rename(from, to) })
}

// Remove is [os.Root.Remove], and waits as [Rename] does.
func Remove(root *os.Root, name string, patience time.Duration) error {
	return retry(patience, func() error { return root.Remove(name) })
}

func retry(patience time.Duration, try func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		if err := try(); !inUse(err) || wait > patience/2 {
			return err
		}
		time.Sleep(wait)
	}
}

// Discard leaves the file as it was. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.file.Close()
	_ = f.root.Remove(f.temporary)
}

// inUse reports whether Windows refused because a reader, often a virus scanner,
// has the file open for a moment.
func inUse(err error) bool {
	const accessDenied, sharingViolation = 5, 32
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && runtime.GOOS == "windows" && (errno == accessDenied || errno == sharingViolation)
}
