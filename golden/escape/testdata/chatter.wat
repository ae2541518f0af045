;; One component sends another a string without end, each in its own encoding.
(component
  (component $listener
    (core module $m
      (memory (export "memory") 1)
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 0))
      (func (export "hear") (param i32 i32)))
    (core instance $i (instantiate $m))
    (func (export "hear") (param "text" string)
      (canon lift (core func $i "hear") (memory (core memory $i "memory")) (realloc (core func $i "realloc")) string-encoding=utf16)))
  (component $talker
    (import "hear" (func $hear (param "text" string)))
    (core module $heap (memory (export "memory") 1))
    (core instance $heap (instantiate $heap))
    (core func $hear (canon lower (func $hear) (memory (core memory $heap "memory")) string-encoding=latin1+utf16))
    (core module $m
      (import "" "hear" (func $hear (param i32 i32)))
      (func (export "run") (loop $again (call $hear (i32.const 0) (i32.const 20)) (br $again))))
    (core instance $i (instantiate $m (with "" (instance (export "hear" (func $hear))))))
    (func (export "run") (canon lift (core func $i "run"))))
  (instance $listener (instantiate $listener))
  (instance $talker (instantiate $talker (with "hear" (func $listener "hear"))))
  (export "run" (func $talker "run")))
