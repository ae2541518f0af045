//! Collects coins, and swerves round everyone on the way. It keeps its best
//! score in its `data/` folder.

wit_bindgen::generate!({ path: "../../wit", generate_all });

use example::bumpers::game;
use pfx::mods::{files, log};
use std::cell::Cell;

/// A rival this far away repels as strongly as the coin attracts.
const ELBOW_ROOM: f64 = 7.0;

thread_local! {
    /// The best score in any match so far.
    static BEST: Cell<u32> = Cell::new(load_best());
}

struct Magpie;

impl Guest for Magpie {
    fn bump(me: Car) -> Vec2 {
        if me.score > BEST.get() {
            save_best(me.score);
        }
        // Steering from where the car is about to be keeps it from overshooting.
        let soon = Vec2 {
            x: me.position.x + me.velocity.x * 6.0,
            y: me.position.y + me.velocity.y * 6.0,
        };
        let (mut push, _) = bearing(soon, game::coin());
        for rival in game::rivals() {
            let (away, distance) = bearing(rival.position, soon);
            let fear = (ELBOW_ROOM / distance).powi(3);
            push.x += away.x * fear;
            push.y += away.y * fear;
        }
        Vec2 {
            x: push.x * 2.0,
            y: push.y * 2.0,
        }
    }

    fn collided(hit: Collision) {
        let words = if hit.won {
            "so sorry"
        } else {
            "mind the paint"
        };
        log::line(&format!("{words}, {}", hit.rival));
    }
}

/// A file that is missing or damaged counts as no score.
fn load_best() -> u32 {
    let file = files::read("best.txt").unwrap_or_default();
    let best = String::from_utf8_lossy(&file).trim().parse().unwrap_or(0);
    log::line(&format!("my best is {best}"));
    best
}

fn save_best(score: u32) {
    BEST.set(score);
    if files::write("best.txt", score.to_string().as_bytes()).is_err() {
        log::line("nowhere to keep my best");
    }
}

/// The direction from one place to another, and the distance between them.
fn bearing(from: Vec2, to: Vec2) -> (Vec2, f64) {
    let (x, y) = (to.x - from.x, to.y - from.y);
    let distance = (x * x + y * y).sqrt().max(0.01);
    let (x, y) = (x / distance, y / distance);
    (Vec2 { x, y }, distance)
}

export!(Magpie);
