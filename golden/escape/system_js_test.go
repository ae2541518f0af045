package escape

import "time"

// js/wasm starts no child, so nothing is measured or limited: see [contain].

func usage() (cpu time.Duration, peak uint64) { return 0, 0 }

func limitCPU(time.Duration) {}

func specialFileAttacks() []attack { return nil }
