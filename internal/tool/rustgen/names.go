package rustgen

import (
	"slices"
	"strings"
)

// rustKeywords are the names that wit-bindgen writes with an underscore after them.
var rustKeywords = strings.Fields(`abstract as async await become box break const continue crate do dyn else enum extern
	false final fn for if impl in let loop macro match mod move mut override priv pub ref return self static
	struct super trait true try type typeof unsafe unsized use virtual where while yield`)

func snake(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

func camel(name string) string {
	words := strings.Split(strings.ToLower(name), "-")
	for n, word := range words {
		words[n] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

// rustName returns wit-bindgen's name for a function, a field or a module.
func rustName(name string) string {
	if slices.Contains(rustKeywords, name) {
		return name + "_"
	}
	return snake(name)
}

// rustType returns wit-bindgen's name for a type.
func rustType(name string) string {
	if name == "guest" { // the name of the trait for exports
		return "Guest_"
	}
	return camel(name)
}
