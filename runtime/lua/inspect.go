package lua

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// A mod's exports have to be known as it loads, when there is no game for it to call. So its
// scripts are compiled, which shows the globals that they assign to, and its main chunk is
// run as far as the first import that would answer.

// findings are what that shows.
type findings struct {
	// guessing is set if the main chunk did not run to its end, and indirect if the code
	// can reach the globals as a table.
	guessing, indirect bool
	defined            []bool // for each export, as the main chunk left them
	// assigned are the globals that the code assigns to, and constants all its strings.
	assigned, constants map[string]bool

	main    []byte // its text
	borrows bool   // whether it can run a dependency's scripts, which are not looked into
}

// compileFuel is several times what Lua takes to compile a byte. mostCompileFuel lasts under a second.
const compileFuel, mostCompileFuel = 2000, 2_000_000_000

func (d *driver) inspect(p *script.Program, request script.Request, exports int) (*findings, error) {
	box, err := request.Try(p)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	box.SetFuel(min(10_000_000+compileFuel*int64(len(d.boot.bytes)), mostCompileFuel))
	for unit := 0; unit <= unitExports && err == nil; unit++ {
		err = box.Start(unit)
	}
	if err == nil {
		err = d.open(box, request.Limits)
	}
	if err == nil {
		err = protected(box, funcSurvey)
	}
	if errors.Is(err, errRaised) {
		return nil, syntaxError(d.Raised(box, errRaised).Text)
	} else if err != nil {
		return nil, runtime.RefusedTooLarge.Because("has scripts that Lua cannot compile within the game's limits: %s", limitPassed(err))
	}
	found := parseReport(string(d.view(box).text()), exports)
	if box.SetFuel(request.Fuel); protected(box, funcRehearse) == nil { // else its start will say what is wrong
		found = parseReport(string(d.view(box).text()), exports)
	}
	found.main = d.sources.main.text
	found.borrows = slices.ContainsFunc(d.sources.own.dependencies, func(l *library) bool { return len(l.scripts) > 0 })
	return found, nil
}

var (
	errorPlace = regexp.MustCompile(`^(.+?):(\d{1,9}): `)
	strayByte  = regexp.MustCompile(`near '<\\(19[4-9]|2\d\d)>'$`) // the first of a character in UTF-8
)

func syntaxError(message string) *runtime.Refusal {
	r := runtime.RefusedInvalid.Because("has a syntax error: %s", text.Cut(message, 1000))
	if strayByte.MatchString(message) {
		r.Reason += "; that is a curly quote, an accent or an invisible character outside a string, as pasted text often has"
	}
	if m := errorPlace.FindStringSubmatch(message); m != nil {
		r.At = &runtime.Frame{File: text.Safe(m[1])}
		r.At.Line, _ = strconv.Atoi(m[2]) // nine digits fit
	}
	return r
}

func limitPassed(err error) string {
	switch trap, ok := errors.AsType[*engine.Trap](err); {
	case ok && trap.Cause == engine.MemoryLimit:
		return "it needs more memory"
	case ok && trap.Cause == engine.Fuel:
		return "it takes too long"
	case ok && (trap.Cause == engine.Depth || trap.Cause == engine.Stack):
		return "it needs a deeper stack"
	}
	return err.Error()
}

// parseReport reads what glue/inspect.c writes. Its first line has `?` or `!` for each of
// guessing and indirect, and then 1 or 0 for each export. Each other line is `g` and a
// global, or `k` and a constant.
func parseReport(report string, exports int) *findings {
	head, names, _ := strings.Cut(report, "\n")
	is := func(i int, c byte) bool { return i < len(head) && head[i] == c }
	f := &findings{guessing: is(0, '?'), indirect: is(1, '?'), assigned: map[string]bool{}, constants: map[string]bool{}}
	for n := range exports {
		f.defined = append(f.defined, is(2+n, '1'))
	}
	for line := range strings.SplitSeq(names, "\n") {
		if name, ok := strings.CutPrefix(line, "g"); ok {
			f.assigned[name] = true
		} else {
			f.constants[strings.TrimPrefix(line, "k")] = true
		}
	}
	return f
}

// keepDefined marks the exports that the scripts define, and refuses a mod that lacks one which the
// game needs. A mod that has scripts for others, and no exports of the game's, is passive instead.
func (b *binding) keepDefined(found *findings, hasScripts bool) (passive bool, _ error) {
	var missing []*function
	plays := false
	for n, f := range b.exports {
		global, name := f.place[0], f.place[len(f.place)-1]
		required := !f.isHandler() && !f.MayBeAbsent(b.manifest.API) && (f.in.Name == "" || !f.in.MayBeAbsent(b.manifest.API))
		// A function that it may define in some way that cannot be seen is taken to be there, if that does no harm.
		listens := f.role == notification || f.role == filter && !b.manifest.Local
		unseen := found.guessing && (found.indirect || found.assigned[global]) && (required || listens) ||
			listens && !required && (found.indirect || found.borrows) // which it may define after it has started
		f.defined = f.role == save || f.role == restore || found.defined[n] || found.assigned[global] && found.constants[name] || unseen
		plays = plays || f.defined && !f.isHandler() && (required || f.role == plain)
		if f.role == start && !f.defined && found.hint(f) == "" {
			f.defined = required // the main chunk is start enough
		}
		if !f.defined && required {
			missing = append(missing, f)
		}
	}
	const mostHints = 16
	misspelt := slices.IndexFunc(missing[:min(len(missing), mostHints)], func(f *function) bool { return found.hint(f) != "" })
	switch {
	case missing == nil:
		return false, nil
	case hasScripts && !plays && misspelt < 0:
		return true, nil
	}
	f := missing[max(misspelt, 0)]
	return false, runtime.RefusedExport.Because("does not define the function `%s`, which the game's `%s` API needs: %s%s",
		f.place, b.api.Name, f.Func, found.hint(f))
}

// hint returns the end of the refusal for a function that the scripts lack, if they have one like it.
func (found *findings) hint(f *function) string {
	name, names := f.place[0], found.assigned
	if f.role != start && found.localFunctions()[name] {
		return "; its `" + name + "` is `local`, which hides it from the game"
	}
	if names[name] {
		name, names = f.place[len(f.place)-1], found.constants
	}
	for _, have := range slices.Sorted(maps.Keys(names)) {
		if spell.Slip(have, []string{name}) != "" || strings.EqualFold(have, strings.ReplaceAll(name, "_", "")) {
			return "; it has " + text.Quote(have) + ": did you mean `" + name + "`?"
		}
	}
	return ""
}
