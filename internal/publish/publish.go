// Package publish writes what pfx has built into a folder that people use too.
//
// It keeps a record of the files that it wrote, by hash, and replaces or removes only
// those, while they are unchanged. The folder itself never moves, so a running game
// may watch it and write in it. The steps are:
//
//  1. Compare the folder with the record, and refuse if someone's file is in the way.
//  2. Write every new file under [Hidden]. A full disk stops here, with nothing changed.
//  3. Record the old hashes and the new, so that after a kill either is known.
//  4. Rename the new files into place, in order, and remove those no longer wanted.
//  5. Record only the new.
package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/pfx-mod/pfx/internal/atomicfile"
)

const (
	// Hidden is this package's own folder within one that it publishes. Like any name
	// with a leading dot, it is no part of a mod.
	Hidden = ".pfx-published"
	// Staged holds each new file, under its own name, until that is put in place.
	Staged = Hidden + "/staged"

	recordName = Hidden + "/record.json"
	busyName   = Hidden + "/busy"
	keptStem   = Hidden + "/kept-"

	// patience is how long Windows is given to let go of a file.
	patience = 2 * time.Second
)

// A File is one to publish, by its slash-separated path.
type File struct {
	Name string
	Data []byte
}

// A Job makes a folder hold some files.
type Job struct {
	Folder string
	// Files go in in this order, so the one that names the others should be last.
	Files []File
	// Adopt has a file that is in the way copied to [Report.Kept] and then replaced. It is
	// for a folder that looks like the work of a pfx which kept no record, or is damaged.
	Adopt bool

	afterStep func() error // lets a test stop the job as a kill would
}

// A Report says what became of files that may be someone's.
type Report struct {
	// Kept is the folder with the copies of adopted files, or "" if there are none.
	Kept string
	// Foreign are the files that remain among those published, and are not pfx's.
	Foreign []string
}

// Recorded reports whether the folder has a record of what pfx wrote there.
func Recorded(folder string) bool {
	r, err := readRecord(os.DirFS(folder))
	return r != nil || err != nil
}

// NewKept makes an empty folder, hidden within a published one, that no job will touch.
func NewKept(folder string) (string, error) {
	if err := os.MkdirAll(filepath.Join(folder, Hidden), 0o777); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		kept := filepath.Join(folder, keptStem+strconv.Itoa(n))
		if err := os.Mkdir(kept, 0o777); !errors.Is(err, fs.ErrExist) {
			return kept, err
		}
	}
}

// Run does the job, once no other is at work in the folder. It leaves untouched a file
// that is already right.
func (j Job) Run(ctx context.Context) (report Report, err error) {
	_, statErr := os.Lstat(j.Folder)
	if err := os.MkdirAll(filepath.Join(j.Folder, Hidden), 0o777); err != nil {
		return report, err
	}
	defer func() {
		if err != nil && !Recorded(j.Folder) {
			j.leaveNoTrace(statErr != nil)
		}
	}()
	root, err := os.OpenRoot(j.Folder)
	if err != nil {
		return report, err
	}
	defer root.Close()
	busy := flock.New(filepath.Join(j.Folder, busyName), flock.SetPermissions(0o666))
	// Some file systems have no locks. Jobs there are safe one at a time.
	if _, err := busy.TryLockContext(ctx, 10*time.Millisecond); err != nil && ctx.Err() != nil {
		return report, err
	}
	defer busy.Close()

	p, err := j.plan(root.FS())
	if err != nil {
		return report, err
	}
	report.Foreign = p.foreign
	if report.Kept, err = j.keep(root, p.adopted); err == nil {
		err = j.carryOut(root, p)
	}
	if err != nil {
		return report, fmt.Errorf("cannot write to %s: %w", j.Folder, err)
	}
	return report, nil
}

// leaveNoTrace undoes the start of a first job. Removing a folder fails unless it is empty.
func (j Job) leaveNoTrace(madeFolder bool) {
	_ = os.Remove(filepath.Join(j.Folder, busyName))
	if os.Remove(filepath.Join(j.Folder, Hidden)) == nil && madeFolder {
		_ = os.Remove(j.Folder)
	}
}

// keep copies files to a new folder, and returns that.
func (j Job) keep(root *os.Root, names []string) (string, error) {
	if len(names) == 0 {
		return "", nil
	}
	kept, err := NewKept(j.Folder)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		data, err := root.ReadFile(name)
		if err == nil {
			err = write(root, path.Join(Hidden, filepath.Base(kept), name), data)
		}
		if err != nil {
			return "", errors.Join(err, os.RemoveAll(kept))
		}
	}
	return kept, nil
}

func (j Job) carryOut(root *os.Root, p *plan) error {
	if err := stage(root, p); err != nil {
		_ = root.RemoveAll(Staged) // or else the next job does
		return err
	}
	var steps []func() error
	for _, name := range p.removeFirst {
		steps = append(steps, func() error { return remove(root, name) })
	}
	for _, f := range p.write {
		steps = append(steps, func() error { return place(root, f.Name) })
	}
	for _, name := range p.removeLast {
		steps = append(steps, func() error { return remove(root, name) })
	}
	for _, step := range steps {
		err := step()
		if err == nil && j.afterStep != nil {
			err = j.afterStep()
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(p.after.save(root), root.RemoveAll(Staged))
}

// stage does all that needs room on the disk.
func stage(root *os.Root, p *plan) error {
	if err := root.RemoveAll(Staged); err != nil {
		return err
	}
	for _, f := range p.write {
		if err := write(root, path.Join(Staged, f.Name), f.Data); err != nil {
			return err
		}
	}
	return p.during.save(root)
}

func write(root *os.Root, name string, data []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(root, name, data)
}

func place(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return atomicfile.Rename(root, path.Join(Staged, name), name, patience)
}

// remove deletes a file or an empty folder, and the folders that this leaves empty.
func remove(root *os.Root, name string) error {
	if err := atomicfile.Remove(root, name, patience); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := path.Dir(name)
	for dir != "." && root.Remove(dir) == nil {
		dir = path.Dir(dir)
	}
	return nil
}
