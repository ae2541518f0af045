;; Everything that is off is refused by name.
;; Each nested component is a case by itself, valid unless it has an "error".
(component
  (component (@custom "case" "async function")
    (@custom "error" "feature `component model async`")
    (type (func async)))

  (component (@custom "case" "stream")
    (@custom "error" "feature `component model async`")
    (type (stream u8)))

  (component (@custom "case" "future")
    (@custom "error" "feature `component model async`")
    (type (future)))

  (component (@custom "case" "async option")
    (@custom "error" "feature `component model async`")
    (import "f" (func))
    (core func (canon lower (func 0) async)))

  (component (@custom "case" "async built-in")
    (@custom "error" "feature `component model async`")
    (core func (canon waitable-set.new)))

  (component (@custom "case" "thread built-in")
    (@custom "error" "feature `component model threading`")
    (core func (canon thread.index)))

  (component (@custom "case" "error-context type")
    (@custom "error" "feature `component model error-context`")
    (type (list error-context)))

  (component (@custom "case" "error-context built-in")
    (@custom "error" "feature `component model error-context`")
    (core func (canon error-context.drop)))

  (component (@custom "case" "map")
    (@custom "error" "feature `component model map`")
    (type (map u8 u8)))

  (component (@custom "case" "fixed-length list")
    (@custom "error" "feature `fixed-length lists`")
    (type (list u8 4)))

  (component (@custom "case" "implements")
    (@custom "error" "feature `component model implements`")
    (import "a" (implements "a:b/c") (instance)))

  (component (@custom "case" "external-id")
    (@custom "error" "feature `component model external-id`")
    (import "a" (external-id "b") (func)))

  (component (@custom "case" "value")
    (@custom "error" "feature `component values`")
    (import "v" (value u8)))

  (component (@custom "case" "start")
    (@custom "error" "feature `component start functions`")
    (import "f" (func))
    (start 0))

  (component (@custom "case" "64-bit representation")
    (@custom "error" "feature `component model 64-bit`")
    (type (resource (rep i64))))

  (component (@custom "case" "64-bit memory")
    (@custom "error" "feature `memory64`")
    (core type (module (export "m" (memory i64 1)))))

  (component (@custom "case" "GC option")
    (@custom "error" "feature `GC`")
    (import "f" (func))
    (core func (canon lower (func 0) gc)))

  (component (@custom "case" "GC type")
    (@custom "error" "feature `GC`")
    (core type (struct)))

  (component (@custom "case" "open core type")
    (@custom "error" "feature `GC`")
    (core type (sub (func))))

  (component (@custom "case" "tag in a module type")
    (@custom "error" "feature `exceptions`")
    (core type (module (export "t" (tag)))))

  (component (@custom "case" "tag alias")
    (@custom "error" "feature `exceptions`")
    (core instance $i)
    (alias core export $i "t" (core tag)))

  (component (@custom "case" "nested namespace")
    (@custom "error" "feature `nested namespaces and packages`")
    (import "a:b:c/d" (func)))

  (component (@custom "case" "canonical version")
    (@custom "error" "feature `canonical interface names`")
    (import "a:b/c@0.2" (func)))
)
