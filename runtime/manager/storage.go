package manager

// A Storage keeps a few small files of UTF-8 text. A manager makes one call at a time, on the
// goroutine of the method that needs it. In a browser, one that waits for the page, as IndexedDB
// does, freezes it if that method is called from an import or a js.FuncOf callback.
type Storage interface {
	// Load returns what was last saved under a name, which is empty if nothing was.
	Load(name string) ([]byte, error)
	// Save replaces that, whole or not at all.
	Save(name string, contents []byte) error
}

// LocalStorage is the player's own [Storage] for the game that it names, as in
// LocalStorage("my-game"). In a browser it is the site's localStorage, and elsewhere a
// folder of that name in [os.UserConfigDir]. It keeps any bytes, so a game may put its
// saves there too.
type LocalStorage string

// Load implements [Storage].
func (game LocalStorage) Load(name string) ([]byte, error) { return game.load(name) }

// Save implements [Storage].
func (game LocalStorage) Save(name string, contents []byte) error { return game.save(name, contents) }
