// Towers is a tower defence with mods. Start reading at wit/towers.wit, and then package sim.
package main

import (
	"context"
	"log"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/pfx-mod/pfx/examples/towers/sim"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

const width, height, landWidth = 1280, 720, 960

// storage has the player's choices of mods, and their saved game.
const storage = manager.LocalStorage("pfx-towers")

var ctx = context.Background()

// A game is a world in a window.
type game struct {
	ui
	world                 *sim.World
	modTime               time.Duration // a running average
	chosenKind, chosenMod string
	showMods              bool
}

func main() {
	g := &game{ui: ui{scrolled: map[box]int{}}, chosenKind: "ballista", chosenMod: "herald"}
	g.world = must(sim.Open(ctx, g.findMods(), runtime.WithCache("")))
	defer g.world.Close()
	ebiten.SetWindowTitle("Towers")
	ebiten.SetWindowSize(width, height)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	if err := ebiten.RunGame(g); err != nil {
		log.Print(err)
	}
}

// Layout gives the screen all the pixels that the window has.
func (g *game) Layout(w, h int) (int, int) {
	g.zoom = max(0.1, ebiten.Monitor().DeviceScaleFactor()*min(float64(w)/width, float64(h)/height))
	return int(width * g.zoom), int(height * g.zoom)
}

// Update acts on the input, and plays a tick.
func (g *game) Update() error {
	g.handleInput()
	for _, n := range g.world.Tick(ctx) {
		tell(n)
		g.say(n.Level(), n.String())
		if n.Kind == manager.NoticeStarted || n.Kind == manager.NoticeSwapped {
			clear(modSprites)
		}
	}
	g.modTime += (g.world.ModTime - g.modTime) / 60
	return nil
}

// Draw draws a frame, and leaves the world as it is.
func (g *game) Draw(screen *ebiten.Image) {
	g.screen, g.actions = screen, map[box]func(){}
	g.drawLand()
	g.drawSidebar()
	if g.showMods {
		g.drawMods()
	}
	g.drawToast()
}

// background returns an action that runs off the game's goroutine, since a change to the mods may compile one.
func (g *game) background(change func() error) func() {
	return func() { go func() { g.report(change(), "") }() }
}

func (g *game) save() {
	file, err := g.world.Save(ctx)
	if err == nil {
		err = storage.Save("game.json", file)
	}
	g.report(err, "Saved.")
}

func (g *game) load() {
	file, err := storage.Load("game.json")
	if len(file) == 0 {
		g.report(err, "There is no saved game yet.")
		return
	}
	changes, err := g.world.Load(ctx, file)
	g.report(err, "Loaded. "+changes.String())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
