//! Fetches each coin, and leaves the steering to the `pilot` framework.

wit_bindgen::generate!({
    path: ["../../wit", "../pilot/api"],
    inline: "
        package local:mod;
        world courier {
            include example:bumpers/driver@0.1.0;
            import example:pilot/steering@1.0.0;
        }",
    world: "local:mod/courier",
    generate_all,
});

use example::{bumpers::game, pilot::steering};

struct Courier;

impl Guest for Courier {
    fn bump(me: Car) -> Vec2 {
        steering::towards(&me, game::coin())
    }

    fn collided(_: Collision) {}
}

export!(Courier);
