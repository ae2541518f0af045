use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

wit_bindgen::generate!({
    path: ["../../../wit/mods", "wit"],
    world: "pfx:bench-events/listener",
    generate_all,
});

static FIRED: AtomicU32 = AtomicU32::new(0);

struct Listener;

impl Guest for Listener {
    fn set_timers(count: u32, ticks: u32) {
        for n in 0..count {
            pfx::mods::timers::every(ticks, "tick", u64::from(ticks) << 32 | u64::from(n));
        }
    }

    fn fired() -> u32 {
        FIRED.load(Relaxed)
    }

    fn on_timer(_name: String, _tag: u64) {
        FIRED.fetch_add(1, Relaxed);
    }

    fn on_killed(_enemy: u32) {}

    fn on_damage(hit: Hit) -> Option<Hit> {
        Some(Hit { amount: hit.amount * 2.0, ..hit })
    }
}

export!(Listener);
