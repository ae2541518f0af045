//! wasmtime, set up to give what pfx gives: fuel, canonical NaNs and capped memory.
//! The components that it gets already count their depth.

use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine, InstanceAllocationStrategy, OptLevel, Result, Store, StoreLimits, StoreLimitsBuilder};

use crate::entities::Field;
use crate::entities::pfx::bench_entities::field;

pub mod calls {
    wasmtime::component::bindgen!({ path: "../wit", world: "calls" });
}

pub mod compute {
    wasmtime::component::bindgen!({ path: "../wit", world: "compute" });
}

/// The budget of each call.
pub const FUEL: u64 = 50_000_000;

/// The game's state for one mod.
pub struct Player {
    limits: StoreLimits,
    pub field: Field,
}

impl calls::pfx::bench::game::Host for Player {
    fn next(&mut self, n: u32) -> u32 {
        n + 1
    }

    fn say(&mut self, text: String) {
        std::hint::black_box(text);
    }
}

pub fn engine(allocator: InstanceAllocationStrategy) -> Result<Engine> {
    Engine::new(
        Config::new()
            .cranelift_opt_level(OptLevel::Speed)
            .consume_fuel(true)
            .cranelift_nan_canonicalization(true)
            .allocation_strategy(allocator),
    )
}

/// Compiles and links a component, so that each start has the least left to do.
pub fn load(engine: &Engine, binary: &[u8]) -> Result<InstancePre<Player>> {
    let mut linker = Linker::<Player>::new(engine);
    calls::Calls::add_to_linker::<_, HasSelf<_>>(&mut linker, |player| player)?;
    field::add_to_linker::<_, HasSelf<_>>(&mut linker, |player| &mut player.field)?;
    linker.instantiate_pre(&Component::new(engine, binary)?)
}

pub fn store(engine: &Engine) -> Result<Store<Player>> {
    let limits = StoreLimitsBuilder::new().memory_size(64 << 20).table_elements(10_000).build();
    let mut store = Store::new(engine, Player { limits, field: Field::default() });
    store.limiter(|player| &mut player.limits);
    store.set_fuel(FUEL)?;
    Ok(store)
}
