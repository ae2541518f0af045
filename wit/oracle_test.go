package wit_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/wit"
)

// TestAgainstWasmTools gives random WIT to pfx and to wasm-tools, which must refuse
// the same texts and make the same model of the rest.
func TestAgainstWasmTools(t *testing.T) {
	testenv.Slow(t)
	tool := testenv.Tool(t, "wasm-tools")
	path := filepath.Join(t.TempDir(), "random.wit")
	const texts = 1500
	accepted := 0
	for seed := range uint64(texts) {
		text := randomWIT(seed)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), tool, "component", "wit", "--json", "--features", "active", path)
		cmd.Stderr = &stderr
		reference, refused := cmd.Output()
		model, err := wit.Load(path, corpusOptions)
		switch {
		case strings.Contains(stderr.String(), "panicked"): // no verdict
		case (err == nil) != (refused == nil):
			t.Errorf("pfx says %v\nwasm-tools says %s", err, &stderr)
		case err == nil:
			accepted++
			compareWithReference(t, model, reference)
		}
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, text)
		}
	}
	if accepted < texts/4 || accepted == texts {
		t.Errorf("%d of %d texts are valid, which tests too little", accepted, texts)
	}
}

// TestRandomWorlds checks on random WIT what the model and its lowering promise.
func TestRandomWorlds(t *testing.T) {
	for seed := range uint64(300) {
		model, err := wit.Parse("random.wit", randomWIT(seed), corpusOptions)
		if _, ok := errors.AsType[*wit.Error](err); !ok {
			checkModel(t, model)
		}
	}
}

// A generator writes WIT that is usually valid. Packages, interfaces, worlds and
// types are numbered, mention only lower numbers, and are written in any order.
type generator struct {
	*rand.Rand
	pkg int
}

const (
	randomPackages   = 3
	randomInterfaces = 4
	randomTypes      = 3
)

func randomWIT(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var text string
	for g.pkg = range randomPackages {
		var items []string
		for i := range randomInterfaces {
			items = append(items, fmt.Sprintf("%sinterface i%d {\n%s}", g.gate(false), i, g.interfaceBody(i)))
		}
		for i := range 3 {
			items = append(items, fmt.Sprintf("%sworld w%d {\n%s}", g.gate(false), i, g.worldBody(i)))
		}
		if header := fmt.Sprintf("%spackage %s@1.2.0", g.docs(), packageNames[g.pkg]); g.pkg < randomPackages-1 {
			text += header + " {\n" + g.shuffled(items) + "}\n"
		} else {
			text = header + ";\n" + g.shuffled(items) + text
		}
	}
	if g.oneIn(5) { // a mistake: one word in place of another
		words := regexp.MustCompile(`[\w-]+|\S`).FindAllStringIndex(text, -1)
		to, from := words[g.IntN(len(words))], words[g.IntN(len(words))]
		text = text[:to[0]] + text[from[0]:from[1]] + text[to[1]:]
	}
	return text
}

var packageNames = [randomPackages]string{"z:low", "a:middle", "m:top"}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) shuffled(lines []string) string {
	g.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return strings.Join(lines, "\n") + "\n"
}

func (g *generator) docs() string {
	if !g.oneIn(3) {
		return ""
	}
	return g.pick("/// one\n", "///  two\n///\n///    lines  \n", "// plain\r\n", "/** block\r\n * more */", "///\ttab\n/// x\n", "/* a */ ///b\n")
}

func (g *generator) gate(mayBeOff bool) string {
	switch {
	case mayBeOff && g.oneIn(12):
		return g.docs() + "@unstable(feature = off) "
	case g.oneIn(150):
		return g.docs() + g.pick("@unstable(feature = active) ", "@since(version = 1.0.0) @deprecated(version = 1.2.0) ")
	case g.oneIn(5):
		return g.docs() + "@since(version = 1.1.0) "
	}
	return g.docs()
}

