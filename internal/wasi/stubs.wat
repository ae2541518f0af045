;; WASI preview 1 for a guest that has no system: a clock that counts its own
;; readings, a fixed sequence of random bytes, the console, and no files.
;;
;; The error numbers are 8 for a bad descriptor, 28 for a bad argument and 52 for
;; something that is not implemented.
(module
  (import "[main]" "memory" (memory 0))
  (import "[console]" "put" (func $put (param i32 i32)))
  (import "[console]" "exit" (func $exit (param i32)))

  ;; The first global and the segment are replaced for each mod.
  (global $environment_size i32 (i32.const 0))
  (data $environment "")

  (global $now (mut i64) (i64.const 946_684_800_000_000_000)) ;; the start of 2000
  (global $seed (mut i64) (i64.const 0))

  (func $args_sizes_get (export "args_sizes_get") (param $count i32) (param $size i32) (result i32)
    (i32.store (local.get $count) (i32.const 1))
    (i32.store (local.get $size) (i32.const 4))
    (i32.const 0))

  (func $args_get (export "args_get") (param $list i32) (param $text i32) (result i32)
    (i32.store (local.get $list) (local.get $text))
    (i32.store (local.get $text) (i32.const 0x646f6d)) ;; "mod"
    (i32.const 0))

  (func $environ_sizes_get (export "environ_sizes_get") (param $count i32) (param $size i32) (result i32)
    (i32.store (local.get $count) (i32.const 1))
    (i32.store (local.get $size) (global.get $environment_size))
    (i32.const 0))

  (func $environ_get (export "environ_get") (param $list i32) (param $text i32) (result i32)
    (i32.store (local.get $list) (local.get $text))
    (memory.init $environment (local.get $text) (i32.const 0) (global.get $environment_size))
    (i32.const 0))

  (func $clock_res_get (export "clock_res_get") (param $clock i32) (param $out i32) (result i32)
    (i64.store (local.get $out) (i64.const 1000))
    (i32.const 0))

  ;; Each reading is a microsecond later, so that a loop which waits does end.
  (func $clock_time_get (export "clock_time_get") (param $clock i32) (param i64) (param $out i32) (result i32)
    (global.set $now (i64.add (global.get $now) (i64.const 1000)))
    (i64.store (local.get $out) (global.get $now))
    (i32.const 0))

  ;; Gives one event: the first subscription to a descriptor, which is always
  ;; ready, or else the earliest to a clock, to which the time jumps.
  (func $poll_oneoff (export "poll_oneoff") (param $at i32) (param $event i32) (param $left i32) (param $count i32) (result i32)
    (local $chosen i32) (local $soonest i64) (local $wait i64)
    (if (i32.eqz (local.get $left)) (then (return (i32.const 28))))
    (local.set $soonest (i64.const -1))
    (loop $next
      (local.set $wait (call $wait (local.get $at)))
      (if (i64.le_u (local.get $wait) (local.get $soonest)) (then
        (local.set $soonest (local.get $wait))
        (local.set $chosen (local.get $at))))
      (local.set $at (i32.add (local.get $at) (i32.const 48)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br_if $next (i32.and (i32.ne (local.get $left) (i32.const 0)) (i64.ne (local.get $soonest) (i64.const 0)))))
    (global.set $now (i64.add (global.get $now) (local.get $soonest)))
    (i64.store (local.get $event) (i64.load (local.get $chosen)))
    (i64.store offset=8 (local.get $event) (i64.shl (i64.load8_u offset=8 (local.get $chosen)) (i64.const 16)))
    (memory.fill (i32.add (local.get $event) (i32.const 16)) (i32.const 0) (i32.const 16))
    (i32.store (local.get $count) (i32.const 1))
    (i32.const 0))

  ;; Returns the nanoseconds until a subscription is due.
  (func $wait (param $at i32) (result i64)
    (local $time i64)
    (if (i32.load8_u offset=8 (local.get $at)) (then (return (i64.const 0))))
    (local.set $time (i64.load offset=24 (local.get $at)))
    (if (i32.eqz (i32.and (i32.load8_u offset=40 (local.get $at)) (i32.const 1))) (then (return (local.get $time))))
    (select (i64.sub (local.get $time) (global.get $now)) (i64.const 0) (i64.gt_u (local.get $time) (global.get $now))))

  ;; Each byte is the top of a linear congruential generator's next state.
  (func $random_get (export "random_get") (param $at i32) (param $left i32) (result i32)
    (loop $next (if (local.get $left) (then
      (global.set $seed (i64.add (i64.mul (global.get $seed) (i64.const 6364136223846793005)) (i64.const 1442695040888963407)))
      (i64.store8 (local.get $at) (i64.shr_u (global.get $seed) (i64.const 56)))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $next))))
    (i32.const 0))

  (func $fd_write (export "fd_write") (param $fd i32) (param $vector i32) (param $left i32) (param $out i32) (result i32)
    (local $at i32) (local $end i32) (local $total i32)
    (if (i32.gt_u (i32.sub (local.get $fd) (i32.const 1)) (i32.const 1)) (then (return (i32.const 8))))
    (loop $vectors (if (local.get $left) (then
      (local.set $at (i32.load (local.get $vector)))
      (local.set $end (i32.add (local.get $at) (i32.load offset=4 (local.get $vector))))
      (local.set $total (i32.add (local.get $total) (i32.load offset=4 (local.get $vector))))
      (loop $bytes (if (i32.ne (local.get $at) (local.get $end)) (then
        (call $put (local.get $fd) (i32.load8_u (local.get $at)))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $bytes))))
      (local.set $vector (i32.add (local.get $vector) (i32.const 8)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $vectors))))
    (i32.store (local.get $out) (local.get $total))
    (i32.const 0))

  ;; Standard input is empty.
  (func $fd_read (export "fd_read") (param $fd i32) (param i32 i32) (param $out i32) (result i32)
    (if (local.get $fd) (then (return (i32.const 8))))
    (i32.store (local.get $out) (i32.const 0))
    (i32.const 0))

  ;; The standard streams are terminals, which C flushes at the end of each line.
  (func $fd_fdstat_get (export "fd_fdstat_get") (param $fd i32) (param $out i32) (result i32)
    (if (i32.gt_u (local.get $fd) (i32.const 2)) (then (return (i32.const 8))))
    (i64.store (local.get $out) (i64.const 2)) ;; a character device
    (i64.store offset=8 (local.get $out) (i64.const 0x42)) ;; to read and write
    (i64.store offset=16 (local.get $out) (i64.const 0))
    (i32.const 0))

  (func $fd_filestat_get (export "fd_filestat_get") (param $fd i32) (param $out i32) (result i32)
    (if (i32.gt_u (local.get $fd) (i32.const 2)) (then (return (i32.const 8))))
    (memory.fill (local.get $out) (i32.const 0) (i32.const 64))
    (i64.store offset=8 (local.get $out) (i64.extend_i32_u (local.get $fd))) ;; the inode, so that they are three files
    (i64.store offset=16 (local.get $out) (i64.const 2)) ;; a character device
    (i64.store offset=24 (local.get $out) (i64.const 1)) ;; with one link
    (i32.const 0))

  (func $proc_exit (export "proc_exit") (param $status i32) (call $exit (local.get $status)))
  (func (export "proc_raise") (param i32) (result i32) (i32.const 52))
  (func (export "sched_yield") (result i32) (i32.const 0))

  ;; All the rest start with a descriptor, and are grouped by signature.
  (func (export "fd_close") (export "fd_datasync") (export "fd_sync")
    (param i32) (result i32) (i32.const 8))
  (func (export "fd_fdstat_set_flags") (export "fd_prestat_get") (export "fd_renumber")
    (export "fd_tell") (export "sock_shutdown")
    (param i32 i32) (result i32) (i32.const 8))
  (func (export "fd_prestat_dir_name") (export "path_create_directory") (export "path_remove_directory")
    (export "path_unlink_file") (export "sock_accept")
    (param i32 i32 i32) (result i32) (i32.const 8))
  (func (export "path_filestat_get") (export "path_symlink") (export "sock_send")
    (param i32 i32 i32 i32 i32) (result i32) (i32.const 8))
  (func (export "path_readlink") (export "path_rename") (export "sock_recv")
    (param i32 i32 i32 i32 i32 i32) (result i32) (i32.const 8))
  (func (export "path_link")
    (param i32 i32 i32 i32 i32 i32 i32) (result i32) (i32.const 8))
  (func (export "fd_filestat_set_size")
    (param i32 i64) (result i32) (i32.const 8))
  (func (export "fd_allocate") (export "fd_fdstat_set_rights")
    (param i32 i64 i64) (result i32) (i32.const 8))
  (func (export "fd_advise") (export "fd_filestat_set_times")
    (param i32 i64 i64 i32) (result i32) (i32.const 8))
  (func (export "fd_seek")
    (param i32 i64 i32 i32) (result i32) (i32.const 8))
  (func (export "fd_pread") (export "fd_pwrite") (export "fd_readdir")
    (param i32 i32 i32 i64 i32) (result i32) (i32.const 8))
  (func (export "path_filestat_set_times")
    (param i32 i32 i32 i32 i64 i64 i32) (result i32) (i32.const 8))
  (func (export "path_open")
    (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32) (i32.const 8)))
