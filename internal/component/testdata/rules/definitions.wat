;; Canonical options, and what else one definition must satisfy.
;; Each nested component is a case by itself, valid unless it has an "error".
(component
  (component (@custom "case" "lift a string")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (func (param "s" string) (canon lift (core func $c "take") (memory (core memory $c "memory")) (realloc (core func $c "realloc")))))

  (component (@custom "case" "lift a string without realloc")
    (@custom "error" "needs the realloc option")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (func (param "s" string) (canon lift (core func $c "take") (memory (core memory $c "memory")))))

  (component (@custom "case" "lower a string without realloc")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (import "f" (func $f (param "s" string)))
    (core func (canon lower (func $f) (memory (core memory $c "memory")))))

  (component (@custom "case" "lower a wide result without memory")
    (@custom "error" "needs the memory option")
    (import "f" (func $f (result (option u8))))
    (core func (canon lower (func $f))))

  (component (@custom "case" "realloc without memory")
    (@custom "error" "the realloc option needs the memory option")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (import "f" (func))
    (core func (canon lower (func 0) (realloc (core func $c "realloc")))))

  (component (@custom "case" "realloc of the wrong type")
    (@custom "error" "the realloc option must have the core type")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (import "f" (func))
    (core func (canon lower (func 0) (memory (core memory $c "memory")) (realloc (core func $c "take")))))

  (component (@custom "case" "post-return on a lower")
    (@custom "error" "only for lifting")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (import "f" (func))
    (core func (canon lower (func 0) (post-return (core func $c "take")))))

  (component (@custom "case" "two encodings")
    (@custom "error" "given twice")
    (import "f" (func))
    (core func (canon lower (func 0) string-encoding=utf8 string-encoding=utf8)))

  (component (@custom "case" "lift of the wrong type")
    (@custom "error" "must have the core type (f32) -> (), but has (i32, i32) -> ()")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (func (param "x" f32) (canon lift (core func $c "take"))))

  (component (@custom "case" "destructor of the wrong type")
    (@custom "error" "a destructor must have")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (type (resource (rep i32) (dtor (core func $c "take")))))

  (component (@custom "case" "borrow in a result")
    (@custom "error" "cannot contain a borrow")
    (type $r (resource (rep i32)))
    (type (func (result (list (borrow $r))))))

  (component (@custom "case" "resource in a type")
    (@custom "error" "only in a component")
    (type (instance (type (resource (rep i32))))))

  (component (@custom "case" "empty record")
    (@custom "error" "at least one field")
    (type (record)))

  (component (@custom "case" "index past the end")
    (@custom "error" "type index 1 is out of bounds: there are 1")
    (type u8)
    (type (list 1)))

  (component (@custom "case" "alias of the wrong sort")
    (@custom "error" "is of sort core memory, not core function")
    (core module $m
      (memory (export "memory") 1)
      (func (export "take") (param i32 i32))
      (func (export "realloc") (param i32 i32 i32 i32) (result i32) unreachable))
    (core instance $c (instantiate $m))
    (alias core export $c "memory" (core func)))

  (component (@custom "case" "missing core argument")
    (@custom "error" "argument \"env\" is missing")
    (core module $m (import "env" "f" (func)))
    (core instance (instantiate $m)))

  (component (@custom "case" "core import twice")
    (@custom "error" "imports \"env\" \"f\" twice")
    (core module (import "env" "f" (func)) (import "env" "f" (func))))

  (component (@custom "case" "invalid core code")
    (@custom "error" "in a core module")
    (core module (func (result i32))))

  (component (@custom "case" "aliases in a module type")
    (core type (func))
    (core type (module (alias outer 1 0 (type)) (alias outer 0 0 (type)) (export "f" (func (type 1))))))

  (component (@custom "case" "module type in a module type")
    (@custom "error" "cannot alias another module type")
    (core type (module))
    (core type (module (alias outer 1 0 (type)))))
)
