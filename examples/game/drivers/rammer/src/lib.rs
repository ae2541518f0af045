//! Charges at the nearest rival, and has no use for coins.

wit_bindgen::generate!({ path: "../../wit", generate_all });

use example::bumpers::game;
use pfx::mods::log;

const TAUNTS: [&str; 4] = ["out of my way,", "beep beep,", "take that,", "stay down,"];

struct Rammer;

impl Guest for Rammer {
    fn bump(me: Car) -> Vec2 {
        let range = |car: &Car| distance(me.position, car.position);
        let rivals = game::rivals();
        let Some(prey) = rivals.iter().min_by(|a, b| range(a).total_cmp(&range(b))) else {
            return Vec2 { x: 0.0, y: 0.0 };
        };
        // Aim at where it will be by the time we get there.
        let ticks = range(prey) / 2.0;
        Vec2 {
            x: prey.position.x + prey.velocity.x * ticks - me.position.x,
            y: prey.position.y + prey.velocity.y * ticks - me.position.y,
        }
    }

    fn collided(hit: Collision) {
        if hit.won {
            let taunt = TAUNTS[(game::random() * TAUNTS.len() as f64) as usize];
            log::line(&format!("{taunt} {}!", hit.rival));
        }
    }
}

fn distance(a: Vec2, b: Vec2) -> f64 {
    let (x, y) = (a.x - b.x, a.y - b.y);
    (x * x + y * y).sqrt()
}

export!(Rammer);
