//! A framework: it drives no car, but steers for any driver that asks.

wit_bindgen::generate!({ path: ["../../wit", "api"], world: "example:pilot/pilot", generate_all });

use example::bumpers::game;
use exports::example::pilot::steering::{Car, Guest, Vec2};

/// How near a rival must be to be in the way.
const BERTH: f64 = 9.0;

struct Pilot;

impl Guest for Pilot {
    fn towards(me: Car, goal: Vec2) -> Vec2 {
        // Aim from where the car will be in a few ticks, so that it brakes in time.
        let mut push = Vec2 {
            x: goal.x - me.position.x - 4.0 * me.velocity.x,
            y: goal.y - me.position.y - 4.0 * me.velocity.y,
        };
        for rival in game::rivals().iter().filter(|car| car.id != me.id) {
            let x = me.position.x - rival.position.x;
            let y = me.position.y - rival.position.y;
            let nearness = (BERTH - (x * x + y * y).sqrt()).max(0.0);
            push.x += x * nearness;
            push.y += y * nearness;
        }
        push
    }
}

export!(Pilot);
