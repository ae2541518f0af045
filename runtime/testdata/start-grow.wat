(component
  (core module $m (memory 1) (func $start (drop (memory.grow (i32.const 2000)))) (start $start))
  (core instance (instantiate $m)))
