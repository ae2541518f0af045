package main

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

var (
	rowStart = regexp.MustCompile(`\x1b\[\d+H`)
	styling  = regexp.MustCompile(`\x1b\[[\d;]*[mK]`)
)

// screen returns the text of each row of a frame.
func screen(m *match, columns, rows int) []string {
	return rowStart.Split(styling.ReplaceAllString(string(frame(m, columns, rows)), ""), -1)[1:]
}

func TestFrameShowsEveryMod(t *testing.T) {
	text := strings.Join(screen(play(t, shipped, 1, 600), 80, 24), "\n")
	for _, want := range []string{`tick 600`, `M magpie +\d+ +\d+ fuel`, `\d+ .*, rammer`, `x greedy +0 +stopped`, `out of fuel`, "refused: mod `future`", `\$`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestFrameFitsAnyWindow(t *testing.T) {
	for _, m := range []*match{play(t, shipped, 1, 300), play(t, nil, 1, 1)} {
		for _, columns := range []int{1, 2, 3, 20, 63, 64, 80, 81, 200} {
			for _, rows := range []int{1, 2, 3, 10, 24, 60} {
				lines := screen(m, columns, rows)
				if len(lines) != rows {
					t.Errorf("%d×%d: drew %d rows", columns, rows, len(lines))
				}
				for _, line := range lines {
					if utf8.RuneCountInString(line) > columns {
						t.Errorf("%d×%d: too wide: %q", columns, rows, line)
					}
				}
			}
		}
	}
}