// path names an item below limit in this package, or any of count in a lower one.
func (g *generator) path(prefix string, limit, count int) (path string, ok bool) {
	if g.pkg > 0 && g.oneIn(3) {
		return fmt.Sprintf("%s/%s%d@1.2.0", packageNames[g.IntN(g.pkg)], prefix, g.IntN(count)), true
	}
	return fmt.Sprint(prefix, g.IntN(max(limit, 1))), limit > 0
}

func (g *generator) typ(prefix string, limit int) string {
	switch g.IntN(40) {
	case 0, 1, 2, 3:
		return g.pick("list", "option", "result") + "<" + g.typ(prefix, limit) + ">"
	case 4, 5, 6:
		return g.pick("tuple", "result") + "<" + g.typ(prefix, limit) + ", " + g.typ(prefix, limit) + ">"
	case 7:
		if g.oneIn(5) {
			return g.pick("list<u8, 3>", "stream", "future<u8>", "error-context", "map<string, u8>")
		}
	}
	if limit == 0 || g.oneIn(3) {
		return g.pick("u8", "s64", "string", "f32", "result", "result<_, char>")
	}
	return fmt.Sprint(prefix, g.IntN(limit))
}

func (g *generator) signature(prefix string, limit int) string {
	return "func(a: " + g.typ(prefix, limit) + ")" + g.pick("", " -> "+g.typ(prefix, limit)) + ";"
}

// typeDef defines type number i, or takes it from one of the first interfaces.
func (g *generator) typeDef(prefix string, i, interfaces int) string {
	name := fmt.Sprint(prefix, i)
	if from, ok := g.path("i", interfaces, randomInterfaces); ok && g.oneIn(3) {
		return fmt.Sprintf("%suse %s.{t%d as %s};", g.gate(false), from, g.IntN(randomTypes), name)
	}
	return g.gate(false) + g.pick(
		fmt.Sprintf("type %s = %s;", name, g.typ(prefix, i)),
		fmt.Sprintf("record %s { %sx: %s, y: %s }", name, g.docs(), g.typ(prefix, i), g.typ(prefix, i)),
		fmt.Sprintf("variant %s { %sx(%s), y, }", name, g.docs(), g.typ(prefix, i)),
		fmt.Sprintf("%s %s { x, %sy }", g.pick("enum", "flags"), name, g.docs()),
		fmt.Sprintf("resource %s { %sm: %s %sconstructor(); s: static %[3]s }", name, g.gate(true), g.signature(prefix, i+1), g.gate(true)),
	)
}

func (g *generator) interfaceBody(interfaces int) string {
	items := []string{g.gate(true) + "f: " + g.signature("t", randomTypes), g.gate(true) + "g: func();"}
	for i := range randomTypes {
		items = append(items, g.typeDef("t", i, interfaces))
	}
	return g.shuffled(items)
}

func (g *generator) worldBody(worlds int) string {
	var items []string
	prefix := fmt.Sprintf("p%dw%dn", g.pkg, worlds)
	types := g.IntN(3)
	for i := range types {
		items = append(items, g.typeDef(prefix, i, randomInterfaces))
	}
	stated := map[string]bool{}
	for i := range g.IntN(6) {
		iface, _ := g.path("i", randomInterfaces, randomInterfaces)
		name := fmt.Sprintf("%sx%d: ", prefix, i)
		item := g.pick("import ", "import ", "export ") + g.pick(iface+";", iface+";", iface+";", iface+";",
			name+g.signature(prefix, types), name+"interface {\n"+g.interfaceBody(randomInterfaces)+"}")
		if g.oneIn(20) { // wasm-tools' verdict on such an export depends on its place in the world
			item = "import " + name + iface + ";"
		}
		if !stated[item] {
			stated[item] = true
			items = append(items, g.gate(!strings.Contains(item, "{"))+item)
		}
	}
	for range 1 + g.IntN(20)/19 {
		if from, ok := g.path("w", worlds, 3); ok && !g.oneIn(3) {
			end := ";"
			if g.oneIn(15) {
				end = fmt.Sprintf(" with { p%d%sn0 as renamed }", g.pkg, from[:2])
				end = strings.ReplaceAll(end, ":", "")
			}
			items = append(items, g.gate(true)+"include "+from+end)
		}
	}
	return g.shuffled(items)
}
