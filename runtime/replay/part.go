package replay

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/tape"
)

// A part is what a recording has of one build of the mod. It needs none of the others,
// since a reload hands over all the state in a call to `restore`.
type part struct {
	tape.Header
	line int
}

// listParts reads a recording through, and returns its parts and a way to read it again.
func listParts(recording io.Reader) (parts []part, again io.Reader, _ error) {
	if file, ok := recording.(io.ReadSeeker); ok {
		if at, err := file.Seek(0, io.SeekCurrent); err == nil { // it may be a pipe
			if parts, err = scanParts(file); err == nil {
				_, err = file.Seek(at, io.SeekStart)
			}
			return parts, file, err
		}
	}
	var kept bytes.Buffer
	parts, err := scanParts(io.TeeReader(recording, &kept))
	return parts, &kept, err
}

func scanParts(recording io.Reader) (parts []part, _ error) {
	r := newReader(recording)
	for r.scan(); ; {
		h, err := r.header()
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{h, r.line})
		for found := false; !found; found = r.atHeader() {
			if !r.scan() {
				return parts, r.err
			}
		}
	}
}

// choose returns the place of the latest part that is of the mod at a path, or else of the last.
func choose(parts []part, mod string) (int, error) {
	last := len(parts) - 1
	if last == 0 {
		return 0, nil
	}
	game, err := parts[last].game(nil)
	if err != nil {
		return 0, err
	}
	defer game.Close()
	source, err := game.Read(mod)
	if err != nil {
		return 0, err
	}
	for i, p := range slices.Backward(parts) {
		if p.Fingerprint == source.Fingerprint() {
			return i, nil
		}
	}
	return last, nil
}

// game returns a stand-in for the one that recorded the part.
func (p part) game(options []runtime.Option) (*standin.Game, error) {
	game, err := newGame(p.Header, options)
	if err != nil {
		return nil, fmt.Errorf("the recording is damaged at line %d: %s", p.line, brief(err.Error()))
	}
	return game, nil
}

// events returns a reader that has the part's first event next.
func (p part) events(recording io.Reader) *reader {
	r := newReader(recording)
	for more := true; more && r.line < p.line; {
		more = r.scan()
	}
	r.advance()
	return r
}
