package golden

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

// TestPeer is the browser's half of TestBrowser's exchange. It takes over the game on its
// standard input, plays on, and hands it back.
func TestPeer(t *testing.T) {
	var h handover
	if err := json.NewDecoder(os.Stdin).Decode(&h); err != nil {
		t.Skip("needs a game on its standard input:", err)
	}
	g := takeOver(t, h)
	g.play(5)
	fmt.Printf("handover: %s\n", must.Get(json.Marshal(g.handOver())))
}
