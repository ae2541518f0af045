use pfx::bench_entities::field::{self, Action, Command, Team};

wit_bindgen::generate!({ path: "wit" });

fn speed(position: f32, health: f32) -> f32 {
    if health < 30.0 { -position } else { position + health }
}

struct Flock;

impl Guest for Flock {
    fn update(id: u32) {
        field::push(id, speed(field::position(id), field::health(id)));
    }

    fn update_all(entities: Vec<Entity>) -> Vec<Shove> {
        entities.iter().map(|e| Shove { id: e.id, speed: speed(e.position, e.health) }).collect()
    }

    fn think(id: u32, reach: f32) -> bool {
        let other = field::inspect(field::target(id));
        let near = other.x * other.x + other.y * other.y < reach * reach;
        let action = if near && other.team == Team::Blue { Action::Attack } else { Action::Hold };
        field::order(id, Command { action, x: other.x / 2.0, y: other.y / 2.0 });
        other.armour > 50
    }
}

export!(Flock);
