//! Frost is called for every enemy in every tick, which is a job for Rust.

wit_bindgen::generate!({
    path: ["../../../../wit/mods", "../../wit", "frost.wit"],
    world: "example:frost/frost",
    generate_all,
});

use example::towers::field;
use example::towers::screen::{self, Mark, Shape};
use pfx::mods::settings;
use std::cell::{Cell, RefCell};

const ICE: u32 = 0x7fdcff;
const CHILL_TICKS: u8 = 150;

thread_local! {
    /// The ticks for which each enemy will stay cold, by id.
    static CHILLS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    /// The part of its speed that a cold enemy keeps.
    static PACE: Cell<f32> = const { Cell::new(1.0) };
}

struct Frost;

impl Guest for Frost {
    fn setup() {
        PACE.set(1.0 - settings::integer("slowdown") as f32 / 100.0);
    }

    fn on_setting(_: String) {
        Self::setup();
    }

    fn fire(shot: Shot) {
        for (shape, size) in [(Shape::Ring, shot.range), (Shape::Spark, 44.0)] {
            let (a, b, color, ticks) = (shot.origin, shot.origin, ICE, 50);
            screen::draw(Mark {
                shape,
                a,
                b,
                size,
                color,
                ticks,
            });
        }
        field::hurt(shot.target, shot.damage);
        CHILLS.with_borrow_mut(|chills| {
            for enemy in field::nearby(shot.origin, shot.range, u32::MAX) {
                chills.resize(chills.len().max(enemy as usize + 1), 0);
                chills[enemy as usize] = CHILL_TICKS;
            }
        });
    }

    fn on_move(mut stride: Stride) -> Option<Stride> {
        CHILLS.with_borrow_mut(|chills| {
            if let Some(ticks @ 1..) = chills.get_mut(stride.enemy as usize) {
                *ticks -= 1;
                stride.length *= PACE.get();
                stride.tint = ICE;
            }
        });
        Some(stride)
    }

    fn on_wave(_: u32) {
        CHILLS.take();
    }

    fn save() -> Vec<u8> {
        CHILLS.with_borrow(Vec::clone)
    }

    fn restore(state: Vec<u8>) {
        CHILLS.set(state);
    }
}

impl exports::example::frost::cold::Guest for Frost {
    fn is_chilled(enemy: u32) -> bool {
        CHILLS.with_borrow(|chills| matches!(chills.get(enemy as usize), Some(1..)))
    }
}

export!(Frost);
