//! A gameplay module as `cargo build` leaves it: a core module that carries its
//! component type, and imports a little of WASI.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

wit_bindgen::generate!({
    path: ["../../../../wit/mods", "../../../../internal/testing/play/wit"],
    inline: "
        package local:brain;
        world brain {
            include pfx-test:play/play@0.1.0;
            export save: func() -> list<u8>;
            export restore: func(state: list<u8>);
        }
    ",
    world: "local:brain/brain",
    generate_all,
});

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn fd_write(fd: u32, pieces: *const [usize; 2], count: usize, written: *mut usize) -> u32;
}

static COUNT: AtomicU32 = AtomicU32::new(0);

struct Brain;

impl Guest for Brain {
    fn bump(by: u32) -> u32 {
        COUNT.fetch_add(by, Relaxed).wrapping_add(by)
    }

    fn roll() -> u64 {
        let n = pfx_test::play::game::seed();
        let line = format!("rolled {n}\n");
        unsafe { fd_write(1, &[line.as_ptr() as usize, line.len()], 1, &mut 0) };
        n
    }

    fn mix(a: f64, _: f64, _: u32) -> f64 {
        a
    }

    fn save() -> Vec<u8> {
        COUNT.load(Relaxed).to_le_bytes().to_vec()
    }

    fn restore(state: Vec<u8>) {
        COUNT.store(u32::from_le_bytes(state.try_into().unwrap()), Relaxed);
    }
}

export!(Brain);
