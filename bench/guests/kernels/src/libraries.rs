//! Real libraries from crates.io.

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};
use regex_lite::Regex;
use sha2::{Digest, Sha256};

use crate::{Random, digest};

pub fn hashing() -> u64 {
    let block = chat(100);
    let mut hash = Sha256::new();
    for _ in 0..300 {
        hash.update(&block);
    }
    digest(hash.finalize().into_iter().map(u64::from))
}

pub fn deflate() -> u64 {
    let text = chat(3_000);
    let packed = compress_to_vec(text.as_bytes(), 6);
    assert!(decompress_to_vec(&packed).is_ok_and(|bytes| bytes == text.as_bytes()));
    digest(packed.into_iter().map(u64::from))
}

pub fn regex() -> u64 {
    let pattern = Regex::new(r"(gold|iron) (\w+) \d+").unwrap();
    digest(pattern.find_iter(&chat(2_000)).map(|found| found.end() as u64))
}

fn chat(words: usize) -> String {
    const WORDS: [&str; 12] =
        ["gold ", "iron ", "sword ", "shield ", "the ", "goblin ", "sells ", "buys ", "for ", "12 ", "340 ", "north\n"];
    let mut random = Random::new();
    (0..words).map(|_| WORDS[random.below(WORDS.len())]).collect()
}
