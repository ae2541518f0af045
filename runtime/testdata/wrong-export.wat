(component
  (core module $m (func (export "bump") (param i64) (result i32) (i32.const 0)))
  (core instance $i (instantiate $m))
  (func (export "bump") (param "by" u64) (result u32) (canon lift (core func $i "bump"))))
