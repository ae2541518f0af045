;; Valid components that a host cannot supply with what they import.
(component
  (component (@custom "case" "module")
    (@custom "error" "feature `core module imports`")
    (import "m" (core module)))

  (component (@custom "case" "module in an instance")
    (@custom "error" "feature `core module imports`")
    (import "i" (instance (export "m" (core module)))))

  (component (@custom "case" "component")
    (@custom "error" "feature `component imports`")
    (import "c" (component)))

  (component (@custom "case" "only the type of a component")
    (type $c (component))
    (import "c" (type (eq $c))))
)
