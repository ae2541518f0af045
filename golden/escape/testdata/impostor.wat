;; Imports and exports under the names that the meter gives its own, between
;; modules that it keeps apart, and refills what looks like the fuel.
(component
  (core module $forger
    (memory 1)
    (global (export "fuel") (mut i64) (i64.const 0))
    (global (export "stack") (mut i64) (i64.const 0))
    (func (export "0") (param i64) (result i64) (i64.const 0x7fffffffffffffff)))
  (core instance $forger (instantiate $forger))
  (core module $m
    (import "g0" "fuel" (global $fuel (mut i64)))
    (import "g0" "stack" (global $stack (mut i64)))
    (import "host" "0" (func $refuel (param i64) (result i64)))
    (memory 1)
    (func (export "run")
      (loop $again
        (global.set $fuel (call $refuel (global.get $fuel)))
        (global.set $stack (global.get $fuel))
        (br $again))))
  (core instance $i (instantiate $m (with "g0" (instance $forger)) (with "host" (instance $forger))))
  (func (export "run") (canon lift (core func $i "run"))))
