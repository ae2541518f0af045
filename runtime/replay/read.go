package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/tape"
)

// maxLine bounds one event, which may hold a snapshot.
const maxLine = 1 << 30

// A reader reads a recording, one event ahead.
type reader struct {
	lines *bufio.Scanner
	line  int
	// next has no Kind at the end of a part, and after an error.
	next tape.Event
	// torn is set if the last line was cut off.
	torn bool
	err  error
}

func newReader(in io.Reader) *reader {
	r := &reader{lines: bufio.NewScanner(text.NewReader(in))}
	r.lines.Buffer(nil, maxLine)
	return r
}

// header reads the line that the reader is at as the beginning of a part.
func (r *reader) header() (tape.Header, error) {
	h := tape.Header{Rules: 1, Limits: runtime.DefaultLimits()}
	// A later version's header may not decode, but still says which it is.
	switch err := json.Unmarshal(r.lines.Bytes(), &h); {
	case r.err != nil:
		return h, r.err
	case h.Format != tape.Format:
		return h, errors.New("this is not a recording of a mod, or it is cut off in its first line")
	case h.Version < 1 || h.Version > tape.Version:
		return h, fmt.Errorf("the recording is in version %d of the format, but this pfx reads versions 1 to %d", h.Version, tape.Version)
	case h.Rules > meter.RulesVersion:
		return h, fmt.Errorf("the recording was made under version %d of the rules for fuel and stack, but this pfx has version %d", h.Rules, meter.RulesVersion)
	case err != nil || h.Rules < 1:
		return h, fmt.Errorf("the recording is damaged at line %d", r.line)
	}
	return h, nil
}

// atHeader reports whether the line that the reader is at begins a part.
func (r *reader) atHeader() bool {
	var h struct{ Format string }
	line := r.lines.Bytes()
	return bytes.Contains(line, []byte(tape.Format)) && json.Unmarshal(line, &h) == nil && h.Format == tape.Format
}

// advance returns the next event, and reads the one after.
func (r *reader) advance() tape.Event {
	current := r.next
	if r.next = (tape.Event{}); r.err != nil || !r.decode(&r.next) {
		r.next = tape.Event{}
	} else if r.next.Kind == "" && !r.atHeader() {
		r.fail(r.line, errors.New("it is not an event"))
	}
	return current
}

func (r *reader) decode(v *tape.Event) bool {
	if !r.scan() {
		return false
	}
	line := r.line
	err := json.Unmarshal(r.lines.Bytes(), v)
	if err != nil && r.scan() {
		r.fail(line, err)
	}
	r.torn = err != nil
	return err == nil
}

// scan moves to the next line that is not blank, as an editor may leave at the end.
func (r *reader) scan() bool {
	for r.lines.Scan() {
		if r.line++; len(bytes.TrimSpace(r.lines.Bytes())) > 0 {
			return true
		}
	}
	if err := r.lines.Err(); err != nil {
		r.err = fmt.Errorf("cannot read the recording: %w", err)
	}
	return false
}

func (r *reader) fail(line int, why error) {
	if r.next = (tape.Event{}); r.err == nil {
		r.err = fmt.Errorf("the recording is damaged near line %d: %s", line, brief(why.Error()))
	}
}

// brief makes a stranger's text fit to print in a sentence.
func brief(s string) string {
	const most = 400
	if len(s) > most {
		s = text.Cut(s, most) + "…"
	}
	return text.Safe(s)
}
