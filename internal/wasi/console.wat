;; The console keeps what a guest prints. It has a memory of its own, so that it
;; needs nothing from the guest's allocator and outlives a guest in disarray.
;;
;;   0x0000  how many bytes have gone to standard error
;;   0x0004  the length of each stream's pending text, at 4 times its descriptor
;;   0x0010  1 once the guest has exited, and then its status
;;   0x2000  each stream's pending text, at 0x2000 times its descriptor
;;   0x8000  the last 0x8000 bytes of standard error, in a ring
(module
  (@custom "pfx-console" "\01")
  (import "pfx:mods/log@0.1.0" "line" (func $line (param i32 i32)))
  (memory (export "memory") 1 1)

  ;; Set during realloc and post-return, when a call to the log would trap. Lines
  ;; then wait for the next one, and what does not fit is lost.
  (global $pinned (export "pinned") (mut i32) (i32.const 0))

  (func $put (export "put") (param $fd i32) (param $byte i32)
    (local $slot i32) (local $len i32)
    (if (i32.eq (local.get $fd) (i32.const 2)) (then
      (i32.store8 offset=0x8000 (i32.and (i32.load (i32.const 0)) (i32.const 0x7fff)) (local.get $byte))
      (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))))

    ;; A long line is broken between two characters, if there is such a place.
    (local.set $slot (i32.shl (local.get $fd) (i32.const 2)))
    (if (i32.ge_u (i32.load (local.get $slot))
                  (select (i32.const 4096) (i32.const 4093) (call $continues (local.get $byte))))
      (then (call $flush (local.get $fd))))

    (if (i32.lt_u (local.tee $len (i32.load (local.get $slot))) (i32.const 4096)) (then
      (i32.store8 (i32.add (i32.shl (local.get $fd) (i32.const 13)) (local.get $len)) (local.get $byte))
      (i32.store (local.get $slot) (i32.add (local.get $len) (i32.const 1)))))
    (if (i32.eq (local.get $byte) (i32.const 0x0a)) (then (call $flush (local.get $fd)))))

  (func $exit (export "exit") (param $status i32)
    (call $flush (i32.const 1))
    (call $flush (i32.const 2))
    (i32.store (i32.const 0x10) (i32.const 1))
    (i32.store (i32.const 0x14) (local.get $status))
    unreachable)

  ;; Logs a stream's pending lines. A string that is not UTF-8 would trap, so each
  ;; stray byte becomes a question mark.
  (func $flush (param $fd i32)
    (local $slot i32) (local $start i32) (local $at i32) (local $end i32) (local $width i32)
    (br_if 0 (global.get $pinned))
    (local.set $slot (i32.shl (local.get $fd) (i32.const 2)))
    (local.set $at (local.tee $start (i32.shl (local.get $fd) (i32.const 13))))
    (local.set $end (i32.add (local.get $start) (i32.load (local.get $slot))))
    (i32.store (local.get $slot) (i32.const 0))
    (i32.store (local.get $end) (i32.const 0)) ;; ends a character that is cut short
    (loop $next (if (i32.lt_u (local.get $at) (local.get $end)) (then
      (if (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x0a)) (then
        (call $line (local.get $start) (i32.sub (local.get $at) (local.get $start)))
        (local.set $start (i32.add (local.get $at) (i32.const 1)))))
      (if (i32.eqz (local.tee $width (call $width (local.get $at)))) (then
        (i32.store8 (local.get $at) (i32.const 0x3f))
        (local.set $width (i32.const 1))))
      (local.set $at (i32.add (local.get $at) (local.get $width)))
      (br $next))))
    (if (i32.lt_u (local.get $start) (local.get $end)) (then
      (call $line (local.get $start) (i32.sub (local.get $end) (local.get $start))))))

  ;; Returns the bytes in the character at an address, or 0 if it is not UTF-8.
  (func $width (param $at i32) (result i32)
    (local $two i32) ;; the first two bytes, which settle the range of the character
    (if (i32.ge_s (i32.load8_s (local.get $at)) (i32.const 0)) (then (return (i32.const 1))))
    (local.set $two (i32.or (i32.shl (i32.load8_u (local.get $at)) (i32.const 8)) (i32.load8_u offset=1 (local.get $at))))
    (block $invalid
      (br_if $invalid (i32.eqz (call $continues (local.get $two))))
      (if (call $within (local.get $two) (i32.const 0xc280) (i32.const 0xdfbf)) (then (return (i32.const 2))))
      (br_if $invalid (i32.eqz (call $continues (i32.load8_u offset=2 (local.get $at)))))
      (br_if $invalid (call $within (local.get $two) (i32.const 0xeda0) (i32.const 0xedbf))) ;; a surrogate
      (if (call $within (local.get $two) (i32.const 0xe0a0) (i32.const 0xefbf)) (then (return (i32.const 3))))
      (br_if $invalid (i32.eqz (call $continues (i32.load8_u offset=3 (local.get $at)))))
      (if (call $within (local.get $two) (i32.const 0xf090) (i32.const 0xf48f)) (then (return (i32.const 4)))))
    (i32.const 0))

  (func $continues (param $byte i32) (result i32)
    (i32.eq (i32.and (local.get $byte) (i32.const 0xc0)) (i32.const 0x80)))

  (func $within (param $n i32) (param $low i32) (param $high i32) (result i32)
    (i32.and (i32.ge_u (local.get $n) (local.get $low)) (i32.le_u (local.get $n) (local.get $high)))))
