// Towers is a tower defence with mods. Start reading at wit/towers.wit, and then package sim.
package main

import (
	"context"
	"log"
	"log/slog"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/pfx-mod/pfx/examples/towers/sim"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

const width, height, landWidth, toastTicks = 1280, 720, 960, 720

// storage has the player's choices of mods, and their saved game.
const storage, saveName = manager.LocalStorage("pfx-towers"), "game.json"

// A game is a world in a window.
type game struct {
	canvas
	ctx     context.Context
	world   *sim.World
	chores  chan func() error // which may compile a mod, and so must not hold up a frame
	errors  chan error
	toast   toast
	sprites map[sim.Kind]*ebiten.Image
	modTime time.Duration // a running average

	showMods                          bool
	chosenKind, chosenMod             string
	firstKind, firstMod, firstControl int // where the lists are scrolled to
}

func main() {
	g := &game{ctx: context.Background(), chosenMod: "herald", sprites: map[sim.Kind]*ebiten.Image{}}
	g.chores, g.errors = make(chan func() error, 256), make(chan error, 256)
	g.world = must(sim.Open(g.ctx, g.findMods(), runtime.WithCache("")))
	defer g.world.Close()
	go func() {
		for chore := range g.chores {
			g.errors <- chore()
		}
	}()
	ebiten.SetWindowTitle("Towers")
	ebiten.SetWindowSize(width, height)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	if err := ebiten.RunGame(g); err != nil {
		log.Print(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Layout gives the screen all the pixels that the window has.
func (g *game) Layout(w, h int) (int, int) {
	g.zoom = max(0.1, ebiten.Monitor().DeviceScaleFactor()*min(float64(w)/width, float64(h)/height))
	return int(width * g.zoom), int(height * g.zoom)
}

// Update plays a tick, and gathers the input for Draw.
func (g *game) Update() error {
	g.toast.ticks--
	for _, n := range g.world.Tick(g.ctx) {
		if tell(n); n.Kind == manager.NoticeStarted || n.Kind == manager.NoticeSwapped {
			clear(g.sprites)
		}
		if n.Kind != manager.NoticeStarted && (g.toast.ticks < toastTicks || n.Level() >= g.toast.level) { // the worst of this tick's
			g.toast = toast{n.String(), n.Level(), toastTicks}
		}
	}
	for len(g.errors) > 0 {
		g.report("", <-g.errors)
	}
	g.modTime += (g.world.ModTime - g.modTime) / 60

	x, y := ebiten.CursorPosition()
	_, wheel := ebiten.Wheel()
	g.x, g.y, g.wheel = float64(x)/g.zoom, float64(y)/g.zoom, g.wheel+wheel
	g.clicked = g.clicked || inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft)
	if g.typed = ebiten.AppendInputChars(g.typed); inpututil.IsKeyJustPressed(ebiten.KeyBackspace) {
		g.typed = append(g.typed, '\b')
	}
	return nil
}

// Draw draws a frame, and acts on the input.
func (g *game) Draw(screen *ebiten.Image) {
	g.screen = screen
	g.drawLand()
	if g.drawSidebar(); g.showMods {
		g.drawMods()
	}
	g.drawToast()
	g.clicked, g.wheel, g.typed = false, 0, nil
}

func (g *game) save(file []byte, err error) {
	if err == nil {
		err = storage.Save(saveName, file)
	}
	g.report("Saved.", err)
}

func (g *game) load(file []byte, err error) {
	var changes manager.Report
	if err == nil {
		changes, err = g.world.Load(g.ctx, file)
	}
	g.report("Loaded. "+changes.String(), err)
}

func (g *game) report(success string, err error) {
	if err != nil {
		g.toast = toast{err.Error(), slog.LevelError, toastTicks}
	} else if success != "" {
		g.toast = toast{success, slog.LevelInfo, toastTicks / 4}
	}
}
