package runtime

import (
	"cmp"
	"path/filepath"
)

// An attempt is the latest try at loading and starting some mod. A watcher that takes
// over a set needs it, to tell a mod that failed from one that the player left off.
type attempt struct {
	failed bool
	// extensions are those of that load alone, which a new build must pass too.
	extensions []Extension
}

// NoteLoad records a try at loading the mod with that id. The id "" stands for any mod
// that a load of many would have taken, had it been there.
func (p hostProbe) NoteLoad(id string, failed bool, extensions []Extension) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attempts[id] = attempt{failed, extensions}
}

// LastAttempt returns what the latest try for an id was loaded with, and whether it failed.
func (p hostProbe) LastAttempt(id string) (extensions []Extension, failed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.attempts[id].extensions, p.attempts[id].failed
}

// noteUnread records a mod that could not be read, which may be known only by its folder.
func (h *hostCore) noteUnread(r *Refusal) {
	hostProbe{h}.NoteLoad(cmp.Or(r.ID, filepath.Base(r.Folder)), true, nil)
}

func (h *hostCore) noteFailedStart(pkg *Package) {
	hostProbe{h}.NoteLoad(pkg.Manifest().ID, true, pkg.extensions)
}
