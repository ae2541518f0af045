//! Gives the verdicts of Cargo's `semver` crate. The arguments are versions, and each
//! line of input is a range. It prints a 1 or a 0 for each version, and then the range.

use semver::{Version, VersionReq};

fn main() {
    let versions: Vec<Version> = std::env::args()
        .skip(1)
        .map(|arg| arg.parse().expect("a version"))
        .collect();
    for line in std::io::stdin().lines() {
        let line: String = line.expect("a line");
        let range: VersionReq = line.parse().expect("a range");
        let verdicts: String = versions
            .iter()
            .map(|v| if range.matches(v) { '1' } else { '0' })
            .collect();
        println!("{verdicts} {line}");
    }
}
