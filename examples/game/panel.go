package main

import (
	"fmt"
	"strings"
)

// panel returns the text beside the arena: each mod's score, fuel, state and
// log, and then the refusals. A short window gets fewer lines of each.
func panel(m *match, columns, rows int) []string {
	if columns < panelColumns-2 {
		return nil
	}
	each := min((rows-2)/max(len(m.seats)+len(m.refused), 1), logLines+2)
	lines := []string{tint(gray, fmt.Sprintf("tick %-5d space pause, q quit", m.arena.tick)), ""}
	entry := func(heading string, details []string) {
		lines = append(lines, heading)
		for i := range each - 1 {
			detail := ""
			if i < len(details) {
				detail = fmt.Sprintf("  %.*s", columns-2, details[i])
			}
			lines = append(lines, detail)
		}
	}

	for _, s := range m.seats {
		c := s.car()
		state, details := fmt.Sprintf("%d fuel", s.fuel), s.log[max(len(s.log)-max(each-2, 1), 0):]
		if err := s.mod.Err(); err != nil {
			state, details = "stopped", wrap(err, columns-2)
		}
		entry(tint(s.paint(), fmt.Sprintf("%c %-10.10s %4d", s.badge(), c.id, c.score))+fmt.Sprintf(" %12s", state), details)
	}
	for _, refusal := range m.refused {
		entry(tint(gray, "- refused"), wrap(refusal, columns-2))
	}
	return lines
}

func tint(ink color, text string) string { return fmt.Sprintf("\x1b[38;5;%dm%s\x1b[m", ink, text) }

// wrap breaks an error's message into lines.
func wrap(err error, columns int) []string {
	var lines []string
	for word := range strings.FieldsSeq(err.Error()) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
