package folder

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/internal/atomicfile"
)

// patience is how long the game waits for a virus scanner to let go of a file.
const patience = 16 * time.Millisecond

// No mod can spell a name that starts with a dot.
const draftPrefix = ".draft-"

// ourDrafts starts the names of this process's drafts.
var ourDrafts = draftPrefix + rand.Text()

// anyDraft matches the drafts of any process, and not a name that a player might choose.
var anyDraft = regexp.MustCompile(`^` + regexp.QuoteMeta(draftPrefix) + `[A-Z2-7]{52,}$`)

// leftOver reports whether a file is the draft of a process that died. One that
// turns up after the first survey may be a living process's, so it is given time.
func (l *ledger) leftOver(info fs.FileInfo) bool {
	return anyDraft.MatchString(info.Name()) && !strings.HasPrefix(info.Name(), ourDrafts) &&
		(l.entries == nil || time.Since(info.ModTime()) > time.Minute)
}

// A Draft is a file on its way into data/. Its bytes count against the quota as
// they are written, and it takes its name all at once or not at all. It serves
// one goroutine at a time.
type Draft struct {
	data           *Data
	root           *os.Root
	file           *atomicfile.File
	name           string
	size, replaced int64
}

// Write puts a file in place, with the folders that lead to it.
func (d *Data) Write(pay Meter, name string, contents []byte) error {
	if err := pay(d.limits.WriteFuel + uint64(len(contents))); err != nil {
		return err
	}
	v, err := d.enter(pay, name, true)
	if err != nil {
		return err
	}
	defer v.leave()
	draft, err := v.draft()
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.Write(contents); err != nil {
		return err
	}
	if err := draft.Flush(); err != nil {
		return err
	}
	return v.publish(draft)
}

// Draft begins a file that is written in parts. [Draft.Discard] must follow,
// whether or not it is published.
func (d *Data) Draft(pay Meter, name string) (*Draft, error) {
	v, err := d.enter(pay, name, true)
	if err != nil {
		return nil, err
	}
	defer v.leave()
	return v.draft()
}

func (v *visit) draft() (*Draft, error) {
	replaced, err := v.makeWay()
	if err != nil {
		return nil, err
	}
	d := &Draft{data: v.Data, name: v.name, replaced: replaced}
	if d.root, err = v.root.OpenRoot("."); err != nil {
		return nil, err
	}
	if d.file, err = atomicfile.CreateVia(d.root, d.name, ourDrafts); err != nil {
		d.root.Close()
		return nil, err
	}
	d.file.Patience = patience
	return d, nil
}

// Write adds to the draft, unless that would pass the quota.
func (d *Draft) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	d.data.drafted.Add(int64(len(p)))
	if !d.fits() {
		return 0, ErrFull
	}
	return d.file.Write(p)
}

// fits is true of a file that does not grow even when the folder is past its
// quota, so that a mod can still save after the quota is lowered.
func (d *Draft) fits() bool {
	drafted := d.data.drafted.Load()
	return drafted <= d.replaced || d.data.stored.Load()+drafted-d.replaced <= d.data.limits.Bytes
}

// Flush ends the writing and waits for the disk, so that [Draft.Publish] need not.
func (d *Draft) Flush() error { return d.file.Flush() }

// Publish gives a draft its name, if the rule and the quota still allow.
func (d *Draft) Publish(pay Meter) error {
	v, err := d.data.enter(pay, d.name, true)
	if err != nil {
		return err
	}
	defer v.leave()
	if d.replaced, err = v.makeWay(); err != nil {
		return err
	}
	if !d.fits() {
		return ErrFull
	}
	return v.publish(d)
}

func (v *visit) publish(d *Draft) error {
	if err := v.root.MkdirAll(path.Dir(d.name), 0o777); err != nil {
		return err
	}
	if err := d.file.Commit(); err != nil {
		return err
	}
	for step := range steps(d.name) {
		v.entries[step] = Entry{Name: path.Base(step), Folder: true}
	}
	v.entries[d.name] = Entry{Name: path.Base(d.name), Size: d.size}
	v.stored.Add(d.size - d.replaced)
	v.drafted.Add(-d.size)
	d.size = 0
	return nil
}

// Discard ends the draft, and deletes it unless it was published.
func (d *Draft) Discard() {
	d.file.Discard() // what cannot go now is the next process's leftover
	d.root.Close()
	d.data.drafted.Add(-d.size)
	d.size = 0
}
