//! Recognises a secret from a salted digest, so that it stays known after a restart without being written down.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A shorter value has no digest: it could be guessed from one at once.
const WINDOW: usize = 8;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Salt(pub [u8; 32]);

/// This is a stored format.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest {
    /// Sixteen bits each of its first and its middle bytes, which rule out most places without hashing them.
    start: u16,
    middle: u16,
    length: usize,
    hash: u64,
}

impl Salt {
    pub fn digest(&self, value: &[u8]) -> Option<Digest> {
        let (start, middle) = (self.tag(value.first_chunk()?), self.middle(value)?);
        Some(Digest { start, middle, length: value.len(), hash: self.hash(value) })
    }

    fn tag(&self, window: &[u8; WINDOW]) -> u16 {
        let factor = u64::from_le_bytes(self.0.as_chunks().0[0]) | 1;
        (u64::from_le_bytes(*window).wrapping_mul(factor) >> 48) as u16
    }

    fn middle(&self, value: &[u8]) -> Option<u16> {
        Some(self.tag(value.get(value.len().checked_sub(WINDOW)? / 2..)?.first_chunk()?))
    }

    fn hash(&self, value: &[u8]) -> u64 {
        u64::from_le_bytes(blake3::keyed_hash(&self.0, value).as_bytes().as_chunks().0[0])
    }
}

#[derive(Clone)]
pub(super) struct Digests {
    salt: Salt,
    /// A bit for each `start` that some digest has.
    starts: Box<[u64; 1024]>,
    /// In the order of `start`.
    sorted: Vec<Digest>,
}

impl Digests {
    pub(super) fn new(salt: Salt, mut sorted: Vec<Digest>) -> Self {
        sorted.sort_unstable_by_key(|digest| digest.start);
        let mut starts = Box::new([0; 1024]);
        sorted.iter().for_each(|digest| starts[usize::from(digest.start / 64)] |= 1 << (digest.start % 64));
        Self { salt, starts, sorted }
    }

    pub(super) fn lengths(&self) -> impl Iterator<Item = usize> {
        self.sorted.iter().map(|digest| digest.length)
    }

    pub(super) fn search(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut at = 0;
        while let Some(window) = text[at..].first_chunk() {
            let tag = self.salt.tag(window);
            let may_start = self.starts[usize::from(tag / 64)] & (1 << (tag % 64)) != 0;
            let length = may_start.then(|| self.length_at(&text[at..], tag)).flatten();
            found.extend(length.map(|length| at..at + length));
            at += length.unwrap_or(1);
        }
        found
    }

    fn length_at(&self, text: &[u8], tag: u16) -> Option<usize> {
        let from = &self.sorted[self.sorted.partition_point(|digest| digest.start < tag)..];
        let matches = |digest: &&Digest| {
            let is_it = |value| self.salt.middle(value) == Some(digest.middle) && self.salt.hash(value) == digest.hash;
            text.get(..digest.length).is_some_and(is_it)
        };
        from.iter().take_while(|digest| digest.start == tag).filter(matches).map(|digest| digest.length).max()
    }
}
