//! Fingerprints of text that survive a change of case, spacing, punctuation and escaping.
//!
//! Every run of `RUN` letters and digits has a hash. Of each `WINDOW` neighbouring hashes the smallest is kept
//! (winnowing: Schleimer, Wilkerson and Aiken, 2003), so a copy of `RUN + WINDOW - 1` of them always holds a kept one.

use std::sync::LazyLock;

use toolbooth_risk::secrets::unescape;

const RUN: usize = 32;
const WINDOW: usize = 17;
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
const BASE_TO_RUN: u64 = BASE.wrapping_pow(RUN as u32);

/// A random number for each byte, so that hashes mean nothing outside this process.
static WEIGHTS: LazyLock<[u64; 256]> = LazyLock::new(|| std::array::from_fn(crate::recent::hash));

/// Hashes the runs of a text that comes in pieces.
#[derive(Default)]
pub struct Runs {
    weights: [u64; RUN],
    count: usize,
    hash: u64,
}

impl Runs {
    pub fn feed(&mut self, text: &[u8], mut each: impl FnMut(u64)) {
        let weights = &*WEIGHTS;
        for &byte in unescape(text).iter() {
            if byte.is_ascii_alphanumeric() || !byte.is_ascii() {
                let weight = weights[usize::from(byte.to_ascii_lowercase())];
                let leaving = std::mem::replace(&mut self.weights[self.count % RUN], weight);
                self.hash = self.hash.wrapping_mul(BASE).wrapping_add(weight);
                self.hash = self.hash.wrapping_sub(leaving.wrapping_mul(BASE_TO_RUN));
                self.count += 1;
                if self.count >= RUN {
                    each(self.hash);
                }
            }
        }
    }
}

/// Keeps the least of each window of hashes.
struct Least {
    window: [u64; WINDOW],
    count: usize,
    least: u64,
    kept: Vec<u64>,
}

impl Least {
    fn new(letters: usize) -> Self {
        Self { window: [u64::MAX; WINDOW], count: 0, least: u64::MAX, kept: Vec::with_capacity(letters / 8) }
    }

    fn add(&mut self, hash: u64) {
        let leaving = std::mem::replace(&mut self.window[self.count % WINDOW], hash);
        self.count += 1;
        if hash <= self.least {
            self.least = hash;
        } else if leaving == self.least {
            self.least = self.window.into_iter().fold(hash, u64::min);
        }
        if self.count >= WINDOW && self.kept.last() != Some(&self.least) {
            self.kept.push(self.least);
        }
    }
}

/// The hashes to keep for these pieces, read as one text.
pub fn winnow(pieces: impl Iterator<Item = impl AsRef<str>>) -> Vec<u64> {
    let (mut runs, mut least) = (Runs::default(), Least::new(128));
    for piece in pieces {
        runs.feed(piece.as_ref().as_bytes(), |hash| least.add(hash));
    }
    if (1..WINDOW).contains(&least.count) {
        least.kept.push(least.least);
    }
    least.kept
}

/// Each hash of `text` that could be kept when other text surrounds it: near its ends, that is any.
pub fn winnow_anywhere(text: &str) -> Vec<u64> {
    if text.len() < RUN {
        return Vec::new();
    }
    let (mut all, mut least) = (Vec::with_capacity(text.len()), Least::new(text.len()));
    Runs::default().feed(text.as_bytes(), |hash| all.push(hash));
    if all.len() > 2 * WINDOW {
        all.iter().for_each(|&hash| least.add(hash));
        all.splice(WINDOW..all.len() - WINDOW, least.kept);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_copy_of_48_letters_holds_a_kept_hash_and_none_of_31_does() {
        let text: String = (0..60u8).map(|seed| blake3::hash(&[seed]).to_string()).collect();
        let kept = winnow([&text].into_iter());
        assert!(kept.len() < text.len() / 6, "{} kept", kept.len());
        let is_found = |copy: &[u8]| {
            let mut found = false;
            Runs::default().feed(copy, |hash| found |= kept.contains(&hash));
            found
        };
        assert!(text.as_bytes().windows(48).all(is_found));
        assert!(!text.as_bytes().windows(31).any(is_found));
    }
}
