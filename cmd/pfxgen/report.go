package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// An outcome is what became of a mod or a call, and a line of --json. Programs
// rely on the fields' names and order.
type outcome struct {
	Invoke      string `json:"invoke,omitempty"`
	ID          string `json:"id,omitempty"`
	Version     string `json:"version,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Folder      string `json:"folder,omitempty"`
	Refused     string `json:"refused,omitempty"`

	Value string        `json:"value,omitempty"`
	Cause runtime.Cause `json:"cause,omitempty"`
	Fuel  *uint64       `json:"fuel,omitempty"`
	At    *codePlace    `json:"at,omitempty"`
	Error string        `json:"error,omitempty"`
}

// A codePlace is in a module, in the mod's source, or both.
type codePlace struct {
	Func   *uint32 `json:"func,omitempty"`
	Offset uint32  `json:"offset,omitempty"`
	File   string  `json:"file,omitempty"`
	Line   int     `json:"line,omitempty"`
}

func placeOf(f *runtime.Frame) *codePlace {
	place := &codePlace{Offset: f.Offset, File: f.File, Line: f.Line}
	if f.Offset != 0 { // else it is in a script
		place.Func = &f.Func
	}
	return place
}

func outcomeOf(pkg *runtime.Package) outcome {
	return outcome{ID: pkg.Manifest().ID, Version: pkg.Manifest().Version, Fingerprint: pkg.Fingerprint().String()}
}

// A reporter prints outcomes, for people or for programs.
type reporter struct {
	json           bool
	stdout, stderr io.Writer

	failures int
	dropped  map[string]uint64 // each mod's lines of log, as last reported
	reported map[error]bool    // the stops, and the errors of scripts
	writeErr error
}

func (r *reporter) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.json, "json", false, "print one JSON object on each line")
}

func (r *reporter) begin(cmd *cobra.Command) {
	r.stdout, r.stderr, r.dropped = cmd.OutOrStdout(), cmd.ErrOrStderr(), map[string]uint64{}
	r.reported = map[error]bool{}
}

// end returns the command's error.
func (r *reporter) end() error {
	if r.writeErr == nil && r.failures > 0 {
		return errReported
	}
	return r.writeErr
}

// success prints o, or else the line for people.
func (r *reporter) success(o outcome, line string) {
	if r.json {
		line = jsonLine(o)
	}
	r.result(line)
}

func (r *reporter) result(line string) {
	if r.writeErr == nil {
		_, r.writeErr = fmt.Fprintln(r.stdout, line)
	}
}

// failure prints why a mod was refused, or why what o names did not succeed.
func (r *reporter) failure(o outcome, err error) {
	r.failures++
	var backtrace runtime.Backtrace
	o.Error = err.Error()
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		o = outcome{Folder: filepath.ToSlash(refusal.Folder), Refused: refusal.Error()}
	} else if stop, ok := errors.AsType[*runtime.ModError](err); ok {
		o.Cause, o.Fuel, backtrace, r.reported[stop] = stop.Cause, &stop.Fuel, stop.Backtrace, true
		if stop.At != nil {
			o.At = placeOf(stop.At)
		}
	}
	if r.json {
		r.result(jsonLine(o))
		return
	}
	if o.Invoke != "" {
		fmt.Fprintf(r.stderr, "%s: ", text.Safe(o.Invoke))
	}
	fmt.Fprintln(r.stderr, err)
	if len(backtrace) > 0 {
		fmt.Fprintln(r.stderr, backtrace)
	}
}

// outlived prints a fault that the mod got over, and how.
func (r *reporter) outlived(fault *runtime.ModError, how string) {
	fmt.Fprintf(r.stderr, "mod `%s` %s after %d fuel; %s\n", fault.ID, fault.Reason(), fault.Fuel, how)
	details := []string{fault.Message, fault.Backtrace.String()}
	if fault.Cause == runtime.CauseScript { // whose message is its backtrace
		details = details[:1]
	}
	for _, more := range details {
		if more != "" {
			fmt.Fprintln(r.stderr, more)
		}
	}
}

// notice prints one of a manager's, unless it is good news or old. mods are those that have loaded.
func (r *reporter) notice(n manager.Notice, mods map[string]*runtime.Mod) {
	switch {
	case isRefusal(n):
		r.failure(outcome{}, n.Err)
	case n.Kind == manager.NoticeAsked:
		r.requests(n.Permissions)
	case n.Kind == manager.NoticeLogged:
		r.line(n.ID, n.Text)
	case (n.Kind == manager.NoticeStopped || n.Kind == manager.NoticeFailed) && !r.reported[n.Err]:
		r.failure(outcomeOf(mods[n.ID].Package()), n.Err)
	case n.Kind == manager.NoticeRestarted || n.Kind == manager.NoticeWarning:
		fmt.Fprintln(r.stderr, n)
	}
}

func isRefusal(n manager.Notice) bool {
	return n.Kind == manager.NoticeRefused || n.Kind == manager.NoticeAsked && n.Err != nil
}

func (r *reporter) line(id, line string) { fmt.Fprintf(r.stderr, "[%s] %s\n", id, line) }

// log prints what a mod has logged since it was last asked, and how much it has lost.
func (r *reporter) log(m *runtime.Mod) {
	for _, line := range m.TakeLog() {
		r.line(m.ID(), line)
	}
	if n := m.DroppedLines() - r.dropped[m.ID()]; n > 0 {
		fmt.Fprintf(r.stderr, "mod `%s` passed --log-lines-per-tick, and lost %s\n", m.ID(), countOf(int(n), "line"))
		r.dropped[m.ID()] += n
	}
}

// jsonLine encodes a plain struct. JSON lets through some characters that a terminal obeys,
// and a folder's name may hold them, so they are escaped too.
func jsonLine[T any](o T) string {
	var encoded, line strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(o) // neither the type nor the writer can fail
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if r < utf8.RuneSelf-1 || text.Safe(string(r)) == string(r) {
			line.WriteRune(r)
		} else {
			fmt.Fprintf(&line, `\u%04x`, r)
		}
	}
	return line.String()
}
