use std::arch::wasm32::*;
use std::array::from_fn;

use crate::{Random, digest};

/// Bodies that pull on each other, in f32.
pub fn physics() -> u64 {
    const BODIES: usize = 64;
    const STEP: f32 = 0.001;
    let mut random = Random::new();
    let mut at: Vec<[f32; 3]> = (0..BODIES).map(|_| from_fn(|_| random.unit())).collect();
    let mut speed = vec![[0f32; 3]; BODIES];
    for _ in 0..60 {
        for i in 0..BODIES {
            for j in 0..i {
                let d: [f32; 3] = from_fn(|k| at[j][k] - at[i][k]);
                let square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
                let pull = STEP / (square * square.sqrt());
                for k in 0..3 {
                    speed[i][k] += d[k] * pull;
                    speed[j][k] -= d[k] * pull;
                }
            }
        }
        for (at, speed) in at.iter_mut().zip(&speed) {
            *at = from_fn(|k| at[k] + speed[k] * STEP);
        }
    }
    digest(at.iter().flatten().map(|v| v.to_bits().into()))
}

/// Turns points by a matrix again and again, four lanes at a time.
pub fn simd() -> u64 {
    #[target_feature(enable = "simd128")]
    fn turn(m: [v128; 4], points: &mut [v128]) {
        for p in points {
            let x = f32x4_mul(m[0], i32x4_shuffle::<0, 0, 0, 0>(*p, *p));
            let y = f32x4_mul(m[1], i32x4_shuffle::<1, 1, 1, 1>(*p, *p));
            let z = f32x4_mul(m[2], i32x4_shuffle::<2, 2, 2, 2>(*p, *p));
            *p = f32x4_add(f32x4_add(x, y), f32x4_add(z, m[3]));
        }
    }
    let mut random = Random::new();
    let mut vector = |scale: f32| {
        let [x, y, z, w] = from_fn(|_| random.unit() * scale);
        f32x4(x, y, z, w)
    };
    let matrix = from_fn(|_| vector(0.6));
    let mut points: Vec<v128> = (0..1_024).map(|_| vector(100.0)).collect();
    for _ in 0..300 {
        turn(matrix, &mut points);
    }
    digest(points.into_iter().map(|p| u64x2_extract_lane::<0>(p)))
}

/// Casts rays at spheres, in f64.
pub fn rays() -> u64 {
    type Vector = [f64; 3];
    const SIDE: u32 = 96;
    let dot = |a: Vector, b: Vector| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let mut random = Random::new();
    let mut between = |low: f64, high: f64| low + (high - low) * f64::from(random.unit());
    let spheres: Vec<(Vector, f64)> =
        (0..32).map(|_| ([between(-4.0, 4.0), between(-4.0, 4.0), between(8.0, 14.0)], between(0.4, 1.2))).collect();

    digest((0..SIDE * SIDE).map(|pixel| {
        let [x, y] = [pixel % SIDE, pixel / SIDE].map(|v| f64::from(v) / f64::from(SIDE) - 0.5);
        let length = dot([x, y, 1.0], [x, y, 1.0]).sqrt();
        let ray = [x, y, 1.0].map(|v| v / length);
        let (mut nearest, mut light) = (f64::INFINITY, 0.0);
        for &(centre, radius) in &spheres {
            let along = dot(centre, ray);
            let inside = radius * radius - dot(centre, centre) + along * along;
            if inside > 0.0 && along - inside.sqrt() < nearest {
                nearest = along - inside.sqrt();
                light = dot(from_fn(|k| (ray[k] * nearest - centre[k]) / radius), [0.6, 0.0, -0.8]);
            }
        }
        (light * 255.0) as u64
    }))
}
