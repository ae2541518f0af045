;; A core module for vault.wit.
(module
  (import "pfx-test:vault/game@0.1.0" "poke" (func $poke (param i32) (result i32)))
  (import "pfx-test:vault/game@0.1.0" "mint" (func $mint (result i32)))
  (import "pfx:mods/log@0.1.0" "line" (func $line (param i32 i32)))
  (import "[export]pfx-test:vault/shelf@0.1.0" "[resource-new]jar" (func $new-jar (param i32) (result i32)))
  (memory (export "memory") 2)
  (table 1 funcref)
  (global $secret (mut i32) (i32.const 0))
  (data (i32.const 0) "hello")
  (data $once "x")

  ;; The test replaces this with one that uses the table.
  (func $pry-table (result i32) (i32.const 0))

  (func (export "_initialize")
    (if (call $poke (i32.const 0)) (then (drop (call $mint))))
    (call $line (i32.const 0) (i32.const 2))
    (global.set $secret (i32.const 7)))

  (func (export "pry") (param $then i32) (result i32)
    (i32.xor (global.get $secret) (i32.const 7))
    (i32.or (i32.load (i32.const 100000)))
    (i32.or (i32.xor (i32.load8_u (i32.const 4)) (i32.const 111)))
    (i32.or (i32.xor (memory.size) (i32.const 2)))
    (i32.or (call $pry-table))
    (memory.init $once (i32.const 64) (i32.const 0) (i32.const 1))
    (call $line (i32.const 0) (i32.const 5))
    (call $line (i32.const 0) (i32.const 5))

    (global.set $secret (i32.const 1))
    (i32.store (i32.const 100000) (i32.const 1))
    (i32.store8 (i32.const 4) (i32.const 33))
    (data.drop $once)
    (i32.or (i32.xor (call $new-jar (i32.const 0)) (i32.const 1)))

    (if (i32.and (local.get $then) (i32.const 1)) (then
      (drop (memory.grow (i32.const 1)))
      (if (i32.load (i32.const 140000)) (then (return (i32.const 1))))
      (i32.store (i32.const 140000) (i32.const 1))))
    (if (i32.and (local.get $then) (i32.const 2)) (then (drop (call $mint))))
    (if (i32.and (local.get $then) (i32.const 4)) (then (drop (call $poke (i32.const 1)))))
    (if (i32.and (local.get $then) (i32.const 8)) (then unreachable)))

  (func (export "pfx-test:vault/shelf@0.1.0#[constructor]jar") (result i32) (call $new-jar (i32.const 5)))
  (func (export "pfx-test:vault/shelf@0.1.0#[method]jar.peek") (param i32) (result i32) (local.get 0)))
