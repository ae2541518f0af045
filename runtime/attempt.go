package runtime

import (
	"cmp"
	"path/filepath"
)

// An attempt is the latest try at loading and starting some mod. A watcher that takes
// over a set needs it, to tell a mod that failed from one that the player left off.
type attempt struct {
	Failed bool
	// Extensions are those of that load alone, which a new build must pass too.
	Extensions []Extension
}

// NoteLoad records a try at loading the mod with that id.
func (p hostProbe) NoteLoad(id string, failed bool, extensions []Extension) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attempts[id], p.latest = attempt{failed, extensions}, extensions
}

// LastAttempt returns the latest for an id. If there has been none, it has the
// extensions of the latest load of any mod.
func (p hostProbe) LastAttempt(id string) attempt {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a, ok := p.attempts[id]; ok {
		return a
	}
	return attempt{Extensions: p.latest}
}

// noteUnread records a mod that could not be read, which may be known only by its folder.
func (h *hostCore) noteUnread(r *Refusal) {
	hostProbe{h}.NoteLoad(cmp.Or(r.ID, filepath.Base(r.Folder)), true, nil)
}

func (h *hostCore) noteFailedStart(pkg *Package) {
	hostProbe{h}.NoteLoad(pkg.Manifest().ID, true, pkg.extensions)
}
