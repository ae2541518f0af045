;; A mod whose one export calls its one import.
(component
  (import "act" (func $act))
  (core func $lowered (canon lower (func $act)))
  (core module $m
    (import "" "act" (func $act))
    (func (export "run") (call $act)))
  (core instance $i (instantiate $m (with "" (instance (export "act" (func $lowered))))))
  (func (export "run") (canon lift (core func $i "run"))))
