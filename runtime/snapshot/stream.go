package snapshot

import (
	"io"

	"github.com/pfx-mod/pfx/runtime/internal/snapfile"
)

// ErrDamaged matches the error for a stream that is cut off, corrupt or no snapshot.
var ErrDamaged = snapfile.ErrDamaged

// WriteTo writes s in a form that [Read] takes, on any platform and in any later
// version of pfx. It is not compressed, but leaves out memory that is all zeros.
func (s *Snapshot) WriteTo(w io.Writer) (int64, error) {
	if !s.taken {
		return 0, errNotTaken
	}
	return s.file.WriteTo(w)
}

// Read reads one snapshot, and nothing past its end. It refuses one of more than
// maxBytes, and takes memory only for the bytes that do arrive.
//
// The stream may come from anyone: restoring checks it against the mod and its limits.
// It can still hold any state that those allow, such as a handle to any of the game's
// resources, so trust it as far as the game's own state from the same peer.
func Read(r io.Reader, maxBytes int64) (*Snapshot, error) {
	file, err := snapfile.Read(r, maxBytes)
	if err != nil {
		return nil, err
	}
	return &Snapshot{taken: true, file: file}, nil
}
