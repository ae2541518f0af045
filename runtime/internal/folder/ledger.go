package folder

import (
	"path"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

// A ledger is what the process knows of one data/. Every instance of the mod
// shares it, whichever package or host it came from. The disk has the last word:
// each write starts with a survey, so the quota is right after a restart, a
// player's tidying or another process's writes.
type ledger struct {
	mu      sync.Mutex
	entries map[string]Entry // by path; nil before the first survey

	// Drafts use these without the lock, which may be held for as long as a write takes.
	stored  atomic.Int64 // the bytes of the entries
	drafted atomic.Int64 // the bytes of unfinished drafts
}

var ledgers sync.Map // of weak.Pointer[ledger], by home

func ledgerOf(home string) *ledger {
	for {
		fresh := new(ledger)
		p, loaded := ledgers.LoadOrStore(home, weak.Make(fresh))
		if !loaded {
			runtime.AddCleanup(fresh, func(home string) { ledgers.CompareAndDelete(home, p) }, home)
			return fresh
		}
		if l := p.(weak.Pointer[ledger]).Value(); l != nil {
			return l
		}
		ledgers.CompareAndDelete(home, p)
	}
}

// survey brings the ledger up to date.
func (v *visit) survey() error {
	entries, stored := map[string]Entry{}, int64(0)
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		if err := v.pay(openFuel * depth(folders[0])); err != nil {
			return err
		}
		inside, err := v.list(folders[0])
		if err != nil {
			return err
		}
		for _, e := range inside {
			name := path.Join(folders[0], e.Name)
			entries[name] = e
			if stored += e.Size; e.Folder {
				folders = append(folders, name)
			}
		}
	}
	v.entries = entries
	v.stored.Store(stored)
	return nil
}

// makeWay checks that a file can be put at the path, and returns the size of the one
// that it would replace.
func (v *visit) makeWay() (replaced int64, err error) {
	name := v.name
	if name == "." {
		return 0, ErrWrongKind
	}
	if err := v.survey(); err != nil {
		return 0, err
	}
	for step := range steps(name) {
		e, exists := v.entries[step]
		switch {
		case !exists:
			return 0, v.vacant(step, int(depth(name)-depth(step))+1)
		case e.Folder == (step == name):
			return 0, ErrWrongKind
		}
	}
	return v.entries[name].Size, nil
}

// vacant checks that n new entries can be made, of which name is the outermost.
func (v *visit) vacant(name string, n int) error {
	dir, folded := path.Dir(name), fold(path.Base(name))
	for other, e := range v.entries {
		if path.Dir(other) == dir && fold(e.Name) == folded {
			return ErrNameTaken
		}
	}
	if _, err := v.root.Lstat(name); err == nil { // what a survey passes over, such as a link
		return ErrWrongKind
	}
	if len(v.entries)+n > v.limits.Files {
		return ErrFull
	}
	return nil
}
