package gen

import (
	"cmp"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// initialisms are the words that Go writes in capitals. Adding one renames
// things in people's games.
var initialisms = strings.Fields(`AI API ASCII CPU CSS DNS EOF FPS GPU HP HTML HTTP HTTPS HUD ID IO IP JSON NPC OK
	RGB RGBA RNG RPC SQL TCP TLS TTL UDP UI URI URL UTF8 UUID XML XP`)

// exported returns the exported Go name for a WIT name. Case is ignored, as WIT
// ignores it in telling names apart, and otherwise no two names give the same
// result: words are run together only if they can be told apart again.
func exported(name string) string {
	words := strings.Split(strings.ToUpper(name), "-")
	for i, word := range words {
		if !slices.Contains(initialisms, word) {
			words[i] = word[:1] + strings.ToLower(word[1:])
		}
	}
	joined := strings.Join(words, "")
	rest := joined
	for _, word := range words {
		if firstWord(rest) != len(word) {
			return strings.Join(words, "_")
		}
		rest = rest[len(word):]
	}
	return joined
}

// firstWord returns the length of the word that a reader sees first in a Go
// name: the longest initialism, or else all up to the next capital.
func firstWord(name string) int {
	endsAt := func(n int) bool { return n == len(name) || 'A' <= name[n] && name[n] <= 'Z' }
	n := 1
	for !endsAt(n) {
		n++
	}
	for _, word := range initialisms {
		if strings.HasPrefix(name, word) && endsAt(len(word)) {
			n = max(n, len(word))
		}
	}
	return n
}

// unexported returns the Go name for a parameter or a private field. Two WIT
// names may give the same one.
func unexported(name string) string {
	first, rest, more := strings.Cut(name, "-")
	if first = strings.ToLower(first); more {
		return first + exported(rest)
	}
	return first
}

// vetMethods are the method names that go vet allows only one signature.
var vetMethods = strings.Fields(`GobDecode GobEncode MarshalJSON MarshalXML ReadByte ReadRune
	UnmarshalJSON UnmarshalXML UnreadByte UnreadRune WriteByte`)

// coreParam, with a number, names each parameter of a core function.
const coreParam = "core"

// The lower-case names that generated code uses for itself.
var (
	// beside the parameters of an import or an export
	bodyLocals = strings.Fields("addr c checks ctx err result")
	// anywhere else
	otherLocals = strings.Fields(`context e exports failed fake flat host id impl init l m main mod newState
		ok payload pkg pkgs rep runtime schema self state v`)
)

// neededInValue reports whether a parameter of that name would hide something that
// it may take to write a value.
func neededInValue(name string) bool {
	_, isType := types.Universe.Lookup(name).(*types.TypeName)
	return isType || token.IsKeyword(name) || name == "abi" || name == "false" || name == "nil"
}

// neededInBody is the same for all that the body of an import or export does.
func neededInBody(name string) bool {
	return neededInValue(name) || slices.Contains(bodyLocals, name) ||
		name != coreParam && strings.TrimRight(name, "0123456789") == coreParam
}

// neededAnywhere is the same for the name of an imported package.
func neededAnywhere(name string) bool {
	return neededInBody(name) || types.Universe.Lookup(name) != nil || slices.Contains(otherLocals, name)
}

// A scope settles the names of one Go namespace that other people's code sees.
//
// Names that are put together, such as an enum's and its case's, can spell one
// that WIT has for something else. Then the claim that ranks first keeps it, and
// each further one gets another trailing underscore, which no name has otherwise.
// The order of the claims does not matter.
type scope struct {
	reserved []string
	// foreign are names that the user's own code has. Only late claims give way to them.
	foreign []string
	claims  []claim
}

type claim struct {
	name  *string // holds the name wanted, and then the one given
	late  bool    // never takes a name from a claim that is not
	since string  // the version that added the thing, if WIT says
	from  []string
}

// claim asks for the name want, for something that is made from the given WIT
// names. It is in *name once the scope is settled.
func (s *scope) claim(name *string, want, since string, from ...string) *claim {
	*name = want
	s.claims = append(s.claims, claim{name: name, since: since, from: from})
	return &s.claims[len(s.claims)-1]
}

func (s *scope) settle() {
	slices.SortStableFunc(s.claims, func(a, b claim) int {
		return cmp.Or(
			cmp.Compare(rank(a.late), rank(b.late)),
			compareVersions(a.since, b.since),
			cmp.Compare(len(a.from), len(b.from)),
			slices.Compare(a.from, b.from),
		)
	})
	given := map[string]int{}
	for _, name := range s.reserved {
		given[name] = 1
	}
	for _, c := range s.claims {
		want := *c.name
		for c.late && slices.Contains(s.foreign, want+strings.Repeat("_", given[want])) {
			given[want]++
		}
		*c.name += strings.Repeat("_", given[want])
		given[want]++
	}
}

func rank(last bool) int {
	if last {
		return 1
	}
	return 0
}

// compareVersions puts the empty version first.
func compareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// A namer hands out names that only generated code sees, first come first served.
type namer map[string]int

func (n namer) unique(want string) string {
	name := want
	for n[name] > 0 {
		n[want]++
		name = want + strconv.Itoa(n[want])
	}
	n[name]++
	return name
}

// specialFolder matches the names that the go command or Windows treats specially.
var specialFolder = regexp.MustCompile(`^(internal|vendor|testdata|con|prn|aux|nul|(com|lpt)[0-9])$`)

// folderName returns the folder for a WIT name.
func folderName(name string) string {
	if name = strings.ToLower(name); specialFolder.MatchString(name) {
		return name + "_"
	}
	return name
}

var notInPackageName = regexp.MustCompile(`[^a-z0-9]`)

// packageName returns the package name for a WIT name or a folder.
func packageName(name string) string {
	name = notInPackageName.ReplaceAllString(strings.ToLower(name), "")
	// None of these can be imported, and the go command ignores the last.
	if token.IsKeyword(name) || name == "main" || name == "init" || name == "documentation" {
		return name + "_"
	}
	return name
}
