use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pfx::herd::field::{self, Marks, Vec2};

wit_bindgen::generate!({ path: "../wit", skip: ["find", "classify"] });

// The same imports again, to be given what bindings would not.
#[link(wasm_import_module = "pfx:herd/field@0.1.0")]
unsafe extern "C" {
    #[link_name = "haul"]
    fn raw_haul(load: u32);
    #[link_name = "health"]
    fn raw_health(id: u32) -> f32;
    #[link_name = "look-up"]
    fn raw_look_up(id: i64, room: u32);
}

/// All that the game has answered.
static DIGEST: AtomicU64 = AtomicU64::new(0);

fn absorb(n: impl Into<u64>) {
    DIGEST.store(DIGEST.load(Relaxed).rotate_left(7) ^ n.into(), Relaxed);
}

fn load(n: u32) -> Load {
    let (h, l) = (u64::from(n), f32::from_bits(n));
    Load { heavy: (h, 1, 2, 3, 4, 5, 6, !h), light: (l, 1., 2., 3., 4., 5., 6., -l), kind: Kind::Hen }
}

fn call_import(n: u32) {
    let id = n >> 8 & 63;
    match n >> 16 & 31 {
        0..4 => {
            let at = field::position(id);
            absorb(u64::from(at.x.to_bits()) << 32 | u64::from(at.y.to_bits()));
        }
        4 => absorb(unsafe { raw_health(n & 0x11f) }.to_bits()),
        5 | 6 => {
            let mut room = [0xa5a5_a5a5_a5a5_a5a5_u64; 6];
            unsafe { raw_look_up(i64::from(id) - 4, room.as_mut_ptr() as u32) };
            room.into_iter().for_each(absorb);
        }
        7 => {
            let tag = field::tag(n as i8 >> 2);
            absorb(u32::from_le_bytes([tag.a, tag.b.into(), tag.c as u8, 0]));
        }
        8 => absorb(field::mood(id as u16) as u8),
        9 => field::tame(Beast { marks: Marks::from_bits_retain(n as u8), ..field::look_up(id.into()) }),
        10 => field::haul(load(n)),
        11 => field::hurt(id.into()),
        12 => field::whistle(),
        13 if id == 0 => absorb(field::count(n)),
        14 if id == 0 => absorb(field::name(n).len() as u64),
        _ => field::push(id, Vec2 { x: f32::from_bits(n | 0x7f00_0000), y: id as f32 }),
    }
}

fn take(step: Step) -> u64 {
    let mut n = step.seed;
    for _ in 0..step.calls {
        n = n.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        call_import(n.rotate_left(16) ^ n);
    }
    match step.deed {
        Deed::Trap => std::arch::wasm32::unreachable(),
        Deed::Spin => loop {
            black_box(());
        },
        Deed::Overhurt => field::hurt(101.),
        Deed::HurtTwice => (0..2).for_each(|_| field::hurt(100.)),
        Deed::BadKind => unsafe { raw_haul(black_box(&[u64::MAX; 13]).as_ptr() as u32) },
        Deed::BadLoad => unsafe { raw_haul(u32::MAX - 7) },
        Deed::BadRoom => unsafe { raw_look_up(0, 4) },
        _ => {}
    }
    DIGEST.load(Relaxed)
}

struct Herder;

impl Guest for Herder {
    fn update(step: Step) {
        take(step);
    }

    fn digest(step: Step, salt: u64) -> u64 {
        take(step) ^ salt
    }

    fn weigh(step: Step, load: Load) -> f32 {
        f32::from_bits(take(step) as u32) + load.light.7
    }

    fn on_killed(step: Step) {
        take(step);
    }

    fn on_damage(step: Step) -> Option<Step> {
        take(step);
        (step.deed != Deed::Cancel).then_some(Step { seed: step.seed.wrapping_add(1), ..step })
    }
}

export!(Herder);

fn raw_step(seed: u32, calls: u32, deed: u32) -> Step {
    Step { seed, calls: calls as u16, deed: unsafe { Deed::_lift(deed as u8) } }
}

static FOUND: [AtomicU64; 6] = [const { AtomicU64::new(0) }; 6];

#[unsafe(no_mangle)]
extern "C" fn find(seed: u32, calls: u32, deed: u32) -> u32 {
    let step = raw_step(seed, calls, deed);
    let digest = take(step);
    let (initial, mate) = match step.deed {
        Deed::BadResult if seed % 3 == 0 => return 1,
        Deed::BadResult if seed % 3 == 1 => (0xd800, 0),
        Deed::BadResult => (0x41, 0x0301),
        Deed::OddResult => (0x1f404, 0xff00),
        _ => (0x41, 0x0201),
    };
    let some = u64::from(seed % 5 != 0 || step.deed == Deed::BadResult);
    let words = [some, digest & 0xff01, digest, !digest, initial << 32 | digest & 0xff, digest << 16 | mate];
    FOUND.iter().zip(words).for_each(|(to, word)| to.store(word, Relaxed));
    FOUND.as_ptr() as u32
}

#[unsafe(no_mangle)]
extern "C" fn classify(seed: u32, calls: u32, deed: u32) -> u32 {
    let step = raw_step(seed, calls, deed);
    (take(step) % 3) as u32 | u32::from(step.deed == Deed::BadResult) << 8
}
