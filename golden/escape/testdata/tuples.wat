;; One component sends another lists of 8 MB, whose every byte is 60 tuples deep.
(component $outer
  (type $deep
    (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple
    (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple
    (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple
    (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple (tuple u8)))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
  (component $listener
    (core module $m
      (memory (export "memory") 128)
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 0))
      (func (export "hear") (param i32 i32)))
    (core instance $i (instantiate $m))
    (func (export "hear") (param "items" (list $deep))
      (canon lift (core func $i "hear") (memory (core memory $i "memory")) (realloc (core func $i "realloc")))))
  (component $talker
    (import "hear" (func $hear (param "items" (list $deep))))
    (core module $heap (memory (export "memory") 128))
    (core instance $heap (instantiate $heap))
    (core func $hear (canon lower (func $hear) (memory (core memory $heap "memory"))))
    (core module $m
      (import "" "hear" (func $hear (param i32 i32)))
      (func (export "run") (loop $again (call $hear (i32.const 0) (i32.const 8_000_000)) (br $again))))
    (core instance $i (instantiate $m (with "" (instance (export "hear" (func $hear))))))
    (func (export "run") (canon lift (core func $i "run"))))
  (instance $listener (instantiate $listener))
  (instance $talker (instantiate $talker (with "hear" (func $listener "hear"))))
  (export "run" (func $talker "run")))
