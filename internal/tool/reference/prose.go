package reference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// prose is a doc comment. Its paragraphs, lists and code keep their shape, and all
// else is plain text: no link, image, heading or tag in it means anything.
type prose []block

// A block is code, or else a paragraph or an item of a list.
type block struct {
	Code string
	Item bool
	Text []span
}

type span struct {
	Code bool
	Text string
}

func safe(s string) string { return text.SafeLines(s) }

var (
	bullet   = regexp.MustCompile(`^\s*[-*+] +`)
	numbered = regexp.MustCompile(`^\s*([0-9]+[.)] |@\w|#+ )`) // or another line that stands alone
	codeSpan = regexp.MustCompile("``([^`].*?)``|`([^`]+)`")
)

func proseOf(docs string) (p prose) {
	lines := slices.DeleteFunc(strings.Split(safe(docs), "\n"), func(line string) bool {
		return slices.ContainsFunc((&wit.Decl{Docs: line}).Annotations(), func(a schema.Annotation) bool { return slices.Contains(explained, a.Name) })
	})
	// until takes lines up to the first, after the present one, that ends the block.
	until := func(ends func(line string) bool) (taken []string) {
		n := 1
		for n < len(lines) && !ends(lines[n]) {
			n++
		}
		taken, lines = lines[:n], lines[n:]
		return taken
	}
	code := func(lines []string) {
		if text := strings.Trim(strings.Join(lines, "\n"), "\n"); text != "" {
			p = append(p, block{Code: text})
		}
	}
	for len(lines) > 0 {
		switch first := lines[0]; {
		case isBlank(first):
			lines = lines[1:]
		case isFence(first):
			code(until(isFence)[1:])
			lines = lines[min(1, len(lines)):]
		case isIndented(first) && !bullet.MatchString(first):
			taken := until(func(line string) bool { return !isIndented(line) && !isBlank(line) })
			for i, line := range taken {
				taken[i] = strings.TrimPrefix(strings.TrimPrefix(line, "    "), "\t")
			}
			code(taken)
		default:
			marker := bullet.FindString(first)
			taken := until(func(line string) bool {
				return isBlank(line) || isFence(line) || bullet.MatchString(line) || numbered.MatchString(line)
			})
			words := strings.Fields(strings.Join(taken, " ")[len(marker):])
			p = append(p, block{Item: marker != "", Text: spansOf(strings.Join(words, " "))})
		}
	}
	return p
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func isFence(line string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), "```")
	return ok && !strings.Contains(strings.TrimLeft(rest, "`"), "`")
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
}

func spansOf(s string) (spans []span) {
	at := 0
	for _, m := range codeSpan.FindAllStringSubmatchIndex(s, -1) {
		spans = append(spans, span{Text: s[at:m[0]]}, span{Code: true, Text: s[max(m[2], m[4]):max(m[3], m[5])]})
		at = m[1]
	}
	return append(spans, span{Text: s[at:]})
}
