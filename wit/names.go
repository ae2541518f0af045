package wit

import (
	"regexp"
	"strings"
)

// maxName bounds a name or a version, each of which is repeated in the full names
// of all that it qualifies.
const maxName = 255

// validLabel reports whether name is words joined by hyphens, each all in one
// case, with a letter first.
func validLabel(name string) bool {
	for word := range strings.SplitSeq(name, "-") {
		var lower, upper bool
		for _, r := range word {
			switch {
			case r >= 'a' && r <= 'z':
				lower = true
			case r >= 'A' && r <= 'Z':
				upper = true
			case !isDigit(r):
				return false
			}
		}
		if word == "" || lower && upper {
			return false
		}
	}
	return !isDigit(rune(name[0]))
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func failLabel(name string, pos Pos) {
	words := strings.FieldsFunc(wordBreak.ReplaceAllString(name, "$1-$2"), func(r rune) bool { return r == '-' || r == '_' })
	hint := ""
	if kebab := strings.ToLower(strings.Join(words, "-")); validLabel(kebab) {
		hint = "; did you mean `" + kebab + "`?"
	}
	fail(pos, "`%s` is not a WIT name, which is words of ASCII letters and digits, each in one case, joined by hyphens%s", name, hint)
}

// A nameSet holds names that a component must be able to tell apart, which it does
// without regard to case or to whether a function is a method or static.
type nameSet map[string]ident

// add refuses a name that clashes with one before it. what says what it names.
func (s nameSet) add(what string, id ident) {
	key := strings.ToLower(id.name)
	if _, member, ok := strings.Cut(key, "]"); ok && !strings.HasPrefix(key, "[constructor]") {
		key = member
		if resource, name, _ := strings.Cut(member, "."); resource == name {
			key = name
		}
	}
	if first, clash := s[key]; clash {
		failClash(what, id, first)
	}
	s[key] = id
}

func failClash(what string, id, other ident) {
	switch {
	case id.name == other.name:
		fail(id.pos, "duplicate %s `%s`; the other is at %s", what, id.name, other.pos)
	case strings.EqualFold(id.name, other.name):
		fail(id.pos, "%s `%s` differs only in case from `%s` at %s", what, id.name, other.name, other.pos)
	}
	fail(id.pos, "%s `%s` clashes with `%s` at %s", what, id.name, other.name, other.pos)
}
