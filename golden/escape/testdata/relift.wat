;; Lowers an import and lifts that, so the export has no core module to meter.
(component
  (import "pfx-test:siege/game@0.1.0" (instance $game (export "seed" (func (result u64)))))
  (core func $seed (canon lower (func $game "seed")))
  (func (export "roll") (result u64) (canon lift (core func $seed))))
