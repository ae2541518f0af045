;; A parent, its child and its grandchild, which call each other.
(component
  (core module $early
    (table (export "table") 3 funcref)
    (memory (export "memory") 1)
    (data (i32.const 16) "\20\00\00\00\03\00\00\00\23\00\00\00\03\00\00\00onetwo")
    ;; Each allocation grows the memory, which may move it.
    (func (export "realloc") (param i32 i32 i32 i32) (result i32)
      (i32.shl (memory.grow (i32.const 40)) (i32.const 16)))
    ;; Gives 40, or else calls the function at one less than its argument in the table.
    (func (export "back") (param $then i32) (result i32)
      (if (i32.eqz (local.get $then)) (then (return (i32.const 40))))
      (call_indirect (param i32) (result i32) (i32.const 0) (i32.sub (local.get $then) (i32.const 1))))
    (func (export "last") (param $list i32) (param $n i32) (result i32)
      (i32.add (local.get $list) (i32.shl (i32.sub (local.get $n) (i32.const 1)) (i32.const 3)))))
  (core instance $early (instantiate $early))
  (alias core export $early "memory" (core memory $memory))
  (alias core export $early "realloc" (core func $realloc))
  (func $back (param "then" u32) (result u32) (canon lift (core func $early "back")))
  (func $last (param "list" (list string)) (result string) (canon lift (core func $early "last") (memory $memory) (realloc $realloc)))

  (component $child
    (import "back" (func $back (param "then" u32) (result u32)))
    ;; Adds one to what the parent gives.
    (component $grandchild
      (import "back" (func $back (param "then" u32) (result u32)))
      (core func $back (canon lower (func $back)))
      (core module $m
        (import "" "back" (func $back (param i32) (result i32)))
        (func (export "f") (param i32) (result i32) (i32.add (call $back (local.get 0)) (i32.const 1))))
      (core instance $m (instantiate $m (with "" (instance (export "back" (func $back))))))
      (func (export "f") (param "then" u32) (result u32) (canon lift (core func $m "f"))))
    (instance $grandchild (instantiate $grandchild (with "back" (func $back))))
    (export "f" (func $grandchild "f"))

    (type $thing (resource (rep i32)))
    (export $exported "thing" (type $thing))
    (core func $new (canon resource.new $thing))
    (func (export "make") (param "rep" u32) (result (own $exported)) (canon lift (core func $new))))
  (instance $a (instantiate $child (with "back" (func $back))))
  (instance $b (instantiate $child (with "back" (func $back))))
  (alias export $a "thing" (type $thing))

  (core func $a (canon lower (func $a "f")))
  (core func $b (canon lower (func $b "f")))
  (core func $make (canon lower (func $a "make")))
  (core func $drop (canon resource.drop $thing))
  (core func $last (canon lower (func $last) (memory $memory) (realloc $realloc)))
  (core module $late
    (import "" "table" (table 3 funcref))
    (import "" "a" (func $a (param i32) (result i32)))
    (import "" "b" (func $b (param i32) (result i32)))
    (import "" "make" (func $make (param i32) (result i32)))
    (import "" "drop" (func $drop (param i32)))
    (import "" "last" (func $last (param i32 i32 i32)))
    (elem (i32.const 0) $a $b $discard)
    (global $thing (mut i32) (i32.const 0))
    (func $start (global.set $thing (call $make (i32.const 0))))
    (start $start)
    (func $discard (param i32) (result i32) (call $drop (global.get $thing)) (i32.const 0))
    (func (export "down") (param i32) (result i32) (call $a (local.get 0)))
    (func (export "self") (result i32) (call $last (i32.const 16) (i32.const 2) (i32.const 8)) (i32.const 8)))
  (core instance $late (instantiate $late (with "" (instance
    (export "table" (table $early "table")) (export "a" (func $a)) (export "b" (func $b))
    (export "make" (func $make)) (export "drop" (func $drop)) (export "last" (func $last))))))

  (func (export "down") (param "then" u32) (result u32) (canon lift (core func $late "down")))
  (export "up" (func $a "f"))
  (export "back" (func $back))
  (func (export "self") (result string) (canon lift (core func $late "self") (memory $memory))))
