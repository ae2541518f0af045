package build

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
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
	{"`std::process::id`", "take a number from the game", "no pids on this platform", regexp.MustCompile(`\bprocess::id\b`)},
	{"`std::env::vars`", "use settings, through `pfx:mods/settings`", "sys/env/unsupported.rs", regexp.MustCompile(`\benv::vars(_os)?\b`)},
	{"`std::env::temp_dir`", "keep files through `pfx:mods/files`", "no filesystem on this platform", regexp.MustCompile(`\benv::temp_dir\b`)},
}

// checkRustSystem refuses a crate that surely calls a stub. It only warns where a dependency
// or code under a #[cfg] may, since much can reach one and never will.
func (p *project) checkRustSystem(module []byte) error {
	var refusals []error
	files, own := p.certainRust(), p.readSources(isRustInput)
	for _, s := range rustStubs {
		if !bytes.Contains(module, []byte(s.message)) {
			continue
		}
		if place := findIn(files, s.call); place != "" {
			refusals = append(refusals, fmt.Errorf("%s: a mod in Rust cannot have %s, and would panic here; %s", filepath.Join(p.Source, place), s.what, s.instead))
		} else if !bytes.Contains(own, []byte(s.message)) { // as in "The villager can't sleep"
			p.notef("warning: it or a crate that it uses can reach %s, and would panic there; %s", s.what, s.instead)
		}
	}
	return errors.Join(refusals...)
}

// isRustInput reports whether a file may be part of the crate's library.
func isRustInput(name string) bool {
	return strings.HasPrefix(name, "src/") && path.Ext(name) == ".rs" && name != "src/main.rs" && !strings.HasPrefix(name, "src/bin/")
}

var (
	rustProse  = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|r#+".*?"#+|\br"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'`)
	rustCfg    = regexp.MustCompile(`#(!?)\[\s*(?:cfg\s*\(|test\s*\])`)
	rustModule = regexp.MustCompile(`\bmod\s+(\w+)\s*;$`)
)

// certainRust returns the crate's files with only the code that is compiled for every
// target. Comments, literals and items under a #[cfg] are gone, but for their line breaks.
func (p *project) certainRust() (files []txtar.File) {
	var conditional []string // modules
	for _, name := range p.sources {
		if !isRustInput(name) {
			continue
		}
		rest, _ := os.ReadFile(filepath.Join(p.dir, name)) // cargo has read those that matter
		rest = rustProse.ReplaceAllFunc(rest, lineBreaks)
		var code []byte
		for at := rustCfg.FindSubmatchIndex(rest); at != nil; at = rustCfg.FindSubmatchIndex(rest) {
			item := rest[at[0]:]
			if isOuter := at[2] == at[3]; isOuter {
				item = item[:itemEnd(item)]
			}
			if m := rustModule.FindSubmatch(item); m != nil {
				conditional = append(conditional, string(m[1]))
			}
			code, rest = append(append(code, rest[:at[0]]...), lineBreaks(item)...), rest[at[0]+len(item):]
		}
		files = append(files, txtar.File{Name: name, Data: append(code, rest...)})
	}
	return slices.DeleteFunc(files, func(f txtar.File) bool {
		modules := strings.Split(strings.TrimSuffix(f.Name, ".rs"), "/")
		return slices.ContainsFunc(modules, func(m string) bool { return slices.Contains(conditional, m) })
	})
}

func lineBreaks(code []byte) []byte {
	return bytes.Repeat([]byte("\n"), bytes.Count(code, []byte("\n")))
}

// itemEnd returns the length of the item or statement that code begins with.
func itemEnd(code []byte) int {
	depth := 0
	for i, c := range code {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 || depth == 0 && (c == ';' || c == '}') {
			return i + 1
		}
	}
	return len(code)
}

// findIn returns the file and line of the first match, or "".
func findIn(files []txtar.File, pattern *regexp.Regexp) string {
	for _, f := range files {
		if at := pattern.FindIndex(f.Data); at != nil {
			return fmt.Sprintf("%s:%d", f.Name, 1+len(lineBreaks(f.Data[:at[0]])))
		}
	}
	return ""
}
