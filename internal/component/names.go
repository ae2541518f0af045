package component

import (
	"regexp"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// The annotations that tie a function to a resource.
const (
	constructorPrefix = "[constructor]"
	methodPrefix      = "[method]"
	staticPrefix      = "[static]"
)

// An externName is the name of an import or export, taken apart.
type externName struct {
	text       string
	annotation string // one of the prefixes, or empty
	resource   string // that the annotation refers to
	// key is equal for two names exactly when they are not strongly unique.
	key string
}

// isLabel reports whether s is words or acronyms joined by hyphens.
func isLabel(s string) bool {
	if s == "" || s[0] <= '9' {
		return false
	}
	for fragment := range strings.SplitSeq(s, "-") {
		var lower, upper bool
		for _, c := range []byte(fragment) {
			switch {
			case 'a' <= c && c <= 'z':
				lower = true
			case 'A' <= c && c <= 'Z':
				upper = true
			case c < '0' || c > '9':
				return false
			}
		}
		if fragment == "" || lower && upper {
			return false
		}
	}
	return true
}

// checkLabel checks one label of the name whole.
func (d *decoder) checkLabel(label, whole string) {
	switch {
	case isLabel(label):
	case label == whole:
		d.fail(ruleName, "name %s is not in kebab case", quote(label))
	default:
		d.fail(ruleName, "in name %s, %s is not in kebab case", quote(whole), quote(label))
	}
}

func (d *decoder) parseExternName(text string) externName {
	if strings.Contains(text, ":") {
		return externName{text: text, key: d.checkInterfaceName(text)}
	}
	n := externName{text: text, key: strings.ToLower(text)}
	if resource, ok := strings.CutPrefix(text, constructorPrefix); ok {
		d.checkLabel(resource, text)
		n.annotation, n.resource = constructorPrefix, resource
		return n
	}
	for _, prefix := range []string{methodPrefix, staticPrefix} {
		rest, ok := strings.CutPrefix(text, prefix)
		if !ok {
			continue
		}
		resource, function, ok := strings.Cut(rest, ".")
		if !ok {
			d.fail(ruleName, "name %s needs a dot between the resource and the function", quote(text))
		}
		d.checkLabel(resource, text)
		d.checkLabel(function, text)
		n.annotation, n.resource, n.key = prefix, resource, n.key[len(prefix):]
		if strings.EqualFold(resource, function) {
			n.key = n.key[:len(resource)]
		}
		return n
	}
	d.checkLabel(text, text)
	return n
}

// shortVersion matches the versions that only canonical interface names allow.
var shortVersion = regexp.MustCompile(`^(0\.)?[1-9][0-9]{0,19}$`)

// checkInterfaceName checks "namespace:package/interface@version", and returns
// its key.
func (d *decoder) checkInterfaceName(text string) string {
	path, version, versioned := strings.Cut(text, "@")
	pkg, projection, projected := strings.Cut(path, "/")
	for words := range strings.SplitSeq(pkg, ":") {
		d.checkLabel(words, text)
	}
	if pkg != strings.ToLower(pkg) {
		d.fail(ruleName, "in name %s, the namespace and package must be in lower case", quote(text))
	}
	if !projected || !strings.Contains(pkg, ":") {
		d.fail(ruleName, "name %s is not of the form namespace:package/interface", quote(text))
	}
	for label := range strings.SplitSeq(projection, "/") {
		d.checkLabel(label, text)
	}
	if strings.Count(pkg, ":") > 1 || strings.Contains(projection, "/") {
		d.refuse(featureNestedNames)
	}
	if v := "v" + version; versioned && semver.Canonical(v)+semver.Build(v) != v {
		if shortVersion.MatchString(version) {
			d.refuse(featureCanonicalNames)
		}
		d.fail(ruleName, "in name %s, %s is not a semantic version such as 1.2.3", quote(text), quote(version))
	}
	return strings.ToLower(path) + text[len(path):]
}

// uniqueNames holds the names of one scope, each under its key.
type uniqueNames map[string]string

func (d *decoder) claim(names uniqueNames, what, key, name string) {
	if previous, ok := names[key]; ok {
		d.fail(ruleUnique, "%s %s conflicts with the earlier %s", what, quote(name), quote(previous))
	}
	names[key] = name
}

// checkAnnotation checks that e is the kind of function that its name says.
// The resource has to be among siblings.
func (d *decoder) checkAnnotation(n externName, e entity, siblings *table[entity]) {
	if n.annotation == "" {
		return
	}
	if e.sort != sortFunc {
		d.fail(ruleAnnotation, "%s must be a function, but is of sort %s", quote(n.text), e.sort)
	}
	named, _ := siblings.get(d.budget, n.resource)
	var handle *typ
	switch n.annotation {
	case staticPrefix:
		if !named.isResource() {
			d.fail(ruleAnnotation, "%s needs a resource named %s before it", quote(n.text), quote(n.resource))
		}
		return
	case constructorPrefix:
		if handle = e.typ.result(); handle.is(schema.KindResult) {
			handle = handle.fields[0].typ
		}
		if !handle.is(schema.KindOwn) {
			d.fail(ruleAnnotation, "%s must return an own handle, or a result that holds one", quote(n.text))
		}
	case methodPrefix:
		params := e.typ.params()
		if len(params) == 0 || params[0].name != "self" || !params[0].typ.is(schema.KindBorrow) {
			d.fail(ruleAnnotation, "the first parameter of %s must be a borrow named self", quote(n.text))
		}
		handle = params[0].typ
	}
	if !named.isResource() || named.typ != handle.fields[0].typ {
		d.fail(ruleAnnotation, "the handle of %s is not to a resource that is named %s beside it", quote(n.text), quote(n.resource))
	}
}
