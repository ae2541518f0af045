;; Gives the game its own import back as an export.
(component
  (import "pfx-test:siege/game@0.1.0" (instance $game (export "ping" (func))))
  (export "run" (func $game "ping")))
