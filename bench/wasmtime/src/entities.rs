//! The game of entities.go.

use wasmtime::Result;

use crate::jobs::{Job, metered};
use crate::sandbox::Player;

wasmtime::component::bindgen!({ path: "../guests/entities/wit", world: "entities" });

use pfx::bench_entities::field::{self, Action, Command, Soldier, Team};

const REACH: f32 = 40.0;

#[derive(Default)]
pub struct Field {
    positions: Vec<f32>,
    healths: Vec<f32>,
    targets: Vec<u32>,
    soldiers: Vec<Soldier>,
    speeds: Vec<f32>,
}

impl Field {
    fn new(n: u32) -> Field {
        let soldier = |id: u32| Soldier {
            x: (id % 61) as f32,
            y: (id % 17) as f32,
            armour: (id % 100) as u16,
            team: if id % 3 == 0 { Team::Red } else { Team::Blue },
        };
        Field {
            positions: (0..n).map(|id| (id % 1000) as f32).collect(),
            healths: (0..n).map(|id| (id * 37 % 101) as f32).collect(),
            targets: (0..n).map(|id| id * 7 % n).collect(),
            soldiers: (0..n).map(soldier).collect(),
            speeds: vec![0.0; n as usize],
        }
    }

    fn answer(&self) -> u64 {
        self.speeds.iter().step_by(47).map(|&speed| (2.0 * speed + 2000.0) as u64).sum()
    }
}

impl field::Host for Field {
    fn position(&mut self, id: u32) -> f32 {
        self.positions[id as usize]
    }

    fn health(&mut self, id: u32) -> f32 {
        self.healths[id as usize]
    }

    fn push(&mut self, id: u32, speed: f32) {
        self.speeds[id as usize] = speed;
    }

    fn target(&mut self, id: u32) -> u32 {
        self.targets[id as usize]
    }

    fn inspect(&mut self, id: u32) -> Soldier {
        self.soldiers[id as usize]
    }

    fn order(&mut self, id: u32, command: Command) {
        self.speeds[id as usize] = if command.action == Action::Attack { command.x } else { command.y };
    }
}

/// Returns the job of calling `update`, or else `think`, for each of n entities.
pub fn frames(mut store: wasmtime::Store<Player>, linked: EntitiesPre<Player>, think: bool, n: u32) -> Result<Job> {
    store.data_mut().field = Field::new(n);
    let m = linked.instantiate(&mut store)?;
    Ok(Box::new(move |frames| {
        let mut armoured = 0;
        for _ in 0..frames {
            armoured = 0;
            for id in 0..n {
                if think {
                    armoured += u64::from(metered(&mut store, |s| m.call_think(s, id, REACH))?);
                } else {
                    metered(&mut store, |s| m.call_update(s, id))?;
                }
            }
        }
        Ok(store.data().field.answer() + armoured)
    }))
}
