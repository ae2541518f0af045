package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// A fact is an annotation, a gate or a limit, put into words.
type fact struct {
	Label string
	Text  []span
}

// factf makes each %s code, whatever it holds.
func factf(label, format string, code ...string) fact {
	f := fact{Label: label}
	for i, words := range strings.Split(format, "%s") {
		if i > 0 {
			f.Text = append(f.Text, span{Code: true, Text: safe(code[i-1])})
		}
		f.Text = append(f.Text, span{Text: words})
	}
	return f
}

func oneOf(label, format string, names []string) fact {
	return factf(label, strings.Replace(format, "%s", "%s"+strings.Repeat(" or %s", len(names)-1), 1), names...)
}

// explained are the annotations that become facts, and so are taken out of the text.
var explained = slices.Concat(annotation.GateNames, annotation.StageNames, annotation.ArgumentNames, annotation.RouteNames, annotation.GrowthNames,
	[]string{"local", "start", "event", "optional", "phases"})

func has(m schema.Meta, name string) bool {
	_, ok := m.Annotation(name)
	return ok
}

func worldFacts(world *wit.World) (facts []fact) {
	var phases []string
	seen := map[*wit.World]bool{}
	for worlds := []*wit.World{world}; len(worlds) > 0; worlds = worlds[1:] {
		if w := worlds[0]; !seen[w] {
			seen[w], worlds = true, append(worlds, w.Includes...)
			for _, a := range w.Annotations() {
				if a.Name == "phases" {
					phases = append(phases, annotation.Words(a.Text)...)
				}
			}
		}
	}
	if v := world.Package.Version; v != "" {
		facts = append(facts, factf("Version", "A mod that is made for this one has %s in its mod.toml.", fmt.Sprintf("api = %q", v)))
	}
	if phases != nil {
		facts = append(facts, oneOf("Phases", "The game is in %s.", phases))
	}
	return facts
}

// packageOf names the package whose versions a part's gates speak of, unless it is the game's.
func (b *builder) packageOf(part outline.Part) string {
	if in := part.Interface; in != nil && in.Name != "" && in.Package != b.gameWorld.Package {
		return " of " + in.Package.Unversioned()
	}
	return ""
}

func gateFacts(g wit.Gate, of string) (facts []fact) {
	if g.Since != "" {
		facts = append(facts, factf("Since", "%s"+of, g.Since))
	}
	if g.Deprecated != "" {
		facts = append(facts, factf("Deprecated", "as of %s"+of, g.Deprecated))
	}
	if g.Feature != "" {
		facts = append(facts, factf("Unstable", "It needs %s.", "--feature "+g.Feature))
	}
	return facts
}

// An apiName is that of a function on one side, or of an interface if function is empty.
type apiName struct {
	side            wit.Side
	iface, function string
}

// versionsOf returns the version that added each thing to the game's world, which a world that includes it cannot tell.
func versionsOf(api *schema.World) map[apiName]string {
	since := map[apiName]string{}
	for side, interfaces := range [][]*schema.Interface{wit.Import: api.Imports, wit.Export: api.Exports} {
		for _, in := range interfaces {
			since[apiName{wit.Side(side), in.Name, ""}] = in.Since
			for _, f := range in.Funcs {
				since[apiName{wit.Side(side), in.Name, f.Name}] = cmp.Or(f.Since, in.Since)
			}
		}
	}
	return since
}

func (b *builder) schemaOf(part outline.Part) *schema.Interface {
	return b.own.Interface(part.Interface, part.Side)
}

// versionFacts gives the version of the game's API that added something, or else that of its own package.
func (b *builder) versionFacts(part outline.Part, g wit.Gate, function string) []fact {
	since := b.since[apiName{part.Side, b.schemaOf(part).Name, function}]
	if since == "" {
		return gateFacts(g, b.packageOf(part))
	}
	g.Since = ""
	return append(gateFacts(wit.Gate{Since: since}, ""), gateFacts(g, b.packageOf(part))...)
}

func (b *builder) interfaceFacts(part outline.Part) []fact {
	in, gate := b.schemaOf(part), part.Interface.Gate
	gate.Feature, gate.Deprecated = cmp.Or(gate.Feature, part.Decl.Gate.Feature), cmp.Or(gate.Deprecated, part.Decl.Gate.Deprecated)
	facts := b.versionFacts(part, gate, "")
	if part.Side == wit.Export && has(in.Meta, "optional") {
		facts = append(facts, factf("Optional", "A mod may leave out the whole interface."))
	}
	return facts
}

func (b *builder) describeExport(e *entry, part outline.Part, f *wit.Func) {
	meta, handler := b.own.Func(f, wit.Export).Meta, b.handlers.For(f)
	var first fact
	switch {
	case handler != nil && handler.IsFilter():
		e.Kind = "filter"
		first = factf("Event", "A filter, which a mod may leave out. It passes %s on to the next mod, changed or not, or cancels it with %s.", f.Params[0].Name, "none")
	case has(meta, "event"):
		e.Kind = "notification"
		first = factf("Event", "A notification, which a mod may leave out. Each mod that has it is called.")
	case has(meta, "optional"):
		first = factf("Optional", "A mod may leave it out.")
	case has(b.schemaOf(part).Meta, "optional"):
		first = factf("Required", "A mod that has this interface must have it.")
	default:
		first = factf("Required", "A mod that is made for this version must have it.")
	}
	if e.Facts = []fact{first}; has(meta, "start") {
		e.Facts = append(e.Facts, factf("Start", "It is called at every start, reload and restart, before the mod's state is restored."))
	}
	e.Facts = append(e.Facts, b.versionFacts(part, f.Gate, f.ComponentName())...)
}

