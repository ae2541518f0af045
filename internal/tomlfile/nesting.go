package tomlfile

import (
	"bytes"
	"fmt"
)

// maxNesting bounds the brackets that may be open at once. go-toml recurses for each, and its
// own limit is past the end of a browser's stack, which would end the game.
const maxNesting = 200

func checkNesting(text []byte) error {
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
