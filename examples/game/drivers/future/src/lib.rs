//! Made for a later version of the API, in which cars have horns. The game
//! refuses it, and says why.

wit_bindgen::generate!({
    inline: "
        package example:bumpers@0.2.0;

        interface game {
          honk: func();
        }

        world driver {
          import game;
          export bump: func();
        }
    ",
});

struct Future;

impl Guest for Future {
    fn bump() {
        example::bumpers::game::honk();
    }
}

export!(Future);
