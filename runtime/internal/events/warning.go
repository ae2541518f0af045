package events

import "fmt"

// warnings tells of each kind of trouble between two mods once in a while, however often it happens.
type warnings struct {
	tell func(listener, raiser, text string)
	told map[warning]bool
}

type warning struct{ listener, raiser, format string }

const warningTicks = 600

func (w *warnings) tick(tick uint64) {
	if tick%warningTicks == 0 {
		clear(w.told)
	}
}

// warn tells of trouble. format has a verb for the event's name, its raiser and its listener.
func (l *Listener) warn(format string, e *event, raiser string) {
	key := warning{l.mod.ID(), raiser, format}
	if w := &l.bus.warnings; !w.told[key] {
		w.told[key] = true
		from := "the game"
		if raiser != game {
			from = "mod `" + raiser + "`"
		}
		w.tell(l.mod.ID(), raiser, fmt.Sprintf(format, "`"+e.fn.Name+"`", from, "mod `"+l.mod.ID()+"`"))
	}
}
