use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

wit_bindgen::generate!({
    path: ["../../../../wit/mods", "../wit"],
    world: "pfx-test:play/play",
    generate_all,
});

static COUNT: AtomicU32 = AtomicU32::new(0);

struct Counter;

impl Guest for Counter {
    fn bump(by: u32) -> u32 {
        COUNT.fetch_add(by, Relaxed).wrapping_add(by)
    }

    fn roll() -> u64 {
        let n: u64 = pfx_test::play::game::seed();
        pfx::mods::log::line(&format!("rolled {n}"));
        n
    }

    fn mix(mut a: f64, b: f64, steps: u32) -> f64 {
        for _ in 0..steps {
            a = (a + b) / 2.0;
        }
        a
    }
}

export!(Counter);
