;; A compute module with no SDK. Its report is its whole input, and the block "sword".
(module
  (import "nexus" "kb_read" (func $kb_read (param i32 i32 i32 i32) (result i64)))
  (memory (export "memory") 1)
  (global $top (mut i32) (i32.const 0))

  (data $id (i32.const 0) "sword")
  (data $head (i32.const 16)
    "{\"state_delta\":[],\"new_key_blocks\":[],\"timeline_events\":[{\"event_type\":\"state_update\","
    "\"status\":\"canon\",\"created_at\":\"\"}],\"battle_report\":{\"kind\":\"echo\",\"input\":")
  (data $middle (i32.const 512) ",\"sword\":")
  (data $tail (i32.const 528) "}}")

  (func (export "setup") (global.set $top (i32.const 1024)))

  (func (export "alloc") (param $len i32) (result i32)
    (drop (memory.grow (i32.add (i32.shr_u (local.get $len) (i32.const 16)) (i32.const 1))))
    (global.get $top)
    (global.set $top (i32.add (global.get $top) (local.get $len))))

  ;; Copies up to a zero byte, and returns the end.
  (func $put (param $to i32) (param $from i32) (result i32)
    (loop
      (i32.store8 (local.get $to) (i32.load8_u (local.get $from)))
      (local.set $to (i32.add (local.get $to) (i32.const 1)))
      (br_if 0 (i32.load8_u (local.tee $from (i32.add (local.get $from) (i32.const 1))))))
    (local.get $to))

  (func (export "settle") (param $in i32) (param $len i32) (param $out i32) (param $cap i32) (result i64)
    (local $at i32) (local $read i64)
    (if (i32.lt_u (local.get $cap) (i32.add (local.get $len) (i32.const 1024))) (then (return (i64.const -2))))
    (local.set $at (call $put (local.get $out) (i32.const 16)))
    (memory.copy (local.get $at) (local.get $in) (local.get $len))
    (local.set $at (call $put (i32.add (local.get $at) (local.get $len)) (i32.const 512)))
    (local.set $read (call $kb_read (i32.const 0) (i32.const 5) (local.get $at) (i32.const 512)))
    (if (i64.lt_s (local.get $read) (i64.const 0)) (then (return (i64.const -1))))
    (local.set $at (call $put (i32.add (local.get $at) (i32.wrap_i64 (local.get $read))) (i32.const 528)))
    (i64.extend_i32_u (i32.sub (local.get $at) (local.get $out)))))
