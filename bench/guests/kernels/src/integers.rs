use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::hint::black_box;

use crate::{Random, digest};

pub fn recursion() -> u64 {
    fn fib(n: u32) -> u32 {
        if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
    }
    fib(black_box(27)).into()
}

pub fn sorting() -> u64 {
    let mut random = Random::new();
    let mut values: Vec<u32> = (0..30_000).map(|_| random.below(1 << 24) as u32).collect();
    values.sort_unstable();
    values.iter().step_by(100).map(|&v| u64::from(v)).sum()
}

/// A* from corner to corner of rough ground.
pub fn paths() -> u64 {
    const SIDE: usize = 112;
    let mut random = Random::new();
    let ground: Vec<usize> = (0..SIDE * SIDE).map(|_| 1 + random.below(9)).collect();
    let estimate = |at: usize| 2 * (SIDE - 1) - at % SIDE - at / SIDE;

    let mut best = vec![usize::MAX; ground.len()];
    best[0] = 0;
    let mut open = BinaryHeap::from([Reverse((estimate(0), 0))]);
    while let Some(Reverse((total, at))) = open.pop() {
        if at == ground.len() - 1 {
            return total as u64;
        }
        if total > best[at] + estimate(at) {
            continue;
        }
        let (x, y) = (at % SIDE, at / SIDE);
        for (x, y) in [(x + 1, y), (x, y + 1), (x.wrapping_sub(1), y), (x, y.wrapping_sub(1))] {
            if x >= SIDE || y >= SIDE {
                continue;
            }
            let next = y * SIDE + x;
            let cost = best[at] + ground[next];
            if cost < best[next] {
                best[next] = cost;
                open.push(Reverse((cost + estimate(next), next)));
            }
        }
    }
    unreachable!("all of the ground can be crossed")
}

pub fn trees() -> u64 {
    let mut random = Random::new();
    let mut tree = BTreeMap::new();
    for i in 0..8_000 {
        *tree.entry(random.below(4_096)).or_insert(0) += i;
        if i % 3 == 0 {
            tree.remove(&random.below(4_096));
        }
    }
    digest(tree.into_values())
}

/// Counts the ways to place ten queens, by backtracking.
pub fn queens() -> u64 {
    fn place(board: u32, files: u32, left: u32, right: u32) -> u64 {
        let mut ways = u64::from(files == board);
        let mut free = board & !(files | left | right);
        while free != 0 {
            let square = free & free.wrapping_neg();
            free ^= square;
            ways += place(board, files | square, (left | square) << 1, (right | square) >> 1);
        }
        ways
    }
    place(black_box((1 << 10) - 1), 0, 0, 0)
}