// describeImport gives a function all that holds for it, whether from itself, its resource or its interface.
func (b *builder) describeImport(e *entry, full link, part outline.Part, f *wit.Func) {
	in, lowered := b.own.Interface(part.Interface, wit.Import).Meta, b.own.Func(f, wit.Import)
	// Lowering has checked both.
	gate, _ := annotation.ParseGate(in, lowered.Meta)
	checks, _ := annotation.ParseChecks(in, lowered)

	add := func(f fact) {
		if !slices.ContainsFunc(e.Facts, func(g fact) bool { return slices.Equal(f.Text, g.Text) }) {
			e.Facts = append(e.Facts, f)
		}
	}
	for _, c := range gate.Capabilities {
		format := "%s"
		if gate.Risky {
			format += ", which the player is told is risky"
		}
		add(factf("Permission", format, c.String()))
		b.unlock(c.String(), gate.Risky, full)
	}
	if gate.Tier > 0 {
		add(factf("Tier", "%s or higher", annotation.Tiers[gate.Tier-1]))
	}
	for _, c := range checks {
		add(checkFact(c))
	}
	switch annotation.RouteOf(lowered) {
	case annotation.Queued:
		add(factf("Queued", "Calls wait, and run in order: before the next import that is neither queued nor a table, or when the game's call ends."))
	case annotation.Table:
		add(factf("Table", "It reads what the game published before its call, and does not see queued calls that are waiting."))
	}
	if gate.Nondeterministic {
		add(factf("Nondeterministic", "What it returns can differ between machines."))
	}
	if has(in, "local") || has(lowered.Meta, "local") {
		add(factf("Local", "A mod with %s may call it.", "local = true"))
	}
	e.Facts = append(e.Facts, b.versionFacts(part, f.Gate, f.ComponentName())...)
}

func (b *builder) unlock(name string, risky bool, function link) {
	i := slices.IndexFunc(b.Permissions, func(p *permission) bool { return p.Name == name })
	if i < 0 {
		i, b.Permissions = len(b.Permissions), append(b.Permissions, &permission{Name: name})
	}
	p := b.Permissions[i]
	if p.Risky = p.Risky || risky; p.Unlocks == nil || p.Unlocks[len(p.Unlocks)-1] != function {
		p.Unlocks = append(p.Unlocks, function)
	}
}

func checkFact(c annotation.Check) fact {
	words := strings.Fields(c.Text)
	switch c.Name {
	case "side":
		return oneOf("Check", "Only the %s may call it.", c.Allowed)
	case "phase":
		return oneOf("Check", "It may be called only in the phase %s.", c.Allowed)
	case "own-id":
		return factf("Check", "%s must be in the mod's own namespace, as in %s.", words[0], "my-mod:name")
	}
	subject, unit := "%s must be ", "."
	if c.Name == "length" {
		if subject, unit = "%s must have ", " items."; c.Type.Kind() == schema.KindString {
			unit = " bytes."
		}
	}
	switch bounds := strings.Join(words[1:], ""); {
	case strings.HasPrefix(bounds, ".."):
		return factf("Check", subject+"at most %s"+unit, words[0], c.Max)
	case strings.HasSuffix(bounds, ".."):
		return factf("Check", subject+"at least %s"+unit, words[0], c.Min)
	}
	return factf("Check", subject+"from %s to %s"+unit, words[0], c.Min, c.Max)
}

// growthFacts says what becomes of a field, parameter or case in a mod that is older than it.
func growthFacts(f schema.Field) []fact {
	switch {
	case f.Default != "":
		return []fact{factf("Default", "%s, from a mod that is older than it.", f.Default)}
	case f.Fallback != "":
		return []fact{factf("Fallback", "%s, to a mod that is older than it.", f.Fallback)}
	}
	return nil
}

func limitFacts(l runtime.Limits) []fact {
	printer := message.NewPrinter(language.English)
	words := func(label, format string, args ...any) fact { return factf(label, printer.Sprintf(format, args...)) }
	size := func(n int64) string {
		for i, unit := range []string{"GiB", "MiB", "KiB"} {
			if scale := int64(1) << (30 - 10*i); n > 0 && n%scale == 0 {
				return printer.Sprintf("%d %s", n/scale, unit)
			}
		}
		return printer.Sprintf("%d bytes", n)
	}
	facts := []fact{
		words("Fuel", "%s. An instruction costs about 1.", l.Fuel),
		words("Memory", "%s", size(l.MemoryBytes)),
		words("Stack", "%d frames, in %s", l.Depth, size(l.StackBytes)),
		words("Handles", "%d", l.Handles),
		words("Table elements", "%d", l.TableElements),
		words("Component", "%s, with %d instances, %d tables and %d memories", size(l.ComponentBytes), l.Instances, l.Tables, l.Memories),
		words("Manifest", "%s", size(l.ManifestBytes)),
		words("Assets", "%s, in %d files and folders", size(l.AssetBytes), l.AssetFiles),
		words("Log", "%d lines in a tick, of %d bytes each", l.Log.LinesPerTick, l.Log.LineBytes),
	}
	if l.Log == (runtime.LogLimits{}) {
		facts[len(facts)-1] = words("Log", "off")
	}
	if l.StartFuel > 0 {
		facts = slices.Insert(facts, 1, words("Fuel to start, save or restore", "%d", l.StartFuel))
	}
	if l.Deadline > 0 {
		facts = slices.Insert(facts, 1, words("Deadline", "%s for a call", l.Deadline))
	}
	return facts
}
