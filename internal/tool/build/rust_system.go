package build

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A stub is a part of Rust's library that only panics on a mod's target.
type stub struct {
	what, instead string
	// message is the panic's, which is in a module only if some code can reach it.
	message string
	call    *regexp.Regexp
}

const useTicks = "use the game's ticks, such as through `pfx:mods/timers`"

var rustStubs = []stub{
	{"`std::time`'s clocks", useTicks, "time not implemented on this platform", regexp.MustCompile(`\b(Instant|SystemTime)::now\b|\bUNIX_EPOCH\.elapsed\b`)},
	{"`std::thread::sleep`", useTicks, "can't sleep", regexp.MustCompile(`\bthread::sleep\b`)},
	{"threads", "do the work in the call, or spread it over ticks", "failed to spawn thread", regexp.MustCompile(`\bthread::(spawn|scope)\b`)},
}

var (
	rustComment = regexp.MustCompile(`//.*`)
	rustTests   = regexp.MustCompile(`(?s)#\[cfg\(test\)\]\s*mod\s+\w+\s*\{.*`)
)

// checkRustSystem refuses a crate that calls a stub. It only warns where a dependency
// does, since many can reach one and never will.
func (p *project) checkRustSystem(module []byte) error {
	var refusals []error
	for _, s := range rustStubs {
		if !bytes.Contains(module, []byte(s.message)) {
			continue
		}
		if place := p.findInRust(s.call); place != "" {
			refusals = append(refusals, fmt.Errorf("%s: a mod in Rust cannot have %s, and would panic here; %s", place, s.what, s.instead))
		} else {
			p.notef("warning: it or a crate that it uses can reach %s, and would panic there; %s", s.what, s.instead)
		}
	}
	return errors.Join(refusals...)
}

// findInRust returns the file and line of the first match in the crate's code, or "".
func (p *project) findInRust(pattern *regexp.Regexp) string {
	for _, name := range p.sources {
		if !strings.HasPrefix(name, "src/") {
			continue
		}
		code, _ := os.ReadFile(filepath.Join(p.dir, name)) // cargo has read those that matter
		code = rustTests.ReplaceAll(rustComment.ReplaceAll(code, nil), nil)
		if at := pattern.FindIndex(code); at != nil {
			return fmt.Sprintf("%s:%d", filepath.Join(p.Source, name), 1+bytes.Count(code[:at[0]], []byte("\n")))
		}
	}
	return ""
}
