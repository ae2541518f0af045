package main

import (
	"fmt"
	"slices"
	"strings"
)

// panel returns the text beside the arena: each mod's score, fuel, state and
// log, and then the refusals. A short window gets fewer lines of each.
func panel(m *match, columns, rows int) []string {
	if columns < panelColumns-2 {
		return nil
	}
	lines := []string{tint(gray, fmt.Sprintf("tick %-5d space pause, q quit", m.arena.tick)), ""}
	if m.news != nil {
		for _, line := range wrap(m.news[len(m.news)-1], columns) {
			lines = append(lines, fmt.Sprintf("%.*s", columns, line))
		}
		lines = append(lines, "")
	}
	share := (rows - len(lines)) / (len(m.seats) + 1) // the refusals get one too
	each := min(max(share-1, 0), logLines)

	for _, s := range m.seats {
		state, details := fmt.Sprintf("%d fuel", s.fuel), s.log[max(len(s.log)-each, 0):]
		if err := s.mod.Err(); err != nil {
			state, details = "stopped", wrap(err.Error(), columns-2)
		}
		lines = append(lines, tint(s.paint(), fmt.Sprintf("%c %-9.9s %4d %13s", s.badge(), s.car().id, s.car().score, state)))
		for _, detail := range slices.Concat(details, make([]string, each))[:each] {
			lines = append(lines, fmt.Sprintf("  %.*s", columns-2, detail))
		}
	}
	for _, s := range m.seats {
		if held := s.permissions(); held != "" {
			lines = append(lines, tint(gray, fmt.Sprintf("%.*s", columns, s.car().id+" may use "+held)))
		}
	}
	for _, refusal := range m.refused {
		for _, line := range wrap("refused: "+refusal.Error(), columns) {
			lines = append(lines, tint(gray, fmt.Sprintf("%.*s", columns, line)))
		}
	}
	return lines
}

// wrap breaks text into lines.
func wrap(text string, columns int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
