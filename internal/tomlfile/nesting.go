package tomlfile

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
)

// maxNesting bounds how deeply tables and arrays nest. Whatever walks them recurses, and
// passing the end of a browser's stack would end the game.
const maxNesting = 200

// nestsOver reports whether v has more than so many levels of tables and arrays. Dotted keys
// make those without brackets.
func nestsOver(v any, levels int) bool {
	var items []any
	switch v := v.(type) {
	case []any:
		items = v
	case map[string]any:
		items = slices.Collect(maps.Values(v))
	default:
		return false
	}
	return levels == 0 || slices.ContainsFunc(items, func(item any) bool { return nestsOver(item, levels-1) })
}

// checkBrackets comes before go-toml, which recurses for each that is open.
func checkBrackets(text []byte) error {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			if depth++; depth > maxNesting {
				return fmt.Errorf("line %d: tables and arrays nest over %d deep", 1+bytes.Count(text[:i], []byte("\n")), maxNesting)
			}
		case ']', '}':
			depth-- // one too many ends the parse
		case '#':
			for i < len(text) && text[i] != '\n' {
				i++
			}
		case '"', '\'':
			i = endOfString(text, i)
		}
	}
	return nil
}

// endOfString returns the index of the last quote of the string that starts at i, or the end of text.
func endOfString(text []byte, i int) int {
	quote, quotes := text[i], text[i:i+1]
	if three := []byte{quote, quote, quote}; bytes.HasPrefix(text[i:], three) {
		quotes = three
	}
	for i += len(quotes); i < len(text) && !bytes.HasPrefix(text[i:], quotes); i++ {
		if quote == '"' && text[i] == '\\' {
			i++
		}
	}
	i += len(quotes) - 1
	for len(quotes) == 3 && i+1 < len(text) && text[i+1] == quote { // the text may end in quotes of its own
		i++
	}
	return i
}
