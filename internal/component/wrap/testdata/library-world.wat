;; A world that only imports, and keeps its strings in UTF-16.
(component
  (@custom "wit-component-encoding" "\04\01")
  (type (export "library") (component
    (export "test:race/library" (component
      (import "say" (func (param "text" string)))
      (import "talk" (func))
      (import "test:race/track" (instance
        (export "car" (type $car (sub resource)))
        (export "spawn" (func (result (own $car)))))))))))
