//! Compute kernels of different character. Each takes about a millisecond, and
//! gives the same answer every time.

mod floats;
mod integers;
mod libraries;
mod machine;

wit_bindgen::generate!({ path: "../../wit", world: "compute" });

/// In the order of `rustKernels` in compute.go.
const KERNELS: &[fn() -> u64] = &[
    integers::recursion,
    libraries::hashing,
    integers::sorting,
    integers::paths,
    integers::trees,
    machine::collatz,
    floats::physics,
    floats::simd,
    libraries::deflate,
    libraries::regex,
    floats::rays,
    integers::queens,
];

struct Kernels;

impl Guest for Kernels {
    fn run(kernel: u32) -> u64 {
        KERNELS[kernel as usize]()
    }
}

export!(Kernels);

/// Lehmer's generator, which Lua's floats can follow exactly.
struct Random(u64);

impl Random {
    fn new() -> Self {
        Self(std::hint::black_box(1))
    }

    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48_271 % 0x7fff_ffff;
        self.0 as usize % n
    }

    fn unit(&mut self) -> f32 {
        self.below(1 << 16) as f32 / 65_536.0
    }
}

fn digest(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, |sum, v| sum.wrapping_mul(31).wrapping_add(v))
}
