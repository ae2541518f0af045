package component

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wast"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// Two more causes of refusal, besides the rules of components.
const (
	causeLimit = ruleDefinition + 1 + iota
	causeCore  // anything that package wasm finds, the encoding of numbers and names too
)

// meanings translates the reference validator's words into the causes that fit
// them. The first that matches holds.
var meanings = []struct {
	words  *regexp.Regexp
	causes []rule
}{
	{regexp.MustCompile(`nesting is too deep|type size exceeds`), []rule{causeLimit}},
	{regexp.MustCompile(`^$|invalid leading byte|malformed|unexpected end-of-file|version header|binary version|too large|out of order`), []rule{ruleEncoding, causeCore}},
	{regexp.MustCompile(`canonical (encoding )?option|more than once`), []rule{ruleOption}},
	{regexp.MustCompile(`conflicts with previous|already defined|^duplicate`), []rule{ruleUnique, causeCore}},
	{regexp.MustCompile(`kebab case|valid extern name|cannot be empty|empty string|empty identifier|unexpected character|end of input|failed to find|package name|trailing characters`), []rule{ruleName}},
	{regexp.MustCompile(`should (return|have|take)|resource name|name in this context`), []rule{ruleAnnotation}},
	{regexp.MustCompile(`index out of bounds|^unknown (core |module|component|instance|type|function)|outer alias count`), []rule{ruleIndex, causeCore}},
	{regexp.MustCompile(`no export named`), []rule{ruleMissing}},
	{regexp.MustCompile(`not valid to be used as|refers to resources|local resource type found`), []rule{ruleVisibility}},
	{regexp.MustCompile(`at least one|more than 32|cannot contain a .borrow|not a local resource|concrete component|only refer to types|size must be`), []rule{ruleDefinition, causeCore}},
	{regexp.MustCompile(`not an? (defined|func|instance|component|module|resource)`), []rule{ruleSort, ruleAnnotation}},
	{regexp.MustCompile(`mismatch|^expected|^missing|not the same|do not match|wrong signature|does not export|not compatible`), []rule{ruleMismatch, causeCore}},
}

func cause(err error) rule {
	if invalid, ok := errors.AsType[*invalidError](err); ok {
		return invalid.rule
	}
	if is[*wasm.LimitError](err) {
		return causeLimit
	}
	return causeCore
}

func TestCorpusValidation(t *testing.T) {
	counts := map[string]int{}
	wast.Each(t, testenv.Corpus(t, "component"), func(t *testing.T, script []wast.Command) {
		for _, c := range script {
			if c.Binary != nil {
				counts[judge(t, c)]++
			}
		}
	})
	t.Log(counts)
	// A component may break two rules, and meanings only guesses from the words.
	if n := counts[otherReason]; n > 2+counts[sameReason]/50 {
		t.Errorf("%d components are refused for another reason than the script's", n)
	}
}

const (
	sameReason  = "refused for the script's reason"
	otherReason = "refused for another reason"
)

// judge checks the component of one command, and says how it fared.
func judge(t *testing.T, c wast.Command) string {
	plan, err := Decode(c.Binary)
	if err == nil {
		checkPlan(t, plan)
	}
	wantRefusal := c.Kind == wast.AssertInvalid || c.Kind == wast.AssertMalformed
	switch {
	case is[*wasm.FeatureError](err):
		return "refused for a feature"
	case err == nil && !wantRefusal:
		return "valid"
	case err == nil:
		t.Errorf("line %d: accepted, want %q", c.Line, c.Text)
		return "wrong"
	case !wantRefusal:
		t.Errorf("line %d: %v", c.Line, err)
		return "wrong"
	}
	for _, m := range meanings {
		if m.words.MatchString(c.Text) {
			if !slices.Contains(m.causes, cause(err)) {
				t.Logf("line %d: got %q, where the script has %q", c.Line, err, c.Text)
				return otherReason
			}
			return sameReason
		}
	}
	t.Logf("line %d: cannot tell whether %q means %q", c.Line, err, c.Text)
	return "refused, for a reason that is not compared"
}
