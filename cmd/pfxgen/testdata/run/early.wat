;; A mod that logs a line and then traps, in its start function.
(component
  (import "pfx:mods/log@0.1.0" (instance $log (export "line" (func (param "text" string)))))
  (core module $memory
    (memory (export "memory") 1)
    (data (i32.const 0) "starting"))
  (core instance $memory (instantiate $memory))
  (core func $line (canon lower (func $log "line") (memory (core memory $memory "memory"))))
  (core module $main
    (import "host" "line" (func $line (param i32 i32)))
    (func $begin (call $line (i32.const 0) (i32.const 8)) (unreachable))
    (start $begin)
    (func (export "bump") (param i32) (result i32) (local.get 0)))
  (core instance $main (instantiate $main (with "host" (instance (export "line" (func $line))))))
  (func (export "bump") (param "by" u32) (result u32) (canon lift (core func $main "bump"))))
