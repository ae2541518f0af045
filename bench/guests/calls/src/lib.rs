wit_bindgen::generate!({ path: "../../wit", world: "calls" });

const MIB: usize = 1 << 20;

struct Calls;

impl Guest for Calls {
    fn idle() {}

    fn bump(n: u32) -> u32 {
        n + 1
    }

    fn count(n: u32) -> u32 {
        (0..n).fold(0, |count, _| pfx::bench::game::next(count))
    }

    fn chatter(n: u32) {
        // The benchmark changes this constant to make mods whose code differs.
        let text = format!("mod {} says this", std::hint::black_box(100_000_000u32));
        for _ in 0..n {
            pfx::bench::game::say(&text);
        }
    }

    fn steer(me: Unit, others: Vec<Unit>) -> Order {
        let prey = others.iter().min_by_key(|u| u.health).unwrap_or(&me);
        Order { target: prey.id, dx: prey.x - me.x, dy: prey.y - me.y }
    }

    fn take_bytes(data: Vec<u8>) -> u8 {
        data[data.len() - 1]
    }

    fn give_bytes() -> Vec<u8> {
        ending_in(7)
    }

    fn take_floats(data: Vec<f32>) -> f32 {
        data[data.len() - 1]
    }

    fn give_floats() -> Vec<f32> {
        ending_in(7.0)
    }
}

/// Returns 1 MiB without filling it, which would take as long as the crossing.
fn ending_in<T: Copy>(last: T) -> Vec<T> {
    let len = MIB / size_of::<T>();
    let mut data = Vec::with_capacity(len);
    data.spare_capacity_mut()[len - 1].write(last);
    // SAFETY: only the host reads the rest, and to it all of memory is initialised.
    unsafe { data.set_len(len) };
    data
}

export!(Calls);
