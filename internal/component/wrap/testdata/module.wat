;; The code for library-world.wat and mod-world.wat together.
(module
  (import "test:race/track" "spawn" (func $spawn (result i32)))
  (import "$root" "say" (func $say (param i32 i32)))
  (import "$root" "park" (func $park (param i32)))
  (memory (export "memory") 1)
  (func $drive (export "drive") (param i32) (result i32) (call $park (call $spawn)) (i32.const 0))
  (func (export "cabi_post_drive") (param i32)))
