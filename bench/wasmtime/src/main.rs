//! The benchmark's wasmtime peer. It reads lines of `JOB FILE ARG N`, does the job
//! N times with the component in FILE, and replies `WALL_NS CPU_NS ANSWER`.

mod entities;
mod jobs;
mod sandbox;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Instant;

use wasmtime::{Result, bail};

fn main() -> Result<()> {
    let mut ready = HashMap::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let [name, file, arg, n] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("cannot read the request {line:?}");
        };
        let job = match ready.entry(format!("{name} {file} {arg}")) {
            Entry::Occupied(e) => e.into_mut(),
            Entry::Vacant(e) => e.insert(jobs::prepare(name, std::fs::read(file)?, arg.parse()?)?),
        };
        let n = n.parse()?;
        let (cpu, start) = (cpu_nanos(), Instant::now());
        let answer = job(n)?;
        println!("{} {} {answer}", start.elapsed().as_nanos(), cpu_nanos() - cpu);
    }
    Ok(())
}

/// Returns how long the process has run, on all its threads.
#[cfg(target_os = "linux")]
fn cpu_nanos() -> u128 {
    let mut t = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: t is a timespec that the call may write to.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut t) };
    t.tv_sec as u128 * 1_000_000_000 + t.tv_nsec as u128
}

/// Goes by the clock, as the Go side does here.
#[cfg(not(target_os = "linux"))]
fn cpu_nanos() -> u128 {
    static BEGAN: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    BEGAN.elapsed().as_nanos()
}
