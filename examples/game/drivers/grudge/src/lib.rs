//! Drives laps in peace until it is hit, then hunts the culprit until they are
//! even. It shows a mod that keeps state between calls, and across a reload.

wit_bindgen::generate!({
    path: "../../wit",
    inline: "
        package local:grudge;
        world grudge {
            include example:bumpers/driver@0.1.0;
            export save: func() -> list<u8>;
            export restore: func(state: list<u8>);
        }
    ",
    world: "local:grudge/grudge",
    generate_all,
});

use example::bumpers::game;
use pfx::mods::log;
use std::cell::RefCell;

thread_local! {
    /// The id of the car that is owed a bump.
    static ENEMY: RefCell<Option<String>> = const { RefCell::new(None) };
}

struct Grudge;

impl Guest for Grudge {
    fn bump(me: Car) -> Vec2 {
        let enemy = ENEMY.with_borrow(|id| {
            let id = id.as_ref()?;
            game::rivals().into_iter().find(|car| car.id == *id)
        });
        let goal = enemy.map_or_else(|| along_the_lap(me.position), |car| car.position);
        Vec2 {
            x: goal.x - me.position.x - me.velocity.x * 4.0,
            y: goal.y - me.position.y - me.velocity.y * 4.0,
        }
    }

    fn collided(hit: Collision) {
        ENEMY.with_borrow_mut(|enemy| {
            let known = enemy.as_ref() == Some(&hit.rival);
            if hit.won && known {
                log::line(&format!("now we're even, {}", hit.rival));
                *enemy = None;
            } else if !hit.won && !known {
                log::line(&format!("you'll pay, {}", hit.rival));
                *enemy = Some(hit.rival);
            }
        });
    }

    fn save() -> Vec<u8> {
        ENEMY.with_borrow(|id| id.clone().unwrap_or_default().into_bytes())
    }

    fn restore(state: Vec<u8>) {
        let enemy = String::from_utf8(state).ok().filter(|id| !id.is_empty());
        if let Some(id) = &enemy {
            log::line(&format!("I still remember, {id}"));
        }
        ENEMY.set(enemy);
    }
}

/// A place an eighth of a turn ahead, on an oval round the arena's middle.
fn along_the_lap(from: Vec2) -> Vec2 {
    let size = game::size();
    let (x, y) = (from.x / size.x - 0.5, from.y / size.y - 0.5);
    let (x, y) = (x - y, x + y);
    let scale = 0.4 / (x * x + y * y).sqrt().max(0.01);
    Vec2 {
        x: (0.5 + x * scale) * size.x,
        y: (0.5 + y * scale) * size.y,
    }
}

export!(Grudge);
