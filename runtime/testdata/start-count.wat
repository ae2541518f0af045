;; Starts for 3 fuel.
(component
  (core module $m
    (global $g (mut i32) (i32.const 0))
    (func $start (global.set $g (i32.const 1)))
    (start $start))
  (core instance (instantiate $m)))
