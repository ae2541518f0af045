package compute

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	goruntime "runtime"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPatternBytes = 256
	// Package regexp recurses for each optional turn of a repeat as it compiles, and for each
	// branch as it matches. These keep both within a browser's stack.
	maxTurns           = 50
	maxBrowserBranches = 2000
)

// A pattern is a regular expression that pays for its worst case, which in Go is the
// size of its program times the length of the text.
type pattern struct {
	*regexp.Regexp
	source string
	size   int64
	meter  *meter
}

func (m *meter) compilePattern(source string) (jsonschema.Regexp, error) {
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("a pattern is longer than %d bytes", maxPatternBytes)
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	splitRepeats(parsed)
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	if goruntime.GOOS == "js" && branches(program) > maxBrowserBranches {
		return nil, fmt.Errorf("a pattern has more than %d branches once its repeats are written out, which is too many for a browser", maxBrowserBranches)
	}
	m.spend(int64(len(source) + len(program.Inst)))
	re, err := regexp.Compile(parsed.String())
	return &pattern{re, source, int64(len(program.Inst)), m}, err
}

func (p *pattern) MatchString(s string) bool {
	p.meter.spend(1 + p.size*int64(len(s))/bytesPerStep)
	return p.Regexp.MatchString(s)
}

// String returns the pattern as the schema has it.
func (p *pattern) String() string { return p.source }

// splitRepeats rewrites x{0,1000} as x{0,50}x{0,50}…, which matches the same texts.
func splitRepeats(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		splitRepeats(sub)
	}
	if re.Op != syntax.OpRepeat || re.Max-re.Min <= maxTurns {
		return
	}
	var parts []*syntax.Regexp
	for least, most := re.Min, re.Max; most > 0; least = 0 {
		part := syntax.Regexp{Op: re.Op, Flags: re.Flags, Sub: []*syntax.Regexp{re.Sub[0]}}
		part.Min, part.Max = least, min(most, least+maxTurns)
		parts, most = append(parts, &part), most-part.Max
	}
	*re = syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
}

func branches(program *syntax.Prog) (n int) {
	for _, inst := range program.Inst {
		if inst.Op == syntax.InstAlt {
			n++
		}
	}
	return n
}
