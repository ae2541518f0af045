use std::hint::black_box;

use wasmtime::{InstanceAllocationStrategy, Result, Store, bail};

use crate::entities::{self, EntitiesPre};
use crate::sandbox::calls::{Calls, CallsPre, Unit};
use crate::sandbox::compute::ComputePre;
use crate::sandbox::{FUEL, Player, engine, load, store};

/// Does some work a number of times, and returns its last answer.
pub type Job = Box<dyn FnMut(u32) -> Result<u64>>;

const MIB: usize = 1 << 20;

/// Does all of a job that is not to be timed.
pub fn prepare(name: &str, binary: Vec<u8>, arg: u32) -> Result<Job> {
    let engine = engine(match name {
        "start-pooled" | "start-chatter-pooled" => InstanceAllocationStrategy::pooling(),
        _ => InstanceAllocationStrategy::OnDemand,
    })?;
    if name == "load" {
        return Ok(repeat(move || load(&engine, &binary).map(|_| 0)));
    }
    let linked = load(&engine, &binary)?;
    if name == "update" || name == "think" {
        return entities::frames(store(&engine)?, EntitiesPre::new(linked)?, name == "think", arg);
    }
    if name == "run" {
        let mut store = store(&engine)?;
        let m = ComputePre::new(linked)?.instantiate(&mut store)?;
        return Ok(calling((store, m), move |s, m| m.call_run(s, arg)));
    }

    let linked = CallsPre::new(linked)?;
    let start = move || -> Result<(Store<Player>, Calls)> {
        let mut store = store(&engine)?;
        let m = linked.instantiate(&mut store)?;
        Ok((store, m))
    };
    Ok(match name {
        "start" | "start-pooled" => repeat(move || {
            let (mut store, m) = start()?;
            m.call_bump(&mut store, arg).map(u64::from)
        }),
        "start-chatter" | "start-chatter-pooled" => repeat(move || {
            let (mut store, m) = start()?;
            m.call_chatter(&mut store, arg).map(|()| 0)
        }),
        "crowd" => {
            let mut mods = (0..arg).map(|_| start()).collect::<Result<Vec<_>>>()?;
            repeat(move || {
                for (store, m) in &mut mods {
                    metered(store, |s| m.call_idle(s))?;
                }
                Ok(0)
            })
        }
        "bump" => calling(start()?, move |s, m| m.call_bump(s, arg).map(u64::from)),
        "count" => calling(start()?, move |s, m| m.call_count(s, arg).map(u64::from)),
        "chatter" => calling(start()?, move |s, m| m.call_chatter(s, arg).map(|()| 0)),
        "steer" => {
            let (me, others) = (unit(arg), (0..arg).map(unit).collect::<Vec<_>>());
            calling(start()?, move |s, m| {
                let order = m.call_steer(s, me, &others)?;
                Ok(u64::from(order.target) + (order.dx * order.dy) as u64)
            })
        }
        "take-bytes" => {
            let data = vec![7; MIB];
            calling(start()?, move |s, m| m.call_take_bytes(s, &data).map(u64::from))
        }
        "take-floats" => {
            let data = vec![7.0; MIB / 4];
            calling(start()?, move |s, m| m.call_take_floats(s, &data).map(|last| last as u64))
        }
        "give-bytes" => calling(start()?, |s, m| m.call_give_bytes(s).map(|data| black_box(data)[MIB - 1].into())),
        "give-floats" => {
            calling(start()?, |s, m| m.call_give_floats(s).map(|data| black_box(data)[MIB / 4 - 1] as u64))
        }
        _ => bail!("there is no job {name:?}"),
    })
}

/// The same as `unit` in calls.go.
fn unit(id: u32) -> Unit {
    Unit { id, health: (id * 37 + 11) % 101, x: id as f32 * 1.5, y: id as f32 * 4.0 }
}

fn repeat(mut work: impl FnMut() -> Result<u64> + 'static) -> Job {
    Box::new(move |n| (0..n).try_fold(0, |_, _| work()))
}

fn calling<M: 'static>(
    (mut store, m): (Store<Player>, M),
    call: impl Fn(&mut Store<Player>, &M) -> Result<u64> + 'static,
) -> Job {
    repeat(move || metered(&mut store, |s| call(s, &m)))
}

/// Gives a call its budget and notes what it used, as pfx does.
pub fn metered<T>(store: &mut Store<Player>, call: impl FnOnce(&mut Store<Player>) -> Result<T>) -> Result<T> {
    store.set_fuel(FUEL)?;
    let result = call(store)?;
    black_box(store.get_fuel()?);
    Ok(result)
}
