;; A world that shares a resource with library-world.wat.
(component
  (@custom "wit-component-encoding" "\04\00")
  (type (export "mod") (component
    (export "test:race/mod" (component
      (import "test:race/track" (instance $track (export "car" (type (sub resource)))))
      (alias export $track "car" (type $theirs))
      (import "car" (type $car (eq $theirs)))
      (import "park" (func (param "it" (own $car))))
      (export "drive" (func (param "it" (own $car)) (result string))))))))
