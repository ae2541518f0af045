//! Never returns. The game stops it when its fuel runs out, and plays on.

wit_bindgen::generate!({ path: "../../wit", generate_all });

use pfx::mods::log;

struct Greedy;

impl Guest for Greedy {
    fn bump(_me: Car) -> Vec2 {
        log::line("seeking the perfect move");
        loop {
            std::hint::spin_loop();
        }
    }

    fn collided(_hit: Collision) {}
}

export!(Greedy);
