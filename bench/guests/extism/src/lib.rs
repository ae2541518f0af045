//! The `calls` world as an Extism plug-in. Extism passes bytes, so values are packed
//! by hand, which is quicker than its JSON, MessagePack or Protocol Buffers.

use extism_pdk::{FnResult, plugin_fn};

// A bare import skips the block of shared memory that `#[host_fn]` would use.
#[link(wasm_import_module = "extism:host/user")]
unsafe extern "C" {
    safe fn next(n: u32) -> u32;
}

#[plugin_fn]
pub fn bump(n: u32) -> FnResult<u32> {
    Ok(n + 1)
}

#[plugin_fn]
pub fn count(n: u32) -> FnResult<u32> {
    Ok((0..n).fold(0, |count, _| next(count)))
}

/// Takes the id, health, x and y of each unit, its own first.
#[plugin_fn]
pub fn steer(input: Vec<u8>) -> FnResult<Vec<u8>> {
    let (units, _) = input.as_chunks::<4>().0.as_chunks::<4>();
    let me = &units[0];
    let prey = units[1..].iter().min_by_key(|u| u32::from_le_bytes(u[1])).unwrap_or(me);
    let toward = |axis: usize| (f32::from_le_bytes(prey[axis]) - f32::from_le_bytes(me[axis])).to_le_bytes();
    Ok([prey[0], toward(2), toward(3)].concat())
}

#[plugin_fn]
pub fn take_bytes(data: Vec<u8>) -> FnResult<u32> {
    Ok(data[data.len() - 1].into())
}
