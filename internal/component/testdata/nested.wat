;; Everything that linking has to see through. The test holds the plan.
(component $root
  (import "host" (instance $host
    (export "inner" (instance
      (export "token" (type $token (sub resource)))
      (export "mint" (func (result (own $token))))))))
  (alias export $host "inner" (instance $inner))

  (core module $library
    (memory (export "memory") 1)
    (func (export "run") (param i32))
    (func (export "make") (result i32) i32.const 0))

  ;; Exports its imports again, so that nothing may resolve to it.
  (core module $relay
    (import "from" "make" (func $make (result i32)))
    (import "from" "memory" (memory $memory 1))
    (export "make" (func $make))
    (export "memory" (memory $memory)))

  ;; Its export is a closure: a component that captures the module passed here.
  (component $factory
    (import "code" (core module $code
      (export "memory" (memory 1))
      (export "run" (func (param i32)))
      (export "make" (func (result i32)))))
    (component $part
      (core instance $code (instantiate $code))
      (core instance $relay (instantiate $relay (with "from" (instance $code))))
      (type $item (resource (rep i32) (dtor (core func $code "run"))))
      (export $named "item" (type $item) (type (sub resource)))
      (func (export "make") (result (own $named))
        (canon lift (core func $relay "make") string-encoding=latin1+utf16 (memory (core memory $relay "memory")))))
    (export "part" (component $part)))
  (instance $factory (instantiate $factory (with "code" (core module $library))))
  (instance $a (instantiate (component $factory "part")))
  (instance $b (instantiate (component $factory "part")))

  (component $user
    (import "item" (type $item (sub resource)))
    (import "make" (func $make (result (own $item))))
    (core func $make (canon lower (func $make)))
    (core func $drop (canon resource.drop $item))
    (core module $main
      (import "" "drop" (func (param i32)))
      (import "" "make" (func (result i32))))
    (core instance (instantiate $main
      (with "" (instance (export "make" (func $make)) (export "drop" (func $drop)))))))
  (instance (instantiate $user (with "item" (type $b "item")) (with "make" (func $b "make"))))
  (instance (instantiate $user (with "item" (type $inner "token")) (with "make" (func $inner "mint"))))

  (instance $both (export "a" (instance $a)) (export "b" (instance $b)))
  (export "parts" (instance $both))
  (export "ignored" (core module $library))
)
