;; Lowers its own export, and calls that from within it.
(component
  (core module $m
    (table (export "table") 1 funcref)
    (func (export "run") (call_indirect (i32.const 0))))
  (core instance $i (instantiate $m))
  (func $run (canon lift (core func $i "run")))
  (core func $again (canon lower (func $run)))
  (core module $knot
    (import "" "table" (table 1 funcref))
    (import "" "again" (func $again))
    (elem (i32.const 0) $again))
  (core instance (instantiate $knot (with "" (instance (export "table" (table $i "table")) (export "again" (func $again))))))
  (export "run" (func $run)))
