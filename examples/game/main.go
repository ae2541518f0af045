// Game is a bumper-car arena in the terminal, in which a mod drives each car.
// Start reading at wit/bumpers.wit, which is its mod API, and then match.go.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/term"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("game: ")

	dir := flag.String("mods", shippedMods(), "load the mods in this `folder`")
	data := flag.String("data", playersData(), "let mods keep their files beneath this `folder`")
	seed := flag.Uint64("seed", 1, "decide all that is random from this `number`")
	ticks := flag.Uint("ticks", 600, "play this `number` of ticks without drawing, as when output is not a terminal")
	watch := flag.Bool("watch", false, "swap in each new build of a mod as the game runs")
	rollback := flag.Uint("rollback", 0, "on every tick, rewind this `number` of ticks and play them again, without drawing")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Printf("unexpected argument %q", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	live := term.IsTerminal(int(os.Stdout.Fd()))
	flag.Visit(func(f *flag.Flag) { live = live && f.Name != "ticks" && f.Name != "rollback" })

	if err := run(context.Background(), *dir, *data, *seed, *ticks, *rollback, live, *watch); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir, data string, seed uint64, ticks, rollback uint, live, watch bool) error {
	if watch && rollback > 0 {
		return errors.New("-watch and -rollback do not go together, since a swap cannot be rewound")
	}
	host, err := newHost(data)
	if err != nil {
		return err
	}
	defer host.Close()

	m, err := startMatch(ctx, host, dir, seed, watch)
	if err != nil {
		return err
	}
	defer m.mods.Close()
	switch {
	case live:
		if err := animate(ctx, m); err != nil {
			return err
		}
	case watch:
		narrate(ctx, m, ticks, os.Stderr)
	case rollback > 0:
		if err := m.playWithRollback(ctx, ticks, rollback); err != nil {
			return err
		}
	default:
		for range ticks {
			m.tick(ctx)
		}
	}
	return m.report(os.Stdout)
}

// shippedMods finds the example's mods from the repository's root, or from its
// own folder.
func shippedMods() string {
	dir := filepath.Join("examples", "game", "mods")
	if _, err := os.Stat(dir); err != nil {
		return "mods"
	}
	return dir
}

// playersData is a folder of the player's own, since the game's may be read-only.
func playersData() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "pfx-bumpers")
}
