;; A core module for the play world that can save and restore its count.
(module
  (import "pfx-test:play/game@0.1.0" "seed" (func $seed (result i64)))
  (memory (export "memory") 1)
  ;; keeper.go overwrites this with two numbers: the step, and where to fail.
  (data (i32.const 0) "StepFail")
  (global $count (mut i32) (i32.const 0))

  (func $fails (param i32) (result i32) (i32.eq (i32.load (i32.const 4)) (local.get 0)))
  (func $start (if (call $fails (i32.const 1)) (then unreachable)))
  (start $start)

  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024))

  (func (export "bump") (param i32) (result i32)
    (if (call $fails (i32.const 2)) (then unreachable))
    (global.set $count (i32.add (global.get $count) (i32.mul (local.get 0) (i32.load (i32.const 0)))))
    (global.get $count))
  (func (export "roll") (result i64) (call $seed))
  (func (export "mix") (param f64 f64 i32) (result f64)
    (loop (br_if 0 (local.tee 2 (i32.sub (local.get 2) (i32.const 1)))))
    (local.get 0))

  (func (export "save") (result i32)
    (if (call $fails (i32.const 3)) (then unreachable))
    (i32.store (i32.const 16) (global.get $count))
    (i32.store (i32.const 8) (i32.const 16))
    (i32.store (i32.const 12) (i32.const 4))
    (i32.const 8))
  (func (export "restore") (param i32 i32)
    (if (i32.or (call $fails (i32.const 4)) (i32.ne (local.get 1) (i32.const 4))) (then unreachable))
    (loop (br_if 0 (call $fails (i32.const 5))))
    (global.set $count (i32.load (local.get 0)))))
