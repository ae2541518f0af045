package backtrace

import (
	"regexp"
	"strconv"
	"strings"
)

// maxSymbol is the longest name that is worth demangling.
const maxSymbol = 2048

// maxNesting bounds the recursion, which on js/wasm may start near the end of the browser's stack.
const maxNesting = 64

// demangle returns the path that a Rust symbol stands for, without its hash and
// its generic arguments. Any other name comes back as it is.
func demangle(name string) string {
	if len(name) > maxSymbol {
		return name
	}
	if rest, ok := strings.CutPrefix(name, "_R"); ok {
		s := &symbol{text: rest}
		if path := s.path(); !s.bad {
			return path
		}
	} else if rest, ok := strings.CutPrefix(name, "_ZN"); ok {
		s := &symbol{text: rest}
		if path := s.legacyPath(); !s.bad {
			return path
		}
	}
	return name
}

// A symbol is a mangled name that is being read. Once it is bad, reads give nothing.
type symbol struct {
	text  string
	at    int
	steps int
	depth int
	bad   bool
}

// nest counts a level of recursion, until the function that it returns is called.
func (s *symbol) nest() (leave func()) {
	s.depth++
	s.bad = s.bad || s.depth > maxNesting
	return func() { s.depth-- }
}

func (s *symbol) next() byte {
	// References to earlier parts can multiply, so the reading is counted.
	if s.steps++; s.bad || s.at >= len(s.text) || s.steps > 2*maxSymbol {
		s.bad = true
		return 0
	}
	s.at++
	return s.text[s.at-1]
}

func (s *symbol) eat(c byte) bool {
	return !s.bad && s.at < len(s.text) && s.text[s.at] == c && s.next() == c
}

// more reads the E that ends a list, and reports whether it was not there.
func (s *symbol) more() bool { return !s.eat('E') && !s.bad }

// length reads a decimal number.
func (s *symbol) length() (n int) {
	if s.eat('0') {
		return 0
	}
	for s.at < len(s.text) && s.text[s.at]-'0' < 10 && n < maxSymbol && !s.bad {
		n = n*10 + int(s.next()-'0')
	}
	s.bad = s.bad || n == 0
	return n
}

func (s *symbol) take(n int) string {
	if s.steps += n; s.bad || n > len(s.text)-s.at {
		s.bad = true
		return ""
	}
	s.at += n
	return s.text[s.at-n : s.at]
}

var (
	legacyHash   = regexp.MustCompile(`^h[0-9a-f]{16}$`)
	legacyEscape = regexp.MustCompile(`\$u[0-9a-f]{2,5}\$`)
	legacySigns  = strings.NewReplacer("..", "::", "$LT$", "<", "$GT$", ">", "$LP$", "(", "$RP$", ")", "$RF$", "&", "$BP$", "*", "$C$", ",", "$SP$", "@")
)

// legacyPath reads the older scheme, which looks like C++'s but ends in a hash.
func (s *symbol) legacyPath() string {
	var parts []string
	for s.more() {
		part := s.take(s.length())
		if strings.HasPrefix(part, "_$") {
			part = part[1:]
		}
		parts = append(parts, part)
	}
	if len(parts) < 2 || !legacyHash.MatchString(parts[len(parts)-1]) {
		s.bad = true
		return ""
	}
	return legacyEscape.ReplaceAllStringFunc(legacySigns.Replace(strings.Join(parts[:len(parts)-1], "::")), func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:len(escape)-1], 16, 32) // the pattern has checked it
		return string(rune(code))
	})
}

// The rest reads the scheme called v0.

// number reads a number in base 62, in which "_" is 0 and "0_" is 1.
func (s *symbol) number() (n uint64) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if s.eat('_') {
		return 0
	}
	for !s.eat('_') && !s.bad {
		n = n*62 + uint64(strings.IndexByte(digits, s.next()))
	}
	return n + 1
}

// skip passes over an optional number with the given tag.
func (s *symbol) skip(tag byte) {
	if s.eat(tag) {
		s.number()
	}
}

func (s *symbol) identifier() string {
	s.skip('s')
	s.eat('u') // Punycode is shown as it is
	n := s.length()
	s.eat('_')
	return s.take(n)
}

// earlier reads a reference to an earlier part of the symbol, and that part.
func (s *symbol) earlier(read func() string) string {
	at := int(min(s.number(), maxSymbol))
	s.at, at = at, s.at
	text := read()
	s.at = at
	return text
}

func (s *symbol) path() string {
	defer s.nest()()
	switch tag := s.next(); tag {
	case 'C':
		return s.identifier()
	case 'N':
		namespace, parent, name := s.next(), s.path(), s.identifier()
		switch {
		case namespace == 'C':
			name = "{{closure}}"
		case name == "":
			return parent
		}
		return parent + "::" + name
	case 'M', 'X', 'Y':
		if tag != 'Y' {
			s.skip('s')
			s.path() // where the impl is written
		}
		if tag == 'M' {
			return s.typ()
		}
		return "<" + s.typ() + " as " + s.path() + ">"
	case 'I':
		path := s.path()
		for s.more() {
			s.argument()
		}
		return path
	case 'B':
		return s.earlier(s.path)
	}
	s.bad = true
	return ""
}

func (s *symbol) argument() {
	switch {
	case s.eat('L'):
		s.number()
	case s.eat('K'):
		s.constant()
	default:
		s.typ()
	}
}

// constant passes over a placeholder, or else a tag and digits that end as a number does.
func (s *symbol) constant() {
	if s.next() != 'p' {
		s.number()
	}
}

var basicTypes = map[byte]string{
	'a': "i8", 'b': "bool", 'c': "char", 'd': "f64", 'e': "str", 'f': "f32", 'h': "u8", 'i': "isize", 'j': "usize", 'l': "i32",
	'm': "u32", 'n': "i128", 'o': "u128", 'p': "_", 's': "i16", 't': "u16", 'u': "()", 'v': "...", 'x': "i64", 'y': "u64", 'z': "!",
}

var pointers = map[byte]string{'R': "&", 'Q': "&mut ", 'P': "*const ", 'O': "*mut "}

func (s *symbol) typ() string {
	defer s.nest()()
	switch tag := s.next(); {
	case s.bad || basicTypes[tag] != "":
		return basicTypes[tag]
	case pointers[tag] != "":
		s.skip('L')
		return pointers[tag] + s.typ()
	case tag == 'S':
		return "[" + s.typ() + "]"
	case tag == 'A':
		defer s.constant()
		return "[" + s.typ() + "; _]"
	case tag == 'T':
		return s.tuple()
	case tag == 'F':
		return s.function()
	case tag == 'D':
		return s.dynamic()
	case tag == 'B':
		return s.earlier(s.typ)
	}
	s.at--
	return s.path()
}

func (s *symbol) tuple() string {
	var types []string
	for s.more() {
		types = append(types, s.typ())
	}
	return "(" + strings.Join(types, ", ") + ")"
}

func (s *symbol) function() string {
	s.skip('G')
	s.eat('U')
	if s.eat('K') && !s.eat('C') {
		s.identifier()
	}
	return "fn" + s.tuple() + " -> " + s.typ()
}

func (s *symbol) dynamic() string {
	s.skip('G')
	var traits []string
	for s.more() {
		traits = append(traits, s.path())
		for s.eat('p') {
			s.identifier()
			s.typ()
		}
	}
	s.skip('L')
	return "dyn " + strings.Join(traits, " + ")
}
