;; A mod for play.wit.
(component
  (import "my-game:play/game@0.1.0" (instance $game (export "seed" (func (result u64)))))
  (import "pfx:mods/log@0.1.0" (instance $log (export "line" (func (param "text" string)))))

  (core module $memory
    (memory (export "memory") 1)
    (data (i32.const 0) "hello\1b[2J"))
  (core instance $memory (instantiate $memory))
  (core func $seed (canon lower (func $game "seed")))
  (core func $line (canon lower (func $log "line") (memory (core memory $memory "memory"))))

  (core module $main
    (import "host" "seed" (func $seed (result i64)))
    (import "host" "line" (func $line (param i32 i32)))
    (import "memory" "memory" (memory 1))
    (global $count (mut i32) (i32.const 0))

    ;; Adds to the count, and never returns if asked to add nothing.
    (func $bump (export "bump") (param $by i32) (result i32)
      (loop $again (br_if $again (i32.eqz (local.get $by))))
      (global.set $count (i32.add (global.get $count) (local.get $by)))
      (global.get $count))
    (func $roll (export "roll") (result i64) (call $seed))
    (func $say (export "say") (param $times i32)
      (loop $again
        (call $line (i32.const 0) (i32.const 9))
        (br_if $again (local.tee $times (i32.sub (local.get $times) (i32.const 1))))))
    (func $grow (export "grow") (param $pages i32) (result i32) (memory.grow (local.get $pages)))
    (func $fail (unreachable))
    (func $dive (export "dive") (param $frames i32)
      (if (local.get $frames)
        (then (call $dive (i32.sub (local.get $frames) (i32.const 1))))
        (else (call $fail)))))
  (core instance $main (instantiate $main
    (with "memory" (instance $memory))
    (with "host" (instance (export "seed" (func $seed)) (export "line" (func $line))))))

  (func (export "bump") (param "by" u32) (result u32) (canon lift (core func $main "bump")))
  (func (export "roll") (result u64) (canon lift (core func $main "roll")))
  (func (export "say") (param "times" u32) (canon lift (core func $main "say")))
  (func (export "grow") (param "pages" u32) (result s32) (canon lift (core func $main "grow")))
  (func (export "dive") (param "frames" u32) (canon lift (core func $main "dive"))))
